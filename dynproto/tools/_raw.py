"""Reading bytes with no schema. The wire does not say what a value is, so each has readings."""

import base64
import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

from dynproto import DecodeError, wire
from dynproto._floats import shortest_float32
from dynproto._limits import DEFAULT_DEPTH
from dynproto.tools._encoding import FIXED_WIDTHS, as_text, is_everyday_float, is_well_formed
from dynproto.wire import Record

# The likeliest reading is complete; the others are hints, and are cut short.
_HINT_VALUES = 12
_HINT_WIDTH = 72
_SHORT_PAYLOAD = 16

_TEXT_ESCAPES = {9: r"\t", 10: r"\n", 13: r"\r", 34: r"\"", 92: r"\\"}
_BYTE_ESCAPES = {
    byte: _TEXT_ESCAPES.get(byte, chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}")
    for byte in range(256)
}


class RawField(NamedTuple):
    """A record's likeliest reading. The value of a message or group is a list of RawField."""

    number: int
    kind: Literal["varint", "fixed32", "fixed64", "text", "bytes", "message", "group"]
    value: Any
    others: tuple[str, ...] = ()


def read_raw(data: bytes) -> Iterator[RawField]:
    """Yield the fields of well-formed bytes."""
    return (_read_field(data, record, 1) for record in wire.read_records(data))


def _read_field(data: bytes, record: Record, depth: int) -> RawField:
    number, value = record.number, record.value
    if record.wire_type == wire.VARINT:
        return RawField(number, "varint", value, (str(value - 2**64),) if value >> 63 else ())
    if record.wire_type in FIXED_WIDTHS:
        return _read_fixed(data, record)
    start, end = record.payload_start, record.payload_end
    if record.wire_type == wire.START_GROUP and depth <= DEFAULT_DEPTH:
        return RawField(number, "group", _read_content(data, record, depth))
    text = as_text(data, start, end)
    is_message = start < end and depth <= DEFAULT_DEPTH and is_well_formed(data, start, end)
    # Text seldom starts with a line end or tab, and those are the tags of field 1.
    if text is not None and not (is_message and text[0] in "\t\n\r"):
        others = (f"message {_outline(data, start, end)}",) if is_message else ()
        return RawField(number, "text", text, others)
    if not is_message:
        return RawField(number, "bytes", data[start:end], _as_packed(data, start, end))
    content = _read_content(data, record, depth)
    if text is not None:
        return RawField(number, "message", content, (f"text {_cut(quote(text[:_HINT_WIDTH]))}",))
    could_be_numbers = end - start <= _SHORT_PAYLOAD and all(f.kind != "text" for f in content)
    return RawField(
        number, "message", content, _as_packed(data, start, end) if could_be_numbers else ()
    )


def _read_content(data: bytes, record: Record, depth: int) -> list[RawField]:
    records = wire.read_records(data, record.payload_start, record.payload_end)
    return [_read_field(data, inner, depth + 1) for inner in records]


def _read_fixed(data: bytes, record: Record) -> RawField:
    bits = 8 * FIXED_WIDTHS[record.wire_type]
    others = [str(record.value)]
    if record.value >> bits - 1:
        others.append(str(record.value - 2**bits))
    (real,) = _floats(data[record.payload_start : record.end], record.wire_type)
    real_name = "float" if bits == 32 else "double"
    others.insert(0 if is_everyday_float(real) else len(others), f"{real_name} {real!r}")
    return RawField(record.number, "fixed32" if bits == 32 else "fixed64", record.value, (*others,))


def _floats(payload: bytes, wire_type: int) -> list[float]:
    if wire_type == wire.FIXED32:
        return [shortest_float32(value) for (value,) in struct.iter_unpack("<f", payload)]
    return [value for (value,) in struct.iter_unpack("<d", payload)]


def _as_packed(data: bytes, start: int, end: int) -> tuple[str, ...]:
    readings = []
    for name, wire_type in (("floats", wire.FIXED32), ("doubles", wire.FIXED64)):
        width = FIXED_WIDTHS[wire_type]
        if (end - start) % width == 0:
            values = _floats(data[start : min(end, start + width * (_HINT_VALUES + 1))], wire_type)
            if any(values) and all(map(is_everyday_float, values)):
                readings.append(f"packed {name} {_listed(values)}")
    if start < end and data[end - 1] < 0x80:
        numbers: list[float] = []
        try:
            while start < end and len(numbers) <= _HINT_VALUES:
                value, start = wire.read_varint(data, start, end)
                numbers.append(value - 2**64 if value >> 63 else value)
            readings.append(f"packed {_listed(numbers)}")
        except DecodeError:
            pass
    return tuple(readings)


def _listed(values: list[float]) -> str:
    more = ", ..." if len(values) > _HINT_VALUES else ""
    return f"[{', '.join(map(repr, values[:_HINT_VALUES]))}{more}]"


def _outline(data: bytes, start: int, end: int) -> str:
    """Show a message's own level on one line."""
    parts = []
    for record in islice(wire.read_records(data, start, end), _HINT_WIDTH):
        if record.wire_type in (wire.LENGTH_DELIMITED, wire.START_GROUP):
            stop = min(record.payload_end, record.payload_start + _HINT_WIDTH)
            parts.append(f"{record.number}: {quote(data[record.payload_start : stop])}")
        else:
            parts.append(f"{record.number}: {_literal(_read_field(data, record, 0))}")
    return f"{{ {_cut(' '.join(parts))} }}"


def _cut(text: str) -> str:
    return text if len(text) <= _HINT_WIDTH else f"{text[:_HINT_WIDTH]}..."


def quote(value: str | bytes) -> str:
    """Return a literal of the text format, given bytes or text with no unusual controls."""
    if isinstance(value, bytes):
        return f'"{value.decode("latin-1").translate(_BYTE_ESCAPES)}"'
    return f'"{value.translate(_TEXT_ESCAPES)}"'


def _literal(field: RawField) -> str:
    if field.kind in ("text", "bytes"):
        return quote(field.value)
    return format(field.value, {"fixed32": "#010x", "fixed64": "#018x"}.get(field.kind, "d"))


def raw_lines(field: RawField, indent: str = "") -> Iterator[str]:
    """Yield a field in the manner of the text format, with its other readings as a comment."""
    notes = [f"or {other}" for other in field.others] + ["group"] * (field.kind == "group")
    comment = f"  # {', '.join(notes)}" if notes else ""
    if field.kind not in ("message", "group"):
        yield f"{indent}{field.number}: {_literal(field)}{comment}\n"
    elif len(field.value) == 1 and field.value[0].kind == "varint" and not field.value[0].others:
        (only,) = field.value
        yield f"{indent}{field.number} {{ {only.number}: {only.value} }}{comment}\n"
    else:
        yield f"{indent}{field.number} {{{comment}\n"
        for inner in field.value:
            yield from raw_lines(inner, indent + "  ")
        yield f"{indent}}}\n"


def raw_json(field: RawField) -> dict[str, Any]:
    value = field.value
    if field.kind in ("message", "group"):
        value = [raw_json(inner) for inner in value]
    elif field.kind == "bytes":
        value = base64.b64encode(value).decode()
    return {"field": field.number, field.kind: value} | (
        {"or": field.others} if field.others else {}
    )
