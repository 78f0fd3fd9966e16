"""Repairs the descriptors of Node's servers, which protobuf.js rebuilds from its own model."""

from typing import Any

from dynproto.descriptor import FieldDescriptor, default_pool
from dynproto.wire import MAX_FIELD_NUMBER


def repaired(data: bytes) -> bytes:
    """Return a file that lists no imports, without the faults that no compiler would write."""
    file = default_pool.message_class("google.protobuf.FileDescriptorProto").FromString(data)
    before = file.SerializePartialToString()
    messages = list(file.message_type)
    for message in messages:
        messages += message.nested_type
        # An extension is listed again in the type that it extends, as a field with its full name.
        for index in reversed(range(len(message.field))):
            if message.field[index].name[:1] == ".":
                del message.field[index]
        for numbers in message.reserved_range:
            if numbers.end == numbers.start:
                numbers.end = min(numbers.end, MAX_FIELD_NUMBER) + 1
    # Every file is called proto3.
    if file.syntax == "proto3" and _is_proto2(file, messages):
        file.syntax = "proto2"
        # The last number of a range is given in place of the one after it.
        for numbers in (each for message in messages for each in message.extension_range):
            numbers.end = min(numbers.end + 1, MAX_FIELD_NUMBER + 1)
    after: bytes = file.SerializePartialToString()
    return data if after == before else after


def _is_proto2(file: Any, messages: list[Any]) -> bool:
    enums = [enum for holder in (file, *messages) for enum in holder.enum_type]
    fields = [field for message in messages for field in message.field]
    return (
        any(message.extension_range for message in messages)
        or any(enum.value and enum.value[0].number for enum in enums)
        or any(f.HasField("default_value") or f.type == FieldDescriptor.TYPE_GROUP for f in fields)
    )
