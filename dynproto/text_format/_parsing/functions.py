"""The functions that read text into a message."""

import codecs
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from dynproto._support.limits import DEFAULT_DEPTH
from dynproto._support.unknown import OnReading
from dynproto.descriptor import DescriptorPool
from dynproto.text_format._errors import ParseError
from dynproto.text_format._parsing.reader import merge_text
from dynproto.text_format._parsing.tokenizer import locate

if TYPE_CHECKING:
    from dynproto.reflection import DynamicMessage

_Message = TypeVar("_Message", bound="DynamicMessage")


def Parse(
    text: str | bytes,
    message: _Message,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
    *,
    unknown: OnReading = "refuse",
) -> _Message:
    """Read text into `message`, which is not cleared first, and return it.

    A singular field or a oneof that already has a value, from the text or from before, is a
    ParseError. On ParseError the message is unchanged. `descriptor_pool` resolves the types in an
    Any; by default that is the message's own pool. `unknown` says what becomes of fields that
    are given by number.
    """
    allowed = (allow_unknown_extension, allow_field_number, allow_unknown_field, unknown)
    text = text if type(text) is str else _decoded(text)
    merge_text(text, message, False, allowed, descriptor_pool, max_recursion_depth)
    return message


def Merge(
    text: str | bytes,
    message: _Message,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
    *,
    unknown: OnReading = "refuse",
) -> _Message:
    """Like `Parse`, but a later value replaces a singular scalar and merges into a message."""
    allowed = (allow_unknown_extension, allow_field_number, allow_unknown_field, unknown)
    text = text if type(text) is str else _decoded(text)
    merge_text(text, message, True, allowed, descriptor_pool, max_recursion_depth)
    return message


def ParseLines(
    lines: Iterable[str | bytes],
    message: _Message,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
    *,
    unknown: OnReading = "refuse",
) -> _Message:
    """Like `Parse`, for lines with or without their endings, such as an open file."""
    allowed = (allow_unknown_extension, allow_field_number, allow_unknown_field, unknown)
    merge_text(_joined(lines), message, False, allowed, descriptor_pool, max_recursion_depth)
    return message


def MergeLines(
    lines: Iterable[str | bytes],
    message: _Message,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
    *,
    unknown: OnReading = "refuse",
) -> _Message:
    """Like `Merge`, for lines with or without their endings, such as an open file."""
    allowed = (allow_unknown_extension, allow_field_number, allow_unknown_field, unknown)
    merge_text(_joined(lines), message, True, allowed, descriptor_pool, max_recursion_depth)
    return message


def _joined(lines: Iterable[str | bytes]) -> str:
    if isinstance(lines, str | bytes):
        raise TypeError("expected an iterable of lines; Parse and Merge take a whole text")
    return "\n".join(
        [_decoded(line, lines_before).removesuffix("\n") for lines_before, line in enumerate(lines)]
    )


def _decoded(text: str | bytes, lines_before: int = 0) -> str:
    if isinstance(text, str):
        return str.__str__(text)
    if not isinstance(text, bytes | bytearray | memoryview):
        raise TypeError(f"expected text as str or bytes, got {type(text).__name__}")
    try:
        return str(text, "utf-8")
    except UnicodeDecodeError as error:
        valid = error.object[: error.start].decode()
        line, column = locate(valid, len(valid))
        if error.object.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            reason = "the text is UTF-16; save it as UTF-8"
        else:
            reason = (
                f"the byte 0x{error.object[error.start]:02x} is not UTF-8; save the text as UTF-8"
            )
        raise ParseError(reason, lines_before + line, column) from None
