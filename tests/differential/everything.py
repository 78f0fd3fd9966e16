"""One fixed schema with every kind of field, in proto2, proto3 and an edition."""

from functools import cache

from tests.support.oracle import compile_with_protoc

SCALARS = (
    *("double", "float", "int32", "int64", "uint32", "uint64", "sint32", "sint64"),
    *("fixed32", "fixed64", "sfixed32", "sfixed64", "bool", "string", "bytes"),
)
TYPES = ("two.All", "three.All", "edition.All", "two.Bag", "three.Known")


def _fields(label):
    lines = []
    for index, kind in enumerate((*SCALARS, "Color", "All"), start=1):
        name = kind.lower()
        lines.append(f"{label} {kind} one_{name} = {index};")
        lines.append(f"repeated {kind} many_{name} = {index + 20};")
    maps = ("string, string", "int32, Color", "sint64, All", "bool, bytes", "fixed32, float")
    lines += [f"map<{kinds}> map{index} = {index + 40};" for index, kinds in enumerate(maps)]
    cases = ("int64", "string", "Color", "All", "double")
    members = [f"{kind} pick_{kind.lower()} = {index + 50};" for index, kind in enumerate(cases)]
    return "\n".join([*lines, "oneof pick {", *members, "}"])


SOURCES = {
    "two.proto": f"""
        syntax = "proto2";
        package two;
        enum Color {{ NONE = 0; RED = 1; DEEP = -1; WIDE = 300; }}
        message Need {{ required int32 code = 1; optional Need next = 2; }}
        message All {{
          {_fields("optional")}
          repeated Color packed_color = 60 [packed = true];
          repeated sint32 packed_sint32 = 61 [packed = true];
          optional group Part = 62 {{ optional int32 size = 1; optional All inner = 2; }}
          repeated group Row = 63 {{ repeated fixed32 cells = 1; }}
          optional Need need = 64;
          map<string, Need> needs = 65;
          optional string motto = 536870911 [default = "hi"];
          extensions 100 to 199;
        }}
        message Bag {{ option message_set_wire_format = true; extensions 4 to max; }}
        message Holder {{ optional Bag bag = 1; repeated Bag bags = 2; }}
        extend Bag {{
          optional All bag_all = 4; optional Holder holder = 5; optional Need bag_need = 1000;
        }}
        extend All {{
          optional int32 extra_int32 = 100 [default = 7];
          optional All extra_all = 101;
          repeated Color extra_colors = 102 [packed = true];
          repeated Need extra_needs = 103;
          optional string extra_string = 104;
        }}
    """,
    "three.proto": f"""
        syntax = "proto3";
        package three;
        import "google/protobuf/any.proto";
        import "google/protobuf/duration.proto";
        import "google/protobuf/field_mask.proto";
        import "google/protobuf/struct.proto";
        import "google/protobuf/timestamp.proto";
        import "google/protobuf/wrappers.proto";
        enum Color {{ NONE = 0; RED = 1; DEEP = -1; }}
        message All {{
          {_fields("")}
          optional float maybe_float = 60;
          repeated int64 loose_int64 = 61 [packed = false];
        }}
        message Known {{
          google.protobuf.Any any = 1;
          repeated google.protobuf.Any anys = 2;
          google.protobuf.Timestamp time = 3;
          map<string, google.protobuf.Duration> waits = 4;
          google.protobuf.FieldMask mask = 5;
          google.protobuf.Struct object = 6;
          repeated google.protobuf.Value values = 7;
          google.protobuf.FloatValue ratio = 8;
          double number = 9;
          int64 seconds = 10;
        }}
    """,
    "edition.proto": f"""
        edition = "2023";
        package edition;
        option features.message_encoding = DELIMITED;
        option features.utf8_validation = NONE;
        enum Color {{ option features.enum_type = CLOSED; NONE = 0; RED = 1; }}
        message All {{
          {_fields("")}
          int32 implicit = 60 [features.field_presence = IMPLICIT];
          string checked = 61 [features.utf8_validation = VERIFY];
          All prefixed = 62 [features.message_encoding = LENGTH_PREFIXED];
          extensions 100 to 199;
        }}
        extend All {{ All extra_all = 100; repeated string extra_strings = 101; }}
    """,
}


@cache
def descriptor_set():
    return compile_with_protoc(SOURCES)
