# The short way: a usual record is checked and stored in one pass, with no scan and no GIL.
#
# Every read is bounded. A function returns 0 for whatever is faulty or merely unusual, such as a
# group or a second value for a field. The record is then taken back, and left to the cursor.
# Where the store is NULL, nothing is wanted and the bytes are only checked.

cdef enum:
    DEEPEST_IN_ONE_PASS = 32
    MOST_KEYS_COMPARED = 32


cdef inline const uint8_t* checked_varint(
    const uint8_t* at, const uint8_t* end, int most_bytes, uint64_t* raw
) noexcept nogil:
    cdef uint64_t total = 0, byte
    cdef int shift = 0
    if likely(at < end and at[0] < 0x80):
        raw[0] = at[0]
        return at + 1
    end = at + min(end - at, most_bytes)
    while at < end:
        byte = at[0]
        at += 1
        total |= (byte & 0x7F) << shift
        if byte < 0x80:
            raw[0] = total
            return at
        shift += 7
    return NULL


cdef inline const uint8_t* checked_number(
    const uint8_t* at, const uint8_t* end, int wire_type, uint64_t* raw
) noexcept nogil:
    if wire_type == VARINT:
        return checked_varint(at, end, 10, raw)
    if wire_type == FIXED64 and end - at >= 8:
        memcpy(raw, at, 8)
        return at + 8
    if wire_type == FIXED32 and end - at >= 4:
        raw[0] = 0
        memcpy(raw, at, 4)
        return at + 4
    return NULL


cdef inline const uint8_t* checked_record(
    const uint8_t* at, const uint8_t* end, Record* record
) noexcept nogil:
    cdef uint64_t tag = 0, raw = 0
    at = checked_varint(at, end, 5, &tag)
    if unlikely(at == NULL or tag < 8 or tag >> 32):
        return NULL
    record.tag, record.payload = <uint32_t>tag, at
    if tag & 7 == LENGTH_DELIMITED:
        at = record.payload = checked_varint(at, end, 5, &raw)
        at = at + raw if likely(at != NULL and raw <= <uint64_t>(end - at)) else NULL
    else:
        at = checked_number(at, end, tag & 7, &raw)
    record.raw, record.payload_end = raw, at
    return at


cdef int pass_message(
    Work* work,
    Store* store,
    size_t row,
    Shape* shape,
    const uint8_t* at,
    const uint8_t* end,
    int room,
) except -1 nogil:
    cdef uint64_t oneofs = 0, bit
    cdef Store* child = NULL
    cdef Record record
    cdef Part* part
    while at < end:
        if store != NULL and store.numbers[at[0]] != NULL:
            at = pass_numbers(store.numbers, row, at, end)
            if at == NULL or at == end:
                return at != NULL
        at = checked_record(at, end, &record)
        if unlikely(at == NULL):
            return 0
        part = find_part(shape, record.tag >> 3)
        if unlikely(part == NULL or part.epoch > work.reader.epoch):
            if store != NULL and store.unknown != NULL:
                return 0
            work.has_dropped |= store != NULL and store.is_whole
            continue
        if store != NULL:
            child = store.children[part.index] if likely(part.index < store.child_count) else NULL
            if unlikely(part.oneof):
                bit = <uint64_t>1 << (part.oneof & 63)
                if oneofs & bit:
                    return 0
                oneofs |= bit
        if unlikely(part.is_list or part.is_map):
            if not pass_repeated(work, child, row, part, record, room):
                return 0
        elif unlikely(child != NULL and child.length > row):
            return 0
        elif unlikely(not pass_value(work, child, row, part, &record, room)):
            return 0
    return 1


cdef const uint8_t* pass_numbers(
    Store** numbers, size_t row, const uint8_t* at, const uint8_t* end
) except? NULL nogil:
    """Take the plain numbers that come next, and return where they end."""
    cdef Store* store
    cdef Record record
    cdef Value value
    while at < end and (store := numbers[at[0]]) != NULL:
        if at[0] & 7 == VARINT:
            at = checked_varint(at + 1, end, 10, &record.raw)
        else:
            at = checked_number(at + 1, end, at[0] & 7, &record.raw)
        if unlikely(at == NULL or store.length > row):
            return NULL
        start_row(store, row)
        record.payload = record.payload_end = at
        take_record(store.part, &record, &value)
        memcpy(store.values + row * store.width, &value.bits, 8)
    return at


cdef inline int pass_value(
    Work* work, Store* store, size_t row, Part* part, const Record* record, int room
) except -1 nogil:
    cdef Value value
    if unlikely(record.tag & 7 != part.wire_type):
        return 0
    if part.form < STRING:
        if unlikely(part.declared != NULL) and not is_declared(part, record.raw):
            return 0
        if store != NULL:
            start_row(store, row)
            take_record(part, record, &value)
            memcpy(store.values + row * store.width, &value.bits, 8)
        return 1
    if part.form == MESSAGE:
        return pass_child(work, store, row, part, record.payload, record.payload_end, room)
    if part.form == STRING and not is_text(work, record.payload, record.payload_end):
        return 0
    if store != NULL:
        start_row(store, row)
        if likely(
            record.raw <= 16 <= work.data_end - record.payload and store.size + 16 < store.room
        ):
            memcpy(store.values + store.size, record.payload, 16)
            store.size += record.raw
            store.offsets[row + 1] = store.size
        else:
            put_bytes(store, row, record.payload, record.raw)
    return 1


