"""decode and then encode give an equal message, or decode refuses."""

import csv
import io
import json
import struct
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from opentelemetry.proto.trace.v1 import trace_pb2

import dynproto
from dynproto import fuzz, records
from tests.cli.running import call, refused, saved
from tests.records.samples import stream_of
from tests.support.wire import delimited, fixed32, varint

pytestmark = pytest.mark.usefixtures("in_a_folder")

JAR = ["-s", "jar.proto", "-t", "Jar"]
ODD = """syntax = "proto3";
    import "google/protobuf/any.proto"; import "google/protobuf/struct.proto";
    import "google/protobuf/field_mask.proto"; import "google/protobuf/duration.proto";
    enum Lid { NONE = 0; CORK = 1; }
    message Odd {
      repeated float ratios = 1; google.protobuf.Any any = 2; google.protobuf.Value value = 3;
      google.protobuf.NullValue null = 4; google.protobuf.FieldMask mask = 5;
      google.protobuf.Duration wait = 6; repeated string names = 7; repeated Lid lids = 8;
      repeated google.protobuf.NullValue nulls = 9; repeated double reals = 10;
      repeated int64 counts = 11; repeated bytes blobs = 12;
    }"""
AS_ODD = ["-s", "odd.proto", "-t", "Odd"]


def without_some_fields(pool, random):
    files = descriptor_pb2.FileDescriptorSet.FromString(dynproto.schema.to_descriptor_set(pool))
    own = (file for file in files.file if not file.name.startswith("google/"))
    pending = [message for file in own for message in file.message_type]
    for message in pending:
        pending += [each for each in message.nested_type if not each.options.map_entry]
        entries = {each.name for each in message.nested_type if each.options.map_entry}
        for index, field in reversed(list(enumerate(message.field))):
            is_tied = field.HasField("oneof_index") or field.type_name.rpartition(".")[2] in entries
            if not is_tied and random.random() < 0.4:
                del message.field[index]
    return files.SerializeToString()


def test_under_a_schema_with_fields_removed():
    counts = []
    round_trips(counts)
    assert sum(counts) > 0.8 * 6 * len(counts) > 0


