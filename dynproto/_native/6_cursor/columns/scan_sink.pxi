# Filling the columns as the scan passes, which saves reading each record twice.

cdef struct Sink:
    Store* store  # of a message, or of a map for its entry
    size_t row


cdef Store NO_STORE
cdef Sink NO_SINK = Sink(&NO_STORE, 0)


cdef inline int take_value(Sink sink, uint32_t tag, Rule* rule, const Value* value) except -1 nogil:
    cdef Store* store = child_for(sink.store, tag, rule)
    cdef size_t row = sink.row
    if store == NULL:
        return 0
    if unlikely(rule.is_container):
        if rule.action == AS_PACKED:
            return add_packed(store, row, rule, value.start, value.end)
        row, store = add_item(store, row), store.children[0]
    return put_scalar(sink.store.work, store, row, rule, value)


cdef inline int take_records(Sink sink, Scan* scan, const Value* records) except -1 nogil:
    cdef Value copy = records[0]  # Only this needs an address.
    if sink.store.kind in (STRUCT_COLUMN, MAP_COLUMN) and scan.facts & DISTINCT:
        sink.store.work.reading.is_known = scan.facts & KNOWN
        add_fields(sink.store.work, sink.store, sink.row, &copy)
    return 0


cdef inline int enter_child(Sink sink, uint32_t tag, Rule* rule, Sink* inner) except -1 nogil:
    cdef Store* store = child_for(sink.store, tag, rule)
    inner[0] = NO_SINK
    if store != NULL:
        inner.store, inner.row = store, sink.row
        if rule.is_container:
            inner.row = add_item(store, sink.row)
            inner.store = store if rule.action == AS_ENTRY else store.children[0]
    return 0


cdef inline int leave_child(Sink sink, Sink inner, const Value* child) except -1 nogil:
    cdef Value copy = child[0]
    if inner.store != &NO_STORE:
        start_row(inner.store, inner.row)
        if unlikely(inner.store.kind != STRUCT_COLUMN):
            add_other_message(sink.store.work, inner.store, inner.row, &copy)
    return 0
