"""Reading bytes with no schema. The wire does not say what a value is, so each has readings."""

from typing import Any, NamedTuple

from dynproto import wire
from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto.raw._arguments import as_bytes
from dynproto.raw._infer import analyse
from dynproto.raw._inference import numbers
from dynproto.raw._inference.evidence import Values, Verdict
from dynproto.raw._inference.judging import Judge

# Of a packed list that is not the likeliest reading, the start is enough.
_PACKED_VALUES = 12
_LONGEST_VARINT = 10
_SHORT_PAYLOAD = 16
_NAMES = {
    "int64": "varint",
    "uint64": "unsigned",
    "sint64": "zigzag",
    "sfixed32": "signed",
    "sfixed64": "signed",
}
_PACKED_NAMES = {
    "float": "packed floats",
    "double": "packed doubles",
    "int64": "packed",
    "uint64": "packed",
}


class Reading(NamedTuple):
    """The value of a "message" or "group" is a list of RawField, and of "packed..." of numbers."""

    kind: str
    value: Any
    is_partial: bool = False


class RawField(NamedTuple):
    """One record. `likeliest` holds all of its content; `others` are the other ways to take it."""

    number: int
    likeliest: Reading
    others: list[Reading]


def decode(data: bytes, *, max_recursion_depth: int = DEFAULT_DEPTH) -> list[RawField]:
    """Return the records of a message, or raise DecodeError. Below 100 levels they stay bytes.

    All the values at one path have the same kind of reading, which is judged from them all.
    """
    data, max_depth = as_bytes(data), depth_limit(max_recursion_depth)
    survey = analyse([data], None, max_depth, Judge(is_plain=True, is_lossless=False))
    top: list[RawField] = []
    pending = [(top, survey.root, 0, len(data))]

    def reading(record: wire.Record, values: Values, verdict: Verdict, is_whole: bool) -> Reading:
        if verdict.kind not in ("message", "group") or values.child is None:
            return _flat_reading(data, record, verdict, is_whole=is_whole)
        content: list[RawField] = []
        pending.append((content, values.child, record.payload_start, record.payload_end))
        return Reading(verdict.kind, content)

    while pending:
        fields, shape, start, end = pending.pop()
        for record in wire.read_records(data, start, end, max_depth):
            values = shape.fields[record.number][record.wire_type]
            assert values.verdict is not None
            likeliest = reading(record, values, values.verdict, True)
            others = [reading(record, values, each, False) for each in _rivals(values)]
            fields.append(
                RawField(
                    record.number,
                    likeliest,
                    [
                        each
                        for each in others
                        if each.value != likeliest.value or record.wire_type in wire.FIXED_WIDTHS
                    ],
                )
            )
    return top


def _rivals(values: Values) -> list[Verdict]:
    """Leave out what is true of any value, and what long messages could be only by a fluke."""
    assert values.verdict is not None
    if values.wire_type == wire.LENGTH_DELIMITED and not values.size:
        return []
    if values.verdict.kind == "message" and values.largest > _SHORT_PAYLOAD:
        return [each for each in values.verdict.others if each.kind == "string" and values.is_text]
    if width := wire.FIXED_WIDTHS.get(values.wire_type):
        unsigned = [Verdict("uint64")] if values.verdict.kind.startswith("fixed") else []
        signed = Verdict(f"sfixed{8 * width}")
        is_negative = any(each >> 8 * width - 1 for each in (*values.numbers, values.largest))
        rivals = [*unsigned, *values.verdict.others, *([signed] if is_negative else [])]
        return [each for each in dict.fromkeys(rivals) if each.kind != values.verdict.kind]
    dull = ("bool", "sint64") if values.verdict.is_packed else ("bool", "sint64", "bytes")
    return [each for each in values.verdict.others if each.is_packed or each.kind not in dull]


def _flat_reading(data: bytes, record: wire.Record, verdict: Verdict, *, is_whole: bool) -> Reading:
    kind, start, end = verdict.kind, record.payload_start, record.payload_end
    if verdict.is_packed:
        stop = end if is_whole else min(end, start + _LONGEST_VARINT * _PACKED_VALUES)
        listed = numbers.unpack(data[start:stop], kind)
        is_partial = not is_whole and (stop < end or len(listed) > _PACKED_VALUES)
        name = _PACKED_NAMES.get(kind, f"packed {_NAMES.get(kind, kind)}")
        return Reading(name, listed[:_PACKED_VALUES] if is_partial else listed, is_partial)
    if kind == "string":
        return Reading("text", data[start:end].decode())
    if record.wire_type in (wire.LENGTH_DELIMITED, wire.START_GROUP):
        return Reading("bytes", data[start:end])
    return Reading(_NAMES.get(kind, kind), numbers.read_as(record.value, kind))
