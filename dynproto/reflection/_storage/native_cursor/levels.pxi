# Opening one level: its records are noted as runs, and put in order if they are not.

cdef enum:
    # A MessageSet item is a group that holds an extension's number and its bytes.
    ITEM_START = 1 << 3 | 3
    ITEM_NUMBER = 2 << 3 | 0
    ITEM_PAYLOAD = 3 << 3 | 2


# What noting has found so far.
cdef struct Order:
    uint32_t last_number
    uint64_t oneofs  # a bit for each that was met; two may share one
    bint is_tidy  # each field has one run, in order, and nothing overwrites or clears


cdef int open_cursor(
    Cursor* cursor, Reader* reader, Shape* shape, const Value* message
) except -1 nogil:
    cdef Order order = Order(0, 0, True)
    cdef Record record
    cdef uint32_t index
    cursor.reader, cursor.shape, cursor.message = reader, shape, message[0]
    cursor.base = cursor.ahead = reader.size
    cursor.has_unknown = False
    if likely(message.run_count == 0):
        note_records(cursor, &order, message.start, message.end)
    for index in range(message.run_count):
        read_record(reader.runs[message.first_run + index].start, &record)
        note_records(cursor, &order, record.payload, record.payload_end)
    if unlikely(not order.is_tidy):
        tidy(reader, cursor.base)
    cursor.limit = reader.size
    return 0


cdef inline int note_records(
    Cursor* cursor, Order* order, const uint8_t* at, const uint8_t* end
) except -1 nogil:
    cdef Reader* reader = cursor.reader
    cdef const Shape* shape = cursor.shape
    cdef const uint8_t* start
    cdef Record record, copy
    cdef Run* last = NULL
    cdef Run run
    cdef Part* part
    while at < end:
        start = at
        at = read_record(at, &record)
        part = known_part(shape, reader, record.tag)
        if unlikely(part == NULL or part.is_map or not is_plainly_known(part, &record)):
            copy, run = record, Run(part, start, at, 0)
            cursor.has_unknown |= classify(reader, shape, &copy, &run)
            if run.part == NULL:
                continue
            part, start, record.end = run.part, run.start, run.end
        if unlikely(<uint32_t>record.raw == 0) and not part.has_presence:
            if part.is_list and part.form < STRING and record.payload == at:
                continue
            order.is_tidy &= part.is_list or part.is_map
        if last != NULL and last.part == part:
            if (part.is_list or part.is_map) and last.end == start:
                last.end = record.end
                continue
            if part.form != MESSAGE and not part.is_list:
                last.start, last.end = start, at
                continue
        check_order(order, part)
        last = push_run(reader)
        last.part, last.start, last.end = part, start, record.end
    return 0


cdef inline bint is_plainly_known(const Part* part, const Record* record) noexcept nogil:
    return part.declared == NULL or record.tag & 7 == VARINT and is_declared(part, record.raw)


cdef inline void check_order(Order* order, const Part* part) noexcept nogil:
    cdef uint64_t bit = <uint64_t>(part.oneof != 0) << (part.oneof & 63)
    if part.number <= order.last_number or order.oneofs & bit:
        order.is_tidy = False
    order.last_number = part.number
    order.oneofs |= bit


cdef int classify(Reader* reader, const Shape* shape, Record* record, Run* run) except -1 nogil:
    """Settle a record that its tag does not, and return whether any of it is unknown.

    `run` starts as the record and its `known_part`. It ends as what is known, or with no part.
    """
    cdef Part* part = run.part
    cdef const uint8_t* at = record.payload
    cdef bint has_declared = False, has_undeclared = False
    cdef uint64_t raw = 0
    if part == NULL:
        if shape.is_message_set and record.tag == ITEM_START:
            find_item(reader, shape, record, run)
        return run.part == NULL
    if part.is_map:
        has_declared = is_known_entry(reader, child_shape(part, reader), record)
        has_undeclared = not has_declared
    while part.declared != NULL and at < record.end:
        at = read_varint(at, &raw)
        if is_declared(part, raw):
            has_declared = True
        else:
            has_undeclared = True
    if not has_declared:
        run.part = NULL
    return has_undeclared


cdef void find_item(
    const Reader* reader, const Shape* shape, const Record* item, Run* run
) noexcept nogil:
    """Make `run` the payload of a MessageSet item, if it is known. The first of each half wins."""
    cdef const uint8_t* at = item.payload
    cdef const uint8_t* payload = NULL
    cdef bint has_number = False
    cdef Part* part = NULL
    cdef Record record
    while at < item.payload_end:
        read_record(at, &record)
        if record.tag == ITEM_NUMBER and not has_number:
            part, has_number = find_part(shape, <uint32_t>record.raw), True
        elif record.tag == ITEM_PAYLOAD and payload == NULL:
            payload = at
        at = record.end
    if payload != NULL and part != NULL and part.epoch <= reader.epoch and part.form == MESSAGE:
        run[0] = Run(part, payload, read_record(payload, &record), 0)


