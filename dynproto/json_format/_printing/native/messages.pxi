# Messages and their fields. `room` is how many more levels of messages may start.
#
# A function returns 1 if a value has no JSON form. The error then waits in the call and gathers its
# path on the way out, since a `try` around every field would cost time.

@cython.final
@cython.internal
@cython.no_gc
cdef class Call:
    cdef Reader reader
    cdef Reserve reserve
    cdef Shape* root
    cdef object keeper, root_owner, pool, refusal
    cdef dict payload_layouts  # by URL
    cdef int limit
    cdef bint proto_names, enum_numbers, without_presence, unquote_int64

    def __dealloc__(self):
        stop_reader(&self.reader)

    cdef inline int refuse(self, error) except -1:
        self.refusal = error
        return 1

    cdef object take_refusal(self):
        """Its traceback could lead back here, and the collector would not see that."""
        error, self.refusal = self.refusal, None
        return error


cdef Call start_call(MessageStore message, tuple options, Value* value):
    """Return None for a call that is left to `by_levels`."""
    cdef Call call = Call.__new__(Call)
    (
        call.pool, call.limit, call.proto_names, call.enum_numbers, call.without_presence,
        call.unquote_int64, float_precision, keeps_unknown,
    ) = options
    if float_precision or keeps_unknown:
        return None
    call.keeper = start_reading(&call.reader, message, value)
    call.reserve, call.root = stack_reserve(), shape_of(message._layout_)
    call.root_owner = <object>call.root.owner
    return None if call.keeper is None else call


cdef int write_message(
    Call call, Output out, Shape* shape, const Value* message, int room
) except -1:
    cdef Style style = (<TypeNote>type_note(shape)).style
    cdef Cursor cursor
    cdef int is_refused
    if unlikely(room <= 0):
        return call.refuse(rules.too_deep_error(call.limit))
    if unlikely(is_within(call.reserve)):
        return call.refuse(SerializeToJsonError(OUT_OF_STACK))
    if likely(style == AS_OBJECT and is_in_order(&call.reader, shape, message)):
        if likely(not call.without_presence):
            return write_in_order(call, out, shape, message, room)
    open_cursor(&cursor, &call.reader, shape, message)
    if likely(style == AS_OBJECT):
        outer = out.open(c"{")
        is_refused = write_members(call, out, &cursor, room)
        out.close(c"}", outer)
    else:
        is_refused = write_well_known(call, out, style, &cursor, room)
    close_cursor(&cursor)
    return is_refused


cdef inline int write_in_order(
    Call call, Output out, const Shape* shape, const Value* message, int room
) except -1:
    cdef const uint8_t* end = message.end
    cdef Py_ssize_t index
    cdef PyObject* note
    cdef Record record
    cdef Value value
    cdef Part* listed
    record.end = message.start
    cdef Part* part = next_in_order(&call.reader, shape, end, &record)
    outer = members = out.open(c"{")
    while part != NULL:
        note, listed, index = field_note(part), part if part.is_list else NULL, 0
        out.field_key(<FieldNote>note, call.proto_names)
        if listed != NULL:
            members = out.open(c"[")
        while True:
            if unlikely(record.tag & 7 != part.wire_type):
                write_packed(call, out, part, record.payload, record.end)
            else:
                if listed != NULL:
                    out.next_item()
                take_record(part, &record, &value)
                if unlikely(write_item(call, out, part, &value, room)):
                    if listed != NULL:
                        inside_item(call.refusal, index)
                    inside_field(call.refusal, (<FieldNote>note).proto_name)
                    return 1
            part, index = next_in_order(&call.reader, shape, end, &record), index + 1
            if listed == NULL or part != listed:
                break
        if listed != NULL:
            out.close(c"]", members)
    return out.close(c"}", outer)


cdef int write_packed(
    Call call, Output out, Part* part, const uint8_t* at, const uint8_t* end
) except -1:
    cdef uint64_t raw = 0
    cdef Value value
    while at < end:
        at = read_number(at, part.wire_type, &raw)
        value.bits = bits_of(part, raw)
        out.next_item()
        write_scalar(call, out, part, &value)
    return 0


