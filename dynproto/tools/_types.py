"""Questions about descriptors that several tools ask."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dynproto import Descriptor, DescriptorPool, FieldDescriptor


def is_any(descriptor: Descriptor) -> bool:
    """A placeholder for a missing any.proto has the name, but not the fields."""
    fields = descriptor.fields_by_name
    return (
        descriptor.full_name == "google.protobuf.Any" and "type_url" in fields and "value" in fields
    )


def map_entry_fields(field: FieldDescriptor) -> tuple[FieldDescriptor, FieldDescriptor]:
    """Return the key and value fields of a map."""
    assert field.message_type is not None
    fields = field.message_type.fields_by_number
    return fields[1], fields[2]


def value_field(field: FieldDescriptor) -> FieldDescriptor:
    """Return the field that gives the type of one value: itself, or a map's value field."""
    return map_entry_fields(field)[1] if field.is_map else field


def message_types(pool: DescriptorPool) -> Iterator[Descriptor]:
    """Yield every message type in the pool, except the entry types of maps."""
    for file in pool.files:
        pending = list(file.message_types_by_name.values())[::-1]
        while pending:
            descriptor = pending.pop()
            yield descriptor
            entries = {field.message_type for field in descriptor.fields if field.is_map}
            pending += [each for each in list(descriptor.nested_types)[::-1] if each not in entries]
