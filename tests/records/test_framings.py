import base64
import gzip
import io
import json
import pickle
import zlib
from itertools import accumulate

import pytest
from google.protobuf import proto, wrappers_pb2
from tfrecord import reader as tfrecord_reader
from tfrecord import writer as tfrecord_writer

import dynproto
from dynproto import records
from tests.records.samples import (
    BINARY,
    JARS,
    PAYLOADS,
    PREFIXED,
    Jar,
    Pipe,
    grpc,
    read,
    stream_of,
    trickle,
    until_fault,
    written,
)
from tests.support.memory import traced
from tests.support.wire import delimited, raw_varint

WRITABLE = [*BINARY, "json", "text"]
TRAILERS = grpc(b"grpc-status: 0\r\ngrpc-message: OK\r\n", 0x80)


def well_known(name):
    return dynproto.default_pool.message_class(f"google.protobuf.{name}")


@pytest.mark.parametrize("framing", BINARY)
def test_the_bytes_of_each_framing(framing):
    data = stream_of(framing)
    assert written(JARS, framing) == written(PAYLOADS, framing) == data
    assert read(data, framing) == JARS
    assert read(data, framing, None) == PAYLOADS


@pytest.mark.parametrize("framing", WRITABLE)
def test_a_byte_at_a_time_and_no_bytes(framing):
    assert list(records.read(Jar, trickle(written(JARS, framing)), framing)) == JARS
    assert read(b"", framing) == []


@pytest.mark.parametrize("framing", [*BINARY, "json"])
def test_a_live_stream_gives_each_record_as_it_comes(framing):
    pipe = Pipe(written([each], framing) for each in [Jar(size=1), *JARS])
    assert [pipe.given for _ in records.read(Jar, pipe, framing)] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("framing", WRITABLE)
def test_batches_hold_every_record(framing):
    jars = [*JARS, Jar(label="x" * 3000), *JARS] * 3
    source = io.BytesIO(written(jars, framing))
    batches = list(records.batches(source, framing, message_class=Jar, size=500))
    assert [Jar.FromString(each) for batch in batches for each in batch] == jars
    assert [batch.first for batch in batches] == [*accumulate(map(len, batches), initial=1)][:-1]
    assert 3 < len(batches) < len(jars)


@pytest.mark.parametrize("framing", PREFIXED)
def test_a_cut_stream_yields_its_whole_records_and_then_their_end(framing):
    data = stream_of(framing)
    ends = list(accumulate(len(PREFIXED[framing](each)) for each in PAYLOADS))
    for cut in sorted({*range(1, len(data))} - {*ends}):
        found, error = until_fault(data[:cut], framing)
        whole = sum(end < cut for end in ends)
        assert (found, error.number, error.offset) == (JARS[:whole], whole + 1, [0, *ends][whole])
        assert f"record {whole + 1}: truncated" in str(error)


def test_a_fault_in_a_message_is_placed_in_the_stream():
    data = stream_of("fixed32-le", [*PAYLOADS, b"\x08\x01\x12\x05ab", b""])
    found, error = until_fault(data, "fixed32-le")
    assert (found, error.number, error.offset, error.path) == (JARS, 5, len(data) - 8, "label")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize(
    ("framing", "start"),
    [
        ("varint", raw_varint(2**31 - 1)),
        ("varint", raw_varint(2**63)),
        ("varint", b"\x80" * 11),
        ("fixed32-be", b"\x7f\xff\xff\xff"),
        ("fixed32-le", b"\xff\xff\xff\xff"),
        ("grpc", b"\x01\x7f\xff\xff\xff"),
        ("tfrecord", bytes([0, 0, 0, 64, 0, 0, 0, 0])),
    ],
)
def test_a_false_length_costs_no_memory(framing, start):
    start += tfrecord_writer.TFRecordWriter.masked_crc(start)
    assert traced(lambda: until_fault(start + b"abc", framing)).peak < 1 << 20


