# The long way: a record that the scan accepted is read through the cursor, however it is spelt.

cdef inline int add_value(Work* work, Store* store, size_t row, const Value* value) except -1 nogil:
    start_row(store, row)
    if store.kind == SCALAR:
        return put_scalar(work, store, row, value)
    return add_message(work, store, row, value)


cdef inline int put_scalar(
    Work* work, Store* store, size_t row, const Value* value
) except -1 nogil:
    if store.width:
        put_bits(store, row, value.bits)
        return 0
    if store.part.form == STRING and not store.part.checks_utf8:
        if unlikely(not is_utf8(value.start, value.end)):
            note_fault(work, store)
            return 0
    return put_bytes(store, row, value.start, value.end - value.start)


cdef inline void note_fault(Work* work, const Store* store) noexcept nogil:
    if work.fault < 0:
        work.fault = store.index


cdef int add_message(Work* work, Store* store, size_t row, const Value* message) except -1 nogil:
    """It recurses no deeper than planning did, which left half of a small stack free."""
    cdef Cursor cursor
    cdef Value value
    cdef Store* child
    cdef Part* part
    if store.kind == SERIALIZED or store.kind == JSON:
        return put_serialized(work, store, row, message)
    open_cursor(&cursor, &work.reader, store.shape, message)
    if likely(store.kind == STRUCT):
        while (part := next_field(&cursor)) != NULL:
            child = store.children[part.index] if part.index < store.child_count else NULL
            if child == NULL:
                continue
            if part.is_list or part.is_map:
                add_container(work, child, row, &cursor)
            else:
                only_value(&cursor, &value)
                add_value(work, child, row, &value)
    elif store.kind == EMPTY:
        store.values[row] = True
    elif store.kind == WRAPPER:
        find_value(&cursor, 1, &value)
        put_scalar(work, store, row, &value)
    else:
        put_time(work, store, row, &cursor)
    if unlikely(cursor.has_unknown and store.unknown != NULL):
        add_unknown(store.unknown, row, &cursor)
    close_cursor(&cursor)
    return 0


cdef int add_container(Work* work, Store* store, size_t row, Cursor* cursor) except -1 nogil:
    cdef Value key, value
    cdef size_t place
    start_row(store, row)
    if store.kind == LIST:
        while next_value(cursor, &value):
            add_value(work, store.children[0], add_item(store, row), &value)
    else:
        while next_entry(cursor, &key, &value):
            place = add_item(store, row)
            add_value(work, store.children[0], place, &key)
            add_value(work, store.children[1], place, &value)
    return 0


cdef int put_serialized(Work* work, Store* store, size_t row, const Value* value) except -1 nogil:
    cdef Record record
    cdef uint32_t index
    work.is_canonical &= work.reader.is_canonical
    if not value.run_count:
        return put_bytes(store, row, value.start, value.end - value.start)
    for index in range(value.first_run, value.first_run + value.run_count):
        read_record(work.reader.runs[index].start, &record)
        put_bytes(store, row, record.payload, record.payload_end - record.payload)
    return 0


cdef void put_time(Work* work, Store* store, size_t row, Cursor* cursor) noexcept nogil:
    cdef int64_t seconds = 0, nanos = 0
    cdef Value value
    while next_field(cursor) != NULL:
        only_value(cursor, &value)
        if cursor.part.number == 1:
            seconds = value.bits
        elif cursor.part.number == 2:
            nanos = value.bits
    put_ticks(work, store, row, seconds, nanos)


cdef void put_ticks(
    Work* work, Store* store, size_t row, int64_t seconds, int64_t nanos
) noexcept nogil:
    cdef int64_t ticks = 0, unit = work.ticks_per_second
    cdef int64_t bound = INT64_MAX // BILLION if unit == BILLION else INT64_MAX // unit
    cdef bint is_valid = nanos >= 0
    if store.kind == DURATION:
        is_valid = (seconds >= 0 and nanos >= 0) or (seconds <= 0 and nanos <= 0)
    if is_valid and -BILLION < nanos < BILLION and -bound < seconds < bound:
        ticks = seconds * unit + (nanos if unit == BILLION else nanos // (BILLION // unit))
        work.has_rounded |= unit != BILLION and nanos % (BILLION // unit) != 0
    else:
        note_fault(work, store)
    (<int64_t*>store.values)[row] = ticks


cdef int add_unknown(Store* store, size_t row, const Cursor* cursor) except -1 with gil:
    cdef bytes records = unknown_of(cursor)
    start_row(store, row)
    return put_bytes(store, row, records, len(records))
