"""Which fields a schema marks as sensitive."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dynproto._support.errors import DecodeError
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FieldOptions
from dynproto.wire import read_records

if TYPE_CHECKING:
    from dynproto.descriptor import Descriptor, EnumValueDescriptor, FieldDescriptor

_FIRST_CUSTOM_OPTION = 1000


def is_redacted(field: FieldDescriptor) -> bool:
    options = field._record.options
    if not options:
        return False
    if read(FieldOptions, options).debug_redact:
        return True
    if all(record.number < _FIRST_CUSTOM_OPTION for record in read_records(options)):
        return False
    try:
        members = _enum_values(field.GetOptions())
        return any(getattr(member.GetOptions(), "debug_redact", False) for member in members)
    except DecodeError:
        return True  # The mark may be in the option that cannot be read.


def _enum_values(options: Any) -> Iterator[EnumValueDescriptor]:
    """Yield the enum values that are set in a message, at any depth."""
    pending = [options]
    while pending:
        for field, held in pending.pop().ListFields():
            values = held.values() if field.is_map else held if field.is_repeated else [held]
            typed = field.map_value or field
            if typed.message_type is not None:
                pending += values
            elif typed.enum_type is not None:
                yield from filter(None, map(typed.enum_type.values_by_number.get, values))


def may_hold_redacted(root: Descriptor, *, through_any: bool) -> bool:
    """Say whether a type has a redacted field at any depth, or an Any that could hold one."""
    seen, waiting = {root}, [root]
    while waiting:
        message_type = waiting.pop()
        fields = message_type.all_fields
        if through_any and message_type.well_known_name == "Any":
            return True
        if any(field.is_redacted for field in fields):
            return True
        found = {field.message_type for field in fields if field.message_type} - seen
        seen |= found
        waiting += found
    return False
