# The twins of output.py's classes. `begin` returns what its `finish` needs.

cdef enum:
    JSON_KEYS, PROTO_KEYS, PATH_KEYS


cdef struct JsonLabel:
    Phrase keys[3]
    Phrase quoted_keys[2][2]  # with the colon; by the kind of key, and by `ensure_ascii`
    const EnumNames* names[2]  # an enum's in JSON, and as they are declared
    bint is_null


cdef struct TextSink:
    Buffer buffer
    bint ensure_ascii, is_empty, has_lines, has_spaces
    const char* indent
    Py_ssize_t width, margin


# It makes objects, and so is used only with the GIL.
cdef struct DictSink:
    PyObject* container  # borrowed from the one around it, or from the caller
    PyObject* key  # owned


ctypedef fused Sink:
    TextSink
    DictSink


cdef inline int add(DictSink* sink, PyObject* made) except -1 nogil:
    """Take over a new reference."""
    cdef int status
    if PyDict_CheckExact(sink.container):
        status = PyDict_SetItem(sink.container, sink.key, made)
    else:
        status = PyList_Append(sink.container, made)
    Py_XDECREF(made)
    return status


cdef inline void set_key(DictSink* sink, PyObject* made) noexcept nogil:
    Py_XDECREF(sink.key)
    sink.key = made


cdef inline char* put_new_line(const TextSink* sink, char* at) noexcept nogil:
    at[0] = c"\n"
    if likely(sink.has_spaces):
        return put_spaces(at + 1, sink.margin)
    at += 1
    for _ in range(sink.margin // sink.width):
        at = put(at, sink.indent, sink.width)
    return at


cdef inline char* start_item(TextSink* sink, Py_ssize_t size) except NULL nogil:
    """Return the place for an item, with room for `size`."""
    cdef char* at = reserve(&sink.buffer, sink.margin + 2 + size)
    cdef bint is_first = sink.is_empty
    sink.is_empty = False
    at[0], at[1] = c",", c" "
    if sink.has_lines:
        return put_new_line(sink, at + (not is_first))
    return at if is_first else at + 2


cdef inline PyObject* begin(Sink* sink, char bracket) except <PyObject*>RAISED nogil:
    cdef PyObject* outer = NULL
    cdef PyObject* inner
    if Sink is TextSink:
        write(&sink.buffer, &bracket, 1)
        sink.margin, sink.is_empty = sink.margin + sink.width, True
    else:
        inner = PyDict_New() if bracket == c"{" else PyList_New(0)
        add(sink, inner)
        outer, sink.container = sink.container, inner
    return outer


cdef inline int finish(Sink* sink, char bracket, PyObject* outer) except -1 nogil:
    cdef char* at
    if Sink is TextSink:
        sink.margin -= sink.width
        at = reserve(&sink.buffer, sink.margin + 2)
        if sink.has_lines and not sink.is_empty:
            at = put_new_line(sink, at)
        at[0] = bracket
        sink.buffer.at, sink.is_empty = at + 1, False
    else:
        sink.container = outer
    return 0


cdef inline int next_item(Sink* sink) except -1 nogil:
    if Sink is TextSink:
        sink.buffer.at = start_item(sink, 0)
    return 0


cdef inline int print_key(Sink* sink, const JsonLabel* label, int keys) except -1 nogil:
    cdef const Phrase* key
    if Sink is TextSink:
        key = &label.quoted_keys[keys][sink.ensure_ascii]
        sink.buffer.has_high_bytes |= key.has_high_bytes
        sink.buffer.at = put_phrase(start_item(sink, key.size), key)
    else:
        set_key(sink, Py_NewRef(label.keys[keys].text))
    return 0


cdef int print_other_key(Sink* sink, const char* start, Py_ssize_t size) except -1 nogil:
    """Decline what is not UTF-8."""
    if Sink is TextSink:
        next_item(sink)
        print_utf8(sink, start, size)
        return write(&sink.buffer, ": ", 2)
    else:
        set_key(sink, new_text(start, size))
        return 0


cdef inline PyObject* new_text(const char* start, Py_ssize_t size) except NULL nogil:
    if is_utf8(<const uint8_t*>start, <const uint8_t*>start + size):
        return PyUnicode_DecodeUTF8(start, size, NULL)
    decline()


cdef inline int print_utf8(Sink* sink, const char* start, Py_ssize_t size) except -1 nogil:
    cdef const uint8_t* text = <const uint8_t*>start
    cdef char* at
    if Sink is TextSink:
        at = put(reserve(&sink.buffer, size), '"', 1)
        if likely(copy_if_plain(at, text, size, c'"')):
            sink.buffer.at = put(at + size, '"', 1)
            return 0
        sink.buffer.at = at
        if escape(&sink.buffer, text, text + size, sink.ensure_ascii):
            decline()
        return write(&sink.buffer, '"', 1)
    else:
        return add(sink, new_text(start, size))


cdef inline int print_ascii(Sink* sink, const char* start, Py_ssize_t size) except -1 nogil:
    """It needs no escapes."""
    if Sink is TextSink:
        sink.buffer.at = put(put(put(reserve(&sink.buffer, size), '"', 1), start, size), '"', 1)
        return 0
    else:
        return add(sink, new_ascii(start, size))


cdef inline int print_null(Sink* sink) except -1 nogil:
    if Sink is TextSink:
        return write(&sink.buffer, "null", 4)
    else:
        return add(sink, Py_NewRef(Py_None))


cdef inline int print_quoted_integer(Sink* sink, uint64_t bits, bint is_signed) except -1 nogil:
    cdef char digits[32]
    cdef char* at
    if Sink is TextSink:
        at = put_integer(put(reserve(&sink.buffer, 0), '"', 1), bits, is_signed)
        sink.buffer.at = put(at, '"', 1)
        return 0
    else:
        return add(sink, new_ascii(digits, put_integer(digits, bits, is_signed) - &digits[0]))


cdef inline int print_real(Sink* sink, double number, bint is_float) except -1 nogil:
    if Sink is TextSink:
        sink.buffer.at = put_real(reserve(&sink.buffer, LONGEST_REAL), number, is_float)
        return 0
    else:
        return add(sink, PyFloat_FromDouble(shortest_float32(number) if is_float else number))


cdef int print_base64(Sink* sink, const Value* value) except -1 nogil:
    cdef PyObject* text
    cdef char* at
    if Sink is TextSink:
        at = put(reserve(&sink.buffer, base64_size(value)), '"', 1)
        sink.buffer.at = put(put_base64(at, value.start, value.end), '"', 1)
        return 0
    else:
        text = PyUnicode_New(base64_size(value), 0x7F)
        put_base64(<char*>PyUnicode_DATA(text), value.start, value.end)
        return add(sink, text)
