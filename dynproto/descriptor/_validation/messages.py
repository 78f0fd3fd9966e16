"""The rules for a message as a whole: its numbers, oneofs, ranges and JSON names."""

from collections.abc import Sequence

from dynproto.descriptor._constants import EDITION_PROTO3, LABEL_OPTIONAL, MAX_INT32
from dynproto.descriptor._descriptors import Descriptor
from dynproto.descriptor._fault import Fault
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.features import LEGACY_BEST_EFFORT
from dynproto.descriptor._names import json_name_of
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import MessageOptions
from dynproto.descriptor._validation.extensions import check_declarations
from dynproto.descriptor._validation.fields import check_field
from dynproto.descriptor._validation.ranges import check_reservations, half_open
from dynproto.wire import MAX_FIELD_NUMBER


def check_message(message: Descriptor) -> None:
    record = message._record
    holders: dict[int, FieldDescriptor] = {}
    for field in message.fields:
        check_field(field)
        first = holders.setdefault(field.number, field)
        if first is not field:
            raise field._fault(f"number {field.number} is already used by {first.name}", "number")
        if field._record.extendee is not None:
            raise field._fault("only an extension can name a message to extend")
    if record.extension_range or record.reserved_range or record.reserved_name:
        _check_ranges(message)
    if message.oneofs:
        _check_oneofs(message)
    if message.is_message_set:
        if message.file._edition == EDITION_PROTO3:
            raise message._fault("proto3 has no MessageSet")
        if message.fields:
            raise message.fields[0]._fault("a MessageSet has only extensions, and no fields")
    if not read(MessageOptions, record.options).deprecated_legacy_json_field_conflicts:
        _check_json_names(message)


def _check_ranges(message: Descriptor) -> None:
    record = message._record
    extension_ranges = half_open(record.extension_range, "extension")
    ranges = extension_ranges + half_open(record.reserved_range, "reserved")
    highest = MAX_INT32 if message.is_message_set else MAX_FIELD_NUMBER
    for span in ranges:
        reason = ""
        if span.first < 1:
            reason = f"{span} starts below 1"
        elif span.kind == "extension" and span.last > highest:
            reason = f"{span} goes past the highest number, {highest}"
        elif span.kind == "extension" and message.file._edition == EDITION_PROTO3:
            reason = "proto3 has no extension ranges"
        if reason:
            raise Fault(reason, message.full_name, span.record, "number")
    check_reservations(message, message.fields, ranges)
    check_declarations(message)


def _check_oneofs(message: Descriptor) -> None:
    follows_synthetic = False
    for oneof in message.oneofs:
        fields = oneof.fields
        if not fields:
            raise oneof._fault("a oneof needs at least one field")
        if fields[-1].index - fields[0].index != len(fields) - 1:
            raise fields[-1]._fault(f"the fields of the oneof {oneof.name} must be consecutive")
        for field in fields:
            if field._record.label != LABEL_OPTIONAL:
                raise field._fault("a field in a oneof cannot be repeated or required")
        if follows_synthetic and not oneof._is_synthetic:
            raise oneof._fault("the oneofs made for optional fields must come after the others")
        follows_synthetic = oneof._is_synthetic


def _check_json_names(message: Descriptor) -> None:
    fields = message.fields
    is_strict = message._features.json_format != LEGACY_BEST_EFFORT
    derived = [json_name_of(field.name) for field in fields]
    if is_strict:
        _check_distinct(fields, derived)
    custom = [
        field
        for field, name in zip(fields, derived, strict=True)
        if field._record.json_name not in (None, name)
    ]
    if not custom:
        return
    for field in custom:
        if field.json_name.startswith("[") and field.json_name.endswith("]"):
            raise field._fault("a JSON name in brackets would read as an extension", "json_name")
        if "\0" in field.json_name:
            raise field._fault("a JSON name cannot hold a NUL character", "json_name")
    if is_strict:
        _check_distinct(fields, [field.json_name for field in fields])
    else:
        _check_custom_names_distinct(fields, set(custom))


def _check_distinct(fields: Sequence[FieldDescriptor], names: Sequence[str]) -> None:
    if len(set(names)) == len(names):
        return
    holders: dict[str, FieldDescriptor] = {}
    for field, name in zip(fields, names, strict=True):
        first = holders.setdefault(name, field)
        if first is not field:
            raise _json_clash(field, name, first)


def _check_custom_names_distinct(
    fields: Sequence[FieldDescriptor], custom: set[FieldDescriptor]
) -> None:
    """Under the legacy rule, a clash with the name's first holder counts if both chose it."""
    holders: dict[str, FieldDescriptor] = {}
    for field in fields:
        first = holders.setdefault(field.json_name, field)
        if first is not field and first in custom and field in custom:
            raise _json_clash(field, field.json_name, first)


def _json_clash(field: FieldDescriptor, name: str, first: FieldDescriptor) -> Fault:
    return field._fault(f"the JSON name {name!r} is also that of {first.name}")
