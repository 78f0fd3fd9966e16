import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynproto import DecodeError, wire
from tests.support.wire import delimited, fixed32, group, raw_varint, tag, varint


@given(st.integers(0, 2**64 - 1))
def test_varints(value):
    data = wire.encode_varint(value)
    assert data == raw_varint(value)
    assert wire.read_varint(data + b"\xff", 0, len(data) + 1) == (value, len(data))


@pytest.mark.parametrize(("value", "raw"), [(0, 0), (-1, 1), (1, 2), (-(2**63), 2**64 - 1)])
def test_zigzag(value, raw):
    assert (wire.zigzag_encode(value), wire.zigzag_decode(raw)) == (raw, value)


def test_records_of_every_wire_type():
    data = varint(1, 300) + delimited(2, "hi") + group(3, group(3)) + fixed32(4, 7)
    seen = [
        (r.number, r.value, data[r.payload_start : r.payload_end]) for r in wire.read_records(data)
    ]
    assert seen == [(1, 300, b"\xac\x02"), (2, 0, b"hi"), (3, 0, group(3)), (4, 7, b"\7\0\0\0")]


def test_records_before_a_fault_are_yielded():
    records = wire.read_records(varint(1, 1) + tag(2, 3) + tag(5, 4))
    assert next(records).value == 1
    with pytest.raises(DecodeError, match="matches no start") as caught:
        next(records)
    assert caught.value.offset == 3
