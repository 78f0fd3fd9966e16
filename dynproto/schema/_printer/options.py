"""Writes options, and the values in them."""

from collections.abc import Iterator
from typing import Any

from dynproto._support.floats import format_double, format_float32
from dynproto.descriptor import DescriptorPool, FieldDescriptor, default_pool
from dynproto.reflection import GetMessageClass, UnknownFieldSet
from dynproto.schema._printer.references import References
from dynproto.schema._printer.text import Statement, indented, name, quoted

_LONGEST_ONE_LINE_LITERAL = 60
_LONGEST_REMARK = 200
_FEATURES = "google.protobuf.FeatureSet"
# Source cannot set these.
_INTERNAL = ("google.protobuf.MessageOptions.map_entry",)


def scalar(field: FieldDescriptor, value: Any) -> str:
    """Spell one value of a field that is not a message."""
    if isinstance(value, str | bytes):
        return quoted(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return (format_float32 if field.type == field.TYPE_FLOAT else format_double)(value)
    if field.enum_type is not None and value in field.enum_type.values_by_number:
        return name(field.enum_type.values_by_number[value].name)
    return str(value)


class OptionWriter:
    """Turns serialized options into `name = value` statements."""

    def __init__(self, pool: DescriptorPool, references: References) -> None:
        self._pool = pool
        self._references = references

    def statements(self, kind: str, data: bytes | None, user: str) -> list[Statement]:
        """Return the options of the element called `user`. `kind` names their message type."""
        if not data:
            return []
        options = GetMessageClass(self._pool._options_type(kind)).FromString(data)
        values = dict(options.ListFields())
        unknown = list(UnknownFieldSet(options))
        if unknown:
            # The pool's own descriptor.proto may be older than an option.
            newest = default_pool.message_class(f"google.protobuf.{kind}").FromString(data)
            numbers = {field.number for field in values}
            values |= {f: value for f, value in newest.ListFields() if f.number not in numbers}
        numbers = {field.number for field in values}
        return [
            *(s for field, value in values.items() for s in self._option("", field, value, user)),
            *(_remark("option", each) for each in unknown if each.field_number not in numbers),
        ]

    def _option(
        self, prefix: str, field: FieldDescriptor, value: Any, user: str
    ) -> Iterator[Statement]:
        if field.full_name in _INTERNAL:
            return
        spelling = self._references.option_name(field, user) if field.is_extension else field.name
        if spelling is None:
            yield Statement(f"The option ({field.full_name}) is set, but not imported.", True)
            return
        path = prefix + (f"({spelling})" if field.is_extension else name(spelling))
        if _is_features(field, prefix) and value.ListFields():
            for child, child_value in value.ListFields():
                yield from self._option(f"{path}.", child, child_value, user)
            yield from (_remark("feature", each) for each in UnknownFieldSet(value))
            return
        remarks: list[Statement] = []
        for item in self._values(field, value, remarks):
            if field.enum_type is not None and item.lstrip("-").isdigit():
                remarks.append(Statement(f"The option {path} is {item}, which has no name.", True))
            else:
                yield Statement(f"{path} = {item}")
        yield from remarks

    def _values(
        self, field: FieldDescriptor, value: Any, remarks: list[Statement]
    ) -> Iterator[str]:
        if (key_field := field.map_key) and (value_field := field.map_value):
            for key, item in value.items():
                yield self._literal([(key_field, key), (value_field, item)], remarks)
            return
        for item in value if field.is_repeated else [value]:
            if field.message_type is None:
                yield scalar(field, item)
            else:
                remarks += [_remark(f"{field.name} field", each) for each in UnknownFieldSet(item)]
                yield self._literal(item.ListFields(), remarks)

    def _literal(self, fields: list[tuple[FieldDescriptor, Any]], remarks: list[Statement]) -> str:
        entries = []
        for field, value in fields:
            key = self._key(field)
            if key is None:
                remarks.append(Statement(f"[{field.full_name}] is set, but not imported.", True))
                continue
            separator = " " if field.message_type else ": "
            entries += [key + separator + item for item in self._values(field, value, remarks)]
        line = " ".join(entries)
        if len(line) <= _LONGEST_ONE_LINE_LITERAL and "\n" not in line:
            return f"{{ {line} }}" if line else "{}"
        return "\n".join(["{", *map(indented, entries), "}"])

    def _key(self, field: FieldDescriptor) -> str | None:
        if field.is_extension:
            spelling = self._references.literal_name(field)
            return spelling and f"[{spelling}]"
        if field._record.type == field.TYPE_GROUP and field.message_type is not None:
            return name(field.message_type.name)
        return name(field.name)


def _is_features(field: FieldDescriptor, prefix: str) -> bool:
    """Features are set one to a statement, by custom."""
    if field.message_type is None or field.is_repeated:
        return False
    return bool(prefix) or (field.name == "features" and field.message_type.full_name == _FEATURES)


def _remark(noun: str, unknown: Any) -> Statement:
    data = unknown.data
    if isinstance(data, bytes):
        shown = quoted(data[:_LONGEST_REMARK]) + "..." * (len(data) > _LONGEST_REMARK)
    else:
        shown = str(data) if isinstance(data, int) else "a group"
    return Statement(f"The {noun} {unknown.field_number}, not defined here, is {shown}", True)
