# The buffers of one column while a batch is read.
#
# They start as zeros, so a row that is not set costs nothing. Rows are set in rising order. One
# that has offsets writes both of its own, and `finish` fills in those between.

# _columns.Kind
cdef enum:
    SCALAR_COLUMN, STRUCT_COLUMN, LIST_COLUMN, MAP_COLUMN, SERIALIZED_COLUMN, JSON_COLUMN
    EMPTY_COLUMN, WRAPPER_COLUMN, TIMESTAMP_COLUMN, DURATION_COLUMN, UNKNOWN_COLUMN

cdef enum:
    # What may be written past the end of a store's values, so that short ones take fixed copies.
    SLACK = 32
    FIRST_ROOM = 4096


cdef struct Filling:
    Reading reading
    const uint8_t* readable_end  # of the bytes that hold the record
    int32_t fault  # the first column that cannot hold its value, or IS_SOUND
    int64_t ticks_per_second
    bint has_rounded


cdef struct Store:
    size_t length, capacity  # in rows; none from `length` on is set
    uint8_t* is_set
    int32_t* offsets  # one more than the rows
    char* values
    size_t size  # the last offset: bytes of `values`, or rows of the children
    size_t room  # in bytes, of values that have offsets
    Store** children  # by the slots of their fields, with NULL for those not wanted
    Store** by_number  # the same, for the low tags, which so need not wait for their rules
    uint32_t child_count, tag_count
    int kind
    int32_t index
    size_t width  # 0 unless the values have a fixed one
    bint has_offsets, takes_all, is_nullable, has_nulls
    bint checks_text  # for a string that the scan does not
    const Rule* rule  # of one value
    Table* table  # of a message
    Store* unknown
    Filling* work
    size_t expected  # rows, if that is known


cdef void release(Store* store) noexcept nogil:
    free(store.is_set)
    free(store.offsets)
    free(store.values)
    free(store.children)
    free(store.by_number)


cdef int too_large() except -1 with gil:
    raise MemoryError("a batch's column is too large")


cdef int resize(void* place, size_t kept, size_t size) except -1 nogil:
    """Past the `kept` bytes, if they are fewer than `size`, the memory is zeros."""
    cdef char* memory = <char*>realloc((<void**>place)[0], size + SLACK)
    if memory == NULL:
        return too_large()
    (<void**>place)[0] = memory
    memset(memory + kept, 0, size + SLACK - kept)
    return 0


cdef int make_rows(Store* store, size_t capacity) except -1 nogil:
    cdef size_t old = store.capacity
    if capacity > INT32_MAX:
        return too_large()
    resize(&store.is_set, old, capacity)
    if store.has_offsets:
        resize(&store.offsets, 4 * (old + (old != 0)), 4 * (capacity + 1))
    elif store.width:
        resize(&store.values, old * store.width, capacity * store.width)
    store.capacity = capacity
    return 0


cdef int make_row(Store* store, size_t row) except -1 nogil:
    if row < store.expected:
        return make_rows(store, store.expected)
    return make_rows(store, max(row + 1, min(row + row // 2 + FIRST_ROOM // 8, <size_t>INT32_MAX)))


cdef inline int start_row(Store* store, size_t row) except -1 nogil:
    if unlikely(row >= store.capacity):
        make_row(store, row)
    if store.has_offsets:
        store.offsets[row] = store.offsets[row + 1] = store.size
    store.length = row + 1
    store.is_set[row] = True
    return 0


cdef inline Store* child_for(const Store* owner, uint32_t tag, const Rule* rule) noexcept nogil:
    if likely(tag < owner.tag_count):
        return owner.by_number[tag >> 3]
    return owner.children[rule.slot] if <uint32_t>rule.slot < owner.child_count else NULL


cdef inline Py_ssize_t add_item(Store* store, size_t row) except -1 nogil:
    """Return the children's row for one more item. Starting that row checks the count."""
    if store.length <= row:
        start_row(store, row)
    store.size += 1
    store.offsets[row + 1] = store.size
    return store.size - 1


cdef inline int put_bits(Store* store, size_t row, const Rule* rule, uint64_t raw) except -1 nogil:
    """Start a row and set it. All is read before anything is written, so no load has to wait."""
    if unlikely(row >= store.capacity):
        make_row(store, row)
    cdef uint8_t* is_set = store.is_set
    set_bits(store, row, rule, raw)
    store.length, is_set[row] = row + 1, True
    return 0


cdef inline void set_bits(Store* store, size_t row, const Rule* rule, uint64_t raw) noexcept nogil:
    if unlikely(rule.is_zigzag):
        raw = bits_of(rule, raw)
    if store.width == 8:
        (<uint64_t*>store.values)[row] = raw
    elif store.width == 4:
        (<uint32_t*>store.values)[row] = <uint32_t>raw
    else:
        store.values[row] = raw != 0


cdef int make_room(Store* store, size_t size) except -1 nogil:
    if store.size + size >= INT32_MAX:
        return too_large()
    store.room = min(2 * store.size + size + FIRST_ROOM, <size_t>INT32_MAX)
    return resize(&store.values, store.room, store.room)


cdef inline int put_bytes(
    Store* store, size_t row, const uint8_t* start, size_t size
) except -1 nogil:
    if unlikely(store.size + size >= store.room):
        make_room(store, size)
    memcpy(store.values + store.size, start, size)
    store.size += size
    store.offsets[row + 1] = store.size
    return 0


cdef int finish(Store* store, size_t length) except -1 nogil:
    """Bring the buffers to Arrow's form. A store that never had a row is left with none."""
    cdef uint32_t index
    if store == NULL:
        return 0
    if store.capacity:
        if store.capacity < length:
            make_rows(store, length)
        store.has_nulls = length and memchr(store.is_set, 0, length) != NULL
        if store.has_nulls and store.has_offsets:
            fill_in_offsets(store.offsets, length)
        if store.has_nulls and store.is_nullable:
            pack_bits(store.is_set, length)
        if store.width == 1:
            pack_bits(<uint8_t*>store.values, length)
    else:
        store.has_nulls = length != 0
    store.length = length
    for index in range(store.child_count):
        finish(store.children[index], store.size if store.has_offsets else length)
    return finish(store.unknown, length)


cdef void fill_in_offsets(int32_t* offsets, size_t length) noexcept nogil:
    cdef int32_t last = 0
    cdef size_t row
    for row in range(length + 1):
        last = max(last, offsets[row])
        offsets[row] = last


cdef void pack_bits(uint8_t* flags, size_t count) noexcept nogil:
    """Turn bytes of 0 and 1 into bits, in place."""
    cdef size_t index
    for index in range((count + 7) // 8):
        flags[index] = load64(flags + 8 * index) * 0x0102040810204080ULL >> 56
