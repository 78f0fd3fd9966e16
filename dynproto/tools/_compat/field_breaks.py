"""The breaks within one message. Values are judged by encoding them and parsing the result."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

from dynproto import Descriptor, FieldDescriptor, wire
from dynproto.tools._compat.witnesses import encode_field, sample_values
from dynproto.tools._messages import parse_or_none
from dynproto.tools._paths import field_name
from dynproto.tools._types import type_name

_F = FieldDescriptor
_Fields: TypeAlias = dict[int, FieldDescriptor]


class Finding(NamedTuple):
    """`records` show the break, once the message's other required fields are added."""

    field: FieldDescriptor
    reason: str
    records: bytes


def compare_fields(old: _Fields, new: _Fields) -> Iterator[Finding]:
    new_numbers = {field_name(field): number for number, field in new.items()}
    moved = set()
    for number, field in sorted(old.items()):
        moved_to = new_numbers.get(field_name(field), number)
        if moved_to != number:
            moved.add(moved_to)
            yield _renumbered(field, moved_to, new.get(number))
        elif number in new:
            yield from _compare_field(field, new[number])
        elif field.is_required:
            yield Finding(field, "a required field was removed, so old readers miss it", b"")
    for number, field in sorted(new.items()):
        if field.is_required and number not in old and number not in moved:
            yield Finding(field, "a required field was added, which old data lacks", b"")
    yield from _compare_oneofs(old, new)


def nested_types(old: _Fields, new: _Fields) -> Iterator[tuple[_F, Descriptor, Descriptor]]:
    """Yield the old message fields whose content is read by a new one, with both types."""
    for number, field in sorted(old.items()):
        successor = new.get(number)
        if successor and successor.type == field.type and field.message_type:
            assert successor.message_type is not None
            yield field, field.message_type, successor.message_type


def _renumbered(field: _F, number: int, usurper: _F | None) -> Finding:
    fate = f"is read as {field_name(usurper)}" if usurper else "becomes an unknown field"
    reason = f"its number changed from {field.number} to {number}, so an old value {fate}"
    return Finding(field, reason, _one_record(field))


def _one_record(field: _F) -> bytes:
    """Return the field set to something other than zero, if it has such a value."""
    return encode_field(field, max(sample_values(field), key=bool))


def _compare_field(old: _F, new: _F) -> Iterator[Finding]:
    types = old.message_type or old.enum_type, new.message_type or new.enum_type
    if not any(each is not None and each.is_placeholder for each in types):
        if finding := _compare_values(old, new):
            yield finding
        else:
            yield from _compare_enums(old, new)
            yield from _compare_counts(old, new)
            yield from _compare_defaults(old, new)
    if new.is_required and not old.is_required:
        yield Finding(old, "it became required, and old data may lack it", b"")
    elif old.is_required and not new.is_required:
        yield Finding(old, "it is no longer required, but old readers still need it", b"")


def _read(field: _F, records: bytes) -> list[Any] | None:
    """Return the values that the field gets from the records, or None if they are refused."""
    message = parse_or_none(field.containing_type, records)
    if message is None:
        return None
    for listed, held in message.ListFields():
        if listed.number == field.number:
            return list(held) if field.is_repeated else [held]
    # A field without presence does not list a zero, though it has read one.
    has_read_zero = not (field.has_presence or field.is_repeated) and message.ByteSize() == 0
    return [field.default_value] if has_read_zero else []


def _same(old: Any, new: Any) -> bool:
    old, new = (value.encode() if isinstance(value, str) else value for value in (old, new))
    return bool(old == new or (old != old and new != new))


