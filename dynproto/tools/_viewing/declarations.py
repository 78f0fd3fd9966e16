"""One line for each element of a schema, with every type by its full name."""

from typing import Any

from dynproto import EnumValueDescriptor, FieldDescriptor, FileDescriptor, MethodDescriptor

_SCALARS = {
    getattr(FieldDescriptor, name): name.removeprefix("TYPE_").lower()
    for name in dir(FieldDescriptor)
    if name.startswith("TYPE_")
}


def declaration(element: Any) -> str:
    """Return what stands before the element's brace or semicolon."""
    if isinstance(element, FieldDescriptor):
        name = f"({element.full_name})" if element.is_extension else element.name
        return f"{_label(element)}{_type(element)} {name} = {element.number}"
    if isinstance(element, EnumValueDescriptor):
        return f"{element.name} = {element.number}"
    if isinstance(element, MethodDescriptor):
        request = "stream " * element.client_streaming + element.input_type.full_name
        reply = "stream " * element.server_streaming + element.output_type.full_name
        return f"rpc {element.name}({request}) returns ({reply})"
    if isinstance(element, FileDescriptor):
        return f"file {element.name}"
    return f"{element._KIND} {element.name if element._KIND == 'oneof' else element.full_name}"


def comment_of(element: Any) -> str:
    return " ".join((element.leading_comments or element._trailing_comments).split())


def choice_of(field: FieldDescriptor) -> Any:
    """Return the field's oneof. A lone member is what `optional` makes, or is as good as that."""
    oneof = field.containing_oneof
    return oneof if oneof is not None and len(oneof.fields) > 1 else None


def _label(field: FieldDescriptor) -> str:
    if field.is_repeated:
        return "" if field.is_map else "repeated "
    if field.is_required:
        return "required "
    is_optional = field.has_presence and field.message_type is None and not choice_of(field)
    return "optional " if is_optional else ""


def _type(field: FieldDescriptor) -> str:
    if field.map_key is not None and field.map_value is not None:
        return f"map<{_type(field.map_key)}, {_type(field.map_value)}>"
    named = field.message_type or field.enum_type
    return _SCALARS[field.type] if named is None else named.full_name
