"""The pool refuses what protoc refuses: valid files are spoilt at random, and both judge them."""

from random import Random

import pytest
from google.protobuf import descriptor_pb2
from grpc_tools import protoc
from hypothesis import settings

import dynproto
from tests.support.oracle import compile_with_protoc

SOURCES = {
    "proto2": """
        package p;
        message A {
          optional int32 a = 1 [default = 5]; repeated E b = 2 [packed = true];
          map<string, A> c = 3; oneof o { string d = 4; group G = 5 {} }
          extensions 10 to 19; reserved 7, 8; reserved "gone";
        }
        enum E { X = 0; Y = 1; reserved 5; }
        extend A { optional bytes e = 10; }
        service S { rpc M(A) returns (A); }
    """,
    "proto3": """
        syntax = "proto3";
        message A { optional int32 a = 1; E b = 2; map<int32, E> c = 3; oneof o { A d = 4; } }
        enum E { X = 0; Y = 1; }
    """,
    "edition": """
        edition = "2023";
        message A {
          int32 a = 1 [features.field_presence = IMPLICIT]; repeated E b = 2; string c = 3;
          A d = 4 [features.message_encoding = DELIMITED]; extensions 10 to 19;
        }
        enum E { option features.enum_type = CLOSED; X = 1; }
        extend A { float e = 10; }
    """,
}
NUMBERS = [-1, 0, 1, 2, 3, 4, 5, 7, 10, 19, 20, 19000, 2**29 - 1, 2**29]
WORDS = ["", "a", "b", "A", "E", "X", "o", ".A", ".E", ".p.A", ".p.E", "a b", "5", "gone"]
# protoc reads these loosely or not at all, where the pool refuses nonsense.
LEFT_ALONE = {"source_code_info", "uninterpreted_option", "weak", "edition", "syntax"}


def spoil(message, random, depth=0):
    present = [field for field, _ in message.ListFields()]
    fields = present if present and random.random() < 0.75 else message.DESCRIPTOR.fields
    field = random.choice(fields)
    held = getattr(message, field.name)
    if field.name in LEFT_ALONE or (depth == 0 and field.name == "name"):
        return
    if random.random() < 0.1:
        message.ClearField(field.name)
    elif field.message_type is None:
        value = some_value(field, random)
        held.append(value) if field.is_repeated else setattr(message, field.name, value)
    elif not field.is_repeated:
        spoil(held, random, depth + 1)
    elif held:
        spoil(random.choice(held), random, depth + 1)


def some_value(field, random):
    if field.enum_type is not None:
        return random.choice(field.enum_type.values).number
    if field.type == field.TYPE_BOOL:
        return random.random() < 0.7
    return random.choice(WORDS if field.type == field.TYPE_STRING else NUMBERS)


def protoc_accepts(file, folder):
    (folder / "in").write_bytes(descriptor_pb2.FileDescriptorSet(file=[file]).SerializeToString())
    flags = [f"--descriptor_set_in={folder / 'in'}", f"-o{folder / 'out'}"]
    return protoc.main(["protoc", *flags, file.name]) == 0


def we_accept(file):
    try:
        dynproto.DescriptorPool().Add(file)
    except dynproto.SchemaError:
        return False
    return True


@pytest.mark.parametrize("name", SOURCES)
def test_spoilt_descriptors(name, tmp_path):
    valid, random, verdicts = compile_with_protoc({"a.proto": SOURCES[name]}), Random(0), []
    for _ in range(10 * settings().max_examples):
        (file,) = descriptor_pb2.FileDescriptorSet.FromString(valid).file
        for _ in range(random.randint(1, 3)):
            spoil(file, random)
        verdicts.append(protoc_accepts(file, tmp_path))
        assert we_accept(file) == verdicts[-1], file
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8
