import gzip
import io

import pytest
from google.protobuf import proto

import dynproto
from dynproto import DecodeError, EncodeError, read_delimited, write_delimited
from tests.support.corpus import entries
from tests.support.memory import traced
from tests.support.wire import delimited, nested, raw_varint, varint

Node = dynproto.default_pool.message_class("onnx.NodeProto")
Type = dynproto.default_pool.message_class("google.protobuf.DescriptorProto")
NODES = [Node(name="first"), Node(), Node(doc_string="x" * 300)]


def framed(*payloads):
    return b"".join(raw_varint(len(payload)) + payload for payload in payloads)


DATA = framed(delimited(3, "first"), b"", delimited(6, "x" * 300))
BOUNDARIES = [0, 8, 9, len(DATA)]


def read_until_fault(stream, cls=Node):
    messages = []
    with pytest.raises(DecodeError) as caught:
        messages.extend(read_delimited(cls, stream))
    return messages, caught.value


class Trickle(io.RawIOBase):
    """Moves at most three bytes at a time, as a pipe or a socket may."""

    def __init__(self, data=b""):
        self.inner = io.BytesIO(data)

    def read(self, size):
        return self.inner.read(min(size, 3))

    def write(self, data):
        return self.inner.write(data[:3])


class NotReady(io.RawIOBase):
    def read(self, size):
        return None

    def write(self, data):
        return None


def test_each_message_follows_its_length():
    stream = io.BytesIO()
    write_delimited(stream, iter(NODES))
    assert stream.getvalue() == DATA
    assert list(read_delimited(Node, io.BytesIO(DATA))) == NODES


def test_short_reads_and_writes():
    stream = Trickle()
    write_delimited(stream, NODES)
    assert stream.inner.getvalue() == DATA
    assert list(read_delimited(Node, Trickle(DATA))) == NODES


def test_a_stream_that_would_block_is_not_taken_for_its_end():
    with pytest.raises(BlockingIOError):
        next(read_delimited(Node, NotReady()))
    with pytest.raises(BlockingIOError):
        write_delimited(NotReady(), NODES)


def test_nothing_is_read_past_the_message_yielded():
    stream = io.BytesIO(DATA)
    assert [stream.tell() for _ in read_delimited(Node, stream)] == BOUNDARIES[1:]


def test_a_cut_stream_yields_its_whole_messages_and_then_the_offset():
    for cut in range(len(DATA) + 1):
        stream = io.BytesIO(DATA[:cut])
        whole = sum(boundary <= cut for boundary in BOUNDARIES[1:])
        if cut in BOUNDARIES:
            assert list(read_delimited(Node, stream)) == NODES[:whole]
        else:
            messages, error = read_until_fault(stream)
            assert (messages, error.offset) == (NODES[:whole], BOUNDARIES[whole])
            assert f"message {whole + 1} of the stream is truncated" in str(error)


def test_a_cut_gzip_file_is_a_cut_stream():
    with gzip.open(io.BytesIO(gzip.compress(DATA)[:-8])) as stream:
        messages, error = read_until_fault(stream)
    assert (messages, error.offset) == (NODES, len(DATA))


def test_a_fault_inside_a_message_counts_from_the_start_of_the_stream():
    damaged = delimited(3, "ok") + delimited(5, b"\x0a\x05ab")
    messages, error = read_until_fault(io.BytesIO(DATA + framed(damaged)))
    assert (messages, error.offset, error.path) == (NODES, len(DATA) + 7, "attribute[0].name")


@pytest.mark.parametrize(
    ("prefix", "reason"),
    [(raw_varint(2**31), "2 GiB"), (b"\x80" * 11, "longer than"), (raw_varint(2**30), "truncated")],
)
def test_a_false_length_costs_no_memory(prefix, reason, tmp_path):
    (tmp_path / "stream").write_bytes(prefix + b"abc")
    with (tmp_path / "stream").open("rb") as stream:
        peak = traced(lambda: read_until_fault(stream)).peak
        stream.seek(0)
        assert reason in str(read_until_fault(stream)[1])
    assert peak < 4 << 20


def test_memory_does_not_grow_with_the_stream(tmp_path):
    def write_and_read():
        with (tmp_path / "stream").open("w+b") as stream:
            write_delimited(stream, (Node(name="x" * 5000) for _ in range(1000)))
            stream.seek(0)
            assert sum(len(node.name) for node in read_delimited(Node, stream)) == 5_000_000

    assert traced(write_and_read).peak < 500_000


def test_the_depth_limit_is_adjustable():
    data = framed(nested(delimited, 3, 101))
    assert "depth" in str(read_until_fault(io.BytesIO(data), Type)[1])
    deep = list(read_delimited(Type, io.BytesIO(data), max_recursion_depth=101))
    stream = io.BytesIO()
    with pytest.raises(EncodeError, match="depth"):
        write_delimited(stream, deep)
    write_delimited(stream, deep, max_recursion_depth=101)
    assert stream.getvalue() == data


def test_a_message_that_cannot_be_written_leaves_a_whole_stream():
    Part = dynproto.default_pool.message_class("google.protobuf.UninterpretedOption.NamePart")
    stream = io.BytesIO()
    with pytest.raises(EncodeError):
        write_delimited(stream, [Part(name_part="a", is_extension=True), Part(name_part="b")])
    assert stream.getvalue() == framed(delimited(1, "a") + varint(2, 1))


def test_deterministic_sorts_maps():
    Struct = dynproto.default_pool.message_class("google.protobuf.Struct")
    stream = io.BytesIO()
    write_delimited(stream, [Struct(fields={"b": {}, "a": {}})], deterministic=True)
    assert stream.getvalue().index(b"a") < stream.getvalue().index(b"b")


@pytest.mark.parametrize("stream", ["nodes.bin", DATA, io.StringIO()])
def test_only_binary_streams_are_taken(stream):
    with pytest.raises(TypeError, match="binary stream"):
        read_delimited(Node, stream)
    with pytest.raises(TypeError, match="binary stream"):
        write_delimited(stream, NODES)


def test_mistaken_arguments_are_named():
    with pytest.raises(TypeError, match="message class"):
        read_delimited(Node(), io.BytesIO())
    with pytest.raises(TypeError, match=r"\[message\]"):
        write_delimited(io.BytesIO(), Node())
    with pytest.raises(TypeError, match="got bytes"):
        write_delimited(io.BytesIO(), [b""])


@pytest.mark.parametrize("entry", entries("delimited"))
def test_corpus_streams_read_as_in_googles_library(entry):
    ours, theirs = entry.classes()
    with entry.path.open("rb") as stream:
        expected = list(iter(lambda: proto.parse_length_prefixed(theirs, stream), None))
        stream.seek(0)
        assert list(read_delimited(ours, stream)) == expected != []


def test_nothing_is_read_past_a_short_message_that_follows_a_long_one():
    long, short = framed(delimited(6, "x" * 300)), framed(b"")
    stream = io.BytesIO(long + short + b"other" + long)
    messages = read_delimited(Node, stream)
    assert [next(messages), next(messages), stream.read(5)] == [NODES[2], Node(), b"other"]
    assert list(messages) == [NODES[2]]
