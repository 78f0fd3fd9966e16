"""Generated code in each language's spelling, written here so that no generator is needed."""

import base64
import gzip

import pytest

import dynproto
from dynproto import SchemaError
from dynproto.schema import extract
from embedded_descriptors import FILES
from tests.support.wire import delimited, varint

DATA = FILES["tensorflow/core/framework/tensor_description.proto"]
ESCAPES = {0x09: r"\t", 0x0A: r"\n", 0x0D: r"\r", 0x22: r"\"", 0x27: r"\'", 0x5C: r"\\"}


def escaped(byte):
    return ESCAPES.get(byte, chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}")


def lines(content, width, spell, joint):
    return joint.join(spell(content[at : at + width]) for at in range(0, len(content), width))


def strings(joint):
    return lines(DATA, 40, lambda part: '"' + "".join(map(escaped, part)) + '"', joint)


def numbers(content):
    return lines(content, 16, lambda part: " ".join(f"0x{byte:02x}," for byte in part), "\n\t")


SECTION = "PROTOBUF_SECTION_VARIABLE(protodesc_cold)"
CHARACTERS = lines(DATA, 12, lambda part: " ".join(f"'{escaped(each)}'," for each in part), "\n  ")
BASE64 = lines(base64.b64encode(DATA).decode(), 60, lambda part: f'"{part}"', ",\n  ")
LISTINGS = {
    "C++": f"const char descriptor_table_protodef_a[] {SECTION} =\n  " + strings("\n  ") + "\n  ;",
    "old C++": f"static const char descriptor[] {SECTION} = {{\n  " + strings("\n  ") + "\n};",
    "long C++": f"const char descriptor_table_protodef_a[] {SECTION} =\n{{ {CHARACTERS} '\\0' }};",
    "Java": "java.lang.String[] descriptorData = {\n  " + strings(" +\n  ") + "\n};",
    "C#": "byte[] descriptorData = global::System.Convert.FromBase64String(\n"
    f"  string.Concat(\n  {BASE64}));",
    "Go": f"var file_a_proto_rawDesc = []byte{{\n\t{numbers(DATA)}\n}}",
    "old Go": "var fileDescriptor_4d = []byte{\n\t// bytes of a gzipped FileDescriptorProto\n\t"
    f"{numbers(gzip.compress(DATA, mtime=0))}\n}}",
}


def as_copied_from_the_web(code):
    numbered = [f"{number}{line}" for number, line in enumerate(code.split("\n"), 1)]
    return "\n".join(["a.pb.cc", "", *numbered]).replace("  ", " ")


@pytest.mark.parametrize("code", LISTINGS.values(), ids=LISTINGS)
def test_each_spelling(code):
    assert extract(code) == extract(code.replace("\n", "\r\n")) == [DATA]
    assert extract(as_copied_from_the_web(code)) == [DATA]
    with pytest.raises(SchemaError, match="cut short"):
        extract(code[: code.index("\n", len(code) // 2)])


def test_a_lone_listing_reads_and_writes_a_payload():
    pool = dynproto.load(as_copied_from_the_web(LISTINGS["C++"]).encode(), allow_unresolved=True)
    data = varint(1, 3) + delimited(2, delimited(2, varint(1, 8)))
    message = pool.message_class("tensorflow.TensorDescription").FromString(data)
    assert (message.dtype, message.SerializeToString()) == (3, data)
