"""The native twin renames a compiled class, which cannot be assigned to."""

from dynproto.dropin._google import UPB


def name_as_upb(cls: type) -> None:
    """Some programs tell a container by its type's module."""
    cls.__module__ = UPB
