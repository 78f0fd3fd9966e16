"""The grammar of the text format.

Text is translated to the wire format, which is then merged in one step. So a fault leaves the
target untouched, and merging text means exactly what merging bytes means. There is one frame for
each message that is open, and no recursion.
"""

from __future__ import annotations

from typing import Any

from dynproto._support.errors import DecodeError, EncodeError
from dynproto._support.limits import DEPTH_CEILING
from dynproto._support.unknown import check_on_reading
from dynproto.reflection._core.layout import layout_of
from dynproto.reflection._core.store import MessageStore, new_message
from dynproto.reflection._core.writer import Writer, new_writer
from dynproto.text_format._arguments import check_arguments
from dynproto.text_format._errors import ParseError
from dynproto.text_format._parsing import faults
from dynproto.text_format._parsing.field_names import read_name, type_at
from dynproto.text_format._parsing.tables import TextField, TextTable, text_table_of
from dynproto.text_format._parsing.tokens import Tokens
from dynproto.text_format._parsing.unknown import read_unknown
from dynproto.text_format._parsing.values import read_value, skip_value

_END = -1
_COLON, _COMMA, _SEMICOLON = b":,;"
_OPEN_LIST, _CLOSE_LIST, _OPEN_BRACE, _CLOSE_BRACE, _OPEN_ANGLE, _CLOSE_ANGLE = b"[]{}<>"


class TextFrame:
    table: Any  # None for a message that is skipped
    opened: int  # where its opening bracket is
    closer: int
    level: int  # how many of the writer's records are open between its fields
    url: Any  # for the payload of an Any
    # The singular fields and the oneofs that have a value: bits, and a dict for those with none.
    seen: int
    given: Any
    # The field that is being read, or None if it is skipped, and how it is written.
    entry: Any
    has_colon: bool
    is_in_list: bool


def merge_text(
    text: str,
    message: Any,
    merging: bool,
    allowed: tuple[bool, bool, bool, Any],
    pool: Any,
    depth: Any,
) -> None:
    data = translate(text, message, merging, allowed, pool, depth, None)
    target: MessageStore = message
    # Text without fields must not make an unset child present.
    if data:
        try:
            target._merge_bytes_(data, DEPTH_CEILING, False)
        except DecodeError as error:
            raise ParseError(error.reason, hint=error.hint) from None


def translate(
    text: str,
    message: Any,
    merging: bool,
    allowed: tuple[bool, bool, bool, Any],
    pool: Any,
    depth: Any,
    qualify: Any,
) -> bytes:
    """Return what `text` adds to the message, which is only read.

    `merging` lets a singular field be given again, and `pool` resolves the types in an Any. In a
    .proto option, `qualify(descriptor, name)` gives the full form of a name in brackets.
    """
    reader = TextReader.__new__(TextReader)
    reader.limit = check_arguments(message, pool, depth)
    reader.merging = merging
    (
        reader.allow_unknown_extension,
        reader.allow_field_number,
        reader.allow_unknown_field,
        unknown,
    ) = allowed
    reader.unknown = unknown if unknown == "refuse" else check_on_reading(unknown)
    reader.pool = pool
    reader.qualify = qualify
    reader.tokens = Tokens(text)
    reader.out = new_writer(True)
    reader.frames = []
    reader.depth = 0
    reader.scalar = None
    try:
        return reader.read(message)
    except (ValueError, DecodeError, EncodeError) as fault:
        raise faults.placed(fault, reader.tokens, text, reader.scalar, reader.redacted()) from None


