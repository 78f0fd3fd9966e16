"""The keys of fields in JSON, which printing and parsing must agree on."""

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