@settings(
    max_examples=12,
    phases=[Phase.generate],
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(pool=fuzz.schemas(), random=st.randoms(use_true_random=True))
def round_trips(counts, pool, random):
    descriptor = next(iter(pool.files[-1].message_types_by_name.values()))
    newer = dynproto.GetMessageClass(descriptor)
    mutator = fuzz.Mutator(newer, seed=random.getrandbits(32), max_size=600)
    messages = [mutator.generate() for _ in range(6)]
    saved(without_some_fields(pool, random), "old.binpb")
    older = dynproto.load("old.binpb").message_class(descriptor.full_name)
    options = ["-s", "old.binpb", "-t", f".{descriptor.full_name}", "--delimited"]
    for name in ("a.txtpb", "a.jsonl", "a.parquet"):
        carried = [each for each in messages if is_carried(older, each, name)]
        counts.append(len(carried))
        records.write("input", carried)
        done = call("decode", "input", *options, "-o", name)
        assert done.status == 0, done
        again = call("encode", name, *options)
        assert list(records.read(newer, io.BytesIO(again.data), guess=True)) == carried


def is_carried(older, message, name):
    """A few are refused, such as those with a NaN's payload or a time that is out of range."""
    read = older.FromString(message.SerializeToString())
    try:
        if name.endswith(".parquet"):
            dynproto.arrow.decode(older, [read.SerializeToString()])
        else:
            records.write(name, [read])
    except dynproto.Error:
        return False
    return True


@pytest.mark.parametrize("name", ["a.txtpb", "a.json", "a.parquet"])
def test_unknown_fields_are_dropped_on_request(name):
    saved(varint(1, 7) + varint(9, 1))
    call("decode", "input", *JAR, "-o", name)
    single = ["--framing", "single"]
    assert call("encode", name, *JAR, *single).data == varint(1, 7) + varint(9, 1)
    assert call("encode", name, *JAR, *single, "--unknown", "drop").data == varint(1, 7)
    call("decode", "input", *JAR, "--unknown", "drop", "-o", name)
    assert call("encode", name, *JAR, *single).data == varint(1, 7)


NEGATIVE_NAN = delimited(1, struct.pack("<I", 0xFFC00000))


@pytest.mark.parametrize(
    ("data", "forms"),
    [
        (NEGATIVE_NAN, "json text"),
        (delimited(2, delimited(1, "x/Odd"), delimited(2, NEGATIVE_NAN)), "json text"),
        (delimited(3), "json"),
        (varint(4, 5), "json"),
        (delimited(5, delimited(1)), "json"),
        (delimited(6, varint(1, 1), varint(9, 1)), "json"),
        (delimited(2, delimited(1, "x/Absent"), delimited(2, varint(1, 1))), ""),
        (delimited(1, struct.pack("<I", 0x7FC00000)) + fixed32(15, 0xFFC00000), ""),
    ],
)
def test_what_a_form_cannot_hold_is_refused(data, forms):
    saved(ODD, "odd.proto"), saved(data)
    for form in ("json", "text"):
        arguments = ["decode", "input", *AS_ODD, "--to", form, "-o", "out"]
        if form in forms:
            refused(*arguments)
        else:
            assert (call(*arguments).status, call("encode", "out", *AS_ODD).data) == (0, data)


def test_a_nan_is_made_plain_on_request():
    saved(ODD, "odd.proto"), saved(NEGATIVE_NAN)
    assert "--plain-nans" in refused("decode", "input", *AS_ODD)
    assert call("decode", "input", *AS_ODD, "--plain-nans") == (0, b"ratios: nan\n", "")


def test_the_json_of_opentelemetry_has_hex_ids():
    span = {"traceId": "5b8efff798038103d269b633813fc60c", "spanId": "eee19b7ec3c1b174", "kind": 2}
    span["name"] = '"spanId": "abcd"'
    saved(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}), "a.json")
    data = call("encode", "a.json", "-t", "TracesData").data
    theirs = trace_pb2.TracesData.FromString(data).resource_spans[0].scope_spans[0].spans[0]
    assert (theirs.trace_id.hex(), theirs.span_id.hex()) == (span["traceId"], span["spanId"])
    shown = call("decode", saved(data), "-t", "TracesData", "--to", "json").text
    assert json.loads(shown) == json.loads(Path("a.json").read_text())
    done = call("get", "..span_id", "input", "-t", "TracesData", "--to", "json")
    assert done.text == '"eee19b7ec3c1b174"\n'
    saved('{"spanId": "7uGbfsPBsXQ="}', "b.json")
    assert call("encode", "b.json", "-t", "trace.v1.Span").data == delimited(2, theirs.span_id)


def test_get_prints_json_values_as_decode_does():
    Odd = dynproto.load(saved(ODD, "odd.proto")).message_class("Odd")
    reals = [0.1, 1e22, 1e-7, 3.0, -0.0, float("inf"), float("nan"), 16777216.0]
    odd = Odd(ratios=reals, reals=reals, lids=[0, 1, 9, -1], nulls=[0], counts=[1], blobs=[b"\xff"])
    saved(odd.SerializeToString())
    whole = json.loads(call("decode", "input", *AS_ODD, "--to", "json").text, parse_float=str)
    for name, values in whole.items():
        lines = call("get", name, "input", *AS_ODD, "--to", "json").text.splitlines()
        assert [json.loads(line, parse_float=str) for line in lines] == values


def test_a_reader_of_tsv_takes_back_what_get_prints():
    labels = ["x\ty", '"x\\ty"', '"open', 'in"side', "two\nlines", "return\r", "back\\slash", "é"]
    names = [
        saved(stream_of("varint", [delimited(2, each) for each in labels]), name)
        for name in ("a\nb", "c\td")
    ]

    def cells(*arguments):
        text = call("get", *arguments, *JAR, "--delimited").text
        return list(csv.reader(io.StringIO(text, newline=""), "excel-tab"))

    assert cells("label", names[0]) == [[each] for each in labels]
    assert [row[0] for row in cells("label", "size", names[0])] == labels
    assert cells("label", *names) == [[name, each] for name in names for each in labels]
