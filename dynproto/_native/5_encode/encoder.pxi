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
    # A copy shares a value this large, or copies such an array or map, rather than encode it.
    LEAST_SHARED = 1 << 14


cdef struct Piece:
    const uint8_t* start
    size_t size
    PyObject* keeper  # owned; it keeps `start` valid


cdef struct Encoder:
    uint8_t* cursor  # the first byte written
    uint8_t* floor  # where the chunk starts
    uint8_t* top  # where the piece that is being written ends
    uint64_t finished  # the size of `pieces`
    PyObject* chunk  # owned, or NULL while writing to `first_chunk`
    Stack pieces
    Stack scratch
    # The options of the call, and what has been learnt of the output.
    bint deterministic
    PyObject* upb_order  # the policy's, if `deterministic`, and otherwise None
    int depth_limit
    int32_t epoch
    int least_room
    Reserve reserve
    unsigned facts
    bint is_of_one_epoch
    bint stops_at_large  # and then the output is of no use
    bint has_stopped
    uint8_t first_chunk[FIRST_CHUNK]


cdef inline void start_encoder(
    Encoder* encoder, Layout layout, bint deterministic, int depth_limit
) noexcept:
    encoder.floor = encoder.first_chunk
    encoder.cursor = encoder.top = encoder.floor + FIRST_CHUNK
    encoder.finished, encoder.chunk = 0, NULL
    encoder.pieces = encoder.scratch = Stack(NULL, 0, 0)
    encoder.deterministic, encoder.epoch = deterministic, epoch_of(layout)
    encoder.upb_order = <PyObject*>layout.upb_order if deterministic else Py_None
    encoder.depth_limit = encoder.least_room = depth_limit
    encoder.stops_at_large = encoder.has_stopped = False
    encoder.reserve = stack_reserve()
    encoder.facts, encoder.is_of_one_epoch = ALL_FACTS, True


cdef inline void release_encoder(Encoder* encoder) noexcept:
    cdef size_t index
    if encoder.pieces.items != NULL:
        for index in range(encoder.pieces.size // sizeof(Piece)):
            Py_XDECREF((<Piece*>encoder.pieces.items)[index].keeper)
        PyMem_Free(encoder.pieces.items)
    if encoder.scratch.items != NULL:
        PyMem_Free(encoder.scratch.items)
    Py_XDECREF(encoder.chunk)


cdef inline uint64_t written(Encoder* encoder) noexcept:
    return encoder.finished + (encoder.top - encoder.cursor)


cdef int add_piece(Encoder* encoder, const uint8_t* start, size_t size, PyObject* keeper) except -1:
    (<Piece*>push(&encoder.pieces, sizeof(Piece)))[0] = Piece(start, size, keeper)
    Py_XINCREF(keeper)
    encoder.finished += size
    return 0


cdef int finish_piece(Encoder* encoder) except -1:
    add_piece(encoder, encoder.cursor, encoder.top - encoder.cursor, encoder.chunk)
    encoder.top = encoder.cursor
    return 0


cdef int start_chunk(Encoder* encoder, size_t least) except -1:
    cdef size_t size = max(least, min(4 * written(encoder), <uint64_t>LARGEST_CHUNK))
    chunk = blank_bytes(size)
    finish_piece(encoder)
    Py_XDECREF(encoder.chunk)
    Py_INCREF(<PyObject*>chunk)
    encoder.chunk = <PyObject*>chunk
    encoder.floor = <uint8_t*>PyBytes_AS_STRING(encoder.chunk)
    encoder.cursor = encoder.top = encoder.floor + size
    return 0


cdef inline int reserve(Encoder* encoder, size_t size) except -1:
    if unlikely(<size_t>(encoder.cursor - encoder.floor) < size):
        return start_chunk(encoder, size)
    return 0


cdef inline uint8_t* prepend_number(uint8_t* p, int wire_type, uint64_t raw) noexcept:
    if wire_type == VARINT:
        return prepend_varint(p, raw)
    if wire_type == FIXED32:
        memcpy(p - 4, &raw, 4)
        return p - 4
    memcpy(p - 8, &raw, 8)
    return p - 8


cdef inline int emit_varint(Encoder* encoder, uint64_t raw) except -1:
    reserve(encoder, HEADROOM)
    encoder.cursor = prepend_varint(encoder.cursor, raw)
    return 0


cdef inline int emit_header(Encoder* encoder, uint64_t tag, uint64_t size) except -1:
    reserve(encoder, HEADROOM)
    encoder.cursor = prepend_varint(prepend_varint(encoder.cursor, size), tag)
    return 0


cdef inline int emit_number(Encoder* encoder, Rule* rule, uint64_t raw) except -1:
    """Write a number, with its tag unless it is packed."""
    reserve(encoder, HEADROOM)
    cdef uint8_t* p = prepend_number(encoder.cursor, rule.wire_type, raw)
    encoder.cursor = p if rule.is_packed else prepend_varint(p, rule.tag)
    return 0


cdef inline int emit_bytes(
    Encoder* encoder, const uint8_t* start, size_t size, PyObject* keeper
) except -1:
    """`keeper` is the immutable object that holds the bytes, or NULL if they must be copied now."""
    if unlikely(size >= LEAST_POINTED_AT) and keeper != NULL:
        finish_piece(encoder)
        return add_piece(encoder, start, size, keeper)
    reserve(encoder, size)
    encoder.cursor -= size
    memcpy(encoder.cursor, start, size)
    return 0


cdef inline int emit_delimited(
    Encoder* encoder, uint64_t tag, const uint8_t* start, size_t size, PyObject* keeper
) except -1:
    if unlikely(size >= 0x80):
        emit_bytes(encoder, start, size, keeper)
        return emit_header(encoder, tag, size)
    reserve(encoder, SHORT_RECORD)
    cdef uint8_t* p = encoder.cursor - size - 1
    p[0] = size
    memcpy(p + 1, start, size)
    encoder.cursor = prepend_varint(p, tag)
    return 0


cdef inline uint8_t* prepend_short_text(uint8_t* p, PyObject* value) noexcept:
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


cdef bytes output_of(Encoder* encoder):
    cdef uint64_t total = written(encoder)
    if total > INT32_MAX:
        raise too_large_to_encode(total)
    cdef bytes output = blank_bytes(total)
    cdef char* p = PyBytes_AS_STRING(<PyObject*>output)
    cdef Piece* pieces = <Piece*>encoder.pieces.items
    cdef Py_ssize_t index
    memcpy(p, encoder.cursor, encoder.top - encoder.cursor)
    p += encoder.top - encoder.cursor
    for index in reversed(range(<Py_ssize_t>(encoder.pieces.size // sizeof(Piece)))):
        memcpy(p, pieces[index].start, pieces[index].size)
        p += pieces[index].size
    return output
