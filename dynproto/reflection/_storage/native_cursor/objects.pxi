# Values as Python objects.

cdef extern from "Python.h":
    object PyUnicode_New(Py_ssize_t size, uint32_t largest)
    void* PyUnicode_DATA(object text)


cdef object object_of(const Part* part, const Value* value):
    """Return a value that is not a message, as reading the field would."""
    cdef Py_ssize_t size = value.end - value.start
    if part.form == STRING:
        if size > 1 and is_ascii(value.start, value.end):
            text = PyUnicode_New(size, 0x7F)
            memcpy(PyUnicode_DATA(text), value.start, size)
            return text
        if part.checks_utf8 or is_utf8(value.start, value.end):
            return PyUnicode_DecodeUTF8(<const char*>value.start, size, NULL)
    if part.form >= STRING:
        return PyBytes_FromStringAndSize(<const char*>value.start, size)
    if part.form >= FLOAT:
        return real_of(part, value)
    if part.form == BOOL:
        return value.bits != 0
    return value.bits if part.form == UINT64 else <object><int64_t>value.bits


cdef inline bint is_ascii(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef uint64_t seen = 0, word = 0
    if end - at < 8:
        while at < end:
            seen |= at[0]
            at += 1
        return seen < 0x80
    memcpy(&seen, end - 8, 8)
    while end - at > 8:
        memcpy(&word, at, 8)
        seen |= word
        at += 8
    return not seen & 0x8080808080808080ULL


cdef bint is_utf8(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef int size
    if is_ascii(at, end):
        return True
    while at < end:
        size = character_size(at, end)
        if not size:
            return False
        at += size
    return True


cdef bytes unknown_of(const Cursor* cursor):
    """Return the unknown fields, as a parse would keep them."""
    cdef list records = []
    cdef Record record
    cdef uint32_t index
    if not cursor.has_unknown:
        return b""
    if cursor.message.run_count == 0:
        gather_unknown(cursor, cursor.message.start, cursor.message.end, records)
    for index in range(cursor.message.run_count):
        read_record(cursor.reader.runs[cursor.message.first_run + index].start, &record)
        gather_unknown(cursor, record.payload, record.payload_end, records)
    return b"".join(records)


cdef int gather_unknown(
    const Cursor* cursor, const uint8_t* at, const uint8_t* end, list records
) except -1:
    # Adjacent unknown records are taken together, from here.
    cdef const uint8_t* first = at
    cdef const Part* part
    cdef bint is_unknown
    cdef Record record
    cdef Run run
    while at < end:
        at = read_record(at, &record)
        part = known_part(cursor.shape, cursor.reader, record.tag)
        run = Run(<Part*>part, record.start, at, 0)
        is_unknown = classify(cursor.reader, cursor.shape, &record, &run)
        if is_unknown and (part == NULL or record.tag & 7 == part.wire_type):
            continue
        if first < record.start:
            records.append((<const char*>first)[:record.start - first])
        first = at
        # Each undeclared value of a packed enum becomes a record.
        while is_unknown and record.payload < at:
            record.payload = read_varint(record.payload, &record.raw)
            if not is_declared(part, record.raw):
                records.append(encode_tag(part.number, VARINT) + encode_varint(record.raw))
    if first < end:
        records.append((<const char*>first)[:end - first])
    return 0
