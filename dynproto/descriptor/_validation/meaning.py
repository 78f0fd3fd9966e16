# cython: nonecheck=True
"""The rules without which a file has no one meaning. Every pool holds every file to them."""

from dynproto.descriptor._constants import (
    EDITION_PROTO3,
    INTEGER_RANGES,
    LABEL_OPTIONAL,
    LABEL_REPEATED,
    TYPE_BOOL,
    TYPE_MESSAGE,
    TYPE_STRING,
)
from dynproto.descriptor._descriptors import Descriptor, EnumDescriptor, OneofDescriptor
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.declaring import Declarations
from dynproto.descriptor._validation.json_names import check_json_names, check_value_names
from dynproto.descriptor._validation.ranges import Spans, half_open
from dynproto.wire import MAX_FIELD_NUMBER

_MAX_NUMBER, _FIRST_LABEL, _LAST_LABEL = MAX_FIELD_NUMBER, LABEL_OPTIONAL, LABEL_REPEATED
_MAP_KEY_TYPES = {*INTEGER_RANGES, TYPE_BOOL, TYPE_STRING}


def check_meaning(declared: Declarations) -> None:
    for enum in declared.enums:
        _check_enum(enum)
    for message in declared.messages:
        _check_message(message)
    for extension in declared.extensions:
        ranges = declared.draft.of_extendee(_extension_ranges, extension.containing_type)
        _check_extension(extension, ranges)


def _extension_ranges(message: Descriptor) -> Spans:
    return Spans(half_open(message._record.extension_range, "extension"))


def _check_enum(enum: EnumDescriptor) -> None:
    if not enum.values:
        raise enum._fault("an enum needs at least one value")
    if not enum.is_closed and enum._record.value[0].number != 0:
        raise enum.values[0]._fault("the first value of an open enum must be 0", "number")
    check_value_names(enum)


def _check_message(message: Descriptor) -> None:
    previous, is_ascending = 0, True
    for field in message.fields:
        _check_field(field)
        is_ascending = is_ascending and field.number > previous
        previous = field.number
    if not is_ascending:
        _check_numbers_differ(message)
    for oneof in message.oneofs:
        _check_oneof(oneof)
    if message.is_message_set and message.fields:
        raise message.fields[0]._fault("a MessageSet has only extensions, and no fields")
    check_json_names(message)


def _check_numbers_differ(message: Descriptor) -> None:
    holders: dict[int, FieldDescriptor] = {}
    for field in message.fields:
        first = holders.setdefault(field.number, field)
        if first is not field:
            raise field._fault(f"number {field.number} is already used by {first.name}", "number")


def _check_oneof(oneof: OneofDescriptor) -> None:
    if not oneof.fields:
        raise oneof._fault("a oneof needs at least one field")
    for field in oneof.fields:
        if field.is_repeated or field.is_required:
            raise field._fault("a field in a oneof cannot be repeated or required")


def _check_field(field: FieldDescriptor) -> None:
    record, number = field._record, field.number
    # An extension of a MessageSet may go higher, as far as its range does.
    if number < 1 or (number > _MAX_NUMBER and not field.containing_type.is_message_set):
        raise field._fault(f"number {number} is not between 1 and {MAX_FIELD_NUMBER}", "number")
    if not _FIRST_LABEL <= record.label <= _LAST_LABEL:
        raise field._fault(f"there is no label numbered {record.label}")
    if record.proto3_optional and not field.is_extension:
        oneof = field.containing_oneof
        if oneof is None or len(oneof.fields) != 1:
            raise field._fault("a proto3 optional field must have a oneof to itself")
    if field.is_required and field.file._edition == EDITION_PROTO3:
        raise field._fault("proto3 has no required fields", "type")
    if not field.has_presence and not field.is_repeated:
        _check_implicit_presence(field)
    if field.message_type is not None and field.message_type.is_map_entry:
        _check_map(field, field.message_type)


def _check_implicit_presence(field: FieldDescriptor) -> None:
    if field._record.default_value is not None:
        is_proto3 = field.file._edition == EDITION_PROTO3
        subject = "a proto3 field" if is_proto3 else "a field with implicit presence"
        raise field._fault(f"{subject} cannot have a default", "default_value")
    if field.enum_type is not None and field.enum_type.is_closed and field.default_value != 0:
        reason = f"a field with implicit presence cannot use {field.enum_type.full_name}"
        raise field._fault(f"{reason}, a closed enum whose first value is not 0", "type")


def _check_map(field: FieldDescriptor, entry: Descriptor) -> None:
    shape = [(part.number, part._record.label) for part in entry.fields]
    if (
        not field.is_map
        or field.is_extension
        or shape != [(1, LABEL_OPTIONAL), (2, LABEL_OPTIONAL)]
        or entry._record.extension_range
        or entry.oneofs
    ):
        raise not_its_entry(field, entry)
    key, _ = entry.fields
    if key.type not in _MAP_KEY_TYPES:
        raise field._fault("a map's key must be an integer, a bool or a string", "type")


def not_its_entry(field: FieldDescriptor, entry: Descriptor) -> Exception:
    reason = f"{entry.full_name} is not this field's map entry"
    return field._fault(reason, "type", hint="declare a map<key, value>")


def _check_extension(extension: FieldDescriptor, ranges: Spans) -> None:
    extendee, number = extension.containing_type, extension.number
    if extension.is_required:
        raise extension._fault("an extension cannot be required", "type")
    if extendee.is_message_set and (extension.is_repeated or extension.type != TYPE_MESSAGE):
        raise extension._fault("an extension of a MessageSet must be one message", "type")
    if extendee.is_placeholder and number > MAX_FIELD_NUMBER:
        return  # The missing type may be a MessageSet.
    _check_field(extension)
    if ranges.holding(number) is None:
        reason = f"{extendee.full_name} has no extension range that holds {number}"
        raise extension._fault(reason, "number")
    if extendee.fields and number in extendee.fields_by_number:
        reason = f"number {number} is already used by {extendee.fields_by_number[number].full_name}"
        raise extension._fault(reason, "number")
