# cython: boundscheck=False, nonecheck=False, wraparound=False, cdivision=True
"""The native twin of direct.py. by_levels.py specifies the text."""

cimport cython

from dynproto._support.floats cimport write_double, write_float32
from dynproto._support.stack cimport Reserve, is_within, stack_reserve
from dynproto.reflection._storage.cursor cimport (
    BOOL,
    DOUBLE,
    ENUM,
    FLOAT,
    MESSAGE,
    STRING,
    TEXT_NOTE,
    UINT64,
    Cursor,
    Part,
    Reader,
    Shape,
    Value,
    accept_bytes,
    character_size,
    child_shape,
    close_cursor,
    count_values,
    find_value,
    is_utf8,
    keep_note,
    likely,
    next_entry,
    next_field,
    next_value,
    object_of,
    only_value,
    open_cursor,
    order_fields,
    real_of,
    shape_of,
    start_reading,
    stop_reader,
    unknown_of,
    unlikely,
)
from dynproto.reflection._storage.layout cimport Field, Layout
from dynproto.reflection._storage.store cimport MessageStore

from dynproto._support import shortening
from dynproto._support.errors import EncodeError
from dynproto._support.limits import DEPTH_CEILING, OUT_OF_STACK
from dynproto._support.quoting import BYTE_ESCAPES
from dynproto.reflection._storage.layout import layout_of
from dynproto.text_format._names import spelling
from dynproto.text_format._printing.anys import expansion, hides_damaged
from dynproto.text_format._printing.by_levels import declared_position
from dynproto.text_format._printing.style import PIECE_SIZE, REDACTED
from dynproto.text_format._printing.unknown import UnknownPrinter

include "../../_support/native/text_buffer.pxi"
include "direct_values.pxi"

cdef Py_ssize_t LONG_LIST = shortening.LONG_LIST, LIST_START = shortening.LIST_START
cdef Py_ssize_t LONG_STRING = shortening.LONG_STRING, STRING_START = shortening.STRING_START
cdef Py_ssize_t PIECE = PIECE_SIZE
# Room for all that follows a name on its line, but for a string or an enum's name.
cdef enum:
    LINE_ROOM = 48


def print_directly(MessageStore message not None, style, write):
    cdef Printer printer = Printer.__new__(Printer)
    cdef Value value
    if not printer.take_style(style):
        return None
    printer.keeper = start_reading(&printer.reader, message, &value)
    if printer.keeper is None:
        return None
    printer.reader.sorts_maps, printer.reserve, printer.write = True, stack_reserve(), write
    cdef Shape* shape = shape_of(message._layout_)
    _owner = <object>shape.owner
    try:
        start_buffer(&printer.out, 4 * (value.end - value.start) if write is None else 0)
        printer.message(shape, &value, 1)
        return take_text(&printer.out), printer.was_cut
    finally:
        release_buffer(&printer.out)
        stop_reader(&printer.reader)


