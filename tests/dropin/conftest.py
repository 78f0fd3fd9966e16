"""What the programs read: a schema as generated code, and messages of its types.

protoc's own output would tie them to one version of protobuf.
"""

import pickle

import pytest

import dynproto
from dynproto import fuzz
from tests.support import kitchen

KNOWN = """
    syntax = "proto3";
    package known;
    import "google/protobuf/any.proto";
    import "google/protobuf/descriptor.proto";
    import "google/protobuf/duration.proto";
    import "google/protobuf/field_mask.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    extend google.protobuf.FieldOptions { string unit = 50000; }
    message Known {
      google.protobuf.Timestamp at = 1;
      google.protobuf.Duration span = 2 [(unit) = "s"];
      google.protobuf.Struct struct = 3;
      google.protobuf.ListValue list = 4;
      google.protobuf.Value value = 5;
      google.protobuf.Any any = 6;
      google.protobuf.FieldMask mask = 7;
      google.protobuf.FloatValue ratio = 8;
      google.protobuf.Int64Value total = 9;
      repeated google.protobuf.Timestamp times = 10;
      repeated google.protobuf.Struct structs = 11;
      string secret = 12 [debug_redact = true];
    }
    message Odd { string Clear = 1; string from = 2; string GetField = 3; }
"""
MODULE = """
from google.protobuf import descriptor_pool
from google.protobuf.internal import builder
{imports}
DESCRIPTOR = descriptor_pool.Default().AddSerializedFile({data!r})
builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
"""
TYPES = ("two.Sink", "two.Bag", "three.Sink", "edition.Sink", "known.Known")
SAMPLES_OF_EACH = 20


def module_name(file):
    return file.name.removesuffix(".proto").replace("/", ".") + "_pb2"


def samples_of(cls):
    mutator, message = fuzz.Mutator(cls, seed=0), cls()
    for _ in range(SAMPLES_OF_EACH):
        for _ in range(16):
            message = mutator.mutate(message)
        yield cls.DESCRIPTOR.full_name, message.SerializePartialToString()


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    sources = kitchen.SOURCES | {"known.proto": KNOWN}
    pool = dynproto.load(sources)
    for file in map(pool.FindFileByName, sources):
        imports = "\n".join(f"import {module_name(each)}" for each in file.dependencies)
        text = MODULE.format(imports=imports, data=file.serialized_pb)
        (folder / f"{module_name(file)}.py").write_text(text)
    samples = [sample for name in TYPES for sample in samples_of(pool.message_class(name))]
    (folder / "samples.pickle").write_bytes(pickle.dumps(samples))
    return folder
