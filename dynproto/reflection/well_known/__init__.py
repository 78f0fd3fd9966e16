"""The helper methods of the well-known types, as mixins for their message classes."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from dynproto.reflection.well_known._shapes import well_known_name

if TYPE_CHECKING:
    from dynproto.descriptor import Descriptor

__all__ = ["mixin_for", "well_known_name"]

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
    name = well_known_name(descriptor)
    if name not in _MODULES:
        return None
    mixin: type = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return mixin
