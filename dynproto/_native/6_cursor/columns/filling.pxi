# Storing the values of a record that is DISTINCT, as arrow/_building.py specifies.

cdef enum:
    BILLION = 1_000_000_000


cdef int add_fields(
    Filling* work, const Store* owner, size_t row, const Value* message
) except -1 nogil:
    """It recurses no deeper than planning did, which left half of a small stack free."""
    cdef Cursor cursor
    cdef Value key, value
    cdef Store* store
    cdef size_t place
    open_cursor(&cursor, &work.reading, owner.table, message)
    while (rule := cursor.rule) != NULL:
        store = child_for(owner, cursor.record.tag, rule)
        if store == NULL:
            advance(&cursor)
            continue
        place = row
        if unlikely(rule.is_container):
            if rule.actions[cursor.record.tag & 7] == AS_PACKED:
                add_packed(store, row, rule, cursor.record.payload, cursor.record.end)
                advance(&cursor)
                continue
            place = add_item(store, row)
            if rule.action == AS_ENTRY:
                next_entry(&cursor, &key, &value)
                add_value(work, store.children[0], place, &key)
                add_value(work, store.children[1], place, &value)
                continue
            store = store.children[0]
        value = value_in(&cursor.record)
        add_value(work, store, place, &value)
        advance(&cursor)
    if unlikely(cursor.unknown != NULL):
        add_unknown(work, owner, row, cursor.unknown, message.end)
    return 0


cdef inline int add_value(
    Filling* work, Store* store, size_t row, const Value* value
) except -1 nogil:
    cdef Value message  # Only this needs an address.
    if likely(store.kind == SCALAR_COLUMN):
        return put_scalar(work, store, row, store.rule, value)
    start_row(store, row)
    message = value[0]
    if store.kind == STRUCT_COLUMN:
        return add_fields(work, store, row, &message)
    return add_other_message(work, store, row, &message)


cdef inline int put_scalar(
    Filling* work, Store* store, size_t row, const Rule* rule, const Value* value
) except -1 nogil:
    if store.width:
        return put_bits(store, row, rule, value.raw)
    cdef size_t size = store.size
    if unlikely(
        store.checks_text and not is_ascii(value.start, value.end)
        or value.raw > SLACK
        or work.readable_end - value.start < SLACK
        or size + value.raw >= store.room
        or row >= store.capacity
    ):
        return put_any_text(work, store, row, value.start, value.end)
    cdef uint8_t* is_set = store.is_set
    cdef int32_t* offsets = store.offsets
    memcpy(store.values + size, value.start, SLACK)
    offsets[row], offsets[row + 1] = size, size + value.raw
    store.size, store.length, is_set[row] = size + value.raw, row + 1, True
    return 0


cdef int put_any_text(
    Filling* work, Store* store, size_t row, const uint8_t* start, const uint8_t* end
) except -1 nogil:
    start_row(store, row)
    if store.checks_text and not is_utf8(start, end):
        note_fault(work, store)
        return 0
    return put_bytes(store, row, start, end - start)


cdef int add_packed(
    Store* store, size_t row, const Rule* rule, const uint8_t* at, const uint8_t* end
) except -1 nogil:
    cdef Store* items = store.children[0]
    cdef uint64_t raw = 0
    cdef size_t first = store.size, count = count_packed(at, end, rule.wire_type), index
    if not count:
        return 0
    add_item(store, row)
    start_row(items, first + count - 1)
    store.offsets[row + 1] = store.size = first + count
    memset(items.is_set + first, True, count)
    if rule.wire_type != VARINT:
        memcpy(items.values + first * items.width, at, end - at)
        return 0
    for index in range(first, first + count):
        at = read_varint(at, &raw)
        set_bits(items, index, rule, raw)
    return 0


cdef inline void note_fault(Filling* work, const Store* store) noexcept nogil:
    if work.fault < 0:
        work.fault = store.index


cdef int add_other_message(
    Filling* work, Store* store, size_t row, const Value* message
) except -1 nogil:
    cdef Value pair[2]
    if store.kind == SERIALIZED_COLUMN or store.kind == JSON_COLUMN:
        return put_bytes(store, row, message.start, message.end - message.start)
    cdef const uint8_t* unknown = read_pair(&work.reading, store.table, message, pair)
    if store.kind == EMPTY_COLUMN:
        store.values[row] = True
    elif store.kind == WRAPPER_COLUMN:
        put_scalar(work, store, row, store.rule, pair)
    else:
        put_ticks(work, store, row, <int64_t>pair[0].raw, <int32_t>pair[1].raw)
    return 0 if unknown == NULL else add_unknown(work, store, row, unknown, message.end)


cdef inline void put_ticks(
    Filling* work, Store* store, size_t row, int64_t seconds, int64_t nanos
) noexcept nogil:
    cdef int64_t ticks = 0, unit = work.ticks_per_second
    cdef int64_t bound = INT64_MAX // BILLION if unit == BILLION else INT64_MAX // unit
    cdef bint is_valid = nanos >= 0
    if store.kind == DURATION_COLUMN:
        is_valid = (seconds >= 0 and nanos >= 0) or (seconds <= 0 and nanos <= 0)
    if is_valid and -BILLION < nanos < BILLION and -bound < seconds < bound:
        ticks = seconds * unit + (nanos if unit == BILLION else nanos // (BILLION // unit))
        work.has_rounded |= unit != BILLION and nanos % (BILLION // unit) != 0
    else:
        note_fault(work, store)
    (<int64_t*>store.values)[row] = ticks


cdef int add_unknown(
    const Filling* work, const Store* owner, size_t row, const uint8_t* at, const uint8_t* end
) except -1 nogil:
    cdef Store* store = owner.unknown
    cdef int32_t epoch = work.reading.epoch
    cdef Record record
    while store != NULL and at < end:
        at = read_record(at, &record)
        if known_rule(owner.table, epoch, &record) == NULL and (
            store.takes_all or find_rule(owner.table, record.tag >> 3, epoch).number
        ):
            if store.length <= row:
                start_row(store, row)
            put_bytes(store, row, record.start, at - record.start)
    return 0
