# Encoding messages, last field first.
#
# Making a table or opening a span can run Python code. So a node is held while it is written, and
# slots and lengths are read afresh after each one.

cdef inline int enter_level(Writer* writer, int room) except -1:
    if unlikely(room < writer.least_room or is_within(writer.reserve)):
        return enter_new_depth(writer, room)
    return 0


cdef int enter_new_depth(Writer* writer, int room) except -1:
    if room < 0:
        raise too_deep_to_encode(writer.depth_limit)
    if room >= writer.least_room or is_within(writer.reserve):
        raise EncodeError(OUT_OF_STACK)
    writer.least_room = room
    return 0


cdef inline int write_message(
    Writer* writer, Table* table, MessageStore message, int room
) except -1:
    enter_level(writer, room)
    if message._span_.buffer == NULL:
        return write_body(writer, table, message, room)
    return write_unchanged(writer, table, message, room)


cdef int write_unchanged(Writer* writer, Table* table, MessageStore message, int room) except -1:
    if not is_opened(message) or can_copy(&message._span_, writer.deterministic, room):
        return write_span(writer, table, message._span_, room)
    return write_body(writer, table, message, room)


cdef int write_body(Writer* writer, Table* table, MessageStore message, int room) except -1:
    cdef Body* body = &message._body_
    cdef int32_t index = table.count
    cdef Rule* rule
    cdef PyObject* value
    cdef uint64_t seen = 0
    cdef uint32_t last_number = UINT32_MAX
    if unlikely(body.unknown != NULL):
        write_bytes(
            writer, <uint8_t*>PyByteArray_AS_STRING(body.unknown), Py_SIZE(body.unknown), NULL
        )
        if message._layout_.is_extendable and body.unknown_epoch != writer.epoch:
            writer.is_of_one_epoch = False
    while True:
        # Even a reader can add slots to a sparse body, so there only a number keeps its place.
        if unlikely(body.fields != NULL):
            index = sparse_index(body, last_number) - 1
            while index >= 0 and body.slots[index] == NULL:
                index -= 1
        else:
            index = write_plain(writer, table.rules, body.slots, min(index, body.capacity), &seen)
        if index < 0 or unlikely(writer.has_stopped):
            break
        value = body.slots[index]
        if likely(body.fields == NULL):
            rule = &table.rules[index]
        else:
            rule = <Rule*>(<Field>body.fields[index]).rule
            if unlikely(rule == NULL):
                rule_of(<Field>body.fields[index])
                continue
            if rule.epoch > writer.epoch:
                writer.is_of_one_epoch = False
        last_number = rule.number
        if unlikely(is_deferred(value)):
            write_span(writer, table, (<Deferred>value).span, room)
        elif rule.plain:
            write_scalar(writer, rule, value)
        elif (<Node>value)._unset_ != NULL:
            continue
        else:
            write_node(writer, table, rule, value, room)
        seen |= rule.bit
    if unlikely(seen & table.expected != table.expected):
        writer.facts &= table.facts_otherwise
    return 0


cdef inline int32_t write_plain(
    Writer* writer, Rule* rules, PyObject** slots, int32_t index, uint64_t* seen
) noexcept:
    """Write the short scalars of a dense body before `index`. Return the next slot left, or -1."""
    cdef uint8_t* p = writer.cursor
    cdef uint8_t* floor = writer.floor + SHORT_RECORD
    cdef uint8_t* before
    cdef uint64_t bits = 0
    cdef PyObject* value
    cdef Rule* rule
    while (index := index - 1) >= 0:
        value = slots[index]
        if value == NULL:
            continue
        rule = rules + index
        if not rule.plain or unlikely(p < floor):
            break
        if rule.plain == PLAIN_VARINT:
            before = put_varint(p, low_bits_of(value))
        elif rule.plain == PLAIN_NUMBER:
            before = put_number(p, rule.wire_type, raw_from_number(rule.kind, value))
        elif (before := put_short_text(p, value)) == NULL:
            break
        bits |= rule.bit
        p = put_varint(before, rule.tag)
    writer.cursor = p
    seen[0] |= bits
    return index


