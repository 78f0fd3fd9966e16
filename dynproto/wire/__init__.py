"""Varints, tags and records. Knows no schema, and is not part of the public API."""

from dynproto.wire._records import (
    END_GROUP,
    FIXED32,
    FIXED64,
    LENGTH_DELIMITED,
    MAX_FIELD_NUMBER,
    START_GROUP,
    VARINT,
    Record,
    encode_record,
    encode_tag,
    read_record,
    read_records,
    read_token,
)
from dynproto.wire._varints import encode_varint, read_varint, zigzag_decode, zigzag_encode

__all__ = [
    "END_GROUP",
    "FIXED32",
    "FIXED64",
    "LENGTH_DELIMITED",
    "MAX_FIELD_NUMBER",
    "START_GROUP",
    "VARINT",
    "Record",
    "encode_record",
    "encode_tag",
    "encode_varint",
    "read_record",
    "read_records",
    "read_token",
    "read_varint",
    "zigzag_decode",
    "zigzag_encode",
]
