# The one way to read a span. Each output is a sink that is fed from here.
#
#     keeper = start_reading(message, &reading, &value)
#     open_cursor(&cursor, &reading, table_of(layout), &value)
#     while cursor.rule != NULL:
#         next_value(&cursor, &value)        # for a map, next_entry
#
# It reads only what the encoder would write, so each field comes once and in order, and the
# unknown fields last. Any other span is first encoded anew. Tables need no order, and so also give
# it DISTINCT spans. The caller keeps the layout and the keeper, and guards its own recursion.

cdef struct Reading:
    PyObject* buffer  # the bytes object
    int32_t epoch
    bint is_known


cdef struct Value:
    uint64_t raw  # a number as it is on the wire, or a length
    const uint8_t* start
    const uint8_t* end


cdef struct Cursor:
    Rule* rule  # of the record that is next, or NULL at the end
    Record record
    const uint8_t* end
    const uint8_t* unknown  # the first unknown record so far, or NULL
    const Table* table
    const Reading* reading


cdef object start_reading(MessageStore message, Reading* reading, Value* value)
cdef object read_payload(Layout layout, Reading* reading, Value* value, int limit, bint is_exact)
cdef object canonical_bytes(Table* table, Span* span)
cdef Rule* known_rule(const Table* table, int32_t epoch, Record* record) noexcept nogil


cdef inline void open_cursor(
    Cursor* cursor, const Reading* reading, const Table* table, const Value* message
) noexcept nogil:
    cursor.table, cursor.reading, cursor.unknown = table, reading, NULL
    cursor.record, cursor.end = Record(0, 0, NULL, NULL, NULL, message.start), message.end
    advance(cursor)


cdef inline void advance(Cursor* cursor) noexcept nogil:
    """Move to the next record that is not an unknown field."""
    cdef Record unusual  # Only this needs an address, so the cursor can stay in registers.
    cdef Rule* rule
    while cursor.record.end < cursor.end:
        read_record(cursor.record.end, &cursor.record)
        if likely(cursor.record.tag < 8 * cursor.table.dense_count):
            rule = cursor.rule = cursor.table.by_tag[cursor.record.tag]
            if likely(not rule.may_be_unknown or rule.number and cursor.reading.is_known):
                return
        unusual = cursor.record
        cursor.rule = known_rule(cursor.table, cursor.reading.epoch, &unusual)
        cursor.record = unusual
        if cursor.rule != NULL:
            return
        if cursor.unknown == NULL:
            cursor.unknown = unusual.start
    cursor.rule = NULL


cdef inline Value value_in(const Record* record) noexcept nogil:
    return Value(record.raw, record.payload, record.payload_end)


cdef inline void next_value(Cursor* cursor, Value* value) noexcept nogil:
    """Read a value of `cursor.rule`. That changes after the field's last."""
    value[0] = value_in(&cursor.record)
    if unlikely(cursor.rule.actions[cursor.record.tag & 7] == AS_PACKED):
        cursor.record.payload = read_number(value.start, cursor.rule.wire_type, &value.raw)
        if cursor.record.payload < value.end:
            return
    advance(cursor)


cdef inline void next_entry(Cursor* cursor, Value* key, Value* value) noexcept nogil:
    cdef Record part
    read_token(cursor.record.payload, &part)
    key[0] = value_in(&part)
    read_record(part.end, &part)
    value[0] = value_in(&part)
    advance(cursor)


cdef inline const uint8_t* read_pair(
    const Reading* reading, const Table* table, const Value* message, Value* pair
) noexcept nogil:
    """Read the fields 1 and 2 of a well-known type. Return its unknown fields, or NULL."""
    cdef Cursor cursor
    pair[0] = pair[1] = Value(0, message.start, message.start)
    open_cursor(&cursor, reading, table, message)
    while cursor.rule != NULL:
        if cursor.rule.number <= 2:
            pair[cursor.rule.number - 1] = value_in(&cursor.record)
        advance(&cursor)
    return cursor.unknown


cdef inline int well_known(Table* table) except -1 nogil:
    return table.well_known if likely(table.well_known != NOT_ASKED) else ask_well_known(table)


cdef inline uint64_t bits_of(const Rule* rule, uint64_t raw) noexcept nogil:
    """Return an integer, extended to 64 bits with its sign; 0 or 1; or a float's bits."""
    if unlikely(rule.is_zigzag):
        return unzigzag(<uint32_t>raw if rule.form == INT32 else raw)
    if rule.form == INT32 or rule.form == ENUM:
        return <uint64_t><int64_t><int32_t>raw
    return <uint32_t>raw if rule.form == UINT32 else raw != 0 if rule.form == BOOL else raw


cdef inline double real_of(bint is_float, uint64_t raw) noexcept nogil:
    """The processor's own widening would quieten a NaN."""
    cdef float single = 0
    cdef double real = 0
    if is_float:
        memcpy(&single, &raw, 4)
        if likely(single == single):
            return single
        raw = raw >> 31 << 63 | <uint64_t>0x7FF << 52 | (raw & 0x7FFFFF) << 29
    memcpy(&real, &raw, 8)
    return real


cdef inline PyObject* new_scalar(const Rule* rule, const Value* value) except NULL nogil:
    """Return a new reference to what reading the field gives. It needs the GIL."""
    cdef const char* text = <const char*>value.start
    if rule.form == STRING:
        if is_ascii(value.start, value.end):
            return new_ascii(text, value.raw)
        if rule.action == AS_UTF8 or is_utf8(value.start, value.end):
            return PyUnicode_DecodeUTF8(text, value.raw, NULL)
    if rule.form >= STRING:
        return PyBytes_FromStringAndSize(text, value.raw)
    if rule.form >= FLOAT:
        return PyFloat_FromDouble(real_of(rule.form == FLOAT, value.raw))
    if rule.form == BOOL:
        return PyBool_FromLong(value.raw != 0)
    if rule.form == UINT64:
        return PyLong_FromUnsignedLongLong(value.raw)
    return PyLong_FromLongLong(<int64_t>bits_of(rule, value.raw))
