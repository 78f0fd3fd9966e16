"""Decides whether two descriptors are one file, as different generators would write it."""

from collections.abc import Iterator, Sequence
from typing import Any

from dynproto.descriptor import DescriptorPool, FieldDescriptor, _hooks, default_pool
from dynproto.descriptor._names import json_name_of
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FieldOptions, FileRecord, MessageRecord
from dynproto.wire import read_records

_RETENTION_SOURCE = 2
# Values that mean what leaving the field out means.
_IMPLIED = {
    "google.protobuf.FileDescriptorProto.syntax": ("", "proto2"),
    "google.protobuf.FieldDescriptorProto.label": (FieldDescriptor.LABEL_OPTIONAL,),
    "google.protobuf.FieldDescriptorProto.proto3_optional": (False,),
    "google.protobuf.MethodDescriptorProto.client_streaming": (False,),
    "google.protobuf.MethodDescriptorProto.server_streaming": (False,),
}


def difference(left: bytes, right: bytes, pool: DescriptorPool) -> str | None:
    """Return where two serialized files first differ, or None. `pool` has their custom options."""
    file_class = _hooks.message_class(pool._options_type("FileDescriptorProto"))
    files = [file_class.FromString(_standard_part(data)) for data in (left, right)]
    for file in files:
        _reduce(file)
    return None if _equal(*files) else ".".join(_path_to_difference(*files)) or "their contents"


def _standard_part(data: bytes) -> bytes:
    """Buf notes where a file came from in a field of its own."""
    standard = default_pool.FindMessageTypeByName("google.protobuf.FileDescriptorProto")
    records = (each for each in read_records(data) if each.number in standard.fields_by_number)
    return b"".join(data[each.start : each.end] for each in records)


def _reduce(message: Any) -> None:
    """Remove all that one generator keeps and another drops."""
    for field, value in message.ListFields():
        if _is_dispensable(message, field, value):
            message.ClearField(field)
        elif field.message_type is None:
            continue
        elif field.is_map:
            for item in value.values() if field.map_value.message_type else ():
                _reduce(item)
        elif field.is_repeated:
            for item in value:
                _reduce(item)
        else:
            _reduce(value)
            if not value.SerializePartialToString():
                message.ClearField(field)


def _is_dispensable(message: Any, field: FieldDescriptor, value: Any) -> bool:
    """Assume no shape: only one file was validated, and descriptor.proto may be the user's own."""
    if field.full_name == "google.protobuf.FileDescriptorProto.source_code_info":
        return True
    if field.full_name == "google.protobuf.FieldDescriptorProto.json_name":
        name = getattr(message, "name", None)
        return isinstance(name, str) and value == json_name_of(name)
    if (
        field.has_options
        and read(FieldOptions, field._record.options).retention == _RETENTION_SOURCE
    ):
        return True
    return value in _IMPLIED.get(field.full_name, ())


def _equal(left: Any, right: Any) -> bool:
    """Compare by value, which ignores order, or else by bytes, in which a NaN equals itself."""
    return bool(
        left == right or left.SerializePartialToString() == right.SerializePartialToString()
    )


def _path_to_difference(left: Any, right: Any) -> Iterator[str]:
    """Yield the names of the elements that lead to a difference, then the differing attribute."""
    for field in left.DESCRIPTOR.fields:
        ours, theirs = left.GetField(field), right.GetField(field)
        if ours == theirs:
            continue
        if field.is_repeated and field.message_type and "name" in field.message_type.fields_by_name:
            yield from _path_among(ours, theirs, field.name)
        else:
            yield field.name
        return


def _path_among(ours: Sequence[Any], theirs: Sequence[Any], kind: str) -> Iterator[str]:
    by_name = {str(each.name): each for each in theirs}
    for each in ours:
        twin = by_name.pop(str(each.name), None)
        if twin is None or not _equal(each, twin):
            yield str(each.name)
            yield from () if twin is None else _path_to_difference(each, twin)
            return
    yield str(next(iter(by_name), kind))


def are_releases_of_one_file(left: bytes, right: bytes) -> bool:
    """Say whether two files agree on every field that both have, as protoc's own files do."""
    ours, theirs = _outline(left), _outline(right)
    shared = ours.keys() & theirs.keys()
    return bool(shared or not (ours or theirs)) and all(ours[key] == theirs[key] for key in shared)


def _outline(data: bytes) -> dict[tuple[str, int], tuple[str, int | None]]:
    outline = {}
    waiting: list[tuple[str, MessageRecord]] = [
        ("", m) for m in read(FileRecord, data).message_type
    ]
    while waiting:
        scope, message = waiting.pop()
        name = f"{scope}.{message.name}"
        outline.update({(name, each.number): (each.name, each.type) for each in message.field})
        waiting += [(name, nested) for nested in message.nested_type]
    return outline
