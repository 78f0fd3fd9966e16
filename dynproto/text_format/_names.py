"""The names of fields in text, which printing and parsing must agree on."""

from typing import Any

from dynproto.descriptor import FieldDescriptor


def plain_spelling(field: FieldDescriptor) -> str:
    return f"[{field.full_name}]" if field.is_extension else field.name


def spelling(field: FieldDescriptor) -> str:
    """A MessageSet item and a group that is declared in place go by the names of their types."""
    held: Any = field.message_type
    if field.is_extension:
        is_item = field.containing_type.is_message_set and held is not None
        by_type = held is field.extension_scope or field.file.pool._policy.names_items_by_type
        if is_item and by_type:
            return f"[{held.full_name}]"
    elif (
        field.type == FieldDescriptor.TYPE_GROUP
        and held.containing_type is field.containing_type
        and held.name.lower() == field.name
    ):
        return str(held.name)
    return plain_spelling(field)


def declared_position(field: FieldDescriptor) -> int:
    """Return the field's rank under `use_index_order`."""
    return field.number if field.is_extension else field.index
