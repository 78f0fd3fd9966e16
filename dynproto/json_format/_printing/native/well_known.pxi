# The types that have a JSON form of their own. Each has the fields that its name promises.

cdef int write_well_known(Call call, Output out, Style style, Cursor* cursor, int room) except -1:
    if style == AS_VALUE:
        return write_value(call, out, cursor, room)
    if style == AS_ANY:
        return write_any(call, out, cursor, room)
    if style == AS_TIMESTAMP or style == AS_DURATION:
        return write_time(call, out, style, cursor)
    if next_field(cursor) != NULL and cursor.part.number == 1:
        if style == AS_MASK:
            return write_mask(call, out, cursor)
        return write_content(call, out, cursor, room)
    return out.text("") if style == AS_MASK else write_unset(call, out, cursor.shape.dense[1])


cdef inline int write_value(Call call, Output out, Cursor* cursor, int room) except -1:
    cdef Value value
    if next_field(cursor) == NULL or cursor.part.number == 1:
        return out.null()
    if cursor.part.number == 2:
        only_value(cursor, &value)
        if not isfinite(real_of(cursor.part, &value)):
            return call.refuse(rules.not_finite(real_of(cursor.part, &value)))
    return write_content(call, out, cursor, room)


cdef int write_time(Call call, Output out, Style style, const Cursor* cursor) except -1:
    cdef char text[LONGEST_TIME]
    cdef Value seconds, nanos
    cdef char* end
    find_value(cursor, 1, &seconds)
    find_value(cursor, 2, &nanos)
    if style == AS_TIMESTAMP:
        end = put_timestamp(text, seconds.bits, nanos.bits)
    else:
        end = put_duration(text, seconds.bits, nanos.bits)
    if end != NULL:
        return out.plain(text, end - &text[0])
    name = (<Layout>cursor.shape.layout).descriptor.well_known_name
    try:
        return out.text(rules.time_text(name, <int64_t>seconds.bits, <int64_t>nanos.bits))
    except SerializeToJsonError as error:
        return call.refuse(error)


cdef int write_mask(Call call, Output out, Cursor* cursor) except -1:
    cdef Value value
    paths = []
    while next_value(cursor, &value):
        paths.append(object_of(cursor.part, &value))
    try:
        return out.text(rules.mask_text(paths))
    except SerializeToJsonError as error:
        return call.refuse(error)


cdef int write_any(Call call, Output out, const Cursor* cursor, int room) except -1:
    cdef int epoch = call.reader.epoch, is_refused = False
    cdef bint is_canonical = call.reader.is_canonical
    cdef Value url, payload
    cdef Layout held
    find_value(cursor, 1, &url)
    find_value(cursor, 2, &payload)
    outer = out.open(c"{")
    if url.start < url.end or payload.start < payload.end:
        try:
            held = open_payload(call, object_of(cursor.shape.dense[1], &url), &payload, room - 1)
        except SerializeToJsonError as error:
            return call.refuse(error)
        out.text_key("@type")
        out.string(cursor.shape.dense[1], &url)
        is_refused = write_payload(call, out, shape_of(held), &payload, room - 1)
        call.reader.epoch, call.reader.is_canonical = epoch, is_canonical
    out.close(c"}", outer)
    return is_refused


cdef Layout open_payload(Call call, url, const Value* payload, int room):
    """Return its type, and set the reader to it."""
    if room <= 0:
        raise rules.too_deep_error(call.limit)
    if call.payload_layouts is None:
        call.payload_layouts = {}
        call.pool = call.pool or (<Layout>call.root.layout).descriptor.file.pool
    cdef Layout held = call.payload_layouts.get(url)
    if held is None:
        held = call.payload_layouts[url] = rules.payload_layout(call.pool, url)
    if held is None or not accept_bytes(
        &call.reader, held, call.keeper, payload, rules.payload_limit(call.limit)
    ):
        # A parse words the fault, unless that is the scan's lack of stack.
        data = (<const char*>payload.start)[:payload.end - payload.start]
        rules.parse_payload(held, data, call.limit)
        raise SerializeToJsonError(OUT_OF_STACK)
    return held


cdef int write_payload(
    Call call, Output out, Shape* shape, const Value* payload, int room
) except -1:
    cdef Cursor cursor
    _owner = <object>shape.owner
    if (<TypeNote>type_note(shape)).style != AS_OBJECT:
        out.text_key("value")
        return write_message(call, out, shape, payload, room)
    open_cursor(&cursor, &call.reader, shape, payload)
    cdef int is_refused = write_members(call, out, &cursor, room)
    close_cursor(&cursor)
    return is_refused
