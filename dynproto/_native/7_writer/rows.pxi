# The twin of arrow/_encode/rows.py.
#
# A column checks when it is made that its buffers hold `count` values, and that each of a message's
# fields has as many. An offset is checked when it is read, since a buffer may be changed.

KINDS = ("number", "bytes", "serialized", "records", "list", "message")

cdef enum:
    OF_NUMBERS, OF_BYTES, OF_SERIALIZED, OF_RECORDS, OF_LISTS, OF_MESSAGES

cdef enum:
    # No count or offset is so large that its size in bits overflows.
    COUNT_BITS = 48
    MOST_RESERVED = 1 << 20
    RESERVED_SLACK = 1 << 12


# One of an array's buffers. `first` is the index of the array's first value.
cdef struct Held:
    Py_buffer view
    Py_ssize_t first


cdef int hold(Held* held, object array, int number, Py_ssize_t count, int bits) except -1:
    held.first = array.offset
    if held.first >> COUNT_BITS or count >> COUNT_BITS:
        raise ValueError("a count or an offset is out of range")
    buffer = array.buffers()[number]
    PyObject_GetBuffer(b"" if buffer is None else buffer, &held.view, PyBUF_SIMPLE)
    if count and held.view.len * 8 < (held.first + count) * bits:
        raise ValueError("a buffer is too short")
    return 0


cdef inline bint bit_at(const Held* held, Py_ssize_t index) noexcept:
    index += held.first
    return (<const uint8_t*>held.view.buf)[index >> 3] >> (index & 7) & 1


cdef inline int64_t wide_at(const Held* held, Py_ssize_t index) noexcept:
    cdef int64_t value = 0
    memcpy(&value, <const uint8_t*>held.view.buf + 8 * (held.first + index), 8)
    return value


@cython.final
@cython.no_gc
cdef class Column:
    cdef int kind, bits
    cdef Field field
    cdef const Rule* rule
    cdef uint64_t narrow_mask  # which bits a 32-bit value has once it is extended with its sign
    cdef Py_ssize_t count
    cdef bint has_gaps
    cdef Held present, values, data
    cdef tuple children

    def __cinit__(self, kind, field, Py_ssize_t count, present, values, tuple children):
        self.kind, self.field, self.count = KINDS.index(kind), field, count
        self.children = children
        if not OF_NUMBERS <= self.kind <= OF_MESSAGES or count >> COUNT_BITS:
            raise ValueError("the kind or the count is out of range")
        if field is not None:
            self.rule = rule_of(self.field)
        elif self.kind != OF_RECORDS and self.kind != OF_MESSAGES:
            raise TypeError("the column needs a field")
        for child in children:
            if type(child) is not Column:
                raise TypeError("expected a column")
            if self.kind == OF_MESSAGES and (<Column>child).count != count:
                raise ValueError("the fields differ in length")
        self.has_gaps = present is not None
        if self.has_gaps:
            hold(&self.present, present, 1, count, 1)
        if self.kind == OF_NUMBERS:
            self.bits = values.type.bit_width
            if self.bits not in (1, 32, 64):
                raise TypeError("expected bools, or numbers of 32 or 64 bits")
            hold(&self.values, values, 1, count, self.bits)
            self.narrow_mask = UINT64_MAX if self.rule.form in (INT32, ENUM) else UINT32_MAX
        elif self.kind == OF_LISTS:
            hold(&self.values, values, 1, count, 64)
        elif self.kind != OF_MESSAGES:
            hold(&self.values, values, 1, count + 1 if count else 0, 64)
            hold(&self.data, values, 2, 0, 8)

    def __dealloc__(self):
        PyBuffer_Release(&self.present.view)
        PyBuffer_Release(&self.values.view)
        PyBuffer_Release(&self.data.view)