@cython.final
@cython.internal
@cython.no_gc
cdef class Printer:
    cdef Buffer out
    cdef Reader reader
    cdef Reserve reserve
    cdef object keeper, style, write
    cdef bint as_utf8, as_one_line, has_short_lists, is_pointy, has_index_order, has_numbers
    cdef bint has_unknown, has_colon, for_display, shortens, was_cut
    cdef int limit, shown_depth
    cdef Py_ssize_t pad, step
    cdef char line_end

    cdef bint take_style(self, style) except -1:
        """Return False for a style that is not written here."""
        if not isinstance(style, tuple):
            raise TypeError("expected a Style")
        self.style = style
        (
            self.as_utf8, self.as_one_line, self.has_short_lists, self.is_pointy,
            self.has_index_order, self.has_numbers, _, indent, self.has_unknown, self.has_colon,
            self.limit, formatter, float_format, double_format, self.for_display, keeps,
            self.shortens, self.shown_depth,
        ) = <tuple>style
        self.pad = len(" " * indent) if indent else 0
        self.step, self.line_end = (0, c" ") if self.as_one_line else (2, c"\n")
        return not keeps and not formatter and float_format is None and double_format is None

    cdef int message(self, Shape* shape, const Value* message, int depth) except -1:
        cdef Cursor cursor
        if unlikely(depth > self.limit):
            return self.stop()
        if unlikely(is_within(self.reserve)):
            raise EncodeError(OUT_OF_STACK)
        open_cursor(&cursor, &self.reader, shape, message)
        if likely(not is_any(shape)) or not self.expand_any(&cursor, depth):
            if unlikely(self.has_index_order):
                order_as_declared(&cursor)
            while next_field(&cursor) != NULL:
                self.content(&cursor, depth)
            if unlikely(cursor.has_unknown) and self.has_unknown:
                self.unknown(&cursor, depth)
        close_cursor(&cursor)
        return 0

    cdef inline int content(self, Cursor* cursor, int depth) except -1:
        cdef Part* part = cursor.part
        cdef const Spelling* spelt = spelling_of(part)
        cdef Value value
        if unlikely(spelt.is_redacted) and self.for_display:
            return self.line(f"{self.margin()}{name_of(part)}: {REDACTED}{self.style.line_end}")
        if unlikely(depth == self.shown_depth) and part.form == MESSAGE:
            return self.fold_field(cursor)
        if part.is_map:
            return self.map(cursor, spelt, depth)
        if not part.is_list:
            only_value(cursor, &value)
            return self.item(part, spelt, &value, depth)
        if unlikely(self.has_short_lists) and part.form < STRING:
            return self.short_list(cursor, spelt)
        if unlikely(self.shortens) and part.form != MESSAGE and count_values(cursor) > LONG_LIST:
            return self.cut_list(cursor, spelt)
        while next_value(cursor, &value):
            self.item(part, spelt, &value, depth)
        return 0

    cdef int item(
        self, Part* part, const Spelling* spelt, const Value* value, int depth
    ) except -1:
        cdef char* at = self.start_line(spelt)
        if part.form == MESSAGE:
            return self.child(at, child_shape(part, &self.reader), value, depth)
        at = put(at, ": ", 2)
        if part.form >= STRING:
            self.out.at = at
            return self.string(part, value)
        at = put_bare(&self.out, at, part, value)
        at[0] = self.line_end
        self.out.at = at + 1
        return 0

    cdef inline char* start_line(self, const Spelling* spelt) except NULL:
        """Write up to the end of a field's name, and return that place, with LINE_ROOM after it."""
        cdef const Phrase* name = &spelt.number if self.has_numbers else &spelt.name
        self.hand_over(PIECE)
        cdef char* at = reserve(&self.out, self.pad + name.size + LINE_ROOM)
        self.out.has_high_bytes |= spelt.has_high_bytes
        return put_phrase(put_spaces(at, self.pad), name)

    cdef inline int hand_over(self, Py_ssize_t least) except -1:
        """Call only between characters, and with `out.at` up to date."""
        if unlikely(self.out.at - self.out.start >= least) and self.write is not None:
            text = take_text(&self.out)
            start_buffer(&self.out, 2 * PIECE)
            self.write(text)
        return 0

    cdef inline int child(self, char* at, Shape* shape, const Value* value, int depth) except -1:
        self.open(at)
        self.message(shape, value, depth + 1)
        return self.close()

    cdef inline void open(self, char* at) noexcept:
        at[0] = c":"
        at += self.has_colon
        at[0], at[1], at[2] = c" ", c"<" if self.is_pointy else c"{", self.line_end
        self.out.at = at + 3
        self.pad += self.step

    cdef inline int close(self) except -1:
        self.pad -= self.step
        self.hand_over(PIECE)
        cdef char* at = put_spaces(reserve(&self.out, self.pad), self.pad if self.step else 0)
        at[0], at[1] = c">" if self.is_pointy else c"}", self.line_end
        self.out.at = at + 2
        return 0

    cdef inline int string(self, const Part* part, const Value* value) except -1:
        cdef Py_ssize_t size = value.end - value.start
        cdef bint keeps_utf8 = self.as_utf8 and part.form == STRING
        cdef char* at
        if unlikely(size > LONG_STRING):
            return self.long_string(part, value, keeps_utf8)
        at = reserve(&self.out, 4 * size)
        at[0] = c'"'
        if likely(copy_if_plain(at + 1, value.start, size, c"'")):
            at += 1 + size
        else:
            self.out.at = at + 1
            escape(&self.out, value.start, value.end, value.end, keeps_utf8)
            at = self.out.at
        at[0], at[1] = c'"', self.line_end
        self.out.at = at + 2
        return 0

    cdef int long_string(self, const Part* part, const Value* value, bint keeps_utf8) except -1:
        cdef const uint8_t* at = value.start
        cdef const uint8_t* end = value.end
        cdef Py_ssize_t length = end - at
        cdef bint is_text = self.shortens and part.form == STRING and is_utf8(at, end)
        if is_text:
            length = count_characters(at, end)
        cdef bint is_cut = self.shortens and length > LONG_STRING
        if is_cut:
            end = after_characters(at, end, STRING_START) if is_text else at + STRING_START
        write(&self.out, '"', 1)
        while at < end:
            self.hand_over(2 * PIECE)
            at = escape(&self.out, at, at + min(end - at, PIECE // 4), end, keeps_utf8)
        write(&self.out, '"', 1)
        write(&self.out, &self.line_end, 1)
        if is_cut:
            self.cut(length - STRING_START, "characters" if is_text else "bytes")
        return 0

    cdef int map(self, Cursor* cursor, const Spelling* spelt, int depth) except -1:
        cdef Shape* shape = child_shape(cursor.part, &self.reader)
        cdef const Spelling* of_key = spelling_of(shape.dense[1])
        cdef const Spelling* of_value = spelling_of(shape.dense[2])
        cdef Value key, value
        if depth >= self.limit:
            return self.stop()
        while next_entry(cursor, &key, &value):
            self.open(self.start_line(spelt))
            if of_key.has_presence or not is_zero(shape.dense[1], &key):
                self.item(shape.dense[1], of_key, &key, depth + 1)
            if unlikely(depth + 1 == self.shown_depth) and shape.dense[2].form == MESSAGE:
                self.fold(2 if self.has_numbers else name_of(shape.dense[2]), 1)
            elif of_value.has_presence or not is_zero(shape.dense[2], &value):
                self.item(shape.dense[2], of_value, &value, depth + 1)
            self.close()
        return 0

    cdef int short_list(self, Cursor* cursor, const Spelling* spelt) except -1:
        cdef bint is_first = True
        cdef Value value
        cdef char* at
        self.out.at = put(self.start_line(spelt), ": [", 3)
        while next_value(cursor, &value):
            self.hand_over(2 * PIECE)
            at = put(reserve(&self.out, LINE_ROOM), ", ", 0 if is_first else 2)
            self.out.at, is_first = put_bare(&self.out, at, cursor.part, &value), False
        write(&self.out, "]", 1)
        return write(&self.out, &self.line_end, 1)

    cdef int cut_list(self, Cursor* cursor, const Spelling* spelt) except -1:
        cdef Value value
        for _ in range(LIST_START):
            next_value(cursor, &value)
            self.item(cursor.part, spelt, &value, 0)
        return self.cut(count_values(cursor), name_of(cursor.part))

    cdef int fold_field(self, Cursor* cursor) except -1:
        cdef Py_ssize_t count = 0 if cursor.part.is_map else count_values(cursor)
        cdef Value key, value
        while cursor.part.is_map and next_entry(cursor, &key, &value):
            count += 1
        return self.fold(cursor.part.number if self.has_numbers else name_of(cursor.part), count)

    cdef bint expand_any(self, Cursor* cursor, int depth) except -1:
        cdef int epoch = self.reader.epoch
        cdef bint is_canonical = self.reader.is_canonical
        cdef Value value
        find_value(cursor, 1, &value)
        url = object_of(cursor.shape.dense[1], &value)
        found = expansion((<Layout>cursor.shape.layout).descriptor, url, self.style)
        if found is None:
            return False
        held, name = found
        cdef Layout layout = layout_of(held)
        find_value(cursor, 2, &value)
        if not accept_bytes(&self.reader, layout, self.keeper, &value, DEPTH_CEILING):
            if not (self.for_display and hides_damaged(held)):
                return False
            self.line(f"{self.margin()}{name}: {REDACTED}{self.style.line_end}")
            return True
        cdef Shape* shape = shape_of(layout)
        _owner = <object>shape.owner
        if depth == self.shown_depth:
            self.fold(name, 1)
        else:
            self.line(self.margin() + name)
            self.child(reserve(&self.out, 0), shape, &value, depth)
        self.reader.epoch, self.reader.is_canonical = epoch, is_canonical
        return True

    cdef int unknown(self, Cursor* cursor, int depth) except -1:
        printer = UnknownPrinter(unknown_of(cursor), self.style)
        for piece in printer.pieces(cursor.shape.is_message_set, self.margin(), depth):
            write_str(&self.out, piece)
            self.hand_over(PIECE if piece.endswith("\n") else 2 * PIECE)
        self.was_cut |= printer.was_cut
        return 0

    cdef int stop(self) except -1:
        return self.line(self.style.stop(self.margin()))

    cdef int cut(self, Py_ssize_t count, what) except -1:
        self.was_cut = True
        return self.line(self.style.cut_line(self.margin(), count, what))

    cdef int fold(self, name, Py_ssize_t count) except -1:
        self.was_cut = True
        return self.line(self.style.folded_line(self.margin(), name, count))

    cdef int line(self, text) except -1:
        if not isinstance(text, str):
            raise TypeError("expected text")
        self.hand_over(PIECE)
        return write_str(&self.out, text)

    cdef str margin(self):
        return " " * self.pad
