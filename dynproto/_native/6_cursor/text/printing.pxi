# Messages and their fields, as text_format/_printing/from_values.py specifies them.

cdef enum:
    # Room for all that follows a name on its line, but for a string or an enum's name.
    LINE_ROOM = 48

cdef Py_ssize_t PIECE = PIECE_SIZE


cdef struct Printing:
    Buffer out
    Reading reading
    Reserve reserve
    void* released  # this thread's state, while it does not hold the GIL
    PyObject* style
    PyObject* write  # or NULL
    bint has_short_lists, has_colon, for_display, shortens, as_upb, was_cut
    bint orders_fields, sorts_maps, signs_keys
    int names, kept_in_text, kept_in_bytes, limit, shown_depth
    Py_ssize_t pad, step
    char line_end, opener


def text_from_bytes(MessageStore message, Style style, write):
    cdef Printing call
    cdef Value value
    if style.message_formatter or style.float_format is not None or style.double_format is not None:
        return None
    memset(&call, 0, sizeof(call))
    take_style(&call, style)
    call.reserve, call.write = stack_reserve(), NULL if write is None else <PyObject*>write
    try:
        keeper = start_reading(message, &call.reading, &value)
        if keeper is None:
            return None
        start_buffer(&call.out, 4 * value.raw if write is None else 0)
        print_top(&call, table_of(message._layout_), &value)
        return take_text(&call.out), call.was_cut
    except (DecodeError, EncodeError):
        if write is None:
            return None
        raise
    finally:
        release_buffer(&call.out)


cdef int take_style(Printing* call, Style style) except -1:
    call.style, call.limit, call.shown_depth = <PyObject*>style, style.limit, style.shown_depth
    call.as_upb, call.signs_keys = style.upb_order is not None, style.upb_order != "unsigned"
    call.has_short_lists, call.has_colon = style.use_short_repeated_primitives, style.force_colon
    call.for_display, call.shortens = style.for_display, style.shortens
    call.orders_fields, call.sorts_maps = style.use_index_order, True
    call.names = PLAIN_NAMES if call.as_upb else NUMBERS if style.use_field_number else USUAL_NAMES
    call.kept_in_text = UTF8_TOO if style.as_utf8 else NOTHING_MORE
    call.kept_in_bytes = QUOTES_TOO if style.has_bare_quotes else NOTHING_MORE
    call.pad, call.opener = len(" " * style.indent), c"<" if style.pointy_brackets else c"{"
    call.step, call.line_end = (0, c" ") if style.as_one_line else (2, c"\n")
    return 0


cdef int print_top(Printing* call, Table* table, const Value* message) except -1 nogil:
    if message.raw >= LEAST_WITHOUT_GIL and call.write == NULL and not call.as_upb:
        call.released = PyEval_SaveThread()
    try:
        return print_message(call, table, message, 1)
    finally:
        hold_gil(&call.released)


cdef inline const TextLabel* label_of(Printing* call, Rule* rule) except NULL nogil:
    cdef const TextLabel* label = <TextLabel*>acquire_pointer(&rule.labels[<int>FOR_TEXT])
    if unlikely(label == NULL):
        hold_gil(&call.released)
        return make_label(rule)
    return label


cdef int print_message(
    Printing* call, Table* table, const Value* message, int depth
) except -1 nogil:
    cdef const uint8_t* unknown
    if unlikely(depth > call.limit):
        return stop(call)
    if unlikely(is_within(call.reserve)):
        return decline()
    if unlikely(table.well_known == NOT_ASKED or table.well_known == ANY) and not call.as_upb:
        hold_gil(&call.released)
        if well_known(table) == ANY and expand_any(call, table, message, depth):
            return 0
    if unlikely(call.orders_fields or call.as_upb and table.extensions != NULL):
        unknown = print_reordered(call, table, message, depth)
    else:
        unknown = print_fields(call, table, message, depth)
    if unlikely(unknown != NULL):
        hold_gil(&call.released)
        print_unknown(call, table, unknown, message.end, depth)
    return 0


cdef const uint8_t* print_fields(
    Printing* call, Table* table, const Value* message, int depth
) except <const uint8_t*>RAISED nogil:
    """Return where the unknown fields start, or NULL."""
    cdef const TextLabel* label
    cdef Cursor cursor, unusual
    cdef Value value
    open_cursor(&cursor, &call.reading, table, message)
    while (rule := cursor.rule) != NULL:
        label = label_of(call, rule)
        if unlikely(
            rule.action == AS_ENTRY
            or label.is_redacted and call.for_display
            or depth == call.shown_depth and rule.form == MESSAGE
            or rule.is_container and (call.has_short_lists or call.shortens)
        ):
            unusual = cursor  # Only this needs an address.
            print_unusual(call, &unusual, label, depth)
            cursor = unusual
        while cursor.rule == rule:
            next_value(&cursor, &value)
            print_item(call, rule, label, &value, depth)
    return cursor.unknown


