# Reading a run, the adjacent records of one repeated field, into its container.
#
# Each caller holds the container and the run's buffer.

cdef inline const uint8_t* end_of_run(Span* span, Record* first) noexcept:
    cdef const uint8_t* p = first.end
    cdef Record record
    # Comparing the first byte spares reading the next field's record twice.
    while p < span.start + span.size and p[0] == first.start[0]:
        read_record(p, &record)
        if record.tag != first.tag:
            break
        p = record.end
    return p


cdef int extend_list(ContainerStore container, Rule* rule, Span* run) except -1:
    cdef const uint8_t* p = run.start
    cdef Record record
    cdef MessageStore child
    if container._field.empty_array is not None:
        return extend_array(container._items, rule, run)
    cdef list items = <list>container._items
    while p < run.start + run.size:
        p = read_record(p, &record)
        if container._field.is_message:
            child = child_over(container._field.child, inside(run, &record))
            items.append(child)
            child._owner_ = <PyObject*>container
        elif rule.actions[record.tag & 7] != AS_PACKED:
            items.append(read_scalar(rule, &record))
        else:
            while record.payload < p:
                record.payload = read_varint(record.payload, &record.raw)
                items.append(record.raw != 0)
    return 0


cdef int extend_array(object items, Rule* rule, Span* run) except -1:
    cdef const uint8_t* p = run.start
    cdef const uint8_t* cursor
    cdef Record record
    cdef uint64_t raw = 0
    cdef Py_ssize_t index, count
    cdef int kind = rule.kind
    cdef char* elements
    while p < run.start + run.size:
        p = read_record(p, &record)
        index = Py_SIZE(<PyObject*>items)
        if record.tag & 7 != LENGTH_DELIMITED:
            store_raw(kind, lengthen(items, 1), index, record.raw)
            continue
        count = count_packed(record.payload, p, rule.wire_type)
        if not count:
            continue
        elements, cursor = lengthen(items, count), record.payload
        if rule.wire_type != VARINT:
            memcpy(elements + index * width_of(rule.wire_type), cursor, p - cursor)
            continue
        while cursor < p:
            cursor = read_varint(cursor, &raw)
            store_raw(kind, elements, index, raw)
            index += 1
    return 0


cdef int extend_closed(ContainerStore container, Rule* rule, Span* run, Body* body) except -1:
    """Undeclared values become unknown fields, one record each."""
    cdef const uint8_t* p = run.start
    cdef uint8_t unpacked[2 * MAX_VARINT_BYTES]
    cdef uint8_t* end = unpacked + sizeof(unpacked)
    cdef Record record
    while p < run.start + run.size:
        p = read_record(p, &record)
        while record.payload < p:
            record.payload = read_varint(record.payload, &record.raw)
            if is_declared(rule, record.raw):
                append(container, <int32_t>record.raw)
            elif record.tag & 7 == VARINT:
                add_unknown(body, record.start, p, run.epoch)
            else:
                record.start = prepend_varint(prepend_varint(end, record.raw), record.tag & ~7U)
                add_unknown(body, record.start, end, run.epoch)
    return 0


cdef int extend_map(ContainerStore container, Rule* rule, Span* run, Body* body) except -1:
    """An entry that holds an unknown field is an unknown field as a whole, and goes to `body`."""
    cdef const uint8_t* p = run.start
    cdef Table* table = rule.child
    cdef Record record
    while p < run.start + run.size:
        p = read_record(p, &record)
        if not read_entry(container, table, inside(run, &record)):
            add_unknown(body, record.start, p, run.epoch)
    return 0


cdef inline bint read_entry(ContainerStore container, Table* table, Span entry) except -1:
    cdef Field field = container._field
    cdef const uint8_t* p = entry.start
    cdef Span piece
    cdef Record part
    cdef Rule* rule
    cdef int action
    key, value = field.key.default, None
    while p < entry.start + entry.size:
        p = read_record(p, &part)
        rule = find_rule(table, part.tag >> 3, entry.epoch)
        action = rule.actions[part.tag & 7]
        if action == AS_UNKNOWN or action == AS_CLOSED_ENUM and not is_declared(rule, part.raw):
            return False
        if rule == table.rules:
            key = read_scalar(rule, &part)
        elif not field.value.is_message:
            value = read_scalar(rule, &part)
        elif value is None:
            value = child_over(field.value.child, inside(&entry, &part))
        else:
            piece = inside(&entry, &part)
            merge_below(<MessageStore>value, &piece)
    if value is None:
        value = new_child(field.value.child) if field.value.is_message else field.value.default
    enter(container, key, value)
    return True


cdef bint are_all_entries(Rule* rule, Span* run) noexcept:
    """Say whether no record of a map's run is an unknown field."""
    cdef const uint8_t* p = run.start
    cdef Record entry
    while p < run.start + run.size and not run.facts & KNOWN:
        p = read_record(p, &entry)
        if not is_known_entry(rule, &entry):
            return False
    return True


cdef inline bint is_known_entry(const Rule* rule, const Record* entry) noexcept nogil:
    cdef const uint8_t* p = entry.payload
    cdef const Rule* parts = rule.child.rules  # A map's table is made with its holder's.
    cdef Record part
    while p < entry.end:
        p = read_record(p, &part)
        if part.tag != parts[1].tag:
            if part.tag != parts[0].tag:
                return False
        elif parts[1].is_closed and not is_declared(&parts[1], part.raw):
            return False
    return True


cdef inline bint can_join(Span* first, Span* second) noexcept:
    """Joining copies both, so the second must be large enough to keep many merges linear."""
    return (
        first.epoch == second.epoch
        and second.size >= first.size // 4
        and <uint64_t>first.size + second.size <= INT32_MAX
    )


cdef Deferred joined(Rule* rule, Span* first, Span* second):
    cdef bytes data = blank_bytes(first.size + second.size)
    cdef char* p = PyBytes_AS_STRING(<PyObject*>data)
    memcpy(p, first.start, first.size)
    memcpy(p + first.size, second.start, second.size)
    cdef int facts = first.facts & second.facts & ~(CANONICAL if rule.is_packed else 0)
    return defer(span_over(data, first.epoch, max(first.height, second.height), facts))
