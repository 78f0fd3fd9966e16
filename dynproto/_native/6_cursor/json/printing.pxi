# Messages and their fields, as json_format/_printing/from_values.py specifies them.
#
# `room` is how many more levels of messages may start. Whatever has no JSON form is declined.

cdef enum:
    WORDS_OF_FIELDS = 64  # a bit for each


cdef struct Printing:
    Reading reading
    Reserve reserve
    void* released  # this thread's state, while it does not hold the GIL
    int keys  # PATH_KEYS stands for `to_python`, whose values are as a message holds them
    bint enum_numbers, without_presence, unquote_int64, keeps_unknown
    int anys_above
    PyObject* options
    PyObject* root  # the layout
    PyObject* payload_layouts  # by URL; owned, or NULL


cdef inline const JsonLabel* label_of(Printing* call, Rule* rule) except NULL nogil:
    cdef const JsonLabel* label = <JsonLabel*>acquire_pointer(&rule.labels[<int>FOR_JSON])
    if unlikely(label == NULL):
        hold_gil(&call.released)
        return make_label(rule)
    return label


cdef const JsonLabel* make_label(Rule* rule) except NULL with gil:
    cdef Field field = <Field>rule.field
    cdef Table* table = table_of(field.layout)
    cdef JsonLabel* label = <JsonLabel*>allocate_in(table, sizeof(JsonLabel))
    cdef list kept = kept_by(table)
    cdef int kind
    keys = (*printing_rules.keys_of(field.layout, field.descriptor), path_step(field))
    for kind in range(3):
        label.keys[kind] = phrase_of(keys[kind], kept)
    for kind in range(2):
        label.quoted_keys[kind][0] = phrase_of(encode_basestring(keys[kind]) + ": ", kept)
        label.quoted_keys[kind][1] = phrase_of(encode_basestring_ascii(keys[kind]) + ": ", kept)
    label.names[0] = enum_names(field, "json_name", kept)
    label.names[1] = enum_names(field, "name", kept)
    label.is_null = printing_rules.is_null(field.descriptor)
    publish_pointer(&rule.labels[<int>FOR_JSON], label)
    return label


cdef int print_message(
    Printing* call, Sink* sink, Table* table, const Value* message, int room, bint is_open
) except -1 nogil:
    """With `is_open`, write only the members of an ordinary message."""
    cdef PyObject* outer = NULL
    cdef Cursor cursor
    cdef Value unknown
    if unlikely(room <= 0 or is_within(call.reserve)):
        return decline()
    if unlikely(table.well_known != ORDINARY):
        if table.well_known == NOT_ASKED:
            hold_gil(&call.released)
        if well_known(table) != ORDINARY and print_well_known(call, sink, table, message, room):
            return 0
    if likely(not is_open):
        outer = begin(sink, c"{")
    open_cursor(&cursor, &call.reading, table, message)
    while cursor.rule != NULL:
        print_key(sink, label_of(call, cursor.rule), call.keys)
        print_field(call, sink, &cursor, room)
    if unlikely(call.without_presence):
        print_unset_fields(call, sink, table, message)
    if unlikely(cursor.unknown != NULL) and call.keeps_unknown:
        unknown = Value(0, cursor.unknown, message.end)
        print_unknown(sink, &unknown)
    return 0 if is_open else finish(sink, c"}", outer)


cdef int print_unknown(Sink* sink, const Value* unknown) except -1 nogil:
    print_other_key(sink, UNKNOWN_NAME, UNKNOWN_NAME_SIZE)
    return print_base64(sink, unknown)


cdef bytes unknown_name = UNKNOWN_KEY.encode()
cdef const char* UNKNOWN_NAME = unknown_name
cdef Py_ssize_t UNKNOWN_NAME_SIZE = len(unknown_name)


cdef inline int print_field(Printing* call, Sink* sink, Cursor* cursor, int room) except -1 nogil:
    cdef Rule* rule = cursor.rule
    cdef Rule* item = rule
    cdef PyObject* outer = NULL
    cdef bint is_map = rule.action == AS_ENTRY
    cdef Value key, value
    if rule.is_container:
        outer = begin(sink, c"{" if is_map else c"[")
        item = rule.child.rules + 1 if is_map else rule
    while True:
        if is_map:
            next_entry(cursor, &key, &value)
            print_map_key(call, sink, item - 1, &key)
        else:
            next_value(cursor, &value)
            if rule.is_container:
                next_item(sink)
        if item.form == MESSAGE:
            child = child_table(item, call.reading.epoch)
            print_message(call, sink, child, &value, room - 1, False)
        else:
            print_scalar(call, sink, item, &value)
        if not rule.is_container:
            return 0
        if cursor.rule != rule:
            return finish(sink, c"}" if is_map else c"]", outer)


cdef int print_map_key(
    const Printing* call, Sink* sink, const Rule* rule, const Value* key
) except -1 nogil:
    cdef char digits[32]
    cdef char* end
    if Sink is DictSink:
        if rule.form == STRING or call.keys == PATH_KEYS:
            set_key(sink, new_scalar(rule, key))
            return 0 if call.keys == PATH_KEYS or PyUnicode_CheckExact(sink.key) else decline()
    if rule.form == STRING:
        return print_other_key(sink, <const char*>key.start, key.raw)
    if rule.form == BOOL:
        end = put(digits, "true", 4) if key.raw else put(digits, "false", 5)
    else:
        end = put_integer(digits, bits_of(rule, key.raw), rule.form != UINT64)
    return print_other_key(sink, digits, end - &digits[0])


