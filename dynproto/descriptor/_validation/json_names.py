"""The rules by which a name in JSON stands for one field, or for one number of an enum."""

from collections.abc import Sequence

from dynproto.descriptor._descriptors import Descriptor, EnumDescriptor, EnumValueDescriptor
from dynproto.descriptor._fault import Fault
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.features import LEGACY_BEST_EFFORT
from dynproto.descriptor._names import json_name_of
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import MessageOptions


def check_json_names(message: Descriptor) -> None:
    fields = message.fields
    if _has_legacy_conflicts(message):
        return
    custom = [
        field
        for field in fields
        if field._record.json_name is not None and field.json_name != json_name_of(field.name)
    ]
    for field in custom:
        if field.json_name.startswith("[") and field.json_name.endswith("]"):
            raise field._fault("a JSON name in brackets would read as an extension", "json_name")
        if "\0" in field.json_name:
            raise field._fault("a JSON name cannot hold a NUL character", "json_name")
    if message._features.json_format != LEGACY_BEST_EFFORT:
        _check_distinct(fields, [field.json_name for field in fields])
    elif custom:
        _check_custom_names_distinct(fields, set(custom))


def check_derived_names(message: Descriptor) -> None:
    """protoc also wants the names that the fields would have without `json_name` to differ."""
    if message._features.json_format != LEGACY_BEST_EFFORT and not _has_legacy_conflicts(message):
        _check_distinct(message.fields, [json_name_of(field.name) for field in message.fields])


def check_value_names(enum: EnumDescriptor) -> None:
    if not any(value._record.options for value in enum.values):
        return
    holders: dict[str, EnumValueDescriptor] = {}
    for value in enum.values:
        first = holders.setdefault(value.json_name, value)
        if first.number != value.number:
            raise value._fault(f"the JSON name {value.json_name!r} is also that of {first.name}")


def _has_legacy_conflicts(message: Descriptor) -> bool:
    options = message._record.options
    return bool(options and read(MessageOptions, options).deprecated_legacy_json_field_conflicts)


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
