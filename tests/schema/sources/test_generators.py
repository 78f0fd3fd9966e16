"""The real output of other generators. A test skips where its generator is not installed."""

import base64
import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, json_format, text_format

import dynproto
from dynproto import SchemaError
from dynproto.schema import extract
from tests.schema.samples import SOURCES, first_item, serialized_files, write
from tests.schema.sources.helpers import java_class, names, proto, type_of, zipped
from tests.support.oracle import PROTOC_INCLUDE, compile_with_protoc

ITEM = (7, "a")
JAR = Path(os.environ.get("DYNPROTO_TEST_PROTOBUF_JAR", "/usr/share/java/protobuf.jar"))
# Public imports, and enough bytes of every value for several of Java's strings.
MORE = {
    "front.proto": 'syntax = "proto3"; import "shop/item.proto"; import public "shop/order.proto";'
    "message Front { shop.Item item = 1; }",
    "large.proto": proto(
        "large",
        "".join(f"message T{n} {{ string f{'x' * 200} = {n + 1}; }}" for n in range(160)),
    ),
}
GEO = "EgFjIhIKA0dlbxILCgNsYXQYASABKAFiBnByb3RvMw=="


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"no {programs}")


def generate(folder, *flags):
    source, output = write(folder / "in", SOURCES | MORE), folder / "out"
    output.mkdir()
    command = ["protoc", f"-I{source}", f"-I{PROTOC_INCLUDE}", *flags, *SOURCES, *MORE]
    subprocess.run(command, cwd=output, check=True)
    return source, output


def check(*sources):
    pool = dynproto.load(*sources)
    assert first_item(pool) == ITEM
    assert pool.FindFieldByName("shop.Item.name").json_name == 'a?b??/\\"é'
    assert type_of(pool, "shop.Order.placed") == "google.protobuf.Timestamp"
    assert type_of(pool, "Front.item") == "shop.Item"
    assert pool.FindMessageTypeByName("large.T159").fields[0].number == 160


@needs("protoc")
@pytest.mark.parametrize(
    "flags",
    [
        ["--php_out=."],
        ["--csharp_out=."],
        pytest.param(["--es_out=.", "--es_opt=target=js+ts"], marks=needs("protoc-gen-es")),
    ],
    ids=str,
)
def test_generated_code_alone_and_beside_its_source(tmp_path, flags):
    source, output = generate(tmp_path, *flags)
    check(output)
    check(output, source)


def test_each_way_that_php_has_spelt_a_set():
    data = compile_with_protoc(
        {"a.proto": proto("a", r"""message A { int32 b = 1 [json_name = "$'\\"]; }""")}
    )
    digits = data.hex()
    for literal in (
        f'hex2bin(\n"{digits[:60]}" .\n"{digits[60:]}"\n)'.encode(),
        b"'" + data.replace(b"\\", b"\\\\").replace(b"'", b"\\'") + b"'",
        b'"' + b"".join(b"\\$" if byte == 36 else b"\\x%02X" % byte for byte in data) + b'"',
    ):
        code = b"<?php\n$pool->internalAddGeneratedFile(\n%b\n, true);" % literal
        assert dynproto.load(code).FindFieldByName("a.A.b").json_name == "$'\\"
        with pytest.raises(SchemaError, match="line 3 is cut short"):
            dynproto.load(code[:-30])


@pytest.mark.parametrize("quote", "\"'")
@pytest.mark.parametrize("name", ["A", "Ab", "Abc"])
def test_base64_without_padding(quote, name):
    data = dynproto.load({"a.proto": proto("", f"message {name} {{}}")}).files[0].serialized_pb
    spelt = base64.b64encode(data).decode().rstrip("=")
    assert extract(f"const file_a = /*@__PURE__*/\n  fileDesc({quote}{spelt}{quote});") == [data]
    with pytest.raises(SchemaError, match="cut short"):
        extract(f"const file_a = fileDesc({quote}{spelt[:-11]}")


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    if not (shutil.which("protoc") and shutil.which("javac") and JAR.exists()):
        pytest.skip("no protoc, javac or protobuf.jar")
    folder = tmp_path_factory.mktemp("java")
    _, code = generate(folder, "--java_out=.")
    command = [
        "javac",
        "-J-XX:TieredStopAtLevel=1",
        "-nowarn",
        "-cp",
        JAR,
        "-d",
        folder / "classes",
    ]
    subprocess.run([*command, *code.rglob("*.java")], check=True, capture_output=True)
    return folder


def test_compiled_java(classes):
    check(classes / "classes")
    for path in classes.glob("classes/**/*OuterClass.class"):
        assert extract(path.read_bytes()) == extract(
            (classes / "out" / path.relative_to(classes / "classes"))
            .with_suffix(".java")
            .read_bytes()
        )
    large = classes / "classes" / "large" / "Large.class"
    assert extract(large.read_bytes()) == extract((classes / "out/large/Large.java").read_bytes())
    with pytest.raises(SchemaError, match="outer class"):
        dynproto.load(classes / "classes" / "shop" / "ItemOuterClass$Item.class")


