"""The public functions that parse. Their positional parameters are in Google's order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from dynproto._support.limits import DEFAULT_DEPTH
from dynproto._support.unknown import OnReading
from dynproto.json_format._parsing.reader import merge_text, merge_value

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
    *,
    unknown: OnReading = "refuse",
) -> _Message:
    """Merge JSON text (bytes are UTF-8) into the message, and return the message.

    A list or a map replaces the message's own, and null clears a field. On ParseError the message
    is unchanged. `ignore_unknown_fields` also passes over unknown enum values.
    `unknown` says what becomes of the fields under a key `(unknown)`.
    """
    merge_text(text, message, ignore_unknown_fields, descriptor_pool, max_recursion_depth, unknown)
    return message


def ParseDict(
    js_dict: Any,
    message: _Message,
    ignore_unknown_fields: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    max_recursion_depth: int = DEFAULT_DEPTH,
    *,
    unknown: OnReading = "refuse",
) -> _Message:
    """Merge a value like those of `json.loads` into the message, as Parse does with text."""
    merge_value(
        js_dict, message, ignore_unknown_fields, descriptor_pool, max_recursion_depth, unknown
    )
    return message
