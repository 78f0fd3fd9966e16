"""Outlines of services and methods, with every type by its full name."""

from collections.abc import Iterable, Iterator

from dynproto import (
    Descriptor,
    EnumDescriptor,
    FieldDescriptor,
    MethodDescriptor,
    ServiceDescriptor,
)

_SCALARS = {
    getattr(FieldDescriptor, name): name.removeprefix("TYPE_").lower()
    for name in dir(FieldDescriptor)
    if name.startswith("TYPE_")
}


def describe_services(services: Iterable[ServiceDescriptor]) -> str:
    return _joined(
        _block(service, [line for method in service.methods for line in _method(method)])
        for service in services
    )


def describe_method(method: MethodDescriptor) -> str:
    """Return the signature, then each type that the request and the reply can hold."""
    types: list[Descriptor | EnumDescriptor] = [method.input_type, method.output_type]
    blocks, seen = [_method(method)], set()
    for each in types:
        if each in seen or each.is_placeholder or each.file.package == "google.protobuf":
            continue
        seen.add(each)
        if isinstance(each, EnumDescriptor):
            values = (_commented(v, f"{v.name} = {v.number};") for v in each.values)
            blocks.append(_block(each, [line for value in values for line in value]))
            continue
        blocks.append(_block(each, list(_fields(each))))
        held = (field.map_value or field for field in each.fields)
        types += filter(None, (field.message_type or field.enum_type for field in held))
    return _joined(blocks)


def _joined(blocks: Iterable[list[str]]) -> str:
    return "\n".join("".join(f"{line}\n" for line in block) for block in blocks)


def _block(element: ServiceDescriptor | Descriptor | EnumDescriptor, body: list[str]) -> list[str]:
    kind = "service" if isinstance(element, ServiceDescriptor) else "message"
    kind = "enum" if isinstance(element, EnumDescriptor) else kind
    return [*_commented(element, f"{kind} {element.full_name} {{"), *_indented(body), "}"]


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _commented(element: object, line: str) -> list[str]:
    comments = getattr(element, "leading_comments", "") or ""
    return [*(f"//{each}" for each in comments.splitlines()), line]


def _method(method: MethodDescriptor) -> list[str]:
    request = "stream " * method.client_streaming + method.input_type.full_name
    reply = "stream " * method.server_streaming + method.output_type.full_name
    return _commented(method, f"rpc {method.name}({request}) returns ({reply});")


def _fields(message: Descriptor) -> Iterator[str]:
    for field in message.fields:
        oneof = field.containing_oneof
        # A lone member is what `optional` makes, or is as good as that.
        if oneof is None or len(oneof.fields) == 1:
            yield from _field(field, _label(field))
        elif field is oneof.fields[0]:
            members = [line for member in oneof.fields for line in _field(member, "")]
            yield from (f"oneof {oneof.name} {{", *_indented(members), "}")


def _label(field: FieldDescriptor) -> str:
    if field.is_repeated:
        return "" if field.is_map else "repeated "
    if field.is_required:
        return "required "
    return "optional " if field.has_presence and field.message_type is None else ""


def _field(field: FieldDescriptor, label: str) -> list[str]:
    return _commented(field, f"{label}{_type(field)} {field.name} = {field.number};")


def _type(field: FieldDescriptor) -> str:
    if field.map_key is not None and field.map_value is not None:
        return f"map<{_type(field.map_key)}, {_type(field.map_value)}>"
    named = field.message_type or field.enum_type
    return _SCALARS[field.type] if named is None else named.full_name
