"""The public functions that parse. Their positional parameters are in Google's order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from dynproto._support.limits import DEFAULT_DEPTH, depth_limit, with_headroom
from dynproto.json_format._errors import not_a_message
from dynproto.json_format._parsing.direct import parse_directly
from dynproto.json_format._parsing.parser import Parser
from dynproto.json_format._parsing.scanner import scan
from dynproto.json_format._parsing.syntax import decode
from dynproto.reflection._storage.store import MessageStore

if TYPE_CHECKING:
    from dynproto.descriptor import DescriptorPool
    from dynproto.reflection import DynamicMessage

_Message = TypeVar("_Message", bound="DynamicMessage")


def Parse(
    text: str | bytes | bytearray | memoryview,
    message: _Message,
    ignore_unknown_fields: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> _Message:
    """Merge JSON text (bytes are UTF-8) into the message, and return the message.

    A list or a map replaces the message's own, and null clears a field. On ParseError the message
    is unchanged. `ignore_unknown_fields` also passes over unknown enum values.
    """
    if not isinstance(message, MessageStore):
        raise not_a_message(message)
    limit = depth_limit(max_recursion_depth)
    parser, source = Parser(descriptor_pool, ignore_unknown_fields, limit, True), decode(text)
    if not with_headroom(parse_directly, source, parser, message):
        with_headroom(parser.parse, with_headroom(scan, source, limit), message)
    return message


def ParseDict(
    js_dict: Any,
    message: _Message,
    ignore_unknown_fields: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> _Message:
    """Merge a value like those of `json.loads` into the message, as Parse does with text."""
    if not isinstance(message, MessageStore):
        raise not_a_message(message)
    parser = Parser(descriptor_pool, ignore_unknown_fields, depth_limit(max_recursion_depth), False)
    with_headroom(parser.parse, js_dict, message)
    return message
