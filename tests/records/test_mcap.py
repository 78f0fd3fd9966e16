import io
import struct
from contextlib import nullcontext

import pytest
from google.protobuf import duration_pb2, type_pb2
from mcap.writer import CompressionType
from mcap.writer import Writer as PlainWriter
from mcap_protobuf.writer import Writer

import dynproto
from dynproto import records
from tests.records.samples import SOURCE, Jar, read, until_fault
from tests.support.wire import varint

SENT = [
    ("/types", type_pb2.Type(name=f"T{index}", source_context={"file_name": "f"}))
    if index % 2
    else ("/waits", duration_pb2.Duration(seconds=index))
    for index in range(6)
]
MESSAGES = [message for _, message in SENT]


def recording(compression=CompressionType.ZSTD):
    stream = io.BytesIO()
    with Writer(stream, chunk_size=100, compression=compression) as writer:
        for time, (topic, message) in enumerate(SENT):
            writer.write_message(topic, message, log_time=time, publish_time=time)
    return stream.getvalue()


@pytest.mark.parametrize("compression", CompressionType)
def test_each_channel_brings_its_type(compression):
    found = read(recording(compression), "mcap", None)
    assert found == MESSAGES
    assert all(isinstance(each, dynproto.DynamicMessage) for each in found)


def test_a_class_or_a_topic_picks_messages():
    duration = dynproto.default_pool.message_class("google.protobuf.Duration")
    assert read(recording(), "mcap", duration) == MESSAGES[::2]
    assert read(recording(), "mcap", None, topics=["/types"]) == MESSAGES[1::2]
    with pytest.raises(records.RecordError, match="no Jar; its types are google"):
        read(recording(), "mcap", Jar)
    with pytest.raises(records.RecordError, match="no topic /tipes; it has /types, /waits"):
        read(recording(), "mcap", None, topics=["/tipes"])


def test_other_encodings_are_not_skipped_unasked():
    stream = io.BytesIO()
    writer = PlainWriter(stream, use_chunking=False)
    writer.start()
    writer.add_message(writer.register_channel("/log", "json", 0), 0, b"{}", 0)
    writer.finish()
    with pytest.raises(records.RecordError, match=r"1 of the .* /log \(json\); pick"):
        read(stream.getvalue(), "mcap", None)


def test_a_cut_or_changed_file_yields_only_true_messages():
    data, counts = recording(CompressionType.NONE), set()
    for cut in range(1, len(data), len(data) // 25):
        found, error = until_fault(data[:cut], "mcap", None)
        assert (found, error.number) == (MESSAGES[: len(found)], len(found) + 1)
        counts.add(len(found))
    assert {0, 6} < counts
    found, error = until_fault(data.replace(b"T3", b"T9"), "mcap", None)
    assert (found, "crc" in error.reason) == (MESSAGES[: len(found)], True)


def test_a_batch_of_one_type_keeps_the_numbers_of_the_file():
    duration = dynproto.default_pool.message_class("google.protobuf.Duration")
    (batch,) = records.batches(io.BytesIO(recording()), message_class=duration)
    assert [batch.record(index).number for index in range(len(batch))] == [1, 3, 5]


def record(opcode, *parts):
    return bytes([opcode]) + len(b"".join(parts)).to_bytes(8, "little") + b"".join(parts)


def prefixed(data):
    return len(data).to_bytes(4, "little") + data


def by_hand(*inner, compression=b""):
    content = b"".join(inner)
    size = len(content).to_bytes(8, "little")
    chunk = record(6, bytes(16), size, bytes(4), prefixed(compression), size, content)
    magic = b"\x89MCAP0\r\n"
    return magic + record(1, bytes(8)) + chunk + record(15, bytes(4)) + record(2, bytes(20)) + magic


def schema(id_, source, *more):
    files = dynproto.schema.to_descriptor_set(dynproto.load({"a.proto": source}))
    return record(3, bytes([id_, 0]), *map(prefixed, (b"Jar", b"protobuf", files)), *more)


def channel(id_, schema_id, *more):
    names = prefixed(b"/%d" % id_), prefixed(b"protobuf")
    return record(4, bytes([id_, 0, schema_id, 0]), *names, bytes(4), *more)


def message(id_, data):
    return record(5, bytes([id_, 0]), struct.pack("<IQQ", 3, 2, 1), data)


def test_records_in_a_chunk_may_have_more_fields():
    more = b"\x80" + b"\xff" * 7 + b"\0"
    data = by_hand(schema(1, SOURCE, more), channel(1, 1, more), message(1, varint(1, 7)))
    assert read(data, "mcap") == [Jar(size=7)]
    (found,) = records.Reader(io.BytesIO(data))
    assert (found.topic, found.sequence, found.log_time, found.publish_time) == ("/1", 3, 2, 1)


def test_a_channel_with_no_schema_does_not_end_the_read():
    messages = message(2, varint(5, 1)), message(1, varint(1, 7))
    data = by_hand(schema(1, SOURCE), channel(1, 1), channel(2, 0), *messages)
    assert read(data, "mcap") == [Jar(size=7)]
    everything = [each.SerializeToString() for each in read(data, "mcap", None)]
    assert everything == [varint(5, 1), varint(1, 7)]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (by_hand(channel(1, 0), compression=b"brotli"), "unknown compression"),
        (by_hand(channel(1, 0), message(1, b"ab")[:-1]), "bad length"),
        (by_hand() * 2, "more data follows"),
    ],
    ids=["compression", "length", "joined"],
)
def test_what_would_hide_messages_is_refused(data, reason):
    assert reason in until_fault(data, "mcap", None)[1].reason


@pytest.mark.parametrize(
    ("field", "payload", "is_misread"),
    [
        ("int64 size = 1;", varint(1, 7), False),
        ("int64 size = 1;", varint(1, 5_000_000_000), True),
        ("sint32 size = 1;", varint(1, 2), True),
        ("repeated string label = 2;", b"\x12\x01a", False),
        ("repeated string label = 2;", b"\x12\x01a\x12\x01b", True),
        ("string size = 1;", b"\x0a\x01a", True),
        ("string other = 9;", b"\x4a\x01a", False),
    ],
)
def test_a_class_may_not_misread_another_version(field, payload, is_misread):
    source = f'syntax = "proto3"; message Jar {{ {field} }}'
    data = by_hand(schema(1, source), channel(1, 1), message(1, payload))
    for reading in (
        records.read(Jar, io.BytesIO(data)),
        records.batches(io.BytesIO(data), message_class=Jar),
    ):
        with pytest.raises(records.RecordError, match="misread") if is_misread else nullcontext():
            assert len(list(reading)) == 1
