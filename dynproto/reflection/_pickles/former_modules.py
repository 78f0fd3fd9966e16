"""Stored pickles of a message's parts name modules that have moved since."""

import sys

from dynproto.reflection import _core
from dynproto.reflection._core import unknown_fields
from dynproto.reflection._fields import enums, extensions

_MOVED = {
    "_enums": enums,
    "_extensions": extensions,
    "_unknown": unknown_fields,
    "_storage": _core,
    "_storage.unknown_fields": unknown_fields,
}


def register_former_modules() -> None:
    sys.modules.update({f"dynproto.reflection.{name}": module for name, module in _MOVED.items()})