cdef inline int write_node(
    Writer* writer, Table* table, Rule* rule, PyObject* value, int room
) except -1:
    node = <object>value
    if rule.is_container:
        return write_container(writer, table, rule, <ContainerStore>node, room)
    if unlikely(table.is_message_set):
        return write_item(writer, rule, <MessageStore>node, room)
    return write_child(writer, rule, <MessageStore>node, room)


cdef inline bint write_short_text(Writer* writer, Rule* rule, PyObject* value) noexcept:
    cdef uint8_t* p = NULL
    if likely(writer.cursor - writer.floor >= SHORT_RECORD):
        p = put_short_text(writer.cursor, value)
    if p != NULL:
        writer.cursor = put_varint(p, rule.tag)
    return p != NULL


cdef inline int write_scalar(Writer* writer, Rule* rule, PyObject* value) except -1:
    cdef const char* start
    cdef Py_ssize_t size = 0
    if rule.wire_type != LENGTH_DELIMITED:
        return write_number(writer, rule, raw_from_number(rule.kind, value))
    if PyBytes_CheckExact(value):
        start, size = PyBytes_AS_STRING(value), Py_SIZE(value)
    elif PyUnicode_IS_ASCII(value):
        start, size = <char*>PyUnicode_DATA(value), PyUnicode_GET_LENGTH(value)
    else:
        start = PyUnicode_AsUTF8AndSize(value, &size)
    if unlikely(size >= LEAST_SHARED) and writer.stops_at_large:
        writer.has_stopped = True
    return write_delimited(writer, rule.tag, <const uint8_t*>start, size, value)


cdef inline uint64_t end_child(Writer* writer, Rule* rule) except? 0:
    """Write what follows a child, and return the mark that `start_child` needs."""
    if unlikely(rule.wire_type == START_GROUP):
        write_varint(writer, rule.tag + 1)
    return written(writer)


cdef inline int start_child(Writer* writer, Rule* rule, uint64_t mark) except -1:
    if unlikely(rule.wire_type == START_GROUP):
        return write_varint(writer, rule.tag)
    return write_header(writer, rule.tag, written(writer) - mark)


cdef inline int write_child(Writer* writer, Rule* rule, MessageStore child, int room) except -1:
    cdef uint64_t mark = end_child(writer, rule)
    write_message(writer, child_table(rule, writer.epoch), child, room - 1)
    return start_child(writer, rule, mark)


cdef int write_item(Writer* writer, Rule* rule, MessageStore child, int room) except -1:
    write_varint(writer, ITEM_END)
    cdef uint64_t mark = written(writer)
    write_message(writer, child_table(rule, writer.epoch), child, room - 1)
    write_header(writer, ITEM_PAYLOAD, written(writer) - mark)
    write_header(writer, ITEM_NUMBER, rule.number)
    return write_varint(writer, ITEM_START)


