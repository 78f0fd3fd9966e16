"""The numbers that descriptor.proto gives to types, labels and editions, and a schema's limits."""

from dynproto import wire

TYPE_DOUBLE = 1
TYPE_FLOAT = 2
TYPE_INT64 = 3
TYPE_UINT64 = 4
TYPE_INT32 = 5
TYPE_FIXED64 = 6
TYPE_FIXED32 = 7
TYPE_BOOL = 8
TYPE_STRING = 9
TYPE_GROUP = 10
TYPE_MESSAGE = 11
TYPE_BYTES = 12
TYPE_UINT32 = 13
TYPE_ENUM = 14
TYPE_SFIXED32 = 15
TYPE_SFIXED64 = 16
TYPE_SINT32 = 17
TYPE_SINT64 = 18

SCALAR_TYPES = {
    "double": TYPE_DOUBLE,
    "float": TYPE_FLOAT,
    "int64": TYPE_INT64,
    "uint64": TYPE_UINT64,
    "int32": TYPE_INT32,
    "fixed64": TYPE_FIXED64,
    "fixed32": TYPE_FIXED32,
    "bool": TYPE_BOOL,
    "string": TYPE_STRING,
    "bytes": TYPE_BYTES,
    "uint32": TYPE_UINT32,
    "sfixed32": TYPE_SFIXED32,
    "sfixed64": TYPE_SFIXED64,
    "sint32": TYPE_SINT32,
    "sint64": TYPE_SINT64,
}
SCALAR_NAMES = {number: name for name, number in SCALAR_TYPES.items()}
# The experimental edition spells the integer types anew: its plain `int32` has a fixed width.
UNSTABLE_SCALAR_TYPES = {
    **{name: SCALAR_TYPES[name] for name in ("double", "float", "bool", "string", "bytes")},
    "int32": TYPE_SFIXED32,
    "int64": TYPE_SFIXED64,
    "uint32": TYPE_FIXED32,
    "uint64": TYPE_FIXED64,
    "varint32": TYPE_INT32,
    "varint64": TYPE_INT64,
    "uvarint32": TYPE_UINT32,
    "uvarint64": TYPE_UINT64,
    "zigzag32": TYPE_SINT32,
    "zigzag64": TYPE_SINT64,
}
UNPACKABLE_TYPES = frozenset((TYPE_STRING, TYPE_GROUP, TYPE_MESSAGE, TYPE_BYTES))
WIRE_TYPES = {
    **dict.fromkeys(range(TYPE_DOUBLE, TYPE_SINT64 + 1), wire.VARINT),
    **dict.fromkeys((TYPE_DOUBLE, TYPE_FIXED64, TYPE_SFIXED64), wire.FIXED64),
    **dict.fromkeys((TYPE_FLOAT, TYPE_FIXED32, TYPE_SFIXED32), wire.FIXED32),
    **dict.fromkeys((TYPE_STRING, TYPE_BYTES, TYPE_MESSAGE), wire.LENGTH_DELIMITED),
    TYPE_GROUP: wire.START_GROUP,
}
INTEGER_RANGES = {
    **dict.fromkeys((TYPE_INT32, TYPE_SINT32, TYPE_SFIXED32), range(-(2**31), 2**31)),
    **dict.fromkeys((TYPE_INT64, TYPE_SINT64, TYPE_SFIXED64), range(-(2**63), 2**63)),
    **dict.fromkeys((TYPE_UINT32, TYPE_FIXED32), range(2**32)),
    **dict.fromkeys((TYPE_UINT64, TYPE_FIXED64), range(2**64)),
}

LABEL_OPTIONAL = 1
LABEL_REQUIRED = 2
LABEL_REPEATED = 3

EDITION_PROTO2 = 998
EDITION_PROTO3 = 999
EDITION_2023 = 1000
EDITION_2024 = 1001
EDITION_2026 = 1002
EDITION_UNSTABLE = 9999
EDITION_NAMES = {
    EDITION_2023: "2023",
    EDITION_2024: "2024",
    EDITION_2026: "2026",
    EDITION_UNSTABLE: "UNSTABLE",
}
RELEASED_EDITIONS = "2023, 2024 and 2026"

VISIBILITY_LOCAL = 1
VISIBILITY_EXPORT = 2

OPTIONS_TYPES = frozenset(
    f"{package}.{kind}Options"
    for package in ("google.protobuf", "proto2")
    for kind in (
        *("File", "Message", "Field", "Enum", "EnumValue"),
        *("Service", "Method", "Oneof", "ExtensionRange"),
    )
)

MAX_INT32 = 2**31 - 1
MAX_NESTING = 31
TOO_DEEPLY_NESTED = f"types are nested more than {MAX_NESTING} levels deep"


def edition_name(edition: int) -> str:
    if edition in (EDITION_PROTO2, EDITION_PROTO3):
        return f"proto{edition - EDITION_PROTO2 + 2}"
    return f"edition {EDITION_NAMES.get(edition, f'number {edition}')}"
