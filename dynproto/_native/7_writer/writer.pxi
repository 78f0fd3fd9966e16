# Writer, which reflection/_core/writer.py specifies. Every write goes to memory that `room_for`
# has just returned. Its user keeps the layouts of the fields that are open.

cdef enum:
    FIRST_SIZE = 256
    # Content up to this size is moved to make room for a second byte of length.
    MOST_MOVED = 1024


# A length that is put in at the end, so that long content moves only once.
cdef struct LateLength:
    size_t position, length


cdef int by_position(const void* left, const void* right) noexcept nogil:
    return -1 if (<LateLength*>left).position < (<LateLength*>right).position else 1


cdef Writer new_writer(bint keeps_zero):
    cdef Writer out = Writer.__new__(Writer)
    out.keeps_zero = keeps_zero
    return out


@cython.final
@cython.no_gc
cdef class Writer:
    def __cinit__(self):
        self.grow(0)

    def __dealloc__(self):
        PyMem_Free(self.start)
        PyMem_Free(self.opened.items)
        PyMem_Free(self.late.items)

    cdef int value(self, Field field, object value) except -1:
        cdef Rule* rule = rule_of(field)
        cdef bytes data
        if rule.form >= STRING:
            if PyUnicode_CheckExact(<PyObject*>value) and PyUnicode_IS_ASCII(<PyObject*>value):
                return write_string(self, rule, PyUnicode_DATA(<PyObject*>value), len(<str>value))
            data = (<str>value).encode() if type(value) is str else value
            return write_string(self, rule, <const char*>data, len(data))
        if rule.form >= FLOAT:
            return write_real(self, rule, value)
        return write_bits(self, rule, PyLong_AsUnsignedLongLongMask(<PyObject*>value))

    cdef int records(self, bytes data) except -1:
        cdef size_t size = len(data)
        self.at = <uint8_t*>put(<char*>room_for(self, size), <const char*>data, size)
        return 0

    cdef int open(self, Field field) except -1:
        cdef Rule* rule = rule_of(field)
        cdef uint8_t* at = room_for(self, RECORD_ROOM)
        cdef Opened* record = <Opened*>push(&self.opened, sizeof(Opened))
        record.start, record.rule = at - self.start, rule
        if unlikely(rule.is_item):
            at[0], at[1] = ITEM_START, ITEM_NUMBER
            at = append_varint(append_varint(at + 2, rule.number), ITEM_PAYLOAD) + 1
        else:
            at = append_varint(at, rule.tag) + (rule.wire_type != START_GROUP)
        record.content, record.owed, record.late_size = at - self.start, self.owed, self.late.size
        self.at, self.depth, self.wrote_zero = at, self.depth + 1, False
        return 0

    cdef int close_to(self, Py_ssize_t depth) except -1:
        cdef Opened* record
        cdef size_t length
        while self.depth > depth:
            record = innermost(self)
            self.depth, self.opened.size = self.depth - 1, self.opened.size - sizeof(Opened)
            length = (self.at - self.start) - record.content + self.owed - record.owed
            if unlikely(record.rule.wire_type == START_GROUP) and not record.rule.is_item:
                self.at = append_varint(room_for(self, RECORD_ROOM), record.rule.tag + 1)
            elif record.rule.is_packed and not length:
                self.at = self.start + record.start
            elif length < 0x80:
                self.start[record.content - 1] = length
            elif length <= MOST_MOVED:
                # Content this short holds no late length, so no position that is kept moves.
                self.at = room_for(self, 1) + 1
                memmove(self.start + record.content + 1, self.start + record.content, length)
                prepend_varint(self.start + record.content + 1, length)
            else:
                (<LateLength*>push(&self.late, sizeof(LateLength)))[0] = LateLength(
                    record.content - 1, length
                )
                self.owed += (bit_length(length) - 1) // 7
            if unlikely(record.rule.is_item):
                self.at = append_varint(room_for(self, RECORD_ROOM), ITEM_END)
        return 0

    cdef bytes content(self):
        cdef Opened whole = innermost(self)[0] if self.depth else Opened(0, 0, 0, 0, NULL)
        cdef size_t copied = whole.content, used = self.at - self.start, index
        cdef size_t count = (self.late.size - whole.late_size) // sizeof(LateLength)
        cdef LateLength* late = <LateLength*>(self.late.items + whole.late_size) if count else NULL
        if used - copied + self.owed - whole.owed > INT32_MAX:
            raise too_large_to_write()
        data = blank_bytes(used - copied + self.owed - whole.owed)
        cdef char* at = PyBytes_AS_STRING(<PyObject*>data)
        if count:
            qsort(late, count, sizeof(LateLength), by_position)
        for index in range(count):
            # More than MOST_MOVED bytes follow a late length, so there is room for it.
            at = put(at, self.start + copied, late[index].position - copied)
            at = <char*>append_varint(<uint8_t*>at, late[index].length)
            copied = late[index].position + 1
        put(at, self.start + copied, used - copied)
        return data

    cdef int discard(self) except -1:
        if not self.depth:
            raise IndexError("no record is open")
        cdef Opened* record = innermost(self)
        self.depth, self.opened.size = self.depth - 1, self.opened.size - sizeof(Opened)
        self.at = self.start + record.start
        self.owed, self.late.size = record.owed, record.late_size
        return 0

    cdef int grow(self, size_t size) except -1:
        cdef size_t used = self.at - self.start
        cdef size_t capacity = min(2 * used, <size_t>INT32_MAX) + size + FIRST_SIZE
        if used > INT32_MAX:
            raise too_large_to_write()
        cdef uint8_t* start = <uint8_t*>PyMem_Realloc(self.start, capacity)
        if start == NULL:
            raise MemoryError
        self.start, self.at, self.end = start, start + used, start + capacity
        return 0
