"""The breaks that only JSON sees. Values are judged by writing them and reading the result."""

from collections.abc import Iterator
from typing import Any

from dynproto import (
    Descriptor,
    DynamicMessage,
    EnumDescriptor,
    Error,
    FieldDescriptor,
    GetMessageClass,
    json_format,
)
from dynproto.tools._compat.field_breaks import describe, same_value
from dynproto.tools._compat.findings import Finding
from dynproto.tools._compat.witnesses import encode_field, one_record, sample_values
from dynproto.tools._messages import parse_or_none
from dynproto.tools._paths import field_name

_F = FieldDescriptor


def compare_json_fields(old: Descriptor, new: Descriptor) -> Iterator[Finding]:
    by_name = {field_name(field): field for field in new.all_fields}
    by_number = {field.number: field for field in new.all_fields}
    for field in old.all_fields:
        successor = by_name.get(field_name(field)) or by_number.get(field.number)
        if successor is None:
            reason = "it was removed, so JSON that has it is refused"
            yield Finding("json-removed", field, reason, one_record(field))
        elif _keys(field) != _keys(successor):
            before, after = next(
                pair
                for pair in zip(_keys(field), _keys(successor), strict=True)
                if pair[0] != pair[1]
            )
            reason = f'its name in JSON changed from "{before}" to "{after}"'
            yield Finding("json-name", field, reason, one_record(field), successor)
        elif finding := _compare_values(field, successor):
            yield finding


def _keys(field: _F) -> tuple[str, str]:
    """A writer may use either."""
    return (f"[{field.full_name}]",) * 2 if field.is_extension else (field.json_name, field.name)


def _form(field: _F) -> tuple[object, ...]:
    special = field.message_type.well_known_name if field.message_type else None
    is_null = (
        field.enum_type is not None and field.enum_type.full_name == "google.protobuf.NullValue"
    )
    return (
        field.cpp_type,
        field.type == _F.TYPE_BYTES,
        field.is_repeated,
        field.is_map,
        special,
        is_null,
    )


def _compare_values(old: _F, new: _F) -> Finding | None:
    types = (field.message_type or field.enum_type for field in (old, new))
    if _form(old) == _form(new) or any(each and each.is_placeholder for each in types):
        return None
    change = f"{_spelt(old)} became {_spelt(new)}"
    if old.message_type or new.message_type or old.is_repeated != new.is_repeated:
        return Finding(
            "json-type", old, f"{change}, which JSON writes in another way", one_record(old), new
        )
    for value in sample_values(old):
        records = encode_field(old, value)
        if outcome := _round_trip(old, new, records, value):
            return Finding(
                "json-type", old, f"{change}: in JSON, {value!r} {outcome}", records, new
            )
    return None


def _spelt(field: _F) -> str:
    special = field.message_type and field.message_type.well_known_name
    return describe(field).replace("message", special) if special else describe(field)


def _round_trip(old: _F, new: _F, records: bytes, value: Any) -> str:
    """Say what goes wrong on the way to a new reader and back, or ""."""
    original = parse_or_none(old.containing_type, records)
    read = None if original is None else _through_json(original, new.containing_type)
    if read is None:
        return "is refused"
    held = read.GetField(new)
    if not same_value(value, held[0] if new.is_repeated else held):
        return f"is read as {held[0] if new.is_repeated else held!r}"
    return (
        ""
        if _through_json(read, old.containing_type) == original
        else "is written as old readers refuse"
    )


def _through_json(message: DynamicMessage, reader: Descriptor) -> Any:
    try:
        return json_format.ParseDict(json_format.MessageToDict(message), GetMessageClass(reader)())
    except Error:
        return None


def compare_json_enums(
    old: EnumDescriptor, new: EnumDescriptor, user: _F | None
) -> Iterator[Finding]:
    """JSON has the names of values. A reader takes any alias, and a writer gives the first."""
    old_names, new_names = (
        {name for each in enum.values for name in (each.name, each.json_name)}
        for enum in (old, new)
    )
    for member in old.values:
        successor = new.values_by_number.get(member.number)
        records = encode_field(user, member.number) if user else None
        if successor is None and member.json_name not in new_names:
            reason = f"{member.name} was removed, so JSON that has it is refused"
            yield Finding("json-removed", user, reason, records, new)
        elif successor and (
            member.json_name not in new_names or successor.json_name not in old_names
        ):
            names = f'"{member.json_name}" to "{successor.json_name}"'
            reason = f"the name of {member.number} in JSON changed from {names}"
            yield Finding("json-name", user, reason, records, successor)