class TextReader:
    """One call. A method that raises ValueError leaves `tokens` at the token to blame."""

    limit: int
    merging: bool
    allow_unknown_extension: bool
    allow_field_number: bool
    allow_unknown_field: bool
    unknown: Any
    pool: Any
    qualify: Any
    tokens: Tokens
    out: Writer
    # The first `depth` frames are open. The rest are kept to be used again.
    frames: list[TextFrame]
    depth: int
    scalar: TextField | None  # the field whose value is being judged

    def read(self, target: MessageStore) -> bytes:
        tokens = self.tokens
        frame = self._push(text_table_of(target._layout_), _END)
        if not self.merging and not target._is_blank_():
            for field, _ in target._listed_():
                frame.table.update()
                self._note_seen(frame, frame.table.by_number[str(field.number)])
        while True:
            depth = self.depth
            frame = self.frames[depth - 1]
            while self.depth == depth and tokens.mark != frame.closer:
                self._read_field(frame)
            if self.depth == depth:
                self.out.close_to(frame.level)
                if depth == 1:
                    return self.out.content()
                self._pop(frame)

    def redacted(self) -> Any:
        """Return the outermost redacted field whose value is being read, or was just now."""
        for frame in self.frames[: self.depth]:
            if frame.entry is not None and frame.entry.field.descriptor.is_redacted:
                return frame.entry.field.descriptor
        return None

    def _push(self, table: Any, closer: int) -> TextFrame:
        if self.depth >= self.limit:
            raise faults.too_deep(self.limit)
        if table is not None and not table.is_whole:
            table.update()
        if self.depth == len(self.frames):
            self.frames.append(TextFrame.__new__(TextFrame))
        frame = self.frames[self.depth]
        frame.table = table
        frame.opened = self.tokens.start
        frame.closer = closer
        frame.level = self.out.depth
        frame.url = frame.given = frame.entry = None
        frame.seen = 0
        frame.is_in_list = False
        self.depth += 1
        return frame

    def _open_message(self, table: Any) -> TextFrame:
        mark = self.tokens.mark
        if mark != _OPEN_BRACE and mark != _OPEN_ANGLE:
            raise faults.expected("'{' to start a message", self.tokens.token())
        frame = self._push(table, _CLOSE_BRACE if mark == _OPEN_BRACE else _CLOSE_ANGLE)
        self.tokens.accept(mark)
        return frame

    def _pop(self, frame: TextFrame) -> None:
        """Pass the end of a message, and go on with the field that holds it."""
        self.tokens.accept(frame.closer)
        self.depth -= 1
        holder = self.frames[self.depth - 1]
        if frame.url is not None:
            self._pack_any(holder.table, frame)
        self.out.close_to(holder.level)
        if self._goes_on(holder):
            self._read_values(holder)

    def _read_field(self, frame: TextFrame) -> None:
        tokens = self.tokens
        start = tokens.start
        entry: Any = None if frame.table is None else tokens.accept_name(frame.table.index)
        if entry is None and frame.table is not None and self.qualify is None:
            entry = tokens.accept_extension(frame.table.index)
        if entry is None:
            name = tokens.take_name() or read_name(tokens, frame.closer, frame.opened)
            if frame.table is not None:
                name = self._qualified(frame.table, name, start)
                if frame.table.is_any and "/" in name:
                    self._open_any(frame, name[1:-1], start)
                    return
                if self._is_unknown(frame.table, name):
                    self._read_unknown(frame, name, start)
                    return
                entry = self._entry_named(frame.table, name, start)
        # A packed record stays open for as long as its field is repeated.
        if entry is not frame.entry and self.out.depth > frame.level:
            self.out.close_to(frame.level)
        frame.entry = entry
        frame.has_colon = tokens.accept(_COLON)
        if entry is not None and entry.child is None and not frame.has_colon:
            raise faults.expected(f"':' after {entry.name}", tokens.token())
        if entry is not None and not entry.field.is_container:
            self._read_singular(frame, entry, start)
        elif tokens.mark != _OPEN_LIST:
            self._read_values(frame)
        else:
            tokens.accept(_OPEN_LIST)
            frame.is_in_list = not tokens.accept(_CLOSE_LIST)
            if frame.is_in_list or self._goes_on(frame):
                self._read_values(frame)

    def _is_unknown(self, table: TextTable, name: str) -> bool:
        if self.unknown == "refuse" or not name.isdigit():
            return False
        return not (self.allow_field_number and name in table.by_number)

    def _read_unknown(self, frame: TextFrame, name: str, start: int) -> None:
        self.out.close_to(frame.level)
        frame.entry = None
        records = read_unknown(self.tokens, name, start, self.limit - self.depth, self.limit)
        if self.unknown == "keep":
            self.out.records(records)
        self._goes_on(frame)

    def _qualified(self, table: TextTable, name: str, start: int) -> str:
        if self.qualify is None or not name.startswith("["):
            return name
        try:
            return f"[{self.qualify(table.layout.descriptor, name[1:-1])}]"
        except ValueError:
            self.tokens.seek(start)
            raise

    def _entry_named(self, table: TextTable, name: str, start: int) -> Any:
        """Return the entry for a name that is not simply one token, or None to skip its field."""
        entry = table.index.by_name.get(name)
        if entry is None and self.allow_field_number:
            entry = table.by_number.get(name)
        if name.startswith("["):
            may_skip = self.allow_unknown_extension
        else:
            may_skip = self.allow_unknown_field or name in table.reserved_names
        if entry is None and not may_skip:
            self.tokens.seek(start)
            raise faults.unknown_field(table, name)
        return entry

    def _read_singular(self, frame: TextFrame, entry: TextField, start: int) -> None:
        self._check_unseen(frame, entry, start)
        self._read_values(frame)
        if not self.merging and (entry.has_presence or not self.out.wrote_zero):
            self._note_seen(frame, entry)

    def _check_unseen(self, frame: TextFrame, entry: TextField, start: int) -> None:
        if frame.seen & entry.bit or (frame.given is not None and entry.choice in frame.given):
            self.tokens.seek(start)
            raise faults.already_set(entry, entry if entry.bit else frame.given[entry.choice])

    def _note_seen(self, frame: TextFrame, entry: TextField) -> None:
        frame.seen |= entry.bit
        if not entry.bit:
            if frame.given is None:
                frame.given = {}
            frame.given[entry.choice] = entry

    def _read_values(self, frame: TextFrame) -> None:
        """Read on to the end of the frame's field, or into a message."""
        tokens, out, entry = self.tokens, self.out, frame.entry
        if entry is None:
            while frame.has_colon and tokens.mark != _OPEN_BRACE and tokens.mark != _OPEN_ANGLE:
                if not tokens.skip_usual():
                    skip_value(tokens)
                if not self._goes_on(frame):
                    return
            self._open_message(None)
        elif entry.child is not None:
            out.open(entry.field)
            self._open_message(entry.child)
        else:
            if entry.field.is_packed and out.depth == frame.level:
                out.open(entry.field)
            while True:
                if not tokens.write_usual(entry, out):
                    self.scalar = entry
                    out.value(entry.field, read_value(tokens, entry))
                    self.scalar = None
                if not self._goes_on(frame):
                    return

    def _goes_on(self, frame: TextFrame) -> bool:
        """After a value, move to the next of its list, or else past the end of its field."""
        tokens = self.tokens
        if frame.is_in_list and not tokens.accept(_CLOSE_LIST):
            if not tokens.accept(_COMMA):
                raise faults.expected("',' or ']'", tokens.token())
            if tokens.mark == _CLOSE_LIST:
                raise ValueError("expected a value, found ']'; a list takes no trailing comma")
            return True
        frame.is_in_list = False
        if tokens.mark == _COMMA or tokens.mark == _SEMICOLON:
            tokens.accept(tokens.mark)
        return False

    def _open_any(self, frame: TextFrame, url: str, start: int) -> None:
        """Start on the expanded form of an Any, which gives both of its fields."""
        pool = self.pool or frame.table.layout.descriptor.file.pool
        layout = layout_of(type_at(self.tokens, pool, url, start))
        if not self.merging:
            for entry in frame.table.entries:
                self._check_unseen(frame, entry, start)
                self._note_seen(frame, entry)
        self.tokens.accept(_COLON)
        self.out.open(frame.table.entries[1].field)
        self._open_message(text_table_of(layout)).url = url

    def _pack_any(self, table: TextTable, payload_frame: TextFrame) -> None:
        # The payload stays bytes, so give it the form that packing the message would.
        payload = new_message(payload_frame.table.layout)
        payload._merge_bytes_(self.out.content(), DEPTH_CEILING, False)
        self.out.discard()
        self.out.value(table.entries[0].field, payload_frame.url)
        self.out.value(table.entries[1].field, payload._encode_(False, DEPTH_CEILING, False))