cdef inline int print_scalar(
    Printing* call, Sink* sink, Rule* rule, const Value* value
) except -1 nogil:
    cdef uint64_t bits
    cdef double real
    cdef PyObject* made
    if rule.form == ENUM and not call.enum_numbers and print_enum(call, sink, rule, value.raw):
        return 0
    if Sink is DictSink:
        if call.keys == PATH_KEYS or rule.form in (STRING, INT32, UINT32, ENUM, BOOL):
            made = new_scalar(rule, value)
            if unlikely(PyBytes_CheckExact(made)) and call.keys != PATH_KEYS:
                Py_XDECREF(made)
                return decline()
            return add(sink, made)
    if rule.form == STRING:
        return print_utf8(sink, <const char*>value.start, value.raw)
    if rule.form == BYTES:
        return print_base64(sink, value)
    if rule.form >= FLOAT:
        real = real_of(rule.form == FLOAT, value.raw)
        if likely(isfinite(real)):
            return print_real(sink, real, rule.form == FLOAT)
        if real != real:
            return print_ascii(sink, "NaN", 3)
        return print_ascii(sink, <const char*>"-Infinity" + (real > 0), 9 - (real > 0))
    bits = bits_of(rule, value.raw)
    if rule.form == INT64 or rule.form == UINT64:
        if not (unlikely(call.unquote_int64) and fits_double(bits, rule.form == INT64)):
            return print_quoted_integer(sink, bits, rule.form == INT64)
    if Sink is DictSink:
        return add(sink, new_scalar(rule, value))
    else:
        if rule.form == BOOL:
            return write(&sink.buffer, "true", 4) if bits else write(&sink.buffer, "false", 5)
        sink.buffer.at = put_integer(reserve(&sink.buffer, 0), bits, rule.form != UINT64)
        return 0


cdef bint print_enum(Printing* call, Sink* sink, Rule* rule, uint64_t raw) except -1 nogil:
    """Return False for a number that has no name."""
    cdef const JsonLabel* label = label_of(call, rule)
    cdef const Phrase* name = name_among(label.names[call.keys == PATH_KEYS], raw)
    if label.is_null and call.keys != PATH_KEYS:
        print_null(sink)
    elif name == NULL:
        return False
    elif Sink is DictSink:
        add(sink, Py_NewRef(name.text))
    else:
        print_utf8(sink, name.start, name.size)
    return True


cdef inline bint fits_double(uint64_t bits, bint is_signed) noexcept nogil:
    cdef uint64_t size = 0 - bits if is_signed and <int64_t>bits < 0 else bits
    return size >> 53 == 0 or size // (size & (0 - size)) >> 53 == 0


cdef int print_unset_fields(
    Printing* call, Sink* sink, Table* table, const Value* message
) except -1 nogil:
    cdef uint64_t present[WORDS_OF_FIELDS]
    cdef Rule** rules = <Rule**>acquire_pointer(&table.labels[<int>FOR_JSON])
    cdef Cursor cursor
    if table.count > 64 * WORDS_OF_FIELDS:
        return decline()
    if rules == NULL:
        hold_gil(&call.released)
        rules = list_without_presence(table)
    memset(present, 0, (table.count + 63) // 64 * 8)
    open_cursor(&cursor, &call.reading, table, message)
    while cursor.rule != NULL:
        if cursor.rule.slot < table.count:
            present[cursor.rule.slot // 64] |= <uint64_t>1 << cursor.rule.slot % 64
        advance(&cursor)
    while rules[0] != NULL:
        if not present[rules[0].slot // 64] >> rules[0].slot % 64 & 1:
            print_key(sink, label_of(call, rules[0]), call.keys)
            print_unset(call, sink, rules[0])
        rules += 1
    return 0


cdef Rule** list_without_presence(Table* table) except NULL with gil:
    """Return the fields in the order of their declaration, and then NULL."""
    cdef Rule** rules = <Rule**>allocate_in(table, (table.count + 1) * sizeof(Rule*))
    cdef int32_t count = 0
    for field in (<Layout>table.layout).descriptor.fields:
        rule = find_rule(table, field.number, 0)
        if not field.has_presence and rule.number and count < table.count:
            rules[count] = rule
            count += 1
    publish_pointer(&table.labels[<int>FOR_JSON], rules)
    return rules


cdef int print_unset(Printing* call, Sink* sink, Rule* rule) except -1 nogil:
    cdef Value zero = Value(0, <const uint8_t*>UNKNOWN_NAME, <const uint8_t*>UNKNOWN_NAME)
    cdef char opener = c"{" if rule.action == AS_ENTRY else c"["
    if rule.is_container:
        return finish(sink, opener + 2, begin(sink, opener))
    return decline() if rule.form == MESSAGE else print_scalar(call, sink, rule, &zero)