@pytest.mark.skipif(not JAR.exists(), reason="no protobuf.jar")
def test_the_jar_of_protobuf_java():
    assert "google/protobuf/wrappers.proto" in names(dynproto.load(JAR))


def test_a_class_gives_its_whole_descriptor_or_none():
    data = dynproto.load(MORE["large.proto"].encode()).files[0].serialized_pb
    parts = [data[start : start + 16_000] for start in range(0, len(data), 16_000)]
    marker = b"internalBuildGeneratedFileFrom"
    whole = java_class(b"java/lang/String", *parts, marker)
    assert extract(whole) == [data]
    assert dynproto.load(zipped({"A.class": whole})).files[0].serialized_pb == data
    for damaged in (
        java_class(*parts[:-1], marker),
        whole[:20_000],
        whole[:10] + b"\x63" + whole[11:],
    ):
        with pytest.raises(SchemaError, match=r"cut short|damaged"):
            dynproto.load(damaged)


OPTIONS = {
    "unit.proto": proto(
        "unit",
        "extend google.protobuf.FieldOptions { string unit = 50000; }"
        'message A { int32 a = 1 [(unit) = "kg"]; }',
        "google/protobuf/descriptor.proto",
    )
}


def unit_of(pool):
    options = pool.FindFieldByName("unit.A.a").GetOptions()
    return options.Extensions[pool.FindExtensionByName("unit.unit")]


@needs("buf")
@pytest.mark.parametrize("name", ["image.binpb", "image.json", "image.txtpb", "image.json.gz"])
def test_buf_images(tmp_path, name):
    source = write(tmp_path / "in", SOURCES | MORE | OPTIONS)
    subprocess.run(["buf", "build", source, "-o", tmp_path / name], check=True)
    check(tmp_path / name)
    check(tmp_path / name, source)
    assert unit_of(dynproto.load(tmp_path / name)) == "kg"


def test_a_set_as_json_text_or_base64(tmp_path):
    files = descriptor_pb2.FileDescriptorSet.FromString(compile_with_protoc(SOURCES))
    as_json = json_format.MessageToJson(files)
    for text in (
        as_json,
        "\ufeff" + as_json.replace("\n", "\r\n"),
        json.dumps(
            json_format.MessageToDict(files, preserving_proto_field_name=True), sort_keys=True
        ),
        text_format.MessageToString(files),
        base64.encodebytes(files.SerializeToString()).decode(),
    ):
        assert first_item(dynproto.load(text.encode())) == ITEM
    assert first_item(dynproto.load(gzip.compress(as_json.encode()))) == ITEM
    folder = write(tmp_path, {"set.json": as_json, "other.json": '{"file": [{"name": "a.txt"}]}'})
    assert first_item(dynproto.load(folder)) == ITEM
    with pytest.raises(SchemaError, match="not a valid FileDescriptorSet"):
        dynproto.load(as_json[:-9].encode())


def test_custom_options_in_json():
    pool = dynproto.load(OPTIONS)
    data = dynproto.schema.to_descriptor_set(pool)
    files = pool.message_class("google.protobuf.FileDescriptorSet").FromString(data)
    assert unit_of(dynproto.load(dynproto.json_format.MessageToJson(files).encode())) == "kg"


def test_a_registrys_descriptor_has_no_name(tmp_path):
    data = base64.b64decode(GEO)
    write(tmp_path, {"geo.bin": data, "geo.b64": GEO + "\n"})
    mappings = [{"geo.proto": each} for each in (data, GEO, GEO.encode())]
    for source in (*mappings, tmp_path / "geo.bin", tmp_path / "geo.b64"):
        assert dynproto.load(source).FindMessageTypeByName("c.Geo").file.name == "geo.proto"
    user = proto("u", "message U { c.Geo at = 1; }", "geo.proto")
    assert type_of(dynproto.load({"u.proto": user, "geo.proto": data}), "u.U.at") == "c.Geo"
    assert dynproto.load(data).FindMessageTypeByName("c.Geo")


def test_a_descriptor_may_use_more_than_it_imports():
    order = descriptor_pb2.FileDescriptorProto.FromString(serialized_files()["shop/order.proto"])
    order.name = "a.proto"
    order.dependency.remove("shop/item.proto")
    assert first_item(dynproto.load(order, serialized_files()["shop/item.proto"])) == ITEM


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (b'{"items": []}', "as JSON it must be a descriptor set"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"version https://git-lfs.example/spec/v1\n", "git lfs pull"),
        (b"# Generated by the gRPC Python protocol compiler plugin.", "the _pb2.py beside it"),
        (b"class A : public ::google::protobuf::MessageLite {", "lite runtime"),
        (b"\x08\x07\x12\x03fig", "does not hold its own schema"),
        (gzip.compress(b"hello", mtime=0), "unpack it first"),
        (b"hello", ""),
    ],
)
def test_the_hint_fits_the_kind_of_file(content, hint):
    with pytest.raises(SchemaError, match="found no") as caught:
        dynproto.load(content)
    assert hint in caught.value.hint
    assert ("lite" in caught.value.hint) == ("lite" in hint)
