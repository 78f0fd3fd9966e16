"""Descriptors in generated code and in programs.

The tests of C++, Java and Go need `protoc` on the path, and DYNPROTO_TEST_GO_PLUGINS to list
builds of protoc-gen-go.
"""

import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from grpc_tools import _protoc_compiler

import dynproto
from dynproto.schema import extract
from dynproto.wire import read_records
from tests.schema.samples import SOURCES, first_item, generate_python, serialized_files, write
from tests.support.corpus import SHARED, needs_shared
from tests.support.oracle import PROTOC_INCLUDE
from tests.support.wire import delimited, varint

GO_PLUGINS = list(filter(None, os.environ.get("DYNPROTO_TEST_GO_PLUGINS", "").split(os.pathsep)))
needs_protoc = pytest.mark.skipif(not shutil.which("protoc"), reason="no protoc")
LISTINGS = ["device_properties", "model_flags", "onnx", "tensor_description", "torch"]
# Too long for one C++ or Java literal, so it is written as characters or in parts.
LARGE = {
    "large.proto": 'syntax = "proto3"; option go_package = "example.test/large";'
    + "".join(f"message Type{n} {{ string field_{'x' * 80} = 1; }}" for n in range(700))
}


@needs_shared
@pytest.mark.parametrize("name", LISTINGS)
def test_listings_as_they_were_copied_from_the_web(name):
    (expected,) = (SHARED / "schemas").rglob(f"{name}.binpb")
    code = (SHARED / "generated" / f"{name}.pb.cc").read_bytes()
    assert extract(code) == extract(code.replace(b"\n", b"\r\n")) == [expected.read_bytes()]


@needs_shared
def test_a_lone_listing_reads_and_writes_a_payload():
    pool = dynproto.load(SHARED / "generated" / "tensor_description.pb.cc", allow_unresolved=True)
    data = varint(1, 3) + delimited(2, delimited(2, varint(1, 8)))
    message = pool.message_class("tensorflow.TensorDescription").FromString(data)
    assert (message.dtype, message.SerializeToString()) == (3, data)


def test_python_is_read_and_never_run(tmp_path):
    generated = generate_python(write(tmp_path / "in"), tmp_path / "out")
    module = generated / "shop" / "item_pb2.py"
    module.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n{module.read_text()}")
    assert first_item(dynproto.load(generated)) == (7, "a")
    assert not (tmp_path / "ran").exists()


def test_the_python_of_an_old_protoc():
    data = serialized_files()["shop/item.proto"]
    code = f"DESCRIPTOR = _descriptor.FileDescriptor(\n  serialized_pb=_b({repr(data)[1:]}),\n)"
    assert extract(code) == [data]


@needs_protoc
@pytest.mark.parametrize(
    "flags",
    [["--cpp_out=."], ["--java_out=."], *([f"--plugin={p}", "--go_out=."] for p in GO_PLUGINS)],
    ids=str,
)
def test_code_in_other_languages(tmp_path, flags):
    source, output = write(tmp_path / "in", SOURCES | LARGE), tmp_path / "out"
    output.mkdir()
    command = ["protoc", f"-I{source}", f"-I{PROTOC_INCLUDE}", *flags]
    for names in (SOURCES, LARGE):
        subprocess.run([*command, *names], cwd=output, check=True)
    pool = dynproto.load(output)
    assert first_item(pool) == (7, "a")
    assert pool.FindFieldByName("shop.Item.name").json_name == 'a?b??/\\"é'
    assert len(pool.FindFileByName("large.proto").message_types_by_name) == 700
    assert first_item(dynproto.load(output, source)) == (7, "a")


@pytest.mark.parametrize("magic", [b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe"])
@pytest.mark.parametrize("between", [b"", b"\0", b"\xff" * 7, b"\x12\x04name", b"\x22\x02\x08\x01"])
def test_each_descriptor_in_a_program_has_its_exact_end(magic, between):
    first, second, third = serialized_files().values()
    program = between.join([magic + bytes(64), first, second, gzip.compress(third), bytes(8)])
    assert extract(program) == [first, second, third]


def test_a_real_cpp_library():
    pool = dynproto.load(Path(_protoc_compiler.__file__))
    name = "google/protobuf/compiler/plugin.proto"
    assert "CodeGeneratorRequest" in pool.FindFileByName(name).message_types_by_name


@pytest.mark.parametrize("program", GO_PLUGINS)
def test_a_real_go_program(program):
    pool = dynproto.load(program)
    request = pool.message_class("google.protobuf.compiler.CodeGeneratorRequest")
    assert request(proto_file=[{"name": "a"}]).SerializeToString() == delimited(
        15, delimited(1, "a")
    )


def test_a_descriptor_that_is_cut_off_or_respelt_is_never_taken_for_a_whole_one():
    data = dynproto.default_pool.FindFileByName("google/protobuf/wrappers.proto").serialized_pb
    # Nothing can show a cut that falls exactly between two records.
    cuts = set(range(len(data))) - {record.end for record in read_records(data)}
    assert [cut for cut in sorted(cuts) if extract(b"\x7fELF\0" + data[:cut])] == []
    as_java_keeps_it = data.decode("latin-1").encode()
    assert extract(b"dex\n035\0" + as_java_keeps_it + bytes(999)) == []
