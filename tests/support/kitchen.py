"""Schemas with a field of every kind, in proto2, proto3 and an edition."""

SCALARS = [
    "double", "float", "int64", "uint64", "int32", "fixed64", "fixed32", "bool", "string", "bytes",
    "uint32", "sfixed32", "sfixed64", "sint32", "sint64",
]  # fmt: skip
NUMBERS = [name for name in SCALARS if name not in ("string", "bytes")]


def _fields(label, prefix, types, first, options=""):
    return "".join(
        f"{label} {name} {prefix}_{name.lower()} = {number} {options};\n"
        for number, name in enumerate(types, first)
    )


def _sink(singular):
    return f"""
        enum Color {{ BLACK = 0; RED = 1; BLUE = 2; COLD = -1; }}
        message Leaf {{ {singular} int32 size = 1; }}
        {_fields(singular, "one", [*SCALARS, "Color", "Sink"], 1)}
        {_fields("repeated", "many", [*NUMBERS, "Color"], 21, "[packed = false]")}
        {_fields("repeated", "many", ["string", "bytes", "Sink"], 35)}
        {_fields("repeated", "packed", [*NUMBERS, "Color"], 41, "[packed = true]")}
        map<string, int32> counts = 61;
        map<sint32, Sink> sinks = 62;
        map<bool, string> labels = 63;
        map<uint64, Color> colors = 64;
        map<int64, float> gains = 65;
        oneof choice {{ int32 number = 71; string word = 72; Sink inner = 73; Leaf leaf = 74; }}
        optional int32 maybe = 75;
        {singular} int32 far = 536870911;
    """


SOURCES = {
    "two.proto": f"""
        syntax = "proto2";
        package two;
        message Sink {{
          {_sink("optional")}
          optional group Pack = 81 {{ optional int32 size = 1; optional Sink sink = 2; }}
          repeated group Row = 82 {{ optional int32 size = 1; }}
          optional int32 seven = 83 [default = 7];
          optional string hello = 84 [default = "hello"];
          optional float tenth = 85 [default = 0.1];
          optional Color blue = 86 [default = BLUE];
          optional Strict strict = 87;
          extensions 100 to 199;
          optional int32 after = 200;
        }}
        message Strict {{
          required int32 id = 1; repeated Strict parts = 2; map<int32, Strict> by_id = 3;
        }}
        message Bag {{ option message_set_wire_format = true; extensions 4 to max; }}
        message Item {{ extend Bag {{ optional Item item = 1000; }} optional int32 size = 1; }}
        extend Sink {{
          optional int32 extra = 100; repeated int32 extras = 101; optional Sink spare = 102;
        }}
    """,
    "three.proto": f'syntax = "proto3"; package three; message Sink {{ {_sink("")} }}',
    "edition.proto": """
        edition = "2023";
        package edition;
        message Sink {
          int32 explicit = 1;
          int32 implicit = 2 [features.field_presence = IMPLICIT];
          Sink framed = 3 [features.message_encoding = DELIMITED];
          string lax = 4 [features.utf8_validation = NONE];
          string checked = 5;
        }
    """,
}