def write_rows(Column root, Py_ssize_t first, size_t enough):
    if root.kind != OF_MESSAGES or not 0 <= first <= root.count:
        raise ValueError("expected a message, and one of its rows")
    cdef Writer out = new_writer(False)
    cdef Reserve reserve = stack_reserve()
    cdef Py_ssize_t count = 0
    # One allocation, in place of many doublings.
    room_for(out, min(enough, <size_t>MOST_RESERVED) + RESERVED_SLACK)
    offsets = blank_bytes(8 * (root.count - first + 1))
    cdef int64_t* ends = <int64_t*>PyBytes_AS_STRING(<PyObject*>offsets)
    ends[0] = 0
    while first + count < root.count:
        write_fields(out, root, first + count, &reserve)
        count += 1
        ends[count] = out.at - out.start + out.owed
        if <size_t>ends[count] >= enough:
            break
    return out.content(), offsets[:8 * (count + 1)]


cdef int write_fields(Writer out, Column message, Py_ssize_t index, Reserve* reserve) except -1:
    # The children are borrowed from a tuple that the root keeps, and no Python runs meanwhile.
    cdef PyObject* children = <PyObject*>message.children
    cdef PyObject* child
    cdef Py_ssize_t place, count = Py_SIZE(children)
    cdef uint8_t* at = room_for(out, count * RECORD_ROOM)
    for place in range(count):
        child = PyTuple_GET_ITEM(children, place)
        if (<Column>child).has_gaps and not bit_at(&(<Column>child).present, index):
            continue
        if (<Column>child).kind == OF_NUMBERS:
            at = append_number(at, <Column>child, index)
        else:
            out.at = at
            write_other(out, <Column>child, index, reserve)
            at = room_for(out, (count - place) * RECORD_ROOM)
    out.at = at
    return 0


cdef inline uint8_t* append_number(uint8_t* at, Column column, Py_ssize_t index) noexcept:
    """Write no more than RECORD_ROOM bytes."""
    cdef uint64_t bits
    cdef int32_t narrow = 0
    if column.bits == 64:
        bits = wide_at(&column.values, index)
    elif column.bits == 32:
        index += column.values.first
        memcpy(&narrow, <const uint8_t*>column.values.view.buf + 4 * index, 4)
        bits = <uint64_t><int64_t>narrow & column.narrow_mask
    else:
        bits = bit_at(&column.values, index)
    return at if bits < column.rule.least else append_bits(at, column.rule, bits)


cdef inline int write_other(
    Writer out, Column column, Py_ssize_t index, Reserve* reserve
) except -1:
    cdef const uint8_t* start = NULL
    if column.kind != OF_BYTES:
        return write_nested(out, column, index, reserve)
    cdef size_t size = bytes_at(column, index, &start)
    return write_string(out, column.rule, start, size)


cdef inline Py_ssize_t bytes_at(Column column, Py_ssize_t index, const uint8_t** start) except -1:
    cdef int64_t begin = wide_at(&column.values, index), end = wide_at(&column.values, index + 1)
    if not 0 <= begin <= end <= column.data.view.len:
        raise ValueError("an offset is outside its buffer")
    start[0] = <const uint8_t*>column.data.view.buf + begin if begin < end else <const uint8_t*>b""
    return end - begin


cdef int write_nested(Writer out, Column column, Py_ssize_t index, Reserve* reserve) except -1:
    cdef Py_ssize_t depth = out.depth, size, item, begin, end
    cdef const uint8_t* start = NULL
    cdef Column items
    if is_within(reserve[0]):
        raise EncodeError(OUT_OF_STACK)
    if column.kind == OF_LISTS:
        begin = wide_at(&column.values, index - 1) if index else 0
        end = wide_at(&column.values, index)
        if begin == end:
            return 0
        if not column.children or not 0 <= begin < end <= (<Column>column.children[0]).count:
            raise ValueError("an offset is outside its list")
        items = <Column>column.children[0]
        if column.rule.is_packed:
            out.open(column.field)
        for item in range(begin, end):
            if items.has_gaps and not bit_at(&items.present, item):
                continue
            if items.kind == OF_NUMBERS:
                out.at = append_number(room_for(out, RECORD_ROOM), items, item)
            else:
                write_other(out, items, item, reserve)
    else:
        if column.rule != NULL:
            out.open(column.field)
        if column.kind == OF_MESSAGES:
            write_fields(out, column, index, reserve)
        else:
            size = bytes_at(column, index, &start)
            memcpy(room_for(out, size), start, size)
            out.at += size
    return out.close_to(depth) if out.depth > depth else 0
