"""The breaks within one message. Values are judged by encoding them and parsing the result."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, TypeAlias

from dynproto import Descriptor, FieldDescriptor, wire
from dynproto.tools._compat.findings import Finding
from dynproto.tools._compat.witnesses import encode_field, one_record, sample_values
from dynproto.tools._messages import parse_or_none
from dynproto.tools._paths import field_name
from dynproto.tools._types import type_name

_F = FieldDescriptor
_Fields: TypeAlias = dict[int, FieldDescriptor]


def compare_encodings(old: Descriptor, new: Descriptor) -> Iterator[Finding]:
    if old.is_message_set != new.is_message_set:
        reason = "it no longer" if old.is_message_set else "it now"
        reason += " has message_set_wire_format, so its extensions are encoded in another way"
        extension = next((each for each in old.all_fields if each.is_extension), None)
        before, after = wire.item_framing(
            min([start for start, _ in old.extension_ranges], default=1)
        )
        records = one_record(extension) if extension else before + b"\0" + after
        yield Finding("message-set", None, reason, records)


def compare_fields(old: _Fields, new: _Fields) -> Iterator[Finding]:
    new_numbers = {field_name(field): number for number, field in new.items()}
    moved = set()
    for number, field in sorted(old.items()):
        moved_to = new_numbers.get(field_name(field), number)
        if moved_to != number:
            moved.add(moved_to)
            yield _renumbered(field, moved_to, new.get(number))._replace(element=new[moved_to])
        elif number in new:
            yield from _compare_field(field, new[number])
        elif field.is_required:
            yield Finding(
                "required", field, "a required field was removed, so old readers miss it", b""
            )
    for number, field in sorted(new.items()):
        if field.is_required and number not in old and number not in moved:
            yield Finding(
                "required", field, "a required field was added, which old data lacks", b""
            )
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
    return Finding("number", field, reason, one_record(field))


def _compare_field(old: _F, new: _F) -> Iterator[Finding]:
    types = old.message_type or old.enum_type, new.message_type or new.enum_type
    if not any(each is not None and each.is_placeholder for each in types):
        if finding := _compare_values(old, new):
            yield finding
        else:
            yield from _compare_enums(old, new)
            yield from _compare_counts(old, new)
            yield from _compare_defaults(old, new)
    elif len({each and (each.full_name, each.is_placeholder) for each in types}) > 1:
        before, after = (
            own.full_name if own else type_name(field)
            for own, field in zip(types, (old, new), strict=True)
        )
        reason = f"{before} became {after}, which cannot be judged while an import is missing"
        yield Finding("unresolved", old, reason, None)
    elif old.is_repeated and not new.is_repeated:
        yield Finding("count", old, "it is no longer a list, so values are lost", None)
    if new.is_required and not old.is_required:
        yield Finding("required", old, "it became required, and old data may lack it", b"")
    elif old.is_required and not new.is_required:
        yield Finding(
            "required", old, "it is no longer required, but old readers still need it", b""
        )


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


def same_value(old: Any, new: Any) -> bool:
    old, new = (value.encode() if isinstance(value, str) else value for value in (old, new))
    return bool(old == new or (old != old and new != new))


def _compare_values(old: _F, new: _F) -> Finding | None:
    change = f"{describe(old)} became {describe(new)}"
    if old.message_type is not None:
        keeps_bytes = (old.type, new.type) == (_F.TYPE_MESSAGE, _F.TYPE_BYTES)
        if old.type == new.type or keeps_bytes:
            return None
        # An unknown field that is neither UTF-8 nor a whole number of packed values.
        content = sample_values(old)[0] + wire.encode_record(wire.MAX_FIELD_NUMBER, b"\xff")
        return Finding("type", old, f"{change}, which cannot hold it", encode_field(old, content))
    # Packing is a break of its own where the new field is singular.
    if old.is_packed and not new.is_repeated:
        return Finding("type", old, f"{change}, which does not read a packed list", one_record(old))
    if old.type == _F.TYPE_STRING == new.type:
        return _compare_utf8_checks(old, new)
    if old.type == new.type and _keeps_enum_values(old, new):
        return None
    for value in sample_values(old):
        records = encode_field(old, value)
        read = _read(new, records)
        if read is None or len(read) != 1 or not same_value(value, read[0]):
            if old.enum_type is not None and new.enum_type is not None and not read:
                member = old.enum_type.values_by_number.get(value)
                change = f"{member.name} was removed" if member else "the enum became closed"
            return Finding("type", old, f"{change}: {value!r} {_outcome(read)}", records)
    return None


def _keeps_enum_values(old: _F, new: _F) -> bool:
    if old.enum_type is None or new.enum_type is None or not new.enum_type.is_closed:
        return True
    return (
        old.enum_type.is_closed
        and old.enum_type.values_by_number.keys() <= new.enum_type.values_by_number.keys()
    )


def _outcome(read: list[Any] | None) -> str:
    if read is None:
        return "is refused"
    if not read:
        return "becomes an unknown field"
    return f"is read as {read[0] if len(read) == 1 else read!r}"


def describe(field: _F) -> str:
    if field.is_map:
        return "map"
    return f"repeated {type_name(field)}" if field.is_repeated else type_name(field)


def _compare_utf8_checks(old: _F, new: _F) -> Finding | None:
    records = encode_field(old, b"\xff")
    if _read(old, records) is not None and _read(new, records) is None:
        return Finding(
            "type", old, "it is now checked, so a string that is not UTF-8 is refused", records
        )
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
                "enum-value",
                old,
                f"{reason}, so its old value {fate}",
                encode_field(old, member.number),
            )


def _compare_counts(old: _F, new: _F) -> Iterator[Finding]:
    if (old.is_repeated, old.is_map) == (new.is_repeated, new.is_map):
        return
    change = f"{describe(old)} became {describe(new)}"
    samples = sample_values(old)
    two = samples[0], samples[min(1, len(samples) - 1)]
    if old.is_repeated and not new.is_repeated:
        fate = "are merged" if new.message_type else "but the last are lost"
        yield Finding("count", old, f"{change}: all values {fate}", encode_field(old, *two))
    elif old.is_repeated and new.is_map and not old.is_map:
        reason = f"{change}: of entries with one key, all but the last are lost"
        yield Finding("count", old, reason, encode_field(old, *two))
    elif new.is_packed and not old.is_repeated:
        yield Finding(
            "count", old, f"{change}, whose packed form old readers do not read", one_record(new)
        )


def _compare_defaults(old: _F, new: _F) -> Iterator[Finding]:
    if any(field.is_repeated or field.is_required or field.message_type for field in (old, new)):
        return
    if not same_value(old.default_value, new.default_value):
        reason = f"its default changed from {old.default_value!r} to {new.default_value!r}"
        yield Finding("default", old, reason, b"")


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
                yield Finding("oneof", first, reason, one_record(first) + one_record(second))
                break