@pytest.mark.parametrize(
    ("framing", "options"),
    [("varint", {}), ("base64", {}), ("text", {}), ("json", {"array": True})],
)
def test_memory_does_not_grow_with_the_stream(framing, options, tmp_path):
    def there_and_back(count):
        jars = (Jar(label="x" * 10_000) for _ in range(count))
        assert records.write(tmp_path / "s.gz", jars, framing, **options) == count
        assert sum(1 for _ in records.read(Jar, tmp_path / "s.gz", framing)) == count

    there_and_back(1)
    assert traced(lambda: there_and_back(500)).peak < 2_000_000


def test_varint_both_ways_with_googles_library():
    values = [wrappers_pb2.StringValue(value="x" * size) for size in (0, 5, 200, 70_000)]
    theirs = io.BytesIO()
    for value in values:
        proto.serialize_length_prefixed(value, theirs)
    ours = read(theirs.getvalue(), "varint", well_known("StringValue"))
    assert ours == values
    assert written(ours, "varint") == theirs.getvalue()


def test_tfrecord_both_ways_with_its_library(tmp_path):
    theirs = tfrecord_writer.TFRecordWriter(str(tmp_path / "theirs"))
    for label in range(3):
        theirs.write({"label": (label, "int"), "image": (b"\xff" * 1001, "byte")})
    theirs.close()
    example = dynproto.load("bundled:tensorflow").message_class("tensorflow.Example")
    found = list(records.read(example, tmp_path / "theirs", "tfrecord"))
    assert [each.features.feature["label"].int64_list.value for each in found] == [[0], [1], [2]]
    records.write(tmp_path / "ours", found, "tfrecord")
    loaded = tfrecord_reader.tfrecord_loader(str(tmp_path / "ours"), None, {"label": "int"})
    assert [int(each["label"][0]) for each in loaded] == [0, 1, 2]


