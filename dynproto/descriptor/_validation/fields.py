# cython: nonecheck=True
"""protoc's rules for one field or extension."""

from dynproto.descriptor import _constants as constants
from dynproto.descriptor._constants import (
    EDITION_2023,
    EDITION_2024,
    EDITION_PROTO3,
    LABEL_REQUIRED,
    TYPE_GROUP,
    TYPE_MESSAGE,
    TYPE_STRING,
    UNPACKABLE_TYPES,
)
from dynproto.descriptor._descriptors import Descriptor
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.features import IMPLICIT, PACKED, overrides
from dynproto.descriptor._names import map_entry_name_of
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FieldOptions
from dynproto.descriptor._validation.meaning import not_its_entry

_64_BIT_TYPES = {kind for kind, values in constants.INTEGER_RANGES.items() if values.stop > 2**32}
_FIRST_RESERVED = FieldDescriptor.FIRST_RESERVED_FIELD_NUMBER
_LAST_RESERVED = FieldDescriptor.LAST_RESERVED_FIELD_NUMBER
_PROTO3, _GROUP = EDITION_PROTO3, TYPE_GROUP
_JS_STRING, _JS_NUMBER = 1, 2


def check_field(field: FieldDescriptor, edition: int) -> None:
    record = field._record
    if _FIRST_RESERVED <= field.number <= _LAST_RESERVED:
        raise field._fault("numbers 19000 to 19999 are reserved for protobuf itself", "number")
    if record.proto3_optional and edition != _PROTO3:
        raise field._fault("proto3_optional is only for proto3")
    if edition == _PROTO3:
        _check_proto3(field)
    elif edition > _PROTO3:
        _check_editions(field)
    if record.options:
        _check_options(field, read(FieldOptions, record.options))
    if field.message_type is not None and field.message_type.is_map_entry:
        _check_map_key(field, field.message_type)


def _check_proto3(field: FieldDescriptor) -> None:
    if field._record.default_value is not None:
        raise field._fault("proto3 has no declared defaults", "default_value")
    if field.type == _GROUP:
        raise field._fault("proto3 has no groups", "type")
    if field.enum_type is not None and field.enum_type.is_closed:
        reason = f"a proto3 field cannot use the closed enum {field.enum_type.full_name}"
        raise field._fault(reason, "type")


def _check_editions(field: FieldDescriptor) -> None:
    record = field._record
    if record.label == LABEL_REQUIRED:
        raise field._fault("editions replace `required` by field_presence = LEGACY_REQUIRED")
    if record.type == TYPE_GROUP:
        raise field._fault("editions replace groups by message_encoding = DELIMITED")
    if field._is_closed_enum and not field.has_presence and not field.is_repeated:
        raise field._fault("a field with implicit presence needs an open enum")


def _check_options(field: FieldDescriptor, options: FieldOptions) -> None:
    edition = field.file._edition
    if options.packed is not None and edition >= EDITION_2023:
        raise field._fault("editions replace the option packed by repeated_field_encoding")
    if options.packed and not _is_packable(field):
        raise field._fault("only repeated numbers, bools and enums can be packed", "type")
    if (options.lazy or options.unverified_lazy) and field.type != TYPE_MESSAGE:
        raise field._fault("only a length-prefixed message field can be lazy", "type")
    if options.unverified_lazy and field.is_extension:
        raise field._fault("an extension cannot be unverified_lazy")
    if options.jstype in (_JS_STRING, _JS_NUMBER) and field.type not in _64_BIT_TYPES:
        raise field._fault("the option jstype is only for 64-bit integers", "type")
    if options.ctype in range(3) and edition >= EDITION_2024:
        raise field._fault("edition 2024 replaces the option ctype by (pb.cpp).string_type")
    # A map's key and value carry a copy of the features that were set, and checked, on the map.
    if options.features and not field.containing_type.is_map_entry:
        _check_features(field, overrides(options))


def _is_packable(field: FieldDescriptor) -> bool:
    return field.is_repeated and field.type not in UNPACKABLE_TYPES


def _check_features(field: FieldDescriptor, features: dict[str, int]) -> None:
    if "field_presence" in features:
        _check_presence(field, features["field_presence"])
    if "repeated_field_encoding" in features and not field.is_repeated:
        raise field._fault("only a repeated field can set repeated_field_encoding")
    if features.get("repeated_field_encoding") == PACKED and not _is_packable(field):
        raise field._fault("only repeated numbers, bools and enums can be packed")
    parts = field.message_type.fields if field.is_map and field.message_type else [field]
    if "utf8_validation" in features and all(part.type != TYPE_STRING for part in parts):
        raise field._fault("only a string field can set utf8_validation")
    if "message_encoding" in features and (field.message_type is None or field.is_map):
        raise field._fault("only a message field can set message_encoding")


def _check_presence(field: FieldDescriptor, presence: int) -> None:
    if field.containing_oneof is not None:
        raise field._fault("a field in a oneof cannot set field_presence")
    if field.is_repeated:
        raise field._fault("a repeated field cannot set field_presence")
    if field.is_extension:
        raise field._fault("an extension cannot set field_presence")
    if field.message_type is not None and presence == IMPLICIT:
        raise field._fault("a message field cannot have implicit presence")


def _check_map_key(field: FieldDescriptor, entry: Descriptor) -> None:
    key, value = entry.fields
    if (
        (key.name, value.name, entry.name) != ("key", "value", map_entry_name_of(field.name))
        or entry.containing_type is not field.containing_type
        or entry.extensions
        or entry.nested_types
        or entry.enum_types
    ):
        raise not_its_entry(field, entry)
    if value.enum_type is not None and value.enum_type.values and value.enum_type.values[0].number:
        raise field._fault("the first value of an enum in a map must be 0", "type")