cdef int print_unusual(
    Printing* call, Cursor* cursor, const TextLabel* label, int depth
) except -1 nogil:
    """Write a field that takes more than a line for each value, or leave the cursor as it is."""
    cdef Rule* rule = cursor.rule
    if label.is_redacted and call.for_display or depth == call.shown_depth and rule.form == MESSAGE:
        hold_gil(&call.released)
        return stand_in(call, label, pass_values(cursor))
    if rule.action == AS_ENTRY:
        return print_map(call, cursor, label, depth)
    if call.has_short_lists and rule.form < STRING:
        return print_short_list(call, cursor, label)
    cdef Cursor counter = cursor[0]
    cdef Py_ssize_t count = pass_values(&counter) if call.shortens and rule.form != MESSAGE else 0
    cdef Value value
    if count > LONG_LIST:
        for _ in range(LIST_START):
            next_value(cursor, &value)
            print_item(call, rule, label, &value, 0)
        cursor[0] = counter
        cut(call, count - LIST_START, label.names[<int>USUAL_NAMES].start)
    return 0


cdef Py_ssize_t pass_values(Cursor* cursor) noexcept nogil:
    """Move to the next field, and return how many values this one has."""
    cdef const Rule* rule = cursor.rule
    cdef Py_ssize_t count = 0
    cdef Value value
    while cursor.rule == rule:
        next_value(cursor, &value)
        count += 1
    return count


cdef const uint8_t* print_reordered(
    Printing* call, Table* table, const Value* message, int depth
) except <const uint8_t*>RAISED nogil:
    """Write the fields as they were declared or, as upb does, with the extensions last."""
    cdef size_t count = 0, index
    cdef Cursor cursor
    cdef Value part
    open_cursor(&cursor, &call.reading, table, message)
    while cursor.rule != NULL:
        count += pass_values(&cursor) > 0
    cdef Ranked* fields = allocate_ranked(count)
    try:
        open_cursor(&cursor, &call.reading, table, message)
        for index in range(count):
            fields[index].start, fields[index].rank = cursor.record.start, cursor.rule.epoch != 0
            if not call.as_upb:
                fields[index].rank = label_of(call, cursor.rule).position
            pass_values(&cursor)
            fields[index].end = message.end if cursor.rule == NULL else cursor.record.start
        sort_by_rank(fields, count)
        for index in range(count):
            part = Value(0, fields[index].start, fields[index].end)
            print_fields(call, table, &part, depth)
        return cursor.unknown
    finally:
        free(fields)


cdef inline int print_item(
    Printing* call, Rule* rule, const TextLabel* label, const Value* value, int depth
) except -1 nogil:
    cdef char* at = start_line(call, label)
    if rule.form == MESSAGE:
        open_level(call, at)
        print_message(call, child_table(rule, call.reading.epoch), value, depth + 1)
        return close_level(call)
    at = put(at, ": ", 2)
    if rule.form >= STRING:
        call.out.at = at
        return print_string(call, rule, value)
    at = put_bare(call, at, rule, label, value.raw)
    at[0] = call.line_end
    call.out.at = at + 1
    return 0


cdef inline char* put_bare(
    Printing* call, char* at, const Rule* rule, const TextLabel* label, uint64_t raw
) except NULL nogil:
    """Write what needs no quotes at a place with LINE_ROOM. At least one byte of room follows."""
    cdef const Phrase* name
    if rule.form == BOOL:
        return put(at, "true", 4) if raw else put(at, "false", 5)
    if rule.form >= FLOAT:
        if unlikely(call.as_upb):
            return put_real_as_upb(at, real_of(rule.form == FLOAT, raw), rule.form == FLOAT)
        return put_real(at, real_of(rule.form == FLOAT, raw), rule.form == FLOAT)
    if rule.form == ENUM and (name := name_among(label.values, raw)) != NULL:
        call.out.at, call.out.has_high_bytes = at, call.out.has_high_bytes or name.has_high_bytes
        return put_phrase(reserve(&call.out, name.size), name)
    return put_integer(at, bits_of(rule, raw), rule.form != UINT64)


cdef inline char* start_line(Printing* call, const TextLabel* label) except NULL nogil:
    """Write up to the end of a field's name, and return that place, with LINE_ROOM after it."""
    cdef const Phrase* name = &label.names[call.names]
    hand_over(call, PIECE)
    cdef char* at = reserve(&call.out, call.pad + name.size + LINE_ROOM)
    call.out.has_high_bytes |= name.has_high_bytes
    return put_phrase(put_spaces(at, call.pad), name)


cdef inline int hand_over(Printing* call, Py_ssize_t least) except -1 nogil:
    """Call only between characters, and with `out.at` up to date."""
    if unlikely(call.write != NULL) and call.out.at - call.out.start >= least:
        return hand_over_now(call)
    return 0


