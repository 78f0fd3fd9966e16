"""The native scanner against its pure twin, and the checksum against a library."""

import runpy
from array import array
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from tfrecord.writer import TFRecordWriter

import dynproto
from dynproto.records._framings import scanning
from tests.records.samples import PREFIXED, stream_of

TWIN = runpy.run_path(Path(dynproto.__file__).parent / "records" / "_framings" / "scanning.py")


@settings(derandomize=True)
@given(st.binary(max_size=70))
def test_the_checksum(data):
    assert scanning.checksum(data).to_bytes(4, "little") == TFRecordWriter.masked_crc(data)


@settings(derandomize=True, max_examples=300)
@given(
    st.sampled_from(sorted(PREFIXED)),
    st.lists(st.binary(max_size=140), max_size=4),
    st.binary(max_size=12),
    st.integers(0, 200),
    st.integers(-1, 9),
)
def test_the_twins_agree(framing, payloads, damage, place, most):
    sound = stream_of(framing, payloads)
    for data in (sound, sound[:place] + damage, sound[:place] + damage + sound[place:]):
        assert scanning.scan(data, framing, 9, most) == TWIN["scan"](data, framing, 9, most)


def test_many_records_and_slices_with_any_bounds():
    data = stream_of("varint", [b"abc"] * 300)
    assert scanning.scan(data, "varint", 0, 257) == TWIN["scan"](data, "varint", 0, 257)
    starts, ends = array("q", [1, -3, 2**62, 5, 0]), array("q", [4, 2**62, -(2**63), 2])
    assert scanning.slices(data, starts, ends) == [b"abc", b"abc", b"", b""]
