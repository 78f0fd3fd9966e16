cimport cython

from dynproto._native.messages cimport *


# text_format/_printing/style.py
@cython.final
cdef class Style:
    cdef readonly bint as_utf8, as_one_line, use_short_repeated_primitives, pointy_brackets
    cdef readonly bint use_index_order, use_field_number, print_unknown_fields, force_colon
    cdef readonly bint for_display, keeps_unknown, shortens, has_bare_quotes
    cdef readonly int limit, shown_depth
    cdef readonly object pool, indent, message_formatter, float_format, double_format, upb_order


# text_format/_parsing/tokenizer.py
@cython.final
cdef class Tokenizer:
    cdef readonly str text, token
    cdef readonly Py_ssize_t start, end, previous_end
    cdef bint _proto_comments
    cdef str _newline

    cpdef str advance(self)
    cpdef bint accept(self, str token) except -1
    cpdef seek(self, Py_ssize_t offset)

    @cython.locals(size=Py_ssize_t, end=Py_ssize_t, letter=Py_UCS4)
    cdef Py_ssize_t _skip_blanks(self, Py_ssize_t position) except -1

    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _comment_end(self, Py_ssize_t start) except -1

    @cython.locals(size=Py_ssize_t, end=Py_ssize_t, first=Py_UCS4, letter=Py_UCS4)
    cdef Py_ssize_t _token_end(self, Py_ssize_t start) except -1

    @cython.locals(size=Py_ssize_t, letter=Py_UCS4)
    cdef Py_ssize_t _number_end(self, Py_ssize_t end) except -1

    @cython.locals(searched=Py_ssize_t, closing=Py_ssize_t, run_start=Py_ssize_t)
    cdef Py_ssize_t _string_end(self, Py_ssize_t start) except -1


# text_format/_parsing/tables.py
cdef class TextTable


@cython.final
cdef class TextField:
    cdef readonly Field field
    cdef readonly str name
    cdef readonly bint checks_utf8
    cdef readonly object choice
    cdef readonly NameIndex names
    cdef bint has_presence
    cdef uint64_t bit
    cdef TextTable child


@cython.final
cdef class TextTable:
    cdef readonly Layout layout
    cdef readonly list entries
    cdef readonly dict by_number
    cdef frozenset reserved_names
    cdef bint is_any
    cdef AtomicInt is_whole
    cdef NameIndex index

    cdef update(self)
    cdef _catch_up(self)


cpdef TextTable text_table_of(Layout layout)


# text_format/_parsing/tokens.py
@cython.final
cdef class Tokens:
    cdef readonly int mark
    cdef readonly Py_ssize_t start
    cdef str text
    cdef object encoded  # the immutable object that `first` points into
    cdef const uint8_t* first
    cdef const uint8_t* end
    cdef uint8_t newline  # what ends a comment, or 0 until there is one
    cdef bint has_surrogates

    cpdef str token(self)
    cpdef advance(self)
    cpdef seek(self, Py_ssize_t start)
    cpdef bint accept(self, int mark) except -1
    cdef object accept_name(self, NameIndex names)
    cdef object accept_extension(self, NameIndex names)
    cdef str take_name(self)
    cdef bint skip_usual(self) except -1
    cdef bint write_usual(self, TextField entry, Writer out) except -1


# text_format/_parsing/reader.py
cdef int _END, _COLON, _COMMA, _SEMICOLON
cdef int _OPEN_LIST, _CLOSE_LIST, _OPEN_BRACE, _CLOSE_BRACE, _OPEN_ANGLE, _CLOSE_ANGLE


@cython.final
cdef class TextFrame:
    cdef TextTable table
    cdef Py_ssize_t opened, level
    cdef int closer
    cdef str url
    cdef uint64_t seen
    cdef dict given
    cdef TextField entry
    cdef bint has_colon, is_in_list


@cython.final
cdef class TextReader:
    cdef int limit
    cdef bint merging, allow_unknown_extension, allow_field_number, allow_unknown_field
    cdef object pool, qualify, unknown
    cdef Tokens tokens
    cdef Writer out
    cdef list frames
    cdef Py_ssize_t depth
    cdef TextField scalar

    @cython.locals(tokens=Tokens, frame=TextFrame, depth=Py_ssize_t)
    cdef bytes read(self, MessageStore target)

    @cython.locals(frame=TextFrame)
    cdef redacted(self)

    @cython.locals(frame=TextFrame)
    cdef TextFrame _push(self, TextTable table, int closer)

    @cython.locals(mark=int, frame=TextFrame)
    cdef TextFrame _open_message(self, TextTable table)

    @cython.locals(holder=TextFrame)
    cdef _pop(self, TextFrame frame)

    @cython.locals(tokens=Tokens, start=Py_ssize_t, entry=TextField, name=str)
    cdef _read_field(self, TextFrame frame)
    cdef bint _is_unknown(self, TextTable table, str name) except -1
    cdef _read_unknown(self, TextFrame frame, str name, Py_ssize_t start)
    cdef str _qualified(self, TextTable table, str name, Py_ssize_t start)
    cdef _entry_named(self, TextTable table, str name, Py_ssize_t start)
    cdef inline _read_singular(self, TextFrame frame, TextField entry, Py_ssize_t start)
    cdef inline _check_unseen(self, TextFrame frame, TextField entry, Py_ssize_t start)
    cdef inline _note_seen(self, TextFrame frame, TextField entry)

    @cython.locals(tokens=Tokens, out=Writer, entry=TextField)
    cdef _read_values(self, TextFrame frame)

    @cython.locals(tokens=Tokens)
    cdef inline bint _goes_on(self, TextFrame frame) except -1
    cdef _open_any(self, TextFrame frame, str url, Py_ssize_t start)

    @cython.locals(payload=MessageStore)
    cdef _pack_any(self, TextTable table, TextFrame payload_frame)


@cython.locals(data=bytes, target=MessageStore)
cpdef merge_text(str text, message, bint merging, tuple allowed, pool, depth)


@cython.locals(reader=TextReader)
cpdef bytes translate(str text, message, bint merging, tuple allowed, pool, depth, qualify)
