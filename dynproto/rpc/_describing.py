"""Outlines of services and methods, with every type by its full name."""

from collections.abc import Iterable
from typing import Any

from dynproto import (
    Descriptor,
    EnumDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
)
from dynproto.tools._viewing.declarations import choice_of, declaration


def describe_services(services: Iterable[ServiceDescriptor]) -> str:
    return _joined(_block(service, service.methods) for service in services)


def describe_method(method: MethodDescriptor) -> str:
    """Return the signature, then each type that the request and the reply can hold."""
    types: list[Descriptor | EnumDescriptor] = [method.input_type, method.output_type]
    blocks, seen = [_member(method)], set()
    for each in types:
        if each in seen or each.is_placeholder or each.file.package == "google.protobuf":
            continue
        seen.add(each)
        if isinstance(each, EnumDescriptor):
            blocks.append(_block(each, each.values))
            continue
        blocks.append(_block(each, dict.fromkeys(choice_of(f) or f for f in each.fields)))
        held = (field.map_value or field for field in each.fields)
        types += filter(None, (field.message_type or field.enum_type for field in held))
    return _joined(blocks)


def _joined(blocks: Iterable[list[str]]) -> str:
    return "\n".join("".join(f"{line}\n" for line in block) for block in blocks)


def _block(element: Any, members: Iterable[Any]) -> list[str]:
    body = [f"  {line}" for member in members for line in _member(member)]
    return [*_comments(element), f"{declaration(element)} {{", *body, "}"]


def _member(element: Any) -> list[str]:
    if isinstance(element, OneofDescriptor):
        return _block(element, element.fields)
    return [*_comments(element), f"{declaration(element)};"]


def _comments(element: Any) -> list[str]:
    return [f"//{each}" for each in element.leading_comments.splitlines()]
