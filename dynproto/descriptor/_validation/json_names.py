# cython: nonecheck=True
"""The rules by which a name in JSON stands for one field, or for one number of an enum."""

import re
from collections.abc import Sequence

from dynproto.descriptor._constants import MAX_INT32
from dynproto.descriptor._descriptors import Descriptor, EnumDescriptor, EnumValueDescriptor
from dynproto.descriptor._fault import Fault
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.features import LEGACY_BEST_EFFORT
from dynproto.descriptor._names import json_name_of
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import MessageOptions

_OPTION = "option json string"
_INTEGER = r"\s*([+-]?)0*(\d{1,10})\s*"


def check_json_names(message: Descriptor) -> None:
    if _names_are_plainly_sound(message) or _has_legacy_conflicts(message):
        return
    fields = message.fields
    custom = [field for field in fields if field.json_name != json_name_of(field.name)]
    for field in custom:
        if field.json_name.startswith("[") and field.json_name.endswith("]"):
            raise field._fault("a JSON name in brackets would read as an extension", "json_name")
        if "\0" in field.json_name:
            raise field._fault("a JSON name cannot hold a NUL character", "json_name")
    if message._features.json_format != LEGACY_BEST_EFFORT:
        _check_distinct(fields, [field.json_name for field in fields])
    elif custom:
        _check_custom_names_distinct(fields, set(custom))


def _names_are_plainly_sound(message: Descriptor) -> bool:
    """Settle the usual cases, in which all JSON names are given or none is, without making any."""
    given: list[str] = []
    for field in message.fields:
        name = field._record.json_name
        if name is not None:
            if name.startswith("[") or "\0" in name:
                return False
            given.append(name)
    if given:
        return len(set(given)) == len(message.fields)
    return message._features.json_format == LEGACY_BEST_EFFORT or _has_only_snake_case(message)


def check_derived_names(message: Descriptor) -> None:
    """protoc also wants the names that the fields would have without `json_name` to differ."""
    if message._features.json_format == LEGACY_BEST_EFFORT or _has_only_snake_case(message):
        return
    if not _has_legacy_conflicts(message):
        _check_distinct(message.fields, [json_name_of(field.name) for field in message.fields])


def _has_only_snake_case(message: Descriptor) -> bool:
    """With no capitals, and a letter after each underscore, no two names derive the same one."""
    for field in message.fields:
        previous = " "
        for letter in field.name:
            if "A" <= letter <= "Z" or (previous == "_" and letter < "a"):
                return False
            previous = letter
        if previous == "_":
            return False
    return True


def check_value_names(enum: EnumDescriptor) -> None:
    custom = []
    for value in enum.values:
        if value._record.options and value._custom_json_name is not None:
            custom.append(value)
    if not custom:
        return
    # A reader takes a value's own name as well as its custom one.
    holders: dict[str, EnumValueDescriptor] = dict(enum.values_by_name)
    for value in custom:
        name = value.json_name
        first = holders.setdefault(name, value)
        if first.number != value.number:
            raise value._fault(f"the JSON name {name!r} is also that of {first.name}", _OPTION)
        if "\0" in name or name.encode(errors="ignore").decode() != name:
            raise value._fault("a JSON name must be UTF-8, with no NUL character", _OPTION)
        number = re.fullmatch(_INTEGER, name, re.ASCII)
        other = int(number[1] + number[2]) if number else value.number
        if other != value.number and -MAX_INT32 - 1 <= other <= MAX_INT32:
            raise value._fault(f"the JSON name {name!r} would read as another number", _OPTION)
    for value in enum.values:
        first = enum.values_by_number[value.number]
        if first._custom_json_name != value._custom_json_name:
            reason = f"an alias of {first.name} must have the same custom JSON name, or neither one"
            raise value._fault(reason, _OPTION)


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
