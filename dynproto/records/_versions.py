"""Whether one version of a type reads a message as the version that wrote it does."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from dynproto import DecodeError, Descriptor, DynamicMessage, FieldDescriptor, GetMessageClass
from dynproto._support.limits import DEPTH_CEILING

_WIDENINGS = {
    (FieldDescriptor.TYPE_INT32, FieldDescriptor.TYPE_INT64),
    (FieldDescriptor.TYPE_UINT32, FieldDescriptor.TYPE_INT64),
    (FieldDescriptor.TYPE_UINT32, FieldDescriptor.TYPE_UINT64),
    (FieldDescriptor.TYPE_SINT32, FieldDescriptor.TYPE_SINT64),
    (FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES),
}


def misread_field(data: bytes, writer: Descriptor, reader: Descriptor) -> str | None:
    """Name a field whose value in `data` is another under `reader` than under `writer`, if any.

    A field that `reader` lacks is kept as an unknown one, and so is not misread.
    """
    if reads_alike(writer, reader):
        return None
    pending: list[tuple[DynamicMessage | None, DynamicMessage | None]]
    pending = [(_parsed(writer, data), _parsed(reader, data))]
    while pending:
        written, read = pending.pop()
        if written is None or read is None:
            return None if written is None else writer.full_name
        theirs = _by_number(read.DESCRIPTOR)
        present = {field.number: value for field, value in read.ListFields()}
        for field, value in written.ListFields():
            if (twin := theirs.get(field.number)) is None:
                continue
            if field.number not in present and (field.is_repeated or twin.has_presence or value):
                if field.enum_type and twin.enum_type and not twin.containing_oneof:
                    continue  # A closed enum keeps what it does not declare as an unknown field.
                return field.full_name
            ours, others = _values(field, value), _values(twin, present.get(field.number, value))
            if len(ours) != len(others):
                return field.full_name
            for one, other in zip(ours, others, strict=True):
                if isinstance(one, DynamicMessage) and isinstance(other, DynamicMessage):
                    pending.append((one, other))
                elif one != other and (one == one or other == other):
                    return field.full_name
    return None


def _parsed(descriptor: Descriptor, data: bytes) -> Any:
    try:
        return GetMessageClass(descriptor).FromString(data, max_recursion_depth=DEPTH_CEILING)
    except DecodeError:
        return None


def _values(field: FieldDescriptor, value: Any) -> list[Any]:
    if field.is_map:
        values = [part for entry in value.items() for part in entry]
    else:
        values = list(value) if field.is_repeated else [value]
    return [each.encode() if isinstance(each, str) else each for each in values]


@lru_cache(maxsize=1024)
def _by_number(descriptor: Descriptor) -> dict[int, FieldDescriptor]:
    return {field.number: field for field in descriptor.all_fields}


def reads_alike(writer: Descriptor, reader: Descriptor) -> bool:
    """Tell whether the schemas alone show that `misread_field` would never name a field."""
    return _are_alike(writer, reader)


@lru_cache(maxsize=1024)
def _are_alike(writer: Descriptor, reader: Descriptor) -> bool:
    pending, seen = [(writer, reader)], {(writer, reader)}
    for pair in pending:
        shared = list(_shared(*pair))
        oneofs = {
            (ours.containing_oneof or ours, twin.containing_oneof or twin) for ours, twin in shared
        }
        if len(oneofs) != len({twin for _, twin in oneofs}):
            return False
        for ours, twin in shared:
            is_held = ours.type == twin.type or (ours.type, twin.type) in _WIDENINGS
            if not is_held or (ours.is_repeated, ours.is_map) != (twin.is_repeated, twin.is_map):
                return False
            if ours.message_type and twin.message_type:
                inner = ours.message_type, twin.message_type
                if inner not in seen:
                    seen.add(inner)
                    pending.append(inner)
    return True


def _shared(
    writer: Descriptor, reader: Descriptor
) -> Iterator[tuple[FieldDescriptor, FieldDescriptor]]:
    theirs = _by_number(reader)
    return ((each, theirs[each.number]) for each in writer.all_fields if each.number in theirs)