cdef int hand_over_now(Printing* call) except -1 with gil:
    text = take_text(&call.out)
    start_buffer(&call.out, 2 * PIECE)
    (<object>call.write)(text)
    return 0


cdef inline void open_level(Printing* call, char* at) noexcept nogil:
    at[0] = c":"
    at += call.has_colon
    at[0], at[1], at[2] = c" ", call.opener, call.line_end
    call.out.at, call.pad = at + 3, call.pad + call.step


cdef inline int close_level(Printing* call) except -1 nogil:
    call.pad -= call.step
    hand_over(call, PIECE)
    cdef char* at = put_spaces(reserve(&call.out, call.pad), call.pad if call.step else 0)
    at[0], at[1] = call.opener + 2, call.line_end
    call.out.at = at + 2
    return 0


cdef inline int print_string(Printing* call, const Rule* rule, const Value* value) except -1 nogil:
    cdef Py_ssize_t size = value.raw
    if unlikely(size > LONG_STRING):
        return print_other_string(call, rule, value.start, value.end)
    cdef char* at = reserve(&call.out, size)
    if unlikely(not copy_if_plain(at + 1, value.start, size, c"'")):
        return print_other_string(call, rule, value.start, value.end)
    at[0], at[size + 1], at[size + 2] = c'"', c'"', call.line_end
    call.out.at = at + size + 3
    return 0


cdef int print_other_string(
    Printing* call, const Rule* rule, const uint8_t* at, const uint8_t* end
) except -1 nogil:
    cdef int kept = call.kept_in_text if rule.form == STRING else call.kept_in_bytes
    cdef bint is_text = call.shortens and rule.form == STRING and is_utf8(at, end)
    cdef Py_ssize_t length = count_characters(at, end) if is_text else end - at
    cdef bint is_cut = call.shortens and length > LONG_STRING
    if is_cut:
        end = after_characters(at, end, STRING_START) if is_text else at + STRING_START
    write(&call.out, '"', 1)
    while at < end:
        hand_over(call, 2 * PIECE)
        at = escape(&call.out, at, at + min(end - at, PIECE // 4), end, kept)
    call.out.at = put(put(reserve(&call.out, 2), '"', 1), &call.line_end, 1)
    if is_cut:
        unit = <const char*>"characters" if is_text else <const char*>"bytes"
        cut(call, length - STRING_START, unit)
    return 0


cdef int print_short_list(Printing* call, Cursor* cursor, const TextLabel* label) except -1 nogil:
    cdef const Rule* rule = cursor.rule
    cdef Value value
    call.out.at = put(start_line(call, label), ": [", 3)
    while cursor.rule == rule:
        next_value(cursor, &value)
        hand_over(call, 2 * PIECE)
        call.out.at = put_bare(call, reserve(&call.out, LINE_ROOM), rule, label, value.raw)
        write(&call.out, ", ", 2 if cursor.rule == rule else 0)
    call.out.at = put(put(reserve(&call.out, 2), "]", 1), &call.line_end, 1)
    return 0


cdef int print_map(
    Printing* call, Cursor* cursor, const TextLabel* label, int depth
) except -1 nogil:
    cdef Ranked few[8]
    cdef Ranked* entries = few
    cdef Rule* parts = cursor.rule.child.rules
    cdef Cursor counter = cursor[0]
    cdef size_t count = pass_values(&counter), index
    cdef Value key, value
    if depth >= call.limit:
        cursor[0] = counter
        return stop(call)
    if count > 8:
        entries = allocate_ranked(count)
    try:
        for index in range(count):
            entries[index].start = cursor.record.payload
            next_entry(cursor, &key, &value)
            entries[index].key, entries[index].key_size = key.start, key.end - key.start
            entries[index].rank = bits_of(parts, key.raw)
            if call.signs_keys and (parts.form == INT32 or parts.form == INT64):
                entries[index].rank ^= <uint64_t>1 << 63
        if call.sorts_maps and parts.form == STRING and count > 1:
            sort_strings(entries, count, call.as_upb)
        elif call.sorts_maps:
            sort_by_rank(entries, count)
        for index in range(count):
            print_entry(call, parts, label, entries[index].start, depth + 1)
    finally:
        if entries != few:
            free(entries)
    return 0


cdef int print_entry(
    Printing* call, Rule* parts, const TextLabel* label, const uint8_t* at, int depth
) except -1 nogil:
    cdef Record record
    cdef Value value
    cdef int index
    open_level(call, start_line(call, label))
    for index in range(2):
        at, label = read_record(at, &record), label_of(call, parts + index)
        value = value_in(&record)
        if unlikely(depth == call.shown_depth) and parts[index].form == MESSAGE:
            stand_in(call, label, 1)
        elif value.raw or label.has_presence or call.as_upb:
            print_item(call, parts + index, label, &value, depth)
    return close_level(call)
