"""JSON values as lines, in a row or in an array. This finds their ends, and parses nothing."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator

from dynproto.records._errors import DamageError, RecordError, too_large
from dynproto.records._pieces import Format, Place, Record
from dynproto.records._source import Source

_STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_FILLER = rb'[^"{}\[\]]++|' + _STRING


def _nested(levels: int) -> bytes:
    inner = b"|" + _nested(levels - 1) if levels > 1 else b""
    return rb"[{\[](?:" + _FILLER + inner + rb")*+[}\]]"


# Most values are found by this one match; a deep or unfinished one, bracket by bracket.
_SHALLOW_VALUE = re.compile(_nested(8))
_TO_BRACKET = re.compile(b"(?:" + _FILLER + b")*+")
_SCALAR = re.compile(_STRING + rb'|[^\s,"{}\[\]]++(?=[\s,"{}\[\]])')
# RFC 7464 puts a record separator before each value.
_GAP = re.compile(rb"(?:[\s\x1e]++|\xef\xbb\xbf)*+")
_TWO_OBJECTS = re.compile(rb"\}[\s\x1e]*+\{")


class _Scanner:
    """A window on the source. It keeps the value being read, and the line that it is on."""

    def __init__(self, source: Source, line: int = 1) -> None:
        self._source = source
        self.data = b""
        self.at = 0
        self.line = line
        self._line_start = source.position

    @property
    def offset(self) -> int:
        return self._source.position + self.at

    @property
    def column(self) -> int:
        return self.offset - self._line_start + 1

    def advance(self, end: int) -> None:
        if breaks := self.data.count(b"\n", self.at, end):
            self.line += breaks
            self._line_start = self._source.position + self.data.rindex(b"\n", self.at, end) + 1
        self.at = end

    def read_more(self) -> bool:
        """Move the window to start at `at`, and widen it."""
        held = len(self.data) - self.at
        if held > self._source.limit:
            raise DamageError(too_large(self._source.limit))
        self._source.skip(self.at)
        # A large value is not copied again for each chunk.
        self.data, self.at = self._source.peek(held + 1 + (held >> 20 << 19)), 0
        if len(self.data) == held and self._source.fault:
            raise DamageError(self._source.fault)
        return len(self.data) > held

    def next_mark(self) -> bytes:
        """Move to the next byte that is not space, and return it."""
        while True:
            self.advance(_end_of(_GAP, self.data, self.at))
            rest = self.data[self.at : self.at + len(BOM_UTF8)]
            if not BOM_UTF8.startswith(rest) or not self.read_more():
                return rest[:1]

    def value_end(self) -> int:
        if self.data[self.at] in b"{[":
            match = _SHALLOW_VALUE.match(self.data, self.at)
            return match.end() if match else self._deep_end()
        if self.data[self.at] in b",}]":
            raise DamageError(f"expected a JSON value, got {chr(self.data[self.at])!r}")
        while not (match := _SCALAR.match(self.data, self.at)):
            if self.data.find(b"\n", self.at) >= 0 or not self.read_more():
                if self.data[self.at] == ord('"'):
                    raise DamageError("a JSON string is not closed")
                return len(self.data)
        return match.end()

    def line_end(self) -> int:
        """Return where the line ends, with the start of the next one in the window."""
        while not 0 <= (end := self.data.find(b"\n", self.at)) < len(self.data) - 1:
            if not self.read_more():
                return len(self.data)
        return end

    def _deep_end(self) -> int:
        depth, seen, previous = 0, 0, b"["
        while True:
            start = self.at + seen
            end = _end_of(_TO_BRACKET, self.data, start)
            previous = self.data[start:end].rstrip()[-1:] or previous
            mark, seen = self.data[end : end + 1], end - self.at
            if mark == b'"' and self.data.find(b"\n", end) >= 0:
                raise DamageError("a JSON string is not closed")
            if mark in b'"':
                if not self.read_more():
                    raise DamageError("truncated: the JSON value is not closed")
                continue
            # Without this, one line that lacks a brace would swallow the rest of the file.
            if mark in b"{[" and previous not in b"[,:":
                raise DamageError("the JSON value is not closed, or lacks a comma")
            depth += 1 if mark in b"{[" else -1
            previous, seen = mark, seen + 1
            if not depth:
                return end + 1


def _end_of(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start


def split(
    source: Source, stored: Format, start: Place, *, may_be_arrays: bool, goes_on: bool
) -> Iterator[Record]:
    """`may_be_arrays` is for a type whose own JSON is an array, which is then not a list.

    If it `goes_on`, a broken one among JSON Lines is yielded as it is, for its parse to refuse.
    """
    scanner, number = _Scanner(source, start.line), start.number
    has_lines = number > 1
    try:
        while mark := scanner.next_mark():
            if mark == b"[" and not may_be_arrays and not (goes_on and has_lines):
                stored.array = True
                values = _elements(scanner)
            else:
                values = iter(
                    [_end_or_line(scanner, has_lines) if goes_on else scanner.value_end()]
                )
            for end in values:
                data, offset = scanner.data[scanner.at : end], scanner.offset
                has_lines = goes_on and not stored.array and b"\n" not in data
                if len(data) > source.limit:
                    raise DamageError(too_large(source.limit))
                yield Record(data, number, offset, offset, scanner.line, scanner.column)
                scanner.advance(end)
                number += 1
    except DamageError as damage:
        raise RecordError(
            str(damage), scanner.offset, number=number, line=scanner.line, column=scanner.column
        ) from None


def _end_or_line(scanner: _Scanner, has_lines: bool) -> int:
    try:
        end = scanner.value_end()
        if scanner.data[scanner.at] == ord("{") and scanner.data[end - 1] != ord("}"):
            raise DamageError("the JSON object is closed by a bracket")
    except DamageError:
        end = scanner.line_end()
        # Where values take several lines, the next line is the inside of one.
        if has_lines or scanner.data[end + 1 : end + 2] in b"{":
            return end
        raise
    if scanner.data[scanner.at] in b'{["' or scanner.data[end : end + 1] in b"\r\n":
        return end
    return scanner.line_end()  # The words of a stray line are no records of their own.


def _elements(scanner: _Scanner) -> Iterator[int]:
    """Stop at the start of each element of an array, and yield its end."""

    def next_mark() -> bytes:
        if mark := scanner.next_mark():
            return mark
        raise DamageError("truncated: the JSON array is not closed")

    scanner.at += 1
    if next_mark() != b"]":
        yield scanner.value_end()
    while (mark := next_mark()) != b"]":
        if mark != b",":
            raise DamageError("expected ',' or ']' after an element of the JSON array")
        scanner.at += 1
        if next_mark() == b"]":
            raise DamageError("JSON allows no trailing comma")
        yield scanner.value_end()
    scanner.at += 1


def holds_many(data: bytes, *, may_be_arrays: bool) -> bool:
    """Tell whether JSON, or its start, is a list of messages or several in a row."""
    scanner = _Scanner(Source(iter([data])))
    mark = scanner.next_mark()
    if mark != b"{" or not _TWO_OBJECTS.search(data):
        return mark == b"[" and not may_be_arrays
    try:
        scanner.advance(scanner.value_end())
    except DamageError:
        return False
    return scanner.next_mark() == b"{"
