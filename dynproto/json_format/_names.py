"""The keys of fields in JSON, which printing and parsing must agree on."""

from functools import lru_cache

from dynproto.descriptor import Descriptor, FieldDescriptor


def json_names(descriptor: Descriptor) -> dict[str, str]:
    """Map each field's name to its key. proto2 lets JSON names clash; then fields use their own."""
    owners = {field.json_name: field for field in descriptor.fields}
    names = {field.name: field.json_name for field in descriptor.fields}
    displaced = [field for field in descriptor.fields if owners[field.json_name] is not field]
    while displaced:
        field = displaced.pop()
        names[field.name] = field.name
        if field.name in owners:
            displaced.append(owners.pop(field.name))
    return names


def extension_key(extension: FieldDescriptor) -> str:
    return f"[{extension.full_name}]"


def field_at(descriptor: Descriptor, key: str) -> FieldDescriptor | None:
    """Return the field that a parser takes a key for."""
    field = _fields_by_key(descriptor).get(key)
    if field is None and key.startswith("["):
        extensions = (each for each in descriptor.all_fields if each.is_extension)
        return next((e for e in extensions if key in (extension_key(e), other_key(e))), None)
    return field


@lru_cache(maxsize=1024)
def _fields_by_key(descriptor: Descriptor) -> dict[str, FieldDescriptor]:
    names = json_names(descriptor)
    own = {field.name: field for field in descriptor.fields}
    return own | {names[name]: field for name, field in own.items()}


def other_key(field: FieldDescriptor) -> str:
    """Return the second key that is read for a field."""
    if not field.is_extension:
        return field.name
    held = field.message_type
    if field.containing_type.is_message_set and held is not None and field.extension_scope is held:
        return f"[{held.full_name}]"
    return extension_key(field)