cdef int write_container(
    Writer* writer, Table* table, Rule* rule, ContainerStore container, int room
) except -1:
    cdef PyObject* items = <PyObject*>container._items
    if rule.action == AS_ENTRY:
        entries = container._items
        return write_map(writer, rule, <dict>entries, room)
    if container._holds_messages:
        return write_elements(writer, table, rule, container, room)
    # Writing scalars runs no Python.
    cdef Py_ssize_t index = Py_SIZE(items)
    cdef uint64_t mark = written(writer)
    if not index:
        return 0
    if PyList_CheckExact(items):
        while index:
            index -= 1
            if not write_short_text(writer, rule, PyList_GET_ITEM(items, index)):
                write_scalar(writer, rule, PyList_GET_ITEM(items, index))
    elif unlikely(index >= LEAST_SHARED // 4) and writer.stops_at_large:
        writer.has_stopped = True
    else:
        write_array(writer, rule, (<array.array>items).data.as_voidptr, index)
    return write_header(writer, rule.tag, written(writer) - mark) if rule.is_packed else 0


cdef inline int write_elements(
    Writer* writer, Table* table, Rule* rule, ContainerStore container, int room
) except -1:
    items = container._items
    cdef Py_ssize_t index = Py_SIZE(<PyObject*>items)
    cdef bint looks_ahead = index > LEAST_PREFETCHED
    while index and likely(not writer.has_stopped):
        if looks_ahead and container._unmade == NULL:
            prefetch_elements(<PyObject*>items, index - 1, -1)
        element = <object>PyList_GET_ITEM(<PyObject*>items, index - 1)
        if likely(element is not None):
            write_child(writer, rule, <MessageStore>element, room)
            index -= 1
        else:
            index = write_unmade(writer, table, container, index - 1, room)
        index = min(index, Py_SIZE(<PyObject*>items))
    return 0


cdef Py_ssize_t write_unmade(
    Writer* writer, Table* table, ContainerStore container, Py_ssize_t last, int room
) except -1:
    """Write the unmade elements that lie side by side up to `last`, and return the first."""
    cdef Unmade* unmade = unmade_of(container)
    cdef Place* places = unmade.places
    cdef PyObject* items = <PyObject*>container._items
    cdef Py_ssize_t first = last
    while (
        first
        and PyList_GET_ITEM(items, first - 1) == <PyObject*>None
        and places[first - 1].end == places[first].start
    ):
        first -= 1
    write_span(writer, table, records_at(unmade, first, last), room)
    return first


cdef int write_array(Writer* writer, Rule* rule, void* elements, Py_ssize_t count) except -1:
    cdef int kind = rule.kind
    cdef Py_ssize_t index, batch
    cdef uint8_t* p
    if not rule.is_packed:
        for index in reversed(range(count)):
            write_number(writer, rule, load_raw(kind, elements, index))
    elif rule.wire_type != VARINT:
        write_bytes(writer, <uint8_t*>elements, count * width_of(rule.wire_type), NULL)
    else:
        while count:
            batch = min(count, 64)
            reserve(writer, batch * MAX_VARINT_BYTES)
            p = writer.cursor
            for index in reversed(range(count - batch, count)):
                p = put_varint(p, load_raw(kind, elements, index))
            writer.cursor = p
            count -= batch
    return 0


cdef int write_map(Writer* writer, Rule* rule, dict entries, int room) except -1:
    cdef Py_ssize_t position = 0
    cdef size_t base = writer.scratch.size
    cdef PyObject* key = NULL
    cdef PyObject* value = NULL
    if len(entries) > 1:
        writer.facts &= ~SORTED
        if writer.deterministic:
            for each in reversed(sorted_keys(entries)):
                held = entries.get(each)
                if held is not None:
                    write_entry(writer, rule, each, held, room)
            return 0
    # A dict can only be walked forwards, so first note where each entry is.
    for _ in range(len(entries)):
        (<Py_ssize_t*>push(&writer.scratch, sizeof(position)))[0] = position
        PyDict_Next(<PyObject*>entries, &position, NULL, NULL)
    while writer.scratch.size > base:
        writer.scratch.size -= sizeof(position)
        position = (<Py_ssize_t*>(writer.scratch.items + writer.scratch.size))[0]
        if PyDict_Next(<PyObject*>entries, &position, &key, &value):
            each, held = <object>key, <object>value
            write_entry(writer, rule, each, held, room)
    return 0


cdef int write_entry(Writer* writer, Rule* rule, object key, object value, int room) except -1:
    cdef Rule* parts = child_table(rule, writer.epoch).rules
    cdef uint64_t mark = written(writer)
    enter_level(writer, room - 1)
    if parts[1].kind == TYPE_MESSAGE or parts[1].kind == TYPE_GROUP:
        write_child(writer, &parts[1], <MessageStore>value, room - 1)
    elif not write_short_text(writer, &parts[1], <PyObject*>value):
        write_scalar(writer, &parts[1], <PyObject*>value)
    if not write_short_text(writer, &parts[0], <PyObject*>key):
        write_scalar(writer, &parts[0], <PyObject*>key)
    return write_header(writer, rule.tag, written(writer) - mark)
