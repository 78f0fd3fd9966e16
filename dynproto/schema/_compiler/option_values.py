"""Encodes an option's value as the field that it is given to."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from typing import Any

from dynproto._support.errors import DecodeError, NotFoundError
from dynproto._support.floats import round_to_float32
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, _hooks
from dynproto.descriptor import _constants as types
from dynproto.descriptor._linking.scopes import Scopes
from dynproto.reflection.well_known._any_payloads import is_any
from dynproto.schema._compiler.tree import MessageLiteral, OptionValue
from dynproto.text_format._errors import ParseError
from dynproto.text_format._parsing.reader import translate
from dynproto.wire import (
    END_GROUP,
    FIXED32,
    FIXED64,
    START_GROUP,
    VARINT,
    encode_record,
    encode_tag,
    encode_varint,
    zigzag_encode,
)

_FIXED_FORMS = {
    types.TYPE_FLOAT: (FIXED32, "<f"),
    types.TYPE_FIXED32: (FIXED32, "<I"),
    types.TYPE_SFIXED32: (FIXED32, "<i"),
    types.TYPE_DOUBLE: (FIXED64, "<d"),
    types.TYPE_FIXED64: (FIXED64, "<Q"),
    types.TYPE_SFIXED64: (FIXED64, "<q"),
}
_ANY_PREFIXES = ("type.googleapis.com", "type.googleprod.com")


class BadValue(Exception):
    def __init__(self, reason: str, offset: int, hint: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.offset = offset
        self.hint = hint


def encode_scalar(field: FieldDescriptor, value: OptionValue) -> bytes:
    if field.type in (types.TYPE_STRING, types.TYPE_BYTES):
        if not isinstance(value.content, bytes):
            raise BadValue("expected a string in quotes", value.offset)
        if field.checks_utf8 and value.content.decode(errors="ignore").encode() != value.content:
            raise BadValue("this string is not valid UTF-8", value.offset)
        return encode_record(field.number, value.content)
    if field.type in (types.TYPE_FLOAT, types.TYPE_DOUBLE):
        real = _real(value)
        return _fixed(field, round_to_float32(real) if field.type == types.TYPE_FLOAT else real)
    if field.enum_type is not None:
        number = _enum_number(field.enum_type, value)
    elif field.type == types.TYPE_BOOL:
        if value.content not in ("true", "false"):
            raise BadValue("expected true or false", value.offset)
        number = int(value.content == "true")
    else:
        number = _integer(types.INTEGER_RANGES[field.type], value)
    if field.type in _FIXED_FORMS:
        return _fixed(field, number)
    if field.type in (types.TYPE_SINT32, types.TYPE_SINT64):
        number = zigzag_encode(number)
    return encode_tag(field.number, VARINT) + encode_varint(number)


def encode_message(field: FieldDescriptor, payload: bytes) -> bytes:
    if field.type != types.TYPE_GROUP:
        return encode_record(field.number, payload)
    return encode_tag(field.number, START_GROUP) + payload + encode_tag(field.number, END_GROUP)


def _fixed(field: FieldDescriptor, number: float) -> bytes:
    wire_type, layout = _FIXED_FORMS[field.type]
    return encode_tag(field.number, wire_type) + struct.pack(layout, number)


def _real(value: OptionValue) -> float:
    if isinstance(value.content, int | float) or value.content in ("inf", "nan"):
        return float(value.content)
    raise BadValue("expected a number", value.offset)


def _integer(allowed: range, value: OptionValue) -> int:
    is_sign_allowed = allowed.start < 0 or value.kind != "negative integer"
    if isinstance(value.content, int) and value.content in allowed and is_sign_allowed:
        return value.content
    raise BadValue(f"expected an integer from {allowed.start} to {allowed.stop - 1}", value.offset)


def _enum_number(enum: EnumDescriptor, value: OptionValue) -> int:
    if not isinstance(value.content, str):
        raise BadValue(f"expected the name of a value of {enum.full_name}", value.offset)
    try:
        return enum.values_by_name[value.content].number
    except NotFoundError as error:
        raise BadValue(error.reason, value.offset, error.hint) from None


def read_literal(descriptor: Descriptor, value: OptionValue, scopes: Scopes | None) -> Any:
    """Return the message that a `{ ... }` value spells. Without scopes, extensions are skipped."""
    literal = value.content
    if not isinstance(literal, MessageLiteral):
        reason = "expected a message in braces; to set one field, write `option.field = value`"
        raise BadValue(reason, value.offset)
    packed_types: dict[str, Descriptor] = {}
    qualify = None if scopes is None else partial(_qualify, scopes, packed_types)
    allowed = (scopes is None, False, False, "refuse")
    message = _hooks.message_class(descriptor)()
    try:
        data = translate(literal.text, message, False, allowed, None, DEFAULT_DEPTH, qualify)
        message.MergeFromString(data)
        missing = _missing_fields(message, packed_types)
    except ParseError as error:
        token = bisect_right(literal.offsets, error.column - 1, key=lambda pair: pair[0]) - 1
        raise BadValue(error.reason, literal.offsets[max(token, 0)][1]) from None
    except DecodeError as error:
        raise BadValue(error.reason, value.offset) from None
    if missing:
        raise BadValue(f"required fields are missing: {', '.join(missing)}", value.offset)
    return message


def messages_in(root: Any) -> Iterator[Any]:
    """Yield a message and all that it holds. The caller may clear fields of each as it comes."""
    waiting = [root]
    while waiting:
        message = waiting.pop()
        yield message
        for field, value in message.ListFields():
            if field.is_map:
                waiting += value.values() if field.map_value.message_type else ()
            elif field.message_type is not None:
                waiting += value if field.is_repeated else [value]


def _missing_fields(message: Any, packed_types: dict[str, Descriptor]) -> list[str]:
    """Return the required fields that are unset, also in each Any that was spelled out."""
    missing: list[str] = message.FindInitializationErrors()
    for part in messages_in(message) if packed_types else ():
        if is_any(part.DESCRIPTOR) and (packed := packed_types.get(part.type_url)):
            content = _hooks.message_class(packed).FromString(part.value)
            missing += _missing_fields(content, packed_types)
    return missing


def _qualify(
    scopes: Scopes, packed_types: dict[str, Descriptor], message: Descriptor, name: str
) -> str:
    """Return the full form of a name in brackets, which is an extension's or an Any's URL."""
    prefix, is_url, type_name = name.rpartition("/")
    if is_url and prefix not in _ANY_PREFIXES:
        raise ValueError(f"in an option, a type URL starts with {_ANY_PREFIXES[0]}/")
    if name.startswith("."):
        raise ValueError("a name in brackets takes no leading dot")
    sought = f".{type_name}" if is_url else name
    symbol = scopes.find(sought, message.full_name)
    if symbol is None:
        raise ValueError("; ".join(filter(None, scopes.why_not_found(sought, message.full_name))))
    if is_url and isinstance(symbol, Descriptor):
        packed_types[name] = symbol
    return name if is_url else symbol.full_name