cdef inline int write_members(Call call, Output out, Cursor* cursor, int room) except -1:
    cdef PyObject* note
    while next_field(cursor) != NULL:
        note = field_note(cursor.part)
        out.field_key(<FieldNote>note, call.proto_names)
        if unlikely(write_content(call, out, cursor, room)):
            inside_field(call.refusal, (<FieldNote>note).proto_name)
            return 1
    return write_unset_members(call, out, cursor) if unlikely(call.without_presence) else 0


cdef int write_unset_members(Call call, Output out, const Cursor* cursor) except -1:
    cdef Part* part
    for number in (<TypeNote>type_note(cursor.shape)).without_presence:
        part = find_part(cursor.shape, number)
        if part != NULL and not has_field(cursor, part.number):
            out.field_key(<FieldNote>field_note(part), call.proto_names)
            write_unset(call, out, part)
    return 0


cdef bint has_field(const Cursor* cursor, uint32_t number) noexcept:
    cdef uint32_t low = cursor.base, high = cursor.limit, middle
    while low < high:
        middle = low + (high - low) // 2
        if cursor.reader.runs[middle].part.number < number:
            low = middle + 1
        else:
            high = middle
    return low < cursor.limit and cursor.reader.runs[low].part.number == number


cdef int write_unset(Call call, Output out, Part* part) except -1:
    if part.is_map:
        return out.close(c"}", out.open(c"{"))
    if part.is_list:
        return out.close(c"]", out.open(c"["))
    return write_item(call, out, part, &part.unset, 0)


cdef inline int write_content(Call call, Output out, Cursor* cursor, int room) except -1:
    cdef Value value
    if cursor.part.is_list:
        return write_list(call, out, cursor, room)
    if cursor.part.is_map:
        return write_map(call, out, cursor, room)
    only_value(cursor, &value)
    return write_item(call, out, cursor.part, &value, room)


cdef int write_list(Call call, Output out, Cursor* cursor, int room) except -1:
    cdef Py_ssize_t index = 0
    cdef Value value
    outer = out.open(c"[")
    while next_value(cursor, &value):
        out.next_item()
        if unlikely(write_item(call, out, cursor.part, &value, room)):
            inside_item(call.refusal, index)
            return 1
        index += 1
    return out.close(c"]", outer)


cdef int write_map(Call call, Output out, Cursor* cursor, int room) except -1:
    cdef Shape* shape = child_shape(cursor.part, &call.reader)
    cdef Value key, value
    outer = out.open(c"{")
    while next_entry(cursor, &key, &value):
        if unlikely(out.map_key(shape.dense[1], &key)):
            return call.refuse(rules.invalid_text("a key"))
        if unlikely(write_item(call, out, shape.dense[2], &value, room)):
            inside_item(call.refusal, object_of(shape.dense[1], &key))
            return 1
    return out.close(c"}", outer)


cdef inline int write_item(
    Call call, Output out, Part* part, const Value* value, int room
) except -1:
    if part.form == MESSAGE:
        return write_message(call, out, child_shape(part, &call.reader), value, room - 1)
    if part.form == STRING:
        return out.string(part, value) and call.refuse(rules.invalid_text("the string"))
    return write_scalar(call, out, part, value)


cdef inline int write_scalar(Call call, Output out, Part* part, const Value* value) except -1:
    cdef double real
    if part.form == INT64 or part.form == UINT64:
        if not (unlikely(call.unquote_int64) and fits_double(value.bits, part.form == INT64)):
            return out.quoted_integer(value.bits, part.form == INT64)
    elif part.form == FLOAT or part.form == DOUBLE:
        real = real_of(part, value)
        if likely(isfinite(real)):
            return out.real(real, part.form == FLOAT)
        return out.text("NaN" if real != real else "Infinity" if real > 0 else "-Infinity")
    elif part.form == BOOL:
        return out.boolean(value.bits)
    elif part.form == BYTES:
        return out.base64(value)
    elif part.form == ENUM and not call.enum_numbers:
        if (<FieldNote>field_note(part)).is_null:
            return out.null()
        name = enum_name(part, <int64_t>value.bits)
        if name is not None:
            return out.text(name)
    return out.integer(value.bits, part.form != UINT64)


cdef inline bint fits_double(uint64_t bits, bint is_signed) noexcept:
    cdef uint64_t size = 0 - bits if is_signed and <int64_t>bits < 0 else bits
    return size >> 53 == 0 or size // (size & (0 - size)) >> 53 == 0
