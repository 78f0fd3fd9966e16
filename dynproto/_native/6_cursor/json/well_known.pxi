# The types that have a JSON form of their own. Each has the fields that its name promises.

cdef bint print_well_known(
    Printing* call, Sink* sink, Table* table, const Value* message, int room
) except -1 nogil:
    """Return False for one that is to be written as any other message."""
    cdef int kind = table.well_known
    cdef Value pair[2]
    cdef Cursor cursor
    if call.keys == PATH_KEYS and kind != ANY:
        return False
    if call.keeps_unknown or kind in (ANY, TIMESTAMP, DURATION):
        if read_pair(&call.reading, table, message, pair) != NULL and call.keeps_unknown:
            decline()
    if kind == ANY:
        hold_gil(&call.released)
        return print_any(call, sink, table, pair, room)
    if kind == TIMESTAMP or kind == DURATION:
        print_time(call, sink, table, <int64_t>pair[0].raw, <int32_t>pair[1].raw)
        return True
    open_cursor(&cursor, &call.reading, table, message)
    if kind == FIELD_MASK:
        hold_gil(&call.released)
        print_mask(sink, cursor)
    elif kind == VALUE and (cursor.rule == NULL or cursor.rule.number == 1):
        print_null(sink)
    elif kind == VALUE and cursor.rule.form == DOUBLE and cursor.record.raw << 1 >> 53 == 0x7FF:
        decline()
    elif cursor.rule == NULL:
        print_unset(call, sink, table.rules)
    elif cursor.rule.epoch:
        decline()
    else:
        print_field(call, sink, &cursor, room)
    return True


cdef int print_time(
    Printing* call, Sink* sink, const Table* table, int64_t seconds, int64_t nanos
) except -1 nogil:
    cdef char text[LONGEST_TIME]
    cdef char* end
    if table.well_known == TIMESTAMP:
        end = put_timestamp(text, seconds, nanos)
    else:
        end = put_duration(text, seconds, nanos)
    if end != NULL:
        return print_ascii(sink, text, end - &text[0])
    hold_gil(&call.released)
    with gil:
        name = (<Layout>table.layout).descriptor.well_known_name
        return print_str(sink, printing_rules.time_text(name, seconds, nanos))


cdef int print_str(Sink* sink, str text) except -1:
    cdef Py_ssize_t size = 0
    cdef const char* start = PyUnicode_AsUTF8AndSize(<PyObject*>text, &size)
    return print_utf8(sink, start, size)


cdef int print_str_key(Sink* sink, str key) except -1:
    cdef Py_ssize_t size = 0
    cdef const char* start = PyUnicode_AsUTF8AndSize(<PyObject*>key, &size)
    return print_other_key(sink, start, size)


cdef int print_mask(Sink* sink, Cursor cursor) except -1 with gil:
    cdef Value value
    paths = []
    while (rule := cursor.rule) != NULL and rule.number == 1:
        next_value(&cursor, &value)
        paths.append(own(new_scalar(rule, &value)))
    return print_str(sink, printing_rules.mask_text(paths))


cdef bint print_any(
    Printing* call, Sink* sink, Table* table, const Value* pair, int room
) except -1 with gil:
    cdef JsonOptions options = <JsonOptions>call.options
    cdef bint is_python = call.keys == PATH_KEYS, is_open
    cdef Reading outside = call.reading
    cdef Value payload = pair[1]
    cdef Layout held = None
    if not pair[0].raw and not payload.raw and not is_python:
        finish(sink, c"}", begin(sink, c"{"))
        return True
    url, keeper = own(new_scalar(table.rules, pair)), None
    if not is_python:
        held = payload_layout(call, url)
    elif call.anys_above < DEFAULT_DEPTH:
        found = (<Layout>table.layout).descriptor.file.pool.type_for_url(url)
        held = None if found is None else layout_of(found)
    if held is not None:
        limit = DEPTH_CEILING if is_python else printing_rules.payload_limit(options.limit)
        keeper = read_payload(held, &call.reading, &payload, limit, call.keeps_unknown)
    if keeper is None and is_python:
        return False
    if room <= 1 or keeper is None and not call.keeps_unknown:
        decline()
    cdef PyObject* outer = begin(sink, c"{")
    print_str_key(sink, "type_url" if is_python else "@type")
    print_scalar(call, sink, table.rules, pair)
    if keeper is None:
        print_unknown(sink, &payload)
    else:
        table = table_of(held)
        is_open = not is_python and well_known(table) == ORDINARY
        if not is_open:
            print_str_key(sink, f"({held.descriptor.full_name})" if is_python else "value")
        call.anys_above += 1
        print_message(call, sink, table, &payload, room - 1, is_open)
        call.anys_above -= 1
    call.reading = outside
    finish(sink, c"}", outer)
    return True


cdef Layout payload_layout(Printing* call, url):
    """Return None for a type that the pool lacks."""
    if call.payload_layouts == NULL:
        call.payload_layouts = PyDict_New()
    cdef dict layouts = <dict>call.payload_layouts
    if url not in layouts:
        pool = (<JsonOptions>call.options).pool or (<Layout>call.root).descriptor.file.pool
        try:
            layouts[url] = printing_rules.payload_layout(pool, url)
        except SerializeToJsonError:
            layouts[url] = None
    return layouts[url]