def _compare_values(old: _F, new: _F) -> Finding | None:
    change = f"{_describe(old)} became {_describe(new)}"
    if old.message_type is not None:
        keeps_bytes = (old.type, new.type) == (_F.TYPE_MESSAGE, _F.TYPE_BYTES)
        if old.type == new.type or keeps_bytes:
            return None
        # An unknown field that is neither UTF-8 nor a whole number of packed values.
        content = sample_values(old)[0] + wire.encode_record(wire.MAX_FIELD_NUMBER, b"\xff")
        return Finding(old, f"{change}, which cannot hold it", encode_field(old, content))
    # Packing is a break of its own where the new field is singular.
    if old.is_packed and not new.is_repeated:
        return Finding(old, f"{change}, which does not read a packed list", _one_record(old))
    if old.type == _F.TYPE_STRING == new.type:
        return _compare_utf8_checks(old, new)
    for value in sample_values(old):
        records = encode_field(old, value)
        read = _read(new, records)
        if read is None or len(read) != 1 or not _same(value, read[0]):
            if old.enum_type is not None and new.enum_type is not None and not read:
                member = old.enum_type.values_by_number.get(value)
                change = f"{member.name} was removed" if member else "the enum became closed"
            return Finding(old, f"{change}: {value!r} {_outcome(read)}", records)
    return None


def _outcome(read: list[Any] | None) -> str:
    if read is None:
        return "is refused"
    if not read:
        return "becomes an unknown field"
    return f"is read as {read[0] if len(read) == 1 else read!r}"


def _describe(field: _F) -> str:
    if field.is_map:
        return "map"
    return f"repeated {type_name(field)}" if field.is_repeated else type_name(field)


def _compare_utf8_checks(old: _F, new: _F) -> Finding | None:
    records = encode_field(old, b"\xff")
    if _read(old, records) is not None and _read(new, records) is None:
        return Finding(old, "it is now checked, so a string that is not UTF-8 is refused", records)
    return None


def _compare_enums(old: _F, new: _F) -> Iterator[Finding]:
    if old.enum_type is None or new.enum_type is None:
        return
    for member in old.enum_type.values:
        namesake = new.enum_type.values_by_name.get(member.name)
        if namesake is not None and namesake.number != member.number:
            usurper = new.enum_type.values_by_number.get(member.number)
            fate = f"is read as {usurper.name}" if usurper else "has no name"
            reason = f"{member.name} changed from {member.number} to {namesake.number}"
            yield Finding(
                old, f"{reason}, so its old value {fate}", encode_field(old, member.number)
            )


def _compare_counts(old: _F, new: _F) -> Iterator[Finding]:
    change = f"{_describe(old)} became {_describe(new)}"
    samples = sample_values(old)
    two = samples[0], samples[min(1, len(samples) - 1)]
    if old.is_repeated and not new.is_repeated:
        fate = "are merged" if new.message_type else "but the last are lost"
        yield Finding(old, f"{change}: all values {fate}", encode_field(old, *two))
    elif old.is_repeated and new.is_map and not old.is_map:
        reason = f"{change}: of entries with one key, all but the last are lost"
        yield Finding(old, reason, encode_field(old, *two))
    elif new.is_packed and not old.is_repeated:
        yield Finding(old, f"{change}, whose packed form old readers do not read", _one_record(new))


def _compare_defaults(old: _F, new: _F) -> Iterator[Finding]:
    if any(field.is_repeated or field.is_required or field.message_type for field in (old, new)):
        return
    if not _same(old.default_value, new.default_value):
        reason = f"its default changed from {old.default_value!r} to {new.default_value!r}"
        yield Finding(old, reason, b"")


def _compare_oneofs(old: _Fields, new: _Fields) -> Iterator[Finding]:
    oneofs = dict.fromkeys(field.containing_oneof for field in new.values())
    for oneof in filter(None, oneofs):
        members = [old[field.number] for field in oneof.fields if field.number in old]
        for first, second in combinations(members, 2):
            if first.containing_oneof is None or first.containing_oneof != second.containing_oneof:
                reason = (
                    f"it now shares the oneof {oneof.name} with {second.name}, "
                    "so old data that has both loses one"
                )
                yield Finding(first, reason, _one_record(first) + _one_record(second))
                break
