"""The parser's view of the tokens: take what the grammar expects, or raise a located error."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from dynproto._support.errors import SchemaError
from dynproto.descriptor._constants import (
    EDITION_2023,
    EDITION_PROTO2,
    EDITION_UNSTABLE,
    MAX_INT32,
    SCALAR_TYPES,
    UNSTABLE_SCALAR_TYPES,
)
from dynproto.descriptor._serialized.records import ElementRecord, Record
from dynproto.schema._compiler.comments import leading_comment, trailing_comment
from dynproto.schema._compiler.tree import Tree
from dynproto.text_format._parsing.literals import parse_integer, unescape
from dynproto.text_format._parsing.tokenizer import (
    Tokenizer,
    describe,
    is_name,
    is_number,
    is_string,
)

_Value = TypeVar("_Value")


class Cursor:
    """The tokens of one file, and the tree that is being made from them."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.tokens = Tokenizer(tree.source.text, proto_comments=True)
        self.accept = self.tokens.accept
        self.edition = EDITION_PROTO2

    @property
    def uses_editions(self) -> bool:
        return self.edition >= EDITION_2023

    @property
    def scalar_types(self) -> dict[str, int]:
        return UNSTABLE_SCALAR_TYPES if self.edition == EDITION_UNSTABLE else SCALAR_TYPES

    def error(self, reason: str, offset: int | None = None) -> SchemaError:
        return self.tree.source.error(reason, self.tokens.start if offset is None else offset)

    def unexpected(self, wanted: str) -> SchemaError:
        return self.error(f"expected {wanted}, found {describe(self.tokens.token)}")

    def mark(self, record: Record, part: str) -> None:
        """Note that this part of the record starts at the current token."""
        self.tree.places[record, part] = self.tokens.start

    def keep_comment(self, record: ElementRecord) -> None:
        """Give the record the comment that leads the current token."""
        tokens = self.tokens
        if tokens.text.find("/", tokens.previous_end, tokens.start) >= 0:
            comment = leading_comment(tokens.text, tokens.previous_end, tokens.start)
            if comment:
                self.tree.comments[record] = comment

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(repr(token))

    def end_head(self, record: ElementRecord | None, token: str) -> None:
        """Pass the `;` or `{` after a declaration, and give the record the comment that trails."""
        self.expect(token)
        tokens = self.tokens
        if record is not None and tokens.text.find("/", tokens.previous_end, tokens.start) >= 0:
            comment = trailing_comment(tokens.text, tokens.previous_end, tokens.start)
            if comment:
                self.tree.trailing_comments[record] = comment

    def block(self, record: ElementRecord | None = None) -> Iterator[str]:
        """Pass `{ ... }`, yielding the first token of each statement for the caller to parse."""
        self.end_head(record, "{")
        while not self.accept("}"):
            if not self.tokens.token:
                raise self.unexpected("'}'")
            yield self.tokens.token

    def name(self, wanted: str = "a name") -> str:
        if not is_name(self.tokens.token):
            raise self.unexpected(wanted)
        return self.tokens.advance()

    def name_of(self, record: ElementRecord, wanted: str) -> None:
        self.mark(record, "name")
        record.name = self.name(wanted)

    def dotted_name(self, wanted: str) -> str:
        parts = [self.name(wanted)]
        while self.accept("."):
            parts.append(self.name())
        return ".".join(parts)

    def reference(self, wanted: str) -> str:
        """Take a dotted name that may start with a dot."""
        return ("." if self.accept(".") else "") + self.dotted_name(wanted)

    def message_name(self) -> str:
        if self.tokens.token in self.scalar_types or self.tokens.token == "group":
            raise self.unexpected("a message's name")
        return self.reference("a message's name")

    def literal(self, convert: Callable[[str], _Value]) -> _Value:
        """Take the current token's value; a ValueError from `convert` says what is wrong."""
        try:
            value = convert(self.tokens.token)
        except ValueError as error:
            raise self.error(str(error)) from None
        self.tokens.advance()
        return value

    def integer(self, wanted: str, highest: int = MAX_INT32) -> int:
        if not is_number(self.tokens.token):
            raise self.unexpected(wanted)
        start = self.tokens.start
        number = self.literal(parse_integer)
        if number > highest:
            raise self.error(f"this integer is out of range; the limit is {highest}", start)
        return number

    def signed_integer(self, wanted: str, highest: int = MAX_INT32) -> int:
        if self.accept("-"):
            return -self.integer(wanted, highest + 1)
        return self.integer(wanted, highest)

    def string(self, wanted: str) -> bytes:
        """Take one or more adjacent string literals."""
        if not is_string(self.tokens.token):
            raise self.unexpected(wanted)
        parts = []
        while is_string(self.tokens.token):
            parts.append(self.literal(string_value))
        return b"".join(parts)

    def text(self, wanted: str) -> str:
        return self.string(wanted).decode("utf-8", "surrogateescape")


def string_value(token: str) -> bytes:
    return unescape(token, surrogates=True)


def append(record: Record, attribute: str, item: Any) -> None:
    """Add to a repeated attribute, which starts as an empty tuple."""
    if items := getattr(record, attribute):
        items.append(item)
    else:
        setattr(record, attribute, [item])
