"""Encodes JSON in the wire format, and merges the bytes into a message.

There is one frame for each object or array that is open, and no recursion.
"""

from __future__ import annotations

from typing import Any

from dynproto._support.errors import DecodeError, EncodeError
from dynproto._support.limits import DEPTH_CEILING, depth_limit, too_deep
from dynproto._support.unknown import UNKNOWN_KEY, check_on_reading
from dynproto.json_format._any_types import any_type
from dynproto.json_format._errors import (
    ParseError,
    describe,
    inside_field,
    inside_item,
    not_a_message,
)
from dynproto.json_format._parsing import rules
from dynproto.json_format._parsing.scalars import read_base64, read_key, read_object, read_scalar
from dynproto.json_format._parsing.source import JsonPlace, JsonSource, load
from dynproto.json_format._parsing.syntax import decode
from dynproto.json_format._parsing.tables import JsonField, JsonTable, json_table_of
from dynproto.reflection._core.layout import layout_of
from dynproto.reflection._core.store import MessageStore, new_message
from dynproto.reflection._core.writer import Writer, new_writer

# What a frame reads.
_MESSAGE, _LIST, _MAP, _ANY = range(4)
_DEEPEST = DEPTH_CEILING


class JsonFrame(JsonPlace):
    kind: int
    table: JsonTable  # of a message, or of the one in an Any
    member: JsonField  # of a list or a map, or the `value` of an Any
    room: int  # how many more levels of messages may start, this one included
    level: int  # how many of the writer's records are open between its items
    is_inside: bool  # whether a fault lies in the current item, and not in the frame itself
    # A message's members by their oneofs; the keys of a map, unless they are strings.
    given: Any
    existing: Any  # the message that this one is merged into, if there is one


def merge_text(
    text: Any, message: Any, ignore_unknown: Any, pool: Any, most_depth: Any, unknown: Any
) -> None:
    reader = _new_reader(message, ignore_unknown, pool, most_depth, unknown)
    if type(text) is not str or text.startswith("\ufeff"):
        text = decode(text)
    data = None
    try:
        if reader.source.start_text(text, reader.limit):
            data = reader.encode()
            reader.source.finish()
    except (ValueError, ParseError):
        data = None
        reader = _new_reader(message, reader.ignore_unknown, pool, reader.limit, unknown)
    if data is None:
        # A stream cannot word an error: one of syntax, anywhere, comes before one of a field.
        try:
            reader.source.start_value(load(text, reader.limit))
        except ParseError as error:
            raise rules.discreet_syntax_error(error, reader.root.layout) from None
        data = reader.encode()
    reader.merge(data)


def merge_value(
    value: Any, message: Any, ignore_unknown: Any, pool: Any, most_depth: Any, unknown: Any
) -> None:
    reader = _new_reader(message, ignore_unknown, pool, most_depth, unknown)
    reader.source.start_value(value)
    reader.merge(reader.encode())


def _new_reader(
    message: Any, ignore_unknown: bool, pool: Any, most_depth: Any, unknown: Any
) -> JsonReader:
    if not isinstance(message, MessageStore):
        raise not_a_message(message)
    reader = JsonReader.__new__(JsonReader)
    reader.target = message
    reader.root = json_table_of(reader.target._layout_)
    reader.ignore_unknown = ignore_unknown
    reader.pool = pool
    reader.unknown = unknown if unknown == "refuse" else check_on_reading(unknown)
    reader.has_members = False
    reader.limit = depth_limit(most_depth)
    reader.source = JsonSource()
    reader.out = new_writer(False)
    reader.frames = []
    reader.depth = 0
    reader.replaced = reader.any_tables = None
    return reader


