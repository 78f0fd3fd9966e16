import pytest
from google.protobuf import descriptor_pb2
from hypothesis import given

import dynproto
from dynproto import fuzz
from dynproto.schema import to_source
from tests.schema.samples import SOURCES
from tests.support.oracle import NEWEST_PROTOC, both_pools, compile_with_protoc, needs_newest_protoc

HOSTILE = [
    '"; message Injected {} //',
    "*/ message Injected {} /*",
    "\nmessage Injected {}",
    "\x1b[2J\0\r\\",
]


def test_the_source_is_readable():
    file = dynproto.load(SOURCES).FindFileByName("shop/item.proto")
    assert (
        "// Something for sale.\nmessage Item {\n  // In cents.\n  int64 unit_price = 1;\n"
        in to_source(file)
    )


def check_round_trip(pool):
    sources = {file.name: to_source(file) for file in pool.files}
    results = [dynproto.load(sources)]
    if NEWEST_PROTOC or not needs_newest_protoc(sources):
        results.append(both_pools(compile_with_protoc(sources))[0])
    for file in pool.files:
        for compiled in results:
            # A pool takes a file again only if it is the same, derived names and comments apart.
            assert pool.AddSerializedFile(compiled.FindFileByName(file.name).serialized_pb) is file


def test_the_embedded_descriptors_compile_to_themselves():
    check_round_trip(dynproto.default_pool)


@given(fuzz.schemas())
def test_random_schemas_compile_to_themselves(pool):
    check_round_trip(pool)


@pytest.mark.parametrize("text", HOSTILE, ids=ascii)
def test_hostile_text_stays_text(text):
    proto = descriptor_pb2.FileDescriptorProto(name="a.proto", options={"java_package": text})
    proto.message_type.add(name="A", reserved_name=[text]).field.add(
        name="a", number=1, label=1, type=9, default_value=text, json_name=text.replace("\0", "")
    )
    proto.source_code_info.location.add(path=[4, 0], span=[0, 0, 0], leading_comments=text)
    source = to_source(dynproto.DescriptorPool().Add(proto))
    assert source.replace("\n", "").isprintable()
    file = dynproto.load({"a.proto": source}).FindFileByName("a.proto")
    assert list(file.message_types_by_name) == ["A"]
    assert file.pool.FindFieldByName("A.a").default_value == file.GetOptions().java_package == text


def test_a_comment_keeps_its_spaces_and_joiners_but_cannot_reorder_the_line():
    comment = "// wide\u3000no-break\u00a0joined\u200d\u200c\u00ad\ue000"
    source = f'syntax = "proto3";\n\n{comment}\u202e\nmessage A {{}}\n'
    printed = to_source(dynproto.load({"a.proto": source}).FindFileByName("a.proto"))
    assert f"{comment}\\342\\200\\256\n" in printed
