# The one way to append a field, for code that has C values. The methods of Writer, which
# reflection/_core/writer.py documents, come here too.

cdef enum:
    # Enough for a tag and a varint, or for the start of a MessageSet item.
    RECORD_ROOM = 16


cdef struct Opened:
    size_t start
    size_t content  # unless it is a group, one byte before this is left for the length
    size_t owed, late_size  # the writer's, as of the opening
    const Rule* rule


@cython.final
@cython.no_gc
cdef class Writer:
    cdef uint8_t* start
    cdef uint8_t* at
    cdef uint8_t* end
    cdef Stack opened
    cdef Stack late  # lengths that are put in when the bytes are copied out
    cdef size_t owed  # how many bytes those will add
    cdef Py_ssize_t depth
    cdef bint keeps_zero, wrote_zero

    cdef int value(self, Field field, object value) except -1
    cdef int records(self, bytes data) except -1
    cdef int open(self, Field field) except -1
    cdef int close_to(self, Py_ssize_t depth) except -1
    cdef bytes content(self)
    cdef int discard(self) except -1
    cdef int grow(self, size_t size) except -1


cdef Writer new_writer(bint keeps_zero)


cdef inline uint8_t* room_for(Writer out, size_t size) except NULL:
    """Return where up to `size` bytes may go. The caller then sets `out.at` past those it wrote."""
    if unlikely(<size_t>(out.end - out.at) <= size):
        out.grow(size)
    return out.at


cdef inline Opened* innermost(Writer out) noexcept:
    return <Opened*>(out.opened.items + out.opened.size) - 1


cdef inline uint8_t* append_bits(uint8_t* at, const Rule* rule, uint64_t bits) noexcept:
    """Write what `bits_of` would return, in RECORD_ROOM."""
    cdef int wire_type = rule.wire_type
    if rule.is_zigzag:
        bits = zigzag(<int64_t>bits)
    if not rule.is_packed:
        at = append_varint(at, rule.tag)
    if wire_type == VARINT:
        return append_varint(at, bits)
    memcpy(at, &bits, 8)
    return at + width_of(wire_type)


cdef inline int write_bits(Writer out, const Rule* rule, uint64_t bits) except -1:
    out.wrote_zero = not bits
    if bits >= rule.least or out.keeps_zero:
        out.at = append_bits(room_for(out, RECORD_ROOM), rule, bits)
    return 0


cdef inline int write_real(Writer out, const Rule* rule, double number) except -1:
    """For a float field, the number must be within a float's range, infinite or NaN."""
    cdef uint64_t bits = 0
    cdef float single
    if rule.form == FLOAT:
        single = <float>number
        memcpy(&bits, &single, 4)
    else:
        memcpy(&bits, &number, 8)
    return write_bits(out, rule, bits)


cdef inline int write_string(
    Writer out, const Rule* rule, const void* start, size_t size
) except -1:
    cdef uint8_t* at
    out.wrote_zero = not size
    if size >= rule.least or out.keeps_zero:
        at = append_varint(append_varint(room_for(out, size + RECORD_ROOM), rule.tag), size)
        out.at = <uint8_t*>put(<char*>at, start, size)
    return 0


cdef inline bint write_integer(
    Writer out, const Rule* rule, uint64_t size, bint is_negative
) except -1:
    """Write an integer or an enum's number, or return False if the field cannot hold it."""
    cdef uint64_t bits = 0 - size if is_negative else size
    cdef uint64_t most = UINT64_MAX if rule.form in (INT64, UINT64) else UINT32_MAX
    if rule.form != UINT32 and rule.form != UINT64:
        most = most // 2 + is_negative
    elif is_negative:
        most = 0
    if rule.form > ENUM or size > most or rule.is_closed and not is_declared(rule, bits):
        return False
    write_bits(out, rule, bits)
    return True
