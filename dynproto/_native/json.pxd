cimport cython

from dynproto._native.messages cimport *


# json_format/_printing/options.py
@cython.final
@cython.no_gc
cdef class JsonOptions:
    cdef readonly object pool, float_precision
    cdef readonly int limit
    cdef readonly bint proto_names, enum_numbers, without_presence, unquote_int64, keeps_unknown
    cdef readonly bint as_python


# json_format/_parsing/tables.py
cdef class JsonTable


@cython.final
cdef class JsonField:
    cdef readonly Field field
    cdef readonly str json_name
    cdef readonly object oneof
    cdef readonly JsonField key, value
    cdef readonly JsonTable child
    cdef readonly NameIndex names
    cdef readonly bint takes_null


@cython.final
cdef class JsonTable:
    cdef readonly Layout layout
    cdef bint is_object, is_any, is_value, is_empty, is_duration, is_time, is_text
    cdef AtomicInt is_whole
    cdef list members
    cdef readonly dict by_json_name, by_other_name
    cdef NameIndex index

    cdef update(self)
    cdef _catch_up(self)


cpdef JsonTable json_table_of(Layout layout)


# json_format/_parsing/source.py
cdef class JsonPlace:
    cdef object holder, key
    cdef Py_ssize_t count
    # For a dict: CPython's cursor, and how many items there were.
    cdef Py_ssize_t position, size
    # For text: the closing bracket, and the keys so far. A bit stands for the member in that slot.
    cdef uint8_t closer
    cdef uint64_t seen
    cdef set seen_others
    # For a map in text: the hashes of its keys, in a table of a power of two slots. 0 is free.
    cdef uint64_t* hashes
    cdef size_t hash_capacity


@cython.final
cdef class JsonSource:
    cdef object value
    cdef bint is_in_text  # whether the current value is at `at`, rather than in `value`
    cdef object text  # the immutable object that `at` points into
    cdef const uint8_t* at
    cdef const uint8_t* end
    cdef int room  # how deep `take` may nest

    cdef void start_value(self, object value) noexcept
    cdef bint start_text(self, str text, int limit) except -1
    cdef int finish(self) except -1
    cdef object take(self)
    cdef bint takes_null(self) noexcept
    cdef int kind(self) except -1
    cdef bint write_usual(self, JsonField member, Writer out) except -1
    cdef bint write_given(self, object value, JsonField member, Writer out) except -1
    cdef bint write_usual_time(self, JsonTable table, Writer out) except -1
    cdef bint skip_usual(self, int room) except -1
    cdef int open_object(self, JsonPlace place) except -1
    cdef int open_array(self, JsonPlace place) except -1
    cdef bint advance(self, JsonPlace place) except -1
    cdef JsonField member(self, JsonPlace place, JsonTable table)
    cdef object key(self, JsonPlace place)
    cdef bint write_usual_key(self, JsonPlace place, JsonField member, Writer out) except -1
    cdef bint vouches_for_key(self, JsonPlace place, Writer out) except -1


cpdef object load(str text, int limit)


# json_format/_parsing/reader.py
cdef int _MESSAGE, _LIST, _MAP, _ANY, _DEEPEST


@cython.final
cdef class JsonFrame(JsonPlace):
    cdef int kind, room
    cdef JsonTable table
    cdef JsonField member
    cdef Py_ssize_t level
    cdef bint is_inside
    cdef object given, existing


@cython.final
cdef class JsonReader:
    cdef MessageStore target
    cdef JsonTable root
    cdef bint ignore_unknown, has_members
    cdef object pool, unknown
    cdef int limit
    cdef JsonSource source
    cdef Writer out
    cdef list frames, replaced
    cdef dict any_tables
    cdef Py_ssize_t depth

    cdef bytes encode(self)

    @cython.locals(holder=MessageStore, field=Field, limit=int)
    cdef merge(self, bytes data)

    @cython.locals(source=JsonSource, out=Writer, frame=JsonFrame, depth=Py_ssize_t)
    cdef _run(self)

    @cython.locals(frame=JsonFrame)
    cdef _located(self, error)
    cdef inline JsonFrame _spare_frame(self)
    cdef inline _push(self, JsonFrame frame, int kind, int room)

    @cython.locals(frame=JsonFrame)
    cdef _message(self, JsonTable table, int room, existing)

    @cython.locals(frame=JsonFrame)
    cdef bint _field(self, JsonField member, int room, existing) except -1
    cdef inline bint _item(self, JsonField member, int room, existing) except -1

    @cython.locals(frame=JsonFrame, members=dict)
    cdef _any(self, JsonTable table, int room)
    cdef JsonTable _table_for(self, url)

    @cython.locals(held=JsonTable, payload=MessageStore, member=JsonField, levels=int)
    cdef _step_any(self, JsonFrame frame)

    @cython.locals(member=JsonField)
    cdef _member(self, JsonFrame frame)
    cdef _other_member(self, JsonFrame frame)

    @cython.locals(holder=MessageStore, is_child=bint, is_merged=bint)
    cdef _entangled_member(self, JsonFrame frame, JsonField member)

    @cython.locals(out=Writer, key_member=JsonField, is_new=bint)
    cdef _entry(self, JsonFrame frame)


@cython.locals(reader=JsonReader)
cpdef merge_text(text, message, ignore_unknown, pool, most_depth, unknown)


@cython.locals(reader=JsonReader)
cpdef merge_value(value, message, ignore_unknown, pool, most_depth, unknown)


@cython.locals(reader=JsonReader)
cdef JsonReader _new_reader(message, bint ignore_unknown, pool, most_depth, unknown)
