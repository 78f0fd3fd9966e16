"""The grammar of the text format.

Text is translated to the wire format, which the caller merges in one step. So a fault leaves the
target untouched, and merging text means exactly what merging bytes means.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dynproto import wire
from dynproto._support.errors import Error
from dynproto._support.limits import DEPTH_CEILING, too_deep
from dynproto.reflection._storage.layout import Layout, layout_of
from dynproto.reflection.well_known._any_payloads import TYPE_URL, VALUE
from dynproto.text_format._errors import ParseError
from dynproto.text_format._parsing import faults
from dynproto.text_format._parsing.literals import match_type_url, parse_integer
from dynproto.text_format._parsing.tokenizer import Tokenizer, is_name, is_number, locate
from dynproto.text_format._parsing.values import ValueReader
from dynproto.text_format._tables import TextField, TextTable

_URL_MARKS = frozenset("-.~!$&()*+,;=/%:")


class Parser:
    """`merging` lets a singular field be given again, and `pool` resolves the types in an Any.

    In a .proto option, `qualify(descriptor, name)` gives the full form of a name in brackets.
    A method that raises ValueError leaves `tokens` at the token to blame.
    """

    def __init__(
        self, merging: bool, allowed: tuple[bool, bool, bool], pool: Any, limit: int
    ) -> None:
        self.merging = merging
        self.allow_unknown_extension, self.allow_field_number, self.allow_unknown_field = allowed
        self.pool = pool
        self.limit = limit
        self.qualify: Callable[[Any, str], str] | None = None

    def translate(self, text: str, target: Any) -> bytes:
        """Return what `text` adds to the message `target`, which is only read."""
        self.tokens = Tokenizer(text)
        self.out = bytearray()
        self.values = ValueReader(self.tokens, self.out)
        self.scalar: TextField | None = None
        table = TextTable.of(layout_of(target.DESCRIPTOR))
        seen = {}
        if not self.merging:
            for descriptor, _ in target.ListFields():
                entry = table.by_number[str(descriptor.number)]
                seen[entry.choice] = entry
        try:
            self._check_depth(1)
            self._read_fields(table, "", 0, 1, seen)
        except ValueError as fault:
            place = f"in {self.scalar.field.descriptor.full_name}: " if self.scalar else ""
            raise ParseError(f"{place}{fault}", *locate(text, self.tokens.start)) from None
        return bytes(self.out)

    def _read_fields(
        self, table: TextTable, closer: str, opened: int, depth: int, seen: dict[Any, TextField]
    ) -> None:
        """Read up to `closer`. `seen` holds the singular fields and oneofs that have a value."""
        tokens = self.tokens
        while tokens.token != closer:
            start = tokens.start
            entry = table.by_name.get(tokens.token)
            if entry is not None:
                tokens.advance()
                self._read_field(entry, start, depth, seen)
            else:
                self._read_other(table, self._read_name(closer, opened), start, depth, seen)
            self._pass_separator()

    def _read_other(
        self, table: TextTable, name: str, start: int, depth: int, seen: dict[Any, TextField]
    ) -> None:
        """Read what follows a name that is not simply one of the table's fields."""
        if self.qualify is not None and name.startswith("["):
            try:
                name = f"[{self.qualify(table.layout.descriptor, name[1:-1])}]"
            except ValueError:
                self.tokens.seek(start)
                raise
        entry = table.by_name.get(name)
        if entry is None and self.allow_field_number:
            entry = table.by_number.get(name)
        if entry is not None:
            self._read_field(entry, start, depth, seen)
        elif table.is_any and "/" in name:
            self._read_any(table, name[1:-1], start, depth, seen)
        elif self._may_skip(table, name):
            self._skip_field(depth)
        else:
            self.tokens.seek(start)
            raise faults.unknown_field(table, name)

    def _may_skip(self, table: TextTable, name: str) -> bool:
        if name.startswith("["):
            return self.allow_unknown_extension
        return self.allow_unknown_field or name in table.layout.descriptor._reserved_names

    def _read_name(self, closer: str, opened: int) -> str:
        """Read a name, a number, or brackets and what they hold, less blanks and comments."""
        tokens = self.tokens
        if is_name(tokens.token):
            return tokens.advance()
        if is_number(tokens.token) and tokens.token.isalnum():
            number = parse_integer(tokens.token)
            tokens.advance()
            return str(number)
        if tokens.token != "[":
            raise faults.not_a_field(tokens.token, tokens.peek(), closer, tokens.text, opened)
        parts = [tokens.advance()]
        while is_name(tokens.token) or is_number(tokens.token) or tokens.token in _URL_MARKS:
            parts.append(tokens.advance())
        if len(parts) == 1:
            raise faults.expected("an extension's name or a type URL", tokens.token)
        self._expect("]")
        return "".join(parts) + "]"

    def _read_field(
        self, entry: TextField, start: int, depth: int, seen: dict[Any, TextField]
    ) -> None:
        tokens = self.tokens
        if not tokens.accept(":") and entry.field.child is None:
            raise faults.expected(f"':' after {entry.name}", tokens.token)
        if not entry.field.is_container:
            if self.merging:
                self._read_value(entry, depth)
                return
            self._check_unseen(entry, start, seen)
            if self._read_value(entry, depth) or entry.has_presence:
                seen[entry.choice] = entry
        elif not tokens.accept("["):
            self._read_value(entry, depth)
        elif not tokens.accept("]"):
            self._read_value(entry, depth)
            while self._list_goes_on():
                self._read_value(entry, depth)

    def _check_unseen(self, entry: TextField, start: int, seen: dict[Any, TextField]) -> None:
        if entry.choice in seen:
            self.tokens.seek(start)
            raise faults.already_set(entry, seen[entry.choice])

    def _read_value(self, entry: TextField, depth: int) -> bool:
        """Append one record. Return False if it holds a scalar's zero."""
        if entry.field.child is None:
            self.scalar = entry
            is_set = self.values.read(entry)
            self.scalar = None
            return is_set
        self.values.write(entry.head)
        if entry.is_group:
            self._read_message(entry.field.child, depth + 1)
        else:
            mark = len(self.out)
            self.out.append(0)
            self._read_message(entry.field.child, depth + 1)
            size = len(self.out) - mark - 1
            if size < 0x80:
                self.out[mark] = size
            else:
                self.out[mark : mark + 1] = wire.encode_varint(size)
        if entry.tail:
            self.values.write(entry.tail)
        return True

    def _read_message(self, layout: Layout, depth: int) -> None:
        opened = self.tokens.start
        closer = self._open(depth)
        self._read_fields(TextTable.of(layout), closer, opened, depth, {})
        self.tokens.advance()

    def _read_any(
        self, table: TextTable, url: str, start: int, depth: int, seen: dict[Any, TextField]
    ) -> None:
        """Read the expanded form of an Any, which gives both of its fields."""
        descriptor = self._type_at(table, url, start)
        if not self.merging:
            for entry in table.by_slot:
                self._check_unseen(entry, start, seen)
                seen[entry.choice] = entry
        self.tokens.accept(":")
        layout = layout_of(descriptor)
        mark = len(self.out)
        self._read_message(layout, depth + 1)
        # The payload stays bytes, so give it the form that packing the message would.
        message: Any = layout.new_message()
        try:
            message.MergeFromString(bytes(self.out[mark:]), max_recursion_depth=DEPTH_CEILING)
            payload = message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
        except Error as error:
            raise ValueError(str(error)) from None
        self.out[mark:] = wire.encode_record(TYPE_URL, url.encode()) + wire.encode_record(
            VALUE, payload
        )

    def _type_at(self, table: TextTable, url: str, start: int) -> Any:
        pool = self.pool or table.layout.descriptor.file.pool
        found = match_type_url(url)
        descriptor = found and pool.type_for_url(found[1])
        if descriptor is not None:
            return descriptor
        self.tokens.seek(start)
        if found is None:
            raise faults.expected("a type URL like type.googleapis.com/package.Type", url)
        raise faults.unknown_type(pool, found[1])

    def _skip_field(self, depth: int) -> None:
        has_colon = self.tokens.accept(":")
        if not self.tokens.accept("["):
            self._skip_value(has_colon, depth)
        elif not self.tokens.accept("]"):
            self._skip_value(has_colon, depth)
            while self._list_goes_on():
                self._skip_value(has_colon, depth)

    def _skip_value(self, may_be_scalar: bool, depth: int) -> None:
        tokens = self.tokens
        if may_be_scalar and tokens.token != "{" and tokens.token != "<":
            self.values.skip()
            return
        opened = tokens.start
        closer = self._open(depth + 1)
        while not tokens.accept(closer):
            self._read_name(closer, opened)
            self._skip_field(depth + 1)
            self._pass_separator()

    def _open(self, depth: int) -> str:
        """Pass the start of a message and return the token that will end it."""
        token = self.tokens.token
        if token != "{" and token != "<":
            raise faults.expected("'{' to start a message", token)
        self._check_depth(depth)
        self.tokens.advance()
        return "}" if token == "{" else ">"

    def _check_depth(self, depth: int) -> None:
        if depth > self.limit:
            raise ValueError(too_deep(self.limit))

    def _list_goes_on(self) -> bool:
        tokens = self.tokens
        if tokens.accept("]"):
            return False
        if not tokens.accept(","):
            raise faults.expected("',' or ']'", tokens.token)
        if tokens.token == "]":
            raise ValueError("expected a value, found ']'; a list takes no trailing comma")
        return True

    def _pass_separator(self) -> None:
        if not self.tokens.accept(","):
            self.tokens.accept(";")

    def _expect(self, token: str) -> None:
        if not self.tokens.accept(token):
            raise faults.expected(f"'{token}'", self.tokens.token)
