"""Bytes with no schema, or damaged ones."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__all__ = ["RawField", "Reading", "Salvage", "decode", "infer", "salvage"]

if _TYPE_CHECKING:
    from dynproto.raw._infer import infer
    from dynproto.raw._readings import RawField, Reading, decode
    from dynproto.raw._salvaging import Salvage, salvage
else:
    _HOMES = {
        "_infer": ["infer"],
        "_readings": ["RawField", "Reading", "decode"],
        "_salvaging": ["Salvage", "salvage"],
    }

    def __getattr__(name: str) -> object:
        """Import a name on first use, so that a command loads only what it runs."""
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(
                    name, getattr(_import_module(f"{__name__}.{home}"), name)
                )
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
