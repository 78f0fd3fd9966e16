"""Between serialized messages and Arrow's tables. It needs the `arrow` extra."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__all__ = [
    "ColumnError",
    "decode",
    "encode",
    "read",
    "read_file",
    "read_versions",
    "schema",
    "write_file",
]

if _TYPE_CHECKING:
    from dynproto.arrow._decoding import decode, read, schema
    from dynproto.arrow._encode.errors import ColumnError
    from dynproto.arrow._encode.function import encode
    from dynproto.arrow._files import read_file, write_file
    from dynproto.arrow._versions import read_versions
else:
    _HOMES = dict.fromkeys(("decode", "read", "schema"), "_decoding")
    _HOMES |= {"ColumnError": "_encode.errors", "encode": "_encode.function"}
    _HOMES |= {"read_file": "_files", "write_file": "_files", "read_versions": "_versions"}

    def __getattr__(name: str) -> object:
        """Import pyarrow on first use, so that the compiled modules load without it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            _import_module("pyarrow")
        except ImportError as error:
            raise ImportError("Arrow needs pyarrow, which the `arrow` extra installs") from error
        home = _import_module(f"{__name__}.{_HOMES[name]}")
        return globals().setdefault(name, getattr(home, name))

    def __dir__() -> list[str]:
        return __all__