cdef inline bint is_text(const Work* work, const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef uint64_t words[2]
    cdef uint64_t masks[2]
    if likely(end - at <= 16 <= work.data_end - at):
        memcpy(words, at, 16)
        memcpy(masks, HIGH_THEN_ZERO + 16 - (end - at), 16)
        if likely(not (words[0] & masks[0] | words[1] & masks[1])):
            return True
    return is_utf8(at, end)


cdef bytes _MASKS = b"\x80" * 16 + bytes(16)
cdef const char* HIGH_THEN_ZERO = _MASKS


cdef int pass_child(
    Work* work,
    Store* store,
    size_t row,
    Part* part,
    const uint8_t* at,
    const uint8_t* end,
    int room,
) except -1 nogil:
    if unlikely(not room):
        return 0
    cdef Shape* shape = child_shape(part, &work.reader)
    if store == NULL:
        return pass_message(work, NULL, 0, shape, at, end, room - 1)
    start_row(store, row)
    if likely(store.kind == STRUCT):
        return pass_message(work, store, row, shape, at, end, room - 1)
    if store.kind == JSON:
        put_bytes(store, row, at, end - at)
        return pass_message(work, NULL, 0, shape, at, end, room - 1)
    return store.kind != SERIALIZED and pass_small(work, store, row, at, end)


cdef int pass_small(
    Work* work, Store* store, size_t row, const uint8_t* at, const uint8_t* end
) except -1 nogil:
    """Read a time, a wrapper or an empty message."""
    cdef bint is_wrapper = store.kind == WRAPPER
    cdef Value values[2]
    cdef Record record
    cdef Part* part
    if store.kind == EMPTY:
        store.values[row] = True
        return at == end
    values[0].bits = values[1].bits = 0
    if is_wrapper:
        values[0] = store.part.unset
    while at < end:
        at = checked_record(at, end, &record)
        if at == NULL or record.tag >> 3 > 2 - is_wrapper:
            return 0
        part = find_part(store.shape, record.tag >> 3)
        if part.form == MESSAGE or not pass_value(work, NULL, 0, part, &record, 0):
            return 0
        take_record(part, &record, &values[part.number - 1])
    if is_wrapper:
        put_scalar(work, store, row, &values[0])
    else:
        put_ticks(work, store, row, values[0].bits, values[1].bits)
    return work.fault < 0


cdef int pass_repeated(
    Work* work, Store* store, size_t row, Part* part, Record record, int room
) except -1 nogil:
    """Add one record to a list or map, which may have got others before."""
    cdef const uint8_t* end = record.payload_end
    cdef Store* items = NULL
    cdef size_t place = 0
    if store != NULL:
        if store.length <= row:
            start_row(store, row)
            store.offsets[row + 1] = store.offsets[row]
        items, place = store.children[0], store.offsets[row + 1]
    if part.is_map and store != NULL:
        if not pass_entry(work, store, row, place, part, &record, room):
            return 0
        place += 1
    elif part.form < STRING and record.tag & 7 == LENGTH_DELIMITED:
        record.tag = part.wire_type
        while record.payload < end:
            record.payload = checked_number(record.payload, end, part.wire_type, &record.raw)
            if record.payload == NULL or not pass_value(work, items, place, part, &record, 0):
                return 0
            place += 1
    elif pass_value(work, items, place, part, &record, room):
        place += 1
    else:
        return 0
    if store != NULL and place <= INT32_MAX:
        store.offsets[row + 1] = place
    return place <= INT32_MAX


cdef int pass_entry(
    Work* work, Store* store, size_t row, size_t place, Part* part, const Record* entry, int room
) except -1 nogil:
    cdef const uint8_t* at = entry.payload
    cdef size_t first = store.offsets[row], earlier
    cdef uint32_t number
    cdef Record record
    if entry.tag & 7 != LENGTH_DELIMITED or not room or place - first >= MOST_KEYS_COMPARED:
        return 0
    cdef Shape* shape = child_shape(part, &work.reader)
    for number in range(1, 3):
        at = checked_record(at, entry.payload_end, &record)
        if at == NULL or record.tag >> 3 != number:
            return 0
        part = shape.dense[number]
        if not pass_value(work, store.children[number - 1], place, part, &record, room - 1):
            return 0
    for earlier in range(first, place):
        if is_same_key(store.children[0], earlier, place):
            return 0
    return at == entry.payload_end


cdef inline bint is_same_key(const Store* keys, size_t one, size_t other) noexcept nogil:
    cdef size_t size = keys.width
    if size:
        return not memcmp(keys.values + one * size, keys.values + other * size, size)
    size = keys.offsets[one + 1] - keys.offsets[one]
    return size == <size_t>(keys.offsets[other + 1] - keys.offsets[other]) and not memcmp(
        keys.values + keys.offsets[one], keys.values + keys.offsets[other], size
    )


cdef void take_back(Store* store, size_t length) noexcept nogil:
    """Drop the rows from `length` on."""
    cdef uint32_t index
    if store == NULL or store.length <= length:
        return
    store.length = length
    if store.has_offsets and not store.child_count:
        store.size = store.offsets[length]
    for index in range(store.child_count):
        take_back(store.children[index], store.offsets[length] if store.has_offsets else length)
    take_back(store.unknown, length)
