"""Scalars to and from their wire form."""

import sys
from array import array
from collections.abc import Callable
from struct import Struct
from typing import Any

from dynproto._support.floats import pack_float32, unpack_float32
from dynproto.descriptor import FieldDescriptor
from dynproto.reflection._core.layout import Field
from dynproto.wire import encode_varint, zigzag_decode, zigzag_encode

_LOW_32 = 0xFFFFFFFF
_FIXED_FORMATS = {
    FieldDescriptor.TYPE_DOUBLE: Struct("<d"),
    FieldDescriptor.TYPE_FIXED64: Struct("<Q"),
    FieldDescriptor.TYPE_SFIXED64: Struct("<q"),
    FieldDescriptor.TYPE_FIXED32: Struct("<I"),
    FieldDescriptor.TYPE_SFIXED32: Struct("<i"),
}


def _int32(raw: int) -> int:
    return (raw + 2**31 & _LOW_32) - 2**31


def _unpacker(fixed: Struct) -> Callable[[bytes], Any]:
    return lambda payload: fixed.unpack(payload)[0]


def _text_or_bytes(payload: bytes) -> str | bytes:
    try:
        return payload.decode()
    except UnicodeDecodeError:
        return payload


def _encode_bytes(payload: bytes) -> bytes:
    return encode_varint(len(payload)) + payload


def _encode_string(value: str | bytes) -> bytes:
    payload = value.encode() if isinstance(value, str) else value
    return encode_varint(len(payload)) + payload


def _encode_zigzag(value: int) -> bytes:
    return encode_varint(zigzag_encode(value))


_DECODERS: dict[int, Callable[[Any], Any]] = {
    **{kind: _unpacker(fixed) for kind, fixed in _FIXED_FORMATS.items()},
    FieldDescriptor.TYPE_FLOAT: unpack_float32,
    FieldDescriptor.TYPE_INT32: _int32,
    FieldDescriptor.TYPE_ENUM: _int32,
    FieldDescriptor.TYPE_INT64: lambda raw: raw if raw < 2**63 else raw - 2**64,
    FieldDescriptor.TYPE_UINT32: _LOW_32.__and__,
    FieldDescriptor.TYPE_UINT64: int,
    FieldDescriptor.TYPE_SINT32: lambda raw: zigzag_decode(raw & _LOW_32),
    FieldDescriptor.TYPE_SINT64: zigzag_decode,
    FieldDescriptor.TYPE_BOOL: bool,
    FieldDescriptor.TYPE_STRING: _text_or_bytes,
    FieldDescriptor.TYPE_BYTES: bytes,
}
_ENCODERS: dict[int, Callable[[Any], bytes]] = {
    **{kind: fixed.pack for kind, fixed in _FIXED_FORMATS.items()},
    FieldDescriptor.TYPE_FLOAT: pack_float32,
    FieldDescriptor.TYPE_SINT32: _encode_zigzag,
    FieldDescriptor.TYPE_SINT64: _encode_zigzag,
    FieldDescriptor.TYPE_STRING: _encode_string,
    FieldDescriptor.TYPE_BYTES: _encode_bytes,
}


def decoder_for(field: Field) -> Callable[[Any], Any]:
    """Return the function from a varint's number, or another record's payload, to the value."""
    if field.checks_utf8 and field.kind == FieldDescriptor.TYPE_STRING:
        return bytes.decode
    return _DECODERS[field.kind]


def encoder_for(field: Field) -> Callable[[Any], bytes]:
    """Return the function from a value to what follows its tag."""
    return _ENCODERS.get(field.kind, encode_varint)


def little_endian(numbers: "array[Any]") -> "array[Any]":
    """Convert between the machine's byte order and the wire's."""
    if sys.byteorder == "big":
        numbers = numbers[:]
        numbers.byteswap()
    return numbers