class JsonReader:
    """One call. It only reads `target` until `merge`."""

    target: MessageStore
    root: JsonTable
    ignore_unknown: bool
    unknown: Any
    has_members: bool  # whether the JSON names any field
    pool: Any
    limit: int
    source: JsonSource
    out: Writer
    # The first `depth` frames are open. The rest are kept to be used again.
    frames: list[JsonFrame]
    depth: int
    # What the target holds that the JSON takes the place of: (message, field or None for all).
    replaced: Any
    any_tables: Any  # by URL

    def encode(self) -> bytes:
        is_merged = self.root.is_object and not self.target._is_blank_()
        self.replaced = [] if is_merged else None
        try:
            self._message(self.root, self.limit, self.target if is_merged else None)
            self._run()
            self.out.close_to(0)
            return self.out.content()
        except (DecodeError, EncodeError) as error:
            raise self._located(ParseError(_reason(error))) from None
        except ParseError as error:
            raise self._located(error) from None

    def merge(self, data: bytes) -> None:
        """Bytes cannot say "clear this field", so that is done first."""
        if self.root.is_object and not self.has_members:
            return  # It must not make an unset child present.
        # In binary, a map's entry is a level too.
        limit = 2 * self.limit
        try:
            if self.replaced:
                # Once something is cleared it is too late to fail.
                new_message(self.root.layout)._merge_bytes_(data, limit, False)
                for holder, field in self.replaced:
                    if field is None:
                        holder._clear_(False)
                    else:
                        holder._drop_(field)
            self.target._merge_bytes_(data, limit, not self.root.is_object)
        except DecodeError as error:
            raise ParseError(_reason(error)) from None

    def _run(self) -> None:
        source, out = self.source, self.out
        while self.depth:
            depth = self.depth
            frame = self.frames[depth - 1]
            while self.depth == depth:
                if out.depth > frame.level:
                    out.close_to(frame.level)
                if frame.kind == _ANY:
                    self._step_any(frame)
                elif not source.advance(frame):
                    self.depth -= 1
                elif frame.kind == _MESSAGE:
                    self._member(frame)
                elif frame.kind == _LIST:
                    self._item(frame.member, frame.room, None)
                else:
                    self._entry(frame)

    def _located(self, error: Any) -> Any:
        for depth in range(self.depth - 1, -1, -1):
            frame = self.frames[depth]
            if frame.holder is None:
                break
            if frame.kind == _LIST:
                inside_item(error, frame.count - 1)
            elif frame.kind == _MAP:
                inside_item(error, frame.key)
            elif frame.is_inside:
                if frame.kind == _MESSAGE:
                    error = rules.discreet_field_error(error, frame.table, frame.key)
                inside_field(error, frame.key if frame.kind == _MESSAGE else "value")
        return error

    def _spare_frame(self) -> JsonFrame:
        if self.depth == len(self.frames):
            self.frames.append(JsonFrame.__new__(JsonFrame))
        return self.frames[self.depth]

    def _push(self, frame: JsonFrame, kind: int, room: int) -> None:
        frame.kind = kind
        frame.room = room
        frame.level = self.out.depth
        frame.is_inside = False
        frame.given = None
        self.depth += 1

    # The next four start on the source's value, and may leave a frame to go on with it. Records
    # that they leave open are closed when their caller's frame is next on top.

    def _message(self, table: JsonTable, room: int, existing: Any) -> None:
        if room <= 0:
            raise ParseError(too_deep(self.limit))
        if not table.is_whole:
            table.update()
        if table.is_object:
            frame = self._spare_frame()
            self.source.open_object(frame)
            frame.table = table
            frame.existing = existing
            self._push(frame, _MESSAGE, room)
        elif table.is_value:
            self._field(table.members[self.source.kind() - 1], room, None)
        elif table.is_any:
            self._any(table, room)
        elif not table.is_text:
            self._field(table.members[0], room, None)
        elif not (table.is_time and self.source.write_usual_time(table, self.out)):
            self.out.records(rules.encode_text_type(table.layout, self.source.take()))

    def _field(self, member: JsonField, room: int, existing: Any) -> bool:
        """Return False for an enum value that is to be ignored, as `_item` does."""
        if not member.field.is_container:
            return self._item(member, room, existing)
        frame = self._spare_frame()
        frame.member = member
        if member.field.is_map:
            self.source.open_object(frame)
        else:
            self.source.open_array(frame)
            if member.field.is_packed:
                self.out.open(member.field)
        self._push(frame, _MAP if member.field.is_map else _LIST, room)
        return True

    def _item(self, member: JsonField, room: int, existing: Any) -> bool:
        if member.child is not None:
            self.out.open(member.field)
            self._message(member.child, room - 1, existing)
        elif not self.source.write_usual(member, self.out):
            value = read_scalar(member, self.source.take(), self.ignore_unknown)
            if value is None:
                return False
            self.out.value(member.field, value)
        return True

    def _any(self, table: JsonTable, room: int) -> None:
        value = self.source.take()
        members = value.copy() if type(value) is dict else read_object(value)
        if not members:
            return
        if "@type" not in members:
            raise ParseError('expected a "@type" key in the Any')
        url = members.pop("@type")
        if self.unknown != "refuse" and len(members) == 1 and UNKNOWN_KEY in members:
            # The payload is carried as bytes, so its type need not be known.
            self.out.value(table.members[0].field, read_scalar(table.members[0], url, False))
            if self.unknown == "keep":
                self.out.value(table.members[1].field, read_base64(members[UNKNOWN_KEY]))
            return
        frame = self._spare_frame()
        frame.table = self._table_for(url)
        frame.holder = members
        frame.key = (table.members[0], url)
        frame.member = table.members[1]
        frame.count = 0
        self.out.open(frame.member.field)
        self._push(frame, _ANY, room)

    def _table_for(self, url: Any) -> JsonTable:
        if self.any_tables is None:
            self.any_tables = {}
        if not isinstance(url, str) or url not in self.any_tables:
            try:
                descriptor = any_type(self.pool or self.root.layout.descriptor.file.pool, url)
            except ValueError as error:
                raise ParseError(str(error)) from None
            self.any_tables[url] = json_table_of(layout_of(descriptor))
        table: JsonTable = self.any_tables[url]
        return table

    def _step_any(self, frame: JsonFrame) -> None:
        """The first step starts on the payload, and the second packs it."""
        frame.count += 1
        held = frame.table
        if frame.count == 1:
            value = frame.holder
            if not held.is_object:
                value = rules.take_payload(held, frame.holder, self.ignore_unknown)
                if frame.holder:
                    rules.check_depth(frame.holder, frame.room, self.limit)
            elif held.is_empty and value.get("value") == {}:
                # Go writes an Empty as if it had a JSON form of its own.
                del value["value"]
            self.source.start_value(value)
            frame.is_inside = not held.is_object
            self._message(held, frame.room - 1, None)
            return
        self.depth -= 1
        # The payload stays bytes, so give it the form that packing the message would.
        payload, levels = new_message(held.layout), 2 * frame.room
        payload._merge_bytes_(self.out.content(), levels, False)
        self.out.discard()
        member, url = frame.key
        if not self.source.write_given(url, member, self.out):
            self.out.value(member.field, read_scalar(member, url, False))
        self.out.value(frame.member.field, payload._encode_(False, min(levels, _DEEPEST), False))

    def _member(self, frame: JsonFrame) -> None:
        frame.is_inside = False
        member: Any = self.source.member(frame, frame.table)
        if member is None:
            member = frame.table.by_other_name.get(frame.key)
            if member is None:
                self._other_member(frame)
                return
            if member.json_name in frame.holder:
                raise rules.named_twice(member, frame.key)
        frame.is_inside = self.has_members = True
        if (not member.takes_null or member.field.is_container) and self.source.takes_null():
            if frame.existing is not None:
                self.replaced.append((frame.existing, member.field))
        elif member.oneof is None and frame.existing is None:
            self._field(member, frame.room, None)
        else:
            self._entangled_member(frame, member)

    def _other_member(self, frame: JsonFrame) -> None:
        if self.unknown != "refuse" and frame.key == UNKNOWN_KEY:
            frame.is_inside = True
            records = rules.read_unknown(self.source.take())
            if self.unknown == "keep":
                self.out.records(records)
                self.has_members = True
        elif not self.ignore_unknown:
            raise rules.no_such_field(frame.table, frame.key)
        elif not self.source.skip_usual(frame.room - 1):
            rules.check_depth(self.source.take(), frame.room - 1, self.limit)

    def _entangled_member(self, frame: JsonFrame, member: JsonField) -> None:
        """Read a member that has rivals in a oneof, or that the target may have already."""
        if frame.given is not None and member.oneof in frame.given:
            rival = frame.given[member.oneof]
            rules.check_rival(member, rival, self.source.take(), self.ignore_unknown)
            return
        holder = frame.existing
        content = None if holder is None else holder._peek_(member.field)
        is_child = content is not None and member.child is not None and not member.field.is_list
        is_merged = is_child and member.child.is_object
        if not self._field(member, frame.room, content if is_merged else None):
            return
        if content is not None and not is_merged:
            self.replaced.append((content, None) if is_child else (holder, member.field))
        if member.oneof is not None:
            if frame.given is None:
                frame.given = {}
            frame.given[member.oneof] = member

    def _entry(self, frame: JsonFrame) -> None:
        out, key_member = self.out, frame.member.key
        out.open(frame.member.field)
        if not self.source.write_usual_key(frame, key_member, out):
            out.value(key_member.field, read_key(key_member, self.source.key(frame)))
        # A dict's strings are all different, but numbers have several spellings, and one encoding.
        is_new = self.source.vouches_for_key(frame, out) or key_member.field.is_string
        encoded = None if is_new else out.content()
        if frame.given is not None and encoded in frame.given:
            raise ParseError(f"duplicate key {describe(read_key(key_member, frame.key))}")
        if not self._item(frame.member.value, frame.room, None):
            out.discard()
        elif encoded is not None:
            if frame.given is None:
                frame.given = set()
            frame.given.add(encoded)


def _reason(error: Exception) -> str:
    """An offset into bytes that the caller never saw would only mislead."""
    return error.reason if isinstance(error, DecodeError) else str(error)
