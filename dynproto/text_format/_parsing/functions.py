"""The functions that read text into a message."""

import codecs
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from dynproto._support.errors import DecodeError
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING, with_headroom
from dynproto.descriptor import DescriptorPool
from dynproto.text_format._arguments import check_arguments
from dynproto.text_format._errors import ParseError
from dynproto.text_format._parsing.parser import Parser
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
) -> _Message:
    """Read text into `message`, which is not cleared first, and return it.

    A singular field or a oneof that already has a value, from the text or from before, is a
    ParseError. On ParseError the message is unchanged. `descriptor_pool` resolves the types in an
    Any; by default that is the message's own pool.
    """
    limit = check_arguments(message, descriptor_pool, max_recursion_depth)
    allowed = (allow_unknown_extension, allow_field_number, allow_unknown_field)
    return _read(Parser(False, allowed, descriptor_pool, limit), text, message)


def Merge(
    text: str | bytes,
    message: _Message,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
) -> _Message:
    """Like `Parse`, but a later value replaces a singular scalar and merges into a message."""
    limit = check_arguments(message, descriptor_pool, max_recursion_depth)
    allowed = (allow_unknown_extension, allow_field_number, allow_unknown_field)
    return _read(Parser(True, allowed, descriptor_pool, limit), text, message)


def ParseLines(
    lines: Iterable[str | bytes],
    message: _Message,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
) -> _Message:
    """Like `Parse`, for lines with or without their endings, such as an open file."""
    limit = check_arguments(message, descriptor_pool, max_recursion_depth)
    allowed = (allow_unknown_extension, allow_field_number, allow_unknown_field)
    return _read(Parser(False, allowed, descriptor_pool, limit), _joined(lines), message)


def MergeLines(
    lines: Iterable[str | bytes],
    message: _Message,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
) -> _Message:
    """Like `Merge`, for lines with or without their endings, such as an open file."""
    limit = check_arguments(message, descriptor_pool, max_recursion_depth)
    allowed = (allow_unknown_extension, allow_field_number, allow_unknown_field)
    return _read(Parser(True, allowed, descriptor_pool, limit), _joined(lines), message)


def _read(parser: Parser, text: str | bytes, message: _Message) -> _Message:
    data = with_headroom(parser.translate, _decoded(text), message)
    # Text without fields must not make an unset child present.
    if data:
        try:
            message.MergeFromString(data, max_recursion_depth=DEPTH_CEILING)
        except DecodeError as error:
            raise ParseError(error.reason) from None
    return message


def _joined(lines: Iterable[str | bytes]) -> str:
    if isinstance(lines, str | bytes):
        raise TypeError("expected an iterable of lines; Parse and Merge take a whole text")
    return "\n".join(
        [_decoded(line, lines_before).removesuffix("\n") for lines_before, line in enumerate(lines)]
    )


def _decoded(text: str | bytes, lines_before: int = 0) -> str:
    if isinstance(text, str):
        return str(text)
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
