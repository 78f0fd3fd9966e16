import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

import dynproto
from dynproto import SchemaError, tools
from dynproto.cli._options import find_type, load_pool
from embedded_descriptors import bundled
from tests.cli.running import call, run
from tests.schema.samples import write
from tests.schema.sources.helpers import names, proto, type_of
from tests.support import corpus

TYPES = {
    "onnx": ["onnx.ModelProto"],
    "tensorflow": ["tensorflow.SavedModel", "tensorflow.Example", "tensorflow.Event"],
    "otlp": ["opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest"],
    "pprof": ["perftools.profiles.Profile"],
    "googleapis": ["google.rpc.Status", "google.type.Money", "google.api.HttpRule"],
    "protovalidate": ["buf.validate.FieldRules"],
    "confluent": ["confluent.Meta", "confluent.type.Decimal"],
}


@pytest.mark.parametrize("group", bundled.GROUPS)
def test_each_group_is_valid_has_no_comments_and_has_its_origin(group):
    pool, strict, theirs = (
        dynproto.load(f"bundled:{group}"),
        dynproto.DescriptorPool(),
        descriptor_pool.DescriptorPool(),
    )
    for file in pool.files:
        described = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
        assert not described.HasField("source_code_info")
        strict.Add(described)
        theirs.Add(described)
    assert all(map(strict.FindMessageTypeByName, TYPES[group]))
    assert f"| `{group}` |" in Path(bundled.__file__).with_name("ORIGINS.md").read_text()


def test_an_unknown_group():
    with pytest.raises(SchemaError, match="did you mean 'onnx'"):
        dynproto.load("bundled:onx")


def test_they_are_supplied_to_an_import_unless_the_user_has_their_own():
    user = {
        "a.proto": proto("a", "message A { google.type.Money m = 1; }", "google/type/money.proto")
    }
    assert names(dynproto.load(user)) == {"a.proto", "google/type/money.proto"}
    own = proto("google.type", "message Money { int32 cents = 1; }")
    for name in ("google/type/money.proto", "my_money.proto"):
        money = dynproto.load(user, {name: own}).FindFieldByName("a.A.m").message_type
        assert list(money.fields_by_name) == ["cents"]


@pytest.mark.parametrize("name", ["onnx.proto", "onnx/onnx.proto", "onnx/onnx-ml.proto"])
def test_onnx_by_each_of_its_names(name):
    pool = dynproto.load({"a.proto": proto("a", "message A { onnx.ModelProto m = 1; }", name)})
    assert type_of(pool, "a.A.m") == "onnx.ModelProto"


def test_every_name_of_an_embedded_type_still_names_it():
    everything = load_pool(())
    for descriptor in tools.message_types(dynproto.default_pool):
        parts = descriptor.full_name.split(".")
        for name in (".".join(parts[first:]) for first in range(len(parts))):
            try:
                before = tools.find_type(dynproto.default_pool, name)
            except KeyError:
                continue
            now = find_type(everything, name)
            assert now.full_name == before.full_name
            assert set(before.fields_by_name) <= set(now.fields_by_name)
    for name in ("Value", "ModelProto", "Type", "DeviceProperties", "torch.ModelDef"):
        assert (
            find_type(load_pool((), (), name), name).full_name
            == find_type(everything, name).full_name
        )


def test_a_current_model_loses_nothing():
    node = onnx.NodeProto(op_type="Relu", overload="fast", metadata_props=[{"key": "a"}])
    model = onnx.ModelProto(ir_version=11, graph={"node": [node]}, configuration=[{"name": "c"}])
    text = run("decode", "-", "-t", "ModelProto", stdin=model.SerializeToString())
    assert text.remarks == ""
    assert run("encode", "-", "-t", "ModelProto", stdin=text.data).data == model.SerializeToString()


@pytest.mark.parametrize(
    "entry",
    [
        each
        for each in corpus.entries("binary")
        if each.id.startswith(("samples/", "pprof/"))
        or each.id.endswith(("half_plus_two_tf2_cpu.pb", "light_squeezenet.onnx"))
    ],
)
def test_whole_files_need_no_options(entry):
    result = call("decode", entry.path)
    assert result.status == 0
    assert f" as {entry.type}: " in result.remarks


def test_they_are_read_only_when_asked_for():
    code = (
        "import dynproto, sys; assert 'embedded_descriptors.bundled' not in sys.modules;"
        "print(len(dynproto.load('bundled:all', types='ModelProto').files))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]) == b"1\n"


def test_a_schema_for_another_version_of_a_bundled_file_still_loads_without_it(tmp_path):
    body = "message A { google.type.Date d = 1 [(buf.validate.field).skipped = true]; }"
    write(
        tmp_path,
        {"a.proto": proto("a", body, "buf/validate/validate.proto", "google/type/date.proto")},
    )
    with pytest.raises(SchemaError, match=r"validate\.proto was supplied, and may be of another"):
        dynproto.load(tmp_path)
    pool = dynproto.load(tmp_path, allow_unresolved="imports")
    assert list(pool.FindFileByName("a.proto").missing_imports) == ["buf/validate/validate.proto"]
    assert pool.FindFieldByName("google.type.Date.year")
