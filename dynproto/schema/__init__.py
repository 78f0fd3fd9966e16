"""Where schemas come from and go: .proto source, generated code, programs and gRPC servers."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from dynproto.schema._load import load

__all__ = ["describe", "export", "extract", "load", "to_descriptor_set", "to_source"]

if _TYPE_CHECKING:
    from dynproto.schema._export.outputs import describe, export, to_descriptor_set
    from dynproto.schema._printer import to_source
    from dynproto.schema._sources.extracting import extract
else:
    _HOMES = {"extract": "_sources.extracting", "to_source": "_printer"}

    def __getattr__(name: str) -> object:
        """Most programs only load, so the rest is imported on first use."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = _HOMES.get(name, "_export.outputs")
        return getattr(_import_module(f"{__name__}.{home}"), name)

    def __dir__() -> list[str]:
        return __all__