def test_no_changed_bit_of_a_tfrecord_goes_unnoticed():
    data = stream_of("tfrecord", PAYLOADS[:1] * 2)
    for index in range(len(data)):
        changed = data[:index] + bytes([data[index] ^ 4]) + data[index + 1 :]
        found, error = until_fault(changed, "tfrecord")
        assert (len(found), "checksum" in error.reason) == (2 * index // len(data), True)


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_compressed_grpc_frames(compress):
    data = b"".join(grpc(compress(each), 1) + grpc(each) for each in PAYLOADS)
    assert read(data, "grpc") == [jar for jar in JARS for _ in range(2)]
    found, error = until_fault(data + grpc(compress(b"abc")[:-3], 1), "grpc")
    assert (len(found), error.number, error.offset) == (8, 9, len(data))


def test_grpc_web_as_bytes_and_as_text_that_is_padded_after_each_frame():
    frames = [*map(grpc, PAYLOADS), TRAILERS]
    for body in (b"".join(frames), b"".join(map(base64.b64encode, frames))):
        assert list(records.read(Jar, trickle(body), "grpc")) == JARS
        with records.Reader(io.BytesIO(body)) as reader:
            assert list(reader.messages(Jar)) == JARS
        assert reader.format.trailers == {"grpc-status": "0", "grpc-message": "OK"}
    assert written(JARS, "grpc", trailers=reader.format.trailers) == b"".join(frames)
    packed = written(JARS[:1], "grpc", frame_compression="gzip")
    assert (packed[0], gzip.decompress(packed[5:])) == (1, PAYLOADS[0])


@pytest.mark.parametrize("trailers", [{"a": "b\r\nc: d"}, {"a: b": "c"}, {"": ""}])
def test_a_trailer_stays_one_line(trailers):
    with pytest.raises(ValueError, match="one line"):
        written([], "grpc", trailers=trailers)


DICTS = [{"size": 7, "label": "fig"}, {}, {"label": 'é"}' * 50}, {"size": 9}]


@pytest.mark.parametrize(
    "text",
    [
        "".join(json.dumps(each) + "\r\n\r\n" for each in DICTS),
        "".join(json.dumps(each) for each in DICTS),
        "\n".join(json.dumps(each, indent=2) for each in DICTS),
        "".join(f"\x1e{json.dumps(each)}\n" for each in DICTS),
        "\ufeff" + json.dumps(DICTS),
        json.dumps(DICTS[:1], indent="\t") + "[]" + json.dumps(DICTS[1:], ensure_ascii=False),
    ],
    ids=["lines", "row", "jq", "json-seq", "array", "pages"],
)
def test_the_shapes_of_json(text):
    assert read(text.encode(), "json") == JARS
    assert list(records.read(Jar, trickle(text.encode()), "json")) == JARS


def test_json_is_written_as_other_programs_read_it():
    assert [*map(json.loads, written(JARS, "json").splitlines())] == DICTS
    expected = json.dumps(DICTS, indent=2, ensure_ascii=False) + "\n"
    assert written(JARS, "json", array=True, indent=2).decode() == expected
    assert json.loads(written([], "json", array=True)) == []


def test_json_of_types_that_are_not_objects():
    deep = "[" * 20 + '"]"' + "]" * 20
    values = read(f'1.5 "a" null\n{deep}\ntrue'.encode(), "json", well_known("Value"))
    assert written(values, "json").decode() == f'1.5\n"a"\nnull\n{deep}\ntrue\n'
    assert [each.seconds for each in read(b'["1s", "2s"]', "json", well_known("Duration"))] == [
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("framing", "text", "reason"),
    [
        ("json", '{}\n{"size": 1\n{}\n{}\n', "not closed"),
        ("json", '{}\n{"label": "a}\n{}\n', "string is not closed"),
        ("json", '{}\n{"size": 1', "truncated"),
        ("json", '{}\n{"size": 1,}', "trailing comma"),
        ("json", '{}\n{"sise": 1}', "did you mean 'size'"),
        ("json", "[{},\n]", "trailing comma"),
        ("json", "[{}\n{}]", "expected ','"),
        ("json", "[{},\n", "array is not closed"),
        ("hex", "\n08x1\n", "'x' is not a hex digit"),
        ("base64", "\nCA=c\n", "'=' before the end"),
    ],
)
def test_a_fault_in_text_names_its_record_and_line(framing, text, reason):
    found, error = until_fault(text.encode(), framing)
    assert (found, error.number, error.line) == ([Jar()], 2, 2)
    assert reason in str(error)


def test_a_fault_under_a_heading_has_the_line_of_the_file():
    found, error = until_fault(written(JARS[:2], "text") + b"\n  sise: 1", "text")
    assert (found, error.number, error.line, error.column) == (JARS[:1], 2, 6, 3)


def test_a_blank_last_line_is_an_empty_message_but_not_in_silence():
    with pytest.warns(records.RecordWarning, match="blank"):
        assert read(b"\xef\xbb\xbfCAc\r\n\r\n", "base64") == [Jar(size=7), Jar()]


@pytest.mark.filterwarnings("error::dynproto.records.RecordWarning")
@pytest.mark.parametrize("actual", WRITABLE)
def test_a_wrong_framing_is_answered_with_the_right_one(actual):
    jars = [Jar(size=size, label="figs") for size in range(1, 5)]
    for given in sorted({*PREFIXED, "json"} - {actual}):
        with pytest.raises((records.RecordError, records.RecordWarning)) as caught:
            read(written(jars, actual), given)
        assert caught.value.likely_framing == actual, given


@pytest.mark.parametrize("actual", ["grpc", "fixed32-be"])
def test_a_wrong_framing_that_would_invent_messages_is_warned_of(actual):
    with pytest.warns(records.RecordWarning, match=f"framing='{actual}'"):
        read(stream_of(actual, [delimited(2, "a")]), "varint")


def test_a_path_is_replaced_only_on_success(tmp_path):
    (tmp_path / "jars").write_bytes(b"old")
    with pytest.raises(TypeError, match="got int"):
        records.write(tmp_path / "jars", [*JARS, 5])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    records.write(tmp_path / "jars", JARS)
    records.write(tmp_path / "jars", records.read(Jar, tmp_path / "jars"), "hex")
    assert (tmp_path / "jars").read_bytes() == stream_of("hex")


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: records.read(Jar, io.BytesIO(), "tfrecords"), ValueError, "'tfrecord'"),
        (lambda: records.read(Jar(), io.BytesIO()), TypeError, "message class"),
        (lambda: records.read(Jar, b"bytes"), TypeError, "BytesIO"),
        (lambda: records.read(Jar, io.StringIO()), TypeError, "binary stream"),
        (lambda: written(Jar(), "varint"), TypeError, r"\[message\]"),
        (lambda: written([b""], "json"), TypeError, "got bytes"),
        (lambda: written([], "mcap"), ValueError, "only read"),
        (lambda: written([], "varint", array=True), ValueError, "'json'"),
    ],
)
def test_mistaken_arguments_are_named(call, error, text):
    with pytest.raises(error, match=text):
        call()


