import io

import pytest
from google.protobuf import duration_pb2, type_pb2
from mcap.writer import CompressionType
from mcap.writer import Writer as PlainWriter
from mcap_protobuf.writer import Writer

import dynproto
from dynproto import records
from tests.records.samples import Jar, read, until_fault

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
    with pytest.raises(records.RecordError, match="no Jar; its types are google.protobuf.Dur"):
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
