"""Plain Python values as the bytes of a Struct or a ListValue, with no message made for each."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from numbers import Real
from struct import Struct
from typing import Any

from dynproto._support.limits import DEPTH_CEILING
from dynproto.wire import encode_varint

# Each level of dicts takes three levels of messages: the Struct, its map entry and the Value.
DEEPEST_NESTING = DEPTH_CEILING // 3
TOO_DEEP = f"the value holds itself or nests over {DEEPEST_NESTING} levels deep"

# The records of a Value, or their tags.
_NULL, _FALSE, _TRUE = b"\x08\x00", b"\x20\x00", b"\x20\x01"
_STRING, _STRUCT, _LIST = b"\x1a", b"\x2a", b"\x32"
_NUMBER = Struct("<Bd")
_NUMBER_TAG = 0x11
# The tags of Struct.fields, ListValue.values and an entry's key; and of an entry's value.
_FIRST, _SECOND = b"\x0a", b"\x12"
_SHORT_LENGTHS = [bytes((size,)) for size in range(0x80)]
_NO_KEY = object()


def type_name(value: object) -> str:
    """Return the full type name of a message of any pool or library, else ""."""
    return getattr(getattr(value, "DESCRIPTOR", None), "full_name", "")


def encode(model: Any, source: Any) -> bytes:
    """Return `source` as a message of the type of `model`, which is a Struct or a ListValue."""
    is_struct = type_name(model) == "google.protobuf.Struct"
    pairs, records = _pairs(source, is_struct), bytearray()
    above: list[tuple[Iterator[tuple[Any, Any]], bytearray, Any, bytes]] = []
    while True:
        for key, item in pairs:
            value = _leaf(model, item)
            if value is None:
                is_struct = type(item) is dict or isinstance(item, Mapping)
                above.append((pairs, records, key, _STRUCT if is_struct else _LIST))
                if len(above) >= DEEPEST_NESTING:
                    raise ValueError(TOO_DEEP)
                pairs, records = _pairs(item, is_struct), bytearray()
                break
            records += _element(model, key, value)
        else:
            if not above:
                return bytes(records)
            inner = records
            pairs, records, key, tag = above.pop()
            records += _element(model, key, _record(tag, inner))


def _pairs(source: Any, is_struct: bool) -> Iterator[tuple[Any, Any]]:
    return iter(source.items()) if is_struct else zip(repeat(_NO_KEY), source)


def _record(tag: bytes, payload: bytes | bytearray) -> bytes:
    size = len(payload)
    return b"".join((tag, _SHORT_LENGTHS[size] if size < 0x80 else encode_varint(size), payload))


def _element(model: Any, key: Any, value: bytes) -> bytes:
    if key is _NO_KEY:
        return _record(_FIRST, value)
    if type(key) is not str or not key.isascii():
        entries = _new_value(model).struct_value.fields
        entries.get_or_create(key)
        (key,) = entries
    return _record(_FIRST, _record(_FIRST, key.encode()) + _record(_SECOND, value))


def _leaf(model: Any, item: Any) -> bytes | None:
    """Return the bytes of the Value for an item, or None if it is a mapping or a list."""
    kind = type(item)
    if kind is str and item.isascii():
        return _record(_STRING, item.encode())
    if kind is float or (kind is int and item.bit_length() < 64):
        return _NUMBER.pack(_NUMBER_TAG, item)
    if kind is dict or kind is list:
        return None
    if item is None:
        return _NULL
    if kind is bool:
        return _TRUE if item else _FALSE
    return _unusual_leaf(model, item)


def _unusual_leaf(model: Any, item: Any) -> bytes | None:
    """A real Value converts the item, and words a refusal."""
    value = _new_value(model)
    if isinstance(item, str):
        value.string_value = item
    elif isinstance(item, int | float | Real):
        value.number_value = item
    elif type_name(item) == "google.protobuf.Struct":
        value.struct_value = item
    elif type_name(item) == "google.protobuf.ListValue":
        value.list_value = item
    elif isinstance(item, Mapping | list | tuple):
        return None
    else:
        raise ValueError(
            f"expected None, a bool, a number, a str, a dict or a list, got {type(item).__name__}"
        )
    data: bytes = value.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
    return data


def _new_value(model: Any) -> Any:
    return model.DESCRIPTOR.file.pool.message_class("google.protobuf.Value")()