cdef bint is_known_entry(
    const Reader* reader, const Shape* shape, const Record* entry
) noexcept nogil:
    """An entry that holds an unknown field is an unknown field as a whole."""
    cdef const uint8_t* at = entry.payload
    cdef const Part* part
    cdef Record record
    while at < entry.payload_end:
        at = read_record(at, &record)
        part = known_part(shape, reader, record.tag)
        if part == NULL or part.declared != NULL and not is_declared(part, record.raw):
            return False
    return True


cdef void tidy(Reader* reader, uint32_t base) noexcept nogil:
    """Drop the runs that later ones undo, and put the rest in order of number."""
    cdef Run* runs = reader.runs + base
    cdef uint32_t count = reader.size - base, kept = 0, index, first, stop = 0
    cdef const Part* part
    for index in range(count):
        runs[index].rank = runs[index].part.oneof or runs[index].part.number
    sort_by_rank(runs, count)
    while stop < count:
        first = stop
        while stop < count and runs[stop].rank == runs[first].rank:
            stop += 1
        part, index = runs[stop - 1].part, stop - 1
        if part.is_list or part.form == MESSAGE:
            while index > first and runs[index - 1].part == part:
                index -= 1
        elif not part.has_presence and is_zero(&runs[index]):
            continue
        for index in range(index, stop):
            runs[kept] = runs[index]
            runs[kept].rank = part.number
            kept += 1
    sort_by_rank(runs, kept)
    reader.size = base + kept


cdef inline bint is_zero(const Run* run) noexcept nogil:
    cdef Record record
    cdef Value value
    read_token(run.start, &record)
    take_record(run.part, &record, &value)
    return value.bits == 0


cdef void order_fields(
    Cursor* cursor, uint32_t (*rank)(const Part*) noexcept nogil
) noexcept nogil:
    """Have a cursor that was just opened give its fields by rank, and by number within one."""
    cdef Run* runs = cursor.reader.runs + cursor.base
    cdef uint32_t index
    for index in range(cursor.limit - cursor.base):
        runs[index].rank = rank(runs[index].part)
    sort_by_rank(runs, cursor.limit - cursor.base)


cdef inline Run* push_run(Reader* reader) except NULL nogil:
    """Return room for a run. Earlier ones may have moved."""
    if unlikely(reader.size == reader.capacity):
        grow_runs(reader)
    reader.size += 1
    return &reader.runs[reader.size - 1]


cdef int grow_runs(Reader* reader) except -1 nogil:
    cdef bint is_first = reader.runs == reader.first_runs
    cdef size_t capacity = 2 * <size_t>reader.capacity
    cdef void* runs = NULL
    if capacity <= UINT32_MAX:
        runs = realloc(NULL if is_first else reader.runs, capacity * sizeof(Run))
    if runs == NULL:
        return out_of_memory()
    if is_first:
        memcpy(runs, reader.first_runs, sizeof(reader.first_runs))
    reader.runs, reader.capacity = <Run*>runs, capacity
    return 0


cdef int out_of_memory() except -1 with gil:
    raise MemoryError


cdef void stop_reader(Reader* reader) noexcept nogil:
    if reader.runs != reader.first_runs:
        free(reader.runs)
    start_reader(reader, reader.epoch)


cdef bint find_value(const Cursor* cursor, uint32_t number, Value* value) noexcept nogil:
    """Read a field that the type has and that is not repeated. If it is not set, its default."""
    cdef Cursor seeker = cursor[0]
    seeker.ahead = seeker.base
    while next_field(&seeker) != NULL:
        if seeker.part.number == number:
            only_value(&seeker, value)
            return True
    value[0] = find_part(cursor.shape, number).unset
    return False


cdef Py_ssize_t count_values(const Cursor* cursor) noexcept nogil:
    """Return how many more values `next_value` would give."""
    cdef Cursor counter = cursor[0]
    cdef Py_ssize_t count = 0
    cdef Value value
    while next_value(&counter, &value):
        count += 1
    return count


cdef void find_group_end(Record* group) noexcept nogil:
    cdef Record token = group[0]
    cdef Py_ssize_t depth = 1
    while depth:
        read_token(token.end, &token)
        depth += (token.tag & 7 == START_GROUP) - (token.tag & 7 == END_GROUP)
    group.payload_end, group.end = token.start, token.end
