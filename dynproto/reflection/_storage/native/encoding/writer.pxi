# Output that grows back to front, so that a length is known by the time it is written.
#
# It is a chain of pieces: chunks that were written to, and large inputs that are only pointed at.

cdef enum:
    FIRST_CHUNK = 2048
    LARGEST_CHUNK = 1 << 16
    LEAST_POINTED_AT = 1 << 13
    # Enough for a tag, a varint, and a MessageSet item's framing.
    HEADROOM = 32
    # Enough for a record whose length takes one byte.
    SHORT_RECORD = 0x80 + HEADROOM
    # A copy shares a value this large, or copies such an array, rather than encode it.
    LEAST_SHARED = 1 << 14


cdef struct Piece:
    const uint8_t* start
    size_t size
    PyObject* keeper  # owned; it keeps `start` valid


cdef struct Writer:
    uint8_t* cursor  # the first byte written
    uint8_t* floor  # where the chunk starts
    uint8_t* top  # where the piece that is being written ends
    uint64_t finished  # the size of `pieces`
    PyObject* chunk  # owned, or NULL while writing to `first_chunk`
    Stack pieces
    Stack scratch
    # The options of the call, and what has been learnt of the output.
    bint deterministic
    int depth_limit
    int32_t epoch
    int least_room
    Reserve reserve
    unsigned facts
    bint is_of_one_epoch
    bint stops_at_large  # and then the output is of no use
    bint has_stopped
    uint8_t first_chunk[FIRST_CHUNK]


cdef inline void start_writer(
    Writer* writer, Layout layout, bint deterministic, int depth_limit
) noexcept:
    writer.floor = writer.first_chunk
    writer.cursor = writer.top = writer.floor + FIRST_CHUNK
    writer.finished, writer.chunk = 0, NULL
    writer.pieces = writer.scratch = Stack(NULL, 0, 0)
    writer.deterministic, writer.epoch = deterministic, epoch_of(layout)
    writer.depth_limit = writer.least_room = depth_limit
    writer.stops_at_large = writer.has_stopped = False
    writer.reserve = stack_reserve()
    writer.facts, writer.is_of_one_epoch = ALL_FACTS, True


