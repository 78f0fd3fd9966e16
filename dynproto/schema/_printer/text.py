"""The only ways by which a descriptor's text gets into source, and the lines that it goes in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dynproto._support.errors import DecodeError, SchemaError
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import LocationRecord, SourceInfoRecord

WIDTH = 100
INDENT = "  "

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_NAME = re.compile(r"\.?[A-Za-z_][A-Za-z0-9_]*(?:\.[A-Za-z_][A-Za-z0-9_]*)*")
_UNSAFE_IN_COMMENTS = re.compile("[\0-\b\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\"}


def is_identifier(text: str) -> bool:
    return _IDENTIFIER.fullmatch(text) is not None


def name(text: str) -> str:
    """Return a name, which may have dots. Names cannot be escaped, so any other text is refused."""
    if not _NAME.fullmatch(text):
        raise SchemaError(f"{text!r} cannot be written as a name in .proto source")
    return text


def quoted(value: str | bytes) -> str:
    """Return a string literal. Text stays readable where it is printable; bytes become ASCII."""
    text = value if isinstance(value, str) else value.decode("ascii", "surrogateescape")
    return '"' + "".join(_ESCAPES.get(each) or _visible(each) for each in text) + '"'


def _visible(character: str) -> str:
    if character.isprintable():
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))


def _in_comment(character: str) -> str:
    """Spaces of any width and joiners are text. What breaks or reorders a line is not."""
    return _visible(character) if _UNSAFE_IN_COMMENTS.match(character) else character


def comment_lines(text: str) -> list[str]:
    """Return a comment as `//` lines, with nothing in them that could end or hide one."""
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return [
        "//" + (line if line.isprintable() else "".join(map(_in_comment, line))) for line in lines
    ]


_UNCOMMENTED = LocationRecord()

Path = tuple[int, ...]


class Statement(NamedTuple):
    """The text of an option or a value. `is_remark` marks one that can only be a comment."""

    text: str
    is_remark: bool = False


class Page:
    """Indented lines, with the comments of the element at each path put around its statement."""

    def __init__(self, source_info: bytes | None) -> None:
        self._lines: list[str] = []
        self._depth = 0
        self._wants_gap = False
        self._at_start = True
        try:
            locations = read(SourceInfoRecord, source_info).location
        except DecodeError:
            locations = ()
        self._comments = {
            tuple(at.path): at
            for at in locations
            if at.leading_comments or at.trailing_comments or at.leading_detached_comments
        }

    def text(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)

    @property
    def room(self) -> int:
        return WIDTH - len(INDENT) * self._depth

    def has_comments(self, path: Path) -> bool:
        return path in self._comments

    def gap(self) -> None:
        """Leave one empty line before whatever comes next in this block."""
        self._wants_gap = True

    def remark(self, text: str) -> None:
        self._add(*comment_lines(f" {text}"))
        self.gap()

    def statement(self, text: str, path: Path | None = None) -> None:
        at = self._lead(path)
        self._add(*text.split("\n"))
        self._trail(at)
        if at.leading_comments:
            self.gap()

    @contextmanager
    def block(
        self, heading: str, path: Path | None = None, *, spaced: bool = True
    ) -> Iterator[None]:
        self._wants_gap |= spaced
        at = self._lead(path)
        self._add(*f"{heading} {{".split("\n"))
        opened = len(self._lines)
        self._depth += 1
        self._trail(at)
        self._at_start = opened == len(self._lines)
        yield
        self._depth -= 1
        self._wants_gap = self._at_start = False
        if opened == len(self._lines) and not at.trailing_comments:
            self._lines[-1] += "}"
            self._wants_gap = spaced or bool(at.leading_comments)
        else:
            self._add("}")
            self.gap()

    def _lead(self, path: Path | None) -> LocationRecord:
        at = _UNCOMMENTED if path is None else self._comments.get(path, _UNCOMMENTED)
        for paragraph in at.leading_detached_comments:
            # Right after a brace, with no empty line, it would read as the block's own comment.
            self._at_start = not self._lines
            self.gap()
            self._add(*comment_lines(paragraph))
            self.gap()
        if at.leading_comments:
            self.gap()
            self._add(*comment_lines(at.leading_comments))
        return at

    def _trail(self, at: LocationRecord) -> None:
        lines = comment_lines(at.trailing_comments) if at.trailing_comments else []
        if len(lines) == 1:
            self._lines[-1] += f"  {lines[0]}"
        elif lines:
            self._add(*lines)
            self.gap()

    def _add(self, *lines: str) -> None:
        if self._wants_gap and not self._at_start:
            self._lines.append("")
        self._wants_gap = self._at_start = False
        self._lines += [INDENT * self._depth + line for line in lines]


def indented(text: str) -> str:
    return INDENT + text.replace("\n", f"\n{INDENT}")
