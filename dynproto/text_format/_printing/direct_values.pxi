# Names and single values as text.

cdef struct Spelling:
    Phrase name
    Phrase number
    uint32_t position  # under `use_index_order`
    bint has_high_bytes
    bint is_redacted
    bint has_presence  # The fields of a map's entry have the one that their file's syntax gives.


@cython.final
@cython.internal
cdef class FieldNote:
    cdef Spelling spelt
    cdef str name
    cdef list kept
    cdef dict enum_names  # those that were printed so far


cdef inline const Spelling* spelling_of(Part* part) except NULL:
    if unlikely(part.notes[<int>TEXT_NOTE] == NULL):
        keep_note(part.shape, &part.notes[<int>TEXT_NOTE], note_for(part))
    return &(<FieldNote>part.notes[<int>TEXT_NOTE]).spelt


cdef inline str name_of(const Part* part):
    """The part has its note by now."""
    return (<FieldNote>part.notes[<int>TEXT_NOTE]).name


cdef FieldNote note_for(const Part* part):
    cdef FieldNote note = FieldNote()
    field = (<Field>part.field).descriptor
    note.name, note.kept, note.enum_names = spelling(field), [], {}
    note.spelt = Spelling(
        phrase_of(note.name.encode(), note.kept),
        phrase_of(b"%d" % part.number, note.kept),
        declared_position(field),
        not note.name.isascii(),
        field.is_redacted,
        field.has_presence,
    )
    return note


cdef inline bint is_any(Shape* shape) except -1:
    if unlikely(shape.notes[<int>TEXT_NOTE] == NULL):
        name = (<Layout>shape.layout).descriptor.well_known_name
        keep_note(shape, &shape.notes[<int>TEXT_NOTE], name == "Any")
    return <object>shape.notes[<int>TEXT_NOTE] is True


cdef int order_as_declared(Cursor* cursor) except -1:
    cdef Cursor noter = cursor[0]
    while next_field(&noter) != NULL:
        spelling_of(noter.part)
    order_fields(cursor, position_of)
    return 0


cdef uint32_t position_of(const Part* part) noexcept nogil:
    return (<FieldNote>part.notes[<int>TEXT_NOTE]).spelt.position


cdef inline bint is_zero(const Part* part, const Value* value) noexcept:
    return value.bits == 0 if part.form < STRING else value.start == value.end


cdef inline char* put_bare(Buffer* out, char* at, const Part* part, const Value* value) except NULL:
    """Write what needs no quotes at a place with LINE_ROOM. At least one byte of room follows."""
    if part.form < ENUM:
        return put_integer(at, value.bits, part.form != UINT64)
    if part.form == FLOAT:
        return write_float32(at, real_of(part, value))
    if part.form == DOUBLE:
        return write_double(at, real_of(part, value))
    if part.form == BOOL:
        return put(at, "true", 4) if value.bits else put(at, "false", 5)
    out.at = at
    write_str(out, enum_name(part, <int64_t>value.bits))
    return reserve(out, 1)


cdef inline str enum_name(const Part* part, number):
    cdef dict names = (<FieldNote>part.notes[<int>TEXT_NOTE]).enum_names
    name = names.get(number)
    if name is None:
        member = (<Field>part.field).descriptor.enum_type.values_by_number.get(number)
        name = str(number) if member is None else names.setdefault(number, member.name)
    return name


# Each byte's escape, padded to four characters, and its true size.
cdef bytes ESCAPES = "".join([each.ljust(4) for each in BYTE_ESCAPES]).encode()
cdef bytes ESCAPE_SIZES = bytes([len(each) for each in BYTE_ESCAPES])


cdef const uint8_t* escape(
    Buffer* out, const uint8_t* text, const uint8_t* stop, const uint8_t* end, bint keeps_utf8
) except NULL:
    """Write up to `stop`, and the rest of a character there. Return the place after that."""
    cdef const char* escapes = ESCAPES
    cdef const uint8_t* sizes = ESCAPE_SIZES
    cdef char* at = reserve(out, 4 * (stop - text))
    cdef int size
    if stop - text > LONG_STRING and keeps_utf8 and copy_if_plain(at, text, stop - text, c"'"):
        out.at = at + (stop - text)
        return stop
    while text < stop:
        if keeps_utf8 and text[0] >= 0x80 and (size := character_size(text, end)):
            out.has_high_bytes = True
            for _ in range(size):
                at[0] = text[0]
                at += 1
                text += 1
        else:
            size = text[0]
            memcpy(at, escapes + 4 * size, 4)
            at += sizes[size]
            text += 1
    out.at = at
    return text


cdef Py_ssize_t count_characters(const uint8_t* at, const uint8_t* end) noexcept:
    cdef Py_ssize_t count = 0
    while at < end:
        count += at[0] & 0xC0 != 0x80
        at += 1
    return count


cdef const uint8_t* after_characters(
    const uint8_t* at, const uint8_t* end, Py_ssize_t count
) noexcept:
    """The text is valid, and has more than so many."""
    for _ in range(count):
        at += character_size(at, end)
    return at