cdef inline void release_writer(Writer* writer) noexcept:
    cdef size_t index
    if writer.pieces.items != NULL:
        for index in range(writer.pieces.size // sizeof(Piece)):
            Py_XDECREF((<Piece*>writer.pieces.items)[index].keeper)
        PyMem_Free(writer.pieces.items)
    if writer.scratch.items != NULL:
        PyMem_Free(writer.scratch.items)
    Py_XDECREF(writer.chunk)


cdef inline uint64_t written(Writer* writer) noexcept:
    return writer.finished + (writer.top - writer.cursor)


cdef int add_piece(Writer* writer, const uint8_t* start, size_t size, PyObject* keeper) except -1:
    (<Piece*>push(&writer.pieces, sizeof(Piece)))[0] = Piece(start, size, keeper)
    Py_XINCREF(keeper)
    writer.finished += size
    return 0


cdef int finish_piece(Writer* writer) except -1:
    add_piece(writer, writer.cursor, writer.top - writer.cursor, writer.chunk)
    writer.top = writer.cursor
    return 0


cdef int start_chunk(Writer* writer, size_t least) except -1:
    cdef size_t size = max(least, min(4 * written(writer), <uint64_t>LARGEST_CHUNK))
    chunk = PyBytes_FromStringAndSize(NULL, size)
    finish_piece(writer)
    Py_XDECREF(writer.chunk)
    Py_INCREF(<PyObject*>chunk)
    writer.chunk = <PyObject*>chunk
    writer.floor = <uint8_t*>PyBytes_AS_STRING(writer.chunk)
    writer.cursor = writer.top = writer.floor + size
    return 0


cdef inline int reserve(Writer* writer, size_t size) except -1:
    if unlikely(<size_t>(writer.cursor - writer.floor) < size):
        return start_chunk(writer, size)
    return 0


cdef inline uint8_t* put_number(uint8_t* p, int wire_type, uint64_t raw) noexcept:
    if wire_type == VARINT:
        return put_varint(p, raw)
    if wire_type == FIXED32:
        memcpy(p - 4, &raw, 4)
        return p - 4
    memcpy(p - 8, &raw, 8)
    return p - 8


cdef inline int write_varint(Writer* writer, uint64_t raw) except -1:
    reserve(writer, HEADROOM)
    writer.cursor = put_varint(writer.cursor, raw)
    return 0


cdef inline int write_header(Writer* writer, uint64_t tag, uint64_t size) except -1:
    reserve(writer, HEADROOM)
    writer.cursor = put_varint(put_varint(writer.cursor, size), tag)
    return 0


cdef inline int write_number(Writer* writer, Rule* rule, uint64_t raw) except -1:
    """Write a number, with its tag unless it is packed."""
    reserve(writer, HEADROOM)
    cdef uint8_t* p = put_number(writer.cursor, rule.wire_type, raw)
    writer.cursor = p if rule.is_packed else put_varint(p, rule.tag)
    return 0


cdef inline int write_bytes(
    Writer* writer, const uint8_t* start, size_t size, PyObject* keeper
) except -1:
    """`keeper` is the immutable object that holds the bytes, or NULL if they must be copied now."""
    if unlikely(size >= LEAST_POINTED_AT) and keeper != NULL:
        finish_piece(writer)
        return add_piece(writer, start, size, keeper)
    reserve(writer, size)
    writer.cursor -= size
    memcpy(writer.cursor, start, size)
    return 0


cdef inline int write_delimited(
    Writer* writer, uint64_t tag, const uint8_t* start, size_t size, PyObject* keeper
) except -1:
    if unlikely(size >= 0x80):
        write_bytes(writer, start, size, keeper)
        return write_header(writer, tag, size)
    reserve(writer, SHORT_RECORD)
    cdef uint8_t* p = writer.cursor - size - 1
    p[0] = size
    memcpy(p + 1, start, size)
    writer.cursor = put_varint(p, tag)
    return 0


cdef inline uint8_t* put_short_text(uint8_t* p, PyObject* value) noexcept:
    """Write a length and its bytes or ASCII, or return NULL. It needs room for a SHORT_RECORD."""
    cdef const char* start
    cdef Py_ssize_t size, copied = 32
    if likely(PyUnicode_CheckExact(value)) and likely(PyUnicode_IS_COMPACT_ASCII(value)):
        start, size = <char*>PyUnicode_DATA(value), PyUnicode_GET_LENGTH(value)
    elif PyBytes_CheckExact(value):
        start, size = PyBytes_AS_STRING(value), Py_SIZE(value)
    else:
        return NULL
    if unlikely(size >= 0x80):
        return NULL
    # Fixed copies are faster than a call. The last reads at most the object's header too.
    memcpy(p - 32, start + size - 32, 32)
    while unlikely(copied < size):
        copied += 32
        memcpy(p - copied, start + size - copied, 32)
    p -= size + 1
    p[0] = size
    return p


cdef bytes output_of(Writer* writer):
    cdef uint64_t total = written(writer)
    if total > INT32_MAX:
        raise too_large_to_encode(total)
    cdef bytes output = PyBytes_FromStringAndSize(NULL, total)
    cdef char* p = PyBytes_AS_STRING(<PyObject*>output)
    cdef Piece* pieces = <Piece*>writer.pieces.items
    cdef Py_ssize_t index
    memcpy(p, writer.cursor, writer.top - writer.cursor)
    p += writer.top - writer.cursor
    for index in reversed(range(<Py_ssize_t>(writer.pieces.size // sizeof(Piece)))):
        memcpy(p, pieces[index].start, pieces[index].size)
        p += pieces[index].size
    return output
