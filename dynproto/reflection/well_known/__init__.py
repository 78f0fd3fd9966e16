"""The helper methods of the well-known types, as mixins for their message classes."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dynproto.descriptor import Descriptor

__all__ = ["mixin_for"]

# Each module is imported on first use, so that `import dynproto` does not pay for `datetime`.
_MODULES = {
    "Any": "_any",
    "Duration": "_time",
    "FieldMask": "_field_mask",
    "ListValue": "_struct",
    "Struct": "_struct",
    "Timestamp": "_time",
}


def mixin_for(descriptor: Descriptor) -> type | None:
    """Return the class that holds the type's helper methods, or None if it has none."""
    name = descriptor.well_known_name
    if name not in _MODULES:
        return None
    mixin: type = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return mixin
