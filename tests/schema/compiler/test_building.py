"""Comments, and what a failed compilation leaves behind."""

from random import Random

import pytest
from google.protobuf import descriptor_pb2

import dynproto
from dynproto.schema._compiler import build, parse
from tests.support.oracle import compile_with_protoc

GAPS = [" ", "\n", "\n\n", "// line\n", "/* block */", "/* two\n * lines */"]
PIECES = ["enum E {", "A = 0;", "B = 1;", "}", "message M {", "optional E e = 1;", "oneof o {"]
PIECES += ["int32 f = 2;", "}", "}", "service S {", "rpc R(M) returns (M);", "}"]


def comments(file):
    return {
        tuple(at.path): (at.leading_comments, at.trailing_comments)
        for at in file.source_code_info.location
        if at.leading_comments or at.trailing_comments
    }


def test_a_comment_after_a_trailing_one_leads():
    pool = dynproto.load({"a.proto": "enum E { A = 3; /* trailer */ /* leader */ B = 4; }"})
    assert pool.FindEnumTypeByName("E").values[1].leading_comments == " leader "


def test_comments_go_where_protoc_puts_them():
    random = Random(0)

    def gap():
        chosen = random.choices(GAPS, k=random.randint(0, 4))
        return "".join(each.replace("l", f"{random.randrange(99)}") for each in chosen)

    sources = {
        f"{number}.proto": f'syntax = "proto2"; package p{number};'
        + "".join(gap() + piece for piece in PIECES)
        for number in range(200)
    }
    expected = compile_with_protoc(sources, "--include_source_info")
    pool = dynproto.load(sources)
    for file in descriptor_pb2.FileDescriptorSet.FromString(expected).file:
        ours = descriptor_pb2.FileDescriptorProto.FromString(
            pool.FindFileByName(file.name).serialized_pb
        )
        theirs = comments(file)
        theirs.pop((2,), None)
        assert comments(ours) == theirs, sources[file.name]


@pytest.mark.parametrize("option", ["deprecated = true", "(level) = 1"])
def test_a_failed_build_leaves_nothing(option):
    def source(kind, second_number):
        return parse(
            "a.proto",
            'import "google/protobuf/descriptor.proto"; '
            f"extend google.protobuf.FieldOptions {{ optional {kind} level = 5000; }} "
            f"message A {{ optional int32 a = 1 [{option}]; optional int32 b = {second_number}; }}",
        )

    pool = dynproto.DescriptorPool()
    with pytest.raises(dynproto.SchemaError, match="already used"):
        build(source("int32", 1), "a.proto", pool)
    options_type = pool.FindMessageTypeByName("google.protobuf.FieldOptions")
    assert (len(pool.files), pool.FindAllExtensions(options_type)) == (1, [])
    build(source("sint32", 2), "a.proto", pool)
    field = pool.FindFieldByName("A.a")
    assert ([value for _, value in field.GetOptions().ListFields()], field.line) == ([1], 1)


def test_two_names_of_one_file_become_one_import():
    pool = dynproto.DescriptorPool()
    build(parse("sub/nut.proto", "message Nut {}"), "sub/nut.proto", pool)
    parsed = parse("a.proto", 'import "sub/nut.proto"; import public "nut.proto";')
    file = build(parsed, "a.proto", pool, {"nut.proto": "sub/nut.proto"})
    assert file.dependencies == file.public_dependencies == pool.files[:1]