def test_a_framing_that_proves_itself_need_not_be_given():
    assert list(records.read(Jar, io.BytesIO(stream_of("tfrecord")))) == JARS


@pytest.mark.parametrize("framing", ["grpc", "json"])
def test_a_stream_that_was_read_ahead_in_full(framing):
    jars = [Jar(label=f"{index}" * 20_000 * (index % 5)) for index in range(20)]
    options = {"frame_compression": "gzip"} if framing == "grpc" else {"array": True}
    data = written(jars, framing, **options) + stream_of(
        "grpc", [PAYLOADS[2]] * 500 * (framing == "grpc")
    )
    found = [
        each
        for batch in records.batches(io.BytesIO(data), framing, message_class=Jar)
        for each in batch
    ]
    assert found == [each.SerializeToString() for each in jars] + [PAYLOADS[2]] * 500 * (
        framing == "grpc"
    )


@pytest.mark.parametrize(
    "data",
    [
        b"# proto-message: Jar\n\nsize: 7\n",
        b'[\n\t{\n\t\t"size": 7\n\t},\n\t{}\n]\n',
        base64.b64encode(stream_of("grpc") + TRAILERS) + b"\n",
        stream_of("tfrecord"),
    ],
    ids=["text", "array", "grpc-web", "tfrecord"],
)
def test_a_writer_repeats_what_a_reader_found(data):
    stream = io.BytesIO()
    reader = records.Reader(io.BytesIO(gzip.compress(data)), message_class=Jar)
    with records.Writer(stream, reader.format) as writer:
        for jar in reader.messages(Jar):
            writer.write(jar)
    assert gzip.decompress(stream.getvalue()) == data
    stream = io.BytesIO()
    with pytest.raises(TypeError), records.Writer(stream, reader.format) as writer:
        writer.write(None)
    assert stream.getvalue() == b""


def test_several_frames_of_another_framing_are_refused_unless_a_guess_is_asked_for():
    data = stream_of("grpc", [delimited(2, "a")] * 2)
    with pytest.raises(records.RecordError, match="framing='grpc'") as caught:
        read(data, "varint")
    assert caught.value.is_ambiguous
    with pytest.warns(records.RecordWarning):
        assert len(read(data, "varint", guess=True)) == 10


@pytest.mark.parametrize(("name", "framing"), [("a.jsonl", "json"), ("a.tfrecord", "tfrecord")])
def test_the_default_framing_is_what_the_name_promises(tmp_path, name, framing):
    records.write(tmp_path / name, JARS)
    assert (tmp_path / name).read_bytes() == written(JARS, framing)
    assert list(records.read(Jar, tmp_path / name)) == JARS


@pytest.mark.parametrize("framing", ["json", "text", "varint"])
def test_unknown_fields_are_kept_unless_they_are_dropped(framing):
    newer = Jar.FromString(b"\x08\x07\x48\x01")
    assert read(written([newer], framing), framing) == [newer]
    assert read(written([newer], framing, unknown="drop"), framing) == [Jar(size=7)]
    assert newer.ByteSize() == 4
