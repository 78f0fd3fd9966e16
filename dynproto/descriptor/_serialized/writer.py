"""Serializes records, by the tables that the reader uses."""

from dynproto.descriptor._serialized.records import BLOB, NUMBER, NUMBERS, RECORDS, TEXT, Record
from dynproto.wire import VARINT, encode_record, encode_tag, encode_varint


def write(record: Record) -> bytes:
    """Return the attributes that were set on `record`, in order of field number."""
    values = vars(record)
    parts = []
    for number, (name, kind, _) in record.SLOTS.items():
        value = values.get(name)
        if value is None:
            continue
        if kind == TEXT:
            parts.append(_text(number, value))
        elif kind == NUMBER:
            parts.append(_number(number, value))
        elif kind == BLOB:
            parts.append(encode_record(number, value))
        elif kind == RECORDS:
            parts += [encode_record(number, write(child)) for child in value]
        else:
            encode = _number if kind == NUMBERS else _text
            parts += [encode(number, item) for item in value]
    return b"".join(parts)


def _text(number: int, value: str) -> bytes:
    return encode_record(number, value.encode("utf-8", "surrogateescape"))


def _number(number: int, value: int) -> bytes:
    return encode_tag(number, VARINT) + encode_varint(value)
