"""Recognises the well-known types in any pool, by their names and their fields."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dynproto.descriptor._constants import SCALAR_NAMES

if TYPE_CHECKING:
    from dynproto.descriptor import Descriptor, FieldDescriptor

_PACKAGE = "google.protobuf."
_SHAPES = {
    "Any": {"string type_url = 1", "bytes value = 2"},
    "Duration": {"int64 seconds = 1", "int32 nanos = 2"},
    "Timestamp": {"int64 seconds = 1", "int32 nanos = 2"},
    "FieldMask": {"repeated string paths = 1"},
    "Struct": {"map<string, .google.protobuf.Value> fields = 1"},
    "ListValue": {"repeated .google.protobuf.Value values = 1"},
    "Value": {
        "oneof kind .google.protobuf.NullValue null_value = 1",
        "oneof kind double number_value = 2",
        "oneof kind string string_value = 3",
        "oneof kind bool bool_value = 4",
        "oneof kind .google.protobuf.Struct struct_value = 5",
        "oneof kind .google.protobuf.ListValue list_value = 6",
    },
    "BoolValue": {"bool value = 1"},
    "BytesValue": {"bytes value = 1"},
    "DoubleValue": {"double value = 1"},
    "FloatValue": {"float value = 1"},
    "Int32Value": {"int32 value = 1"},
    "Int64Value": {"int64 value = 1"},
    "StringValue": {"string value = 1"},
    "UInt32Value": {"uint32 value = 1"},
    "UInt64Value": {"uint64 value = 1"},
}
# These three hold one another, so each needs the other two to be in shape.
_STRUCT_FAMILY = ("Struct", "ListValue", "Value")


def well_known_name(descriptor: Descriptor) -> str:
    if not descriptor.full_name.startswith(_PACKAGE):
        return ""
    name = descriptor.full_name.removeprefix(_PACKAGE)
    if not _is_in_shape(descriptor, name):
        return ""
    if name in _STRUCT_FAMILY and not _has_struct_family(descriptor):
        return ""
    return name


def _is_in_shape(descriptor: Descriptor, name: str) -> bool:
    return name in _SHAPES and _SHAPES[name] == {_spell(field) for field in descriptor.fields}


def _has_struct_family(descriptor: Descriptor) -> bool:
    find = descriptor.file.pool.FindMessageTypeByName
    try:
        return all(_is_in_shape(find(_PACKAGE + name), name) for name in _STRUCT_FAMILY)
    except KeyError:
        return False


def _spell(field: FieldDescriptor) -> str:
    spelling = f"{_spell_type(field)} {field.name} = {field.number}"
    if field.has_default_value:
        return f"{spelling} with a default"
    if field.containing_oneof is not None:
        return f"oneof {field.containing_oneof.name} {spelling}"
    return f"repeated {spelling}" if field.is_repeated and not field.is_map else spelling


def _spell_type(field: FieldDescriptor) -> str:
    if field.message_type is not None and field.is_map:
        return f"map<{', '.join(_spell_type(part) for part in field.message_type.fields)}>"
    named = field.message_type or field.enum_type
    return SCALAR_NAMES.get(field.type, "") if named is None else f".{named.full_name}"
