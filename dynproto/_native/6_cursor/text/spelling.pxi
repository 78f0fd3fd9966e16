# Names and single values as text.

cdef Py_ssize_t LONG_LIST = limits.LONG_LIST, LIST_START = limits.LIST_START
cdef Py_ssize_t LONG_STRING = limits.LONG_STRING, STRING_START = limits.STRING_START

cdef extern from "Python.h":
    char* PyOS_double_to_string(double, char, int, int, int*) except NULL
    double PyOS_string_to_double(const char*, char**, PyObject*) except? -1

cdef enum:
    USUAL_NAMES, NUMBERS, PLAIN_NAMES


cdef struct TextLabel:
    Phrase names[3]
    const EnumNames* values
    uint32_t position  # under `use_index_order`
    bint is_redacted
    bint has_presence  # The fields of a map's entry have the one that their file's syntax gives.


cdef const TextLabel* make_label(Rule* rule) except NULL with gil:
    cdef Field field = <Field>rule.field
    cdef Table* table = table_of(field.layout)
    cdef TextLabel* label = <TextLabel*>allocate_in(table, sizeof(TextLabel))
    cdef list kept = kept_by(table)
    descriptor = field.descriptor
    label.names[<int>USUAL_NAMES] = phrase_of(spelling(descriptor), kept)
    label.names[<int>NUMBERS] = phrase_of(str(rule.number), kept)
    label.names[<int>PLAIN_NAMES] = phrase_of(plain_spelling(descriptor), kept)
    label.values, label.position = enum_names(field, "name", kept), declared_position(descriptor)
    label.is_redacted, label.has_presence = descriptor.is_redacted, descriptor.has_presence
    publish_pointer(&rule.labels[<int>FOR_TEXT], label)
    return label


cdef char* put_real_as_upb(char* at, double value, bint is_float) except NULL with gil:
    cdef char* digits = PyOS_double_to_string(value, c"g", 6 if is_float else 15, 0, NULL)
    cdef double read = PyOS_string_to_double(digits, NULL, NULL)
    if (<double><float>read if is_float else read) != value:
        PyMem_Free(digits)
        digits = PyOS_double_to_string(value, c"g", 9 if is_float else 17, 0, NULL)
    at = put(at, digits, len(digits))
    PyMem_Free(digits)
    return at


# Each byte's escape, padded to four characters, and its true size.
cdef bytes escape_table = "".join([each.ljust(4) for each in BYTE_ESCAPES]).encode()
cdef bytes size_table = bytes([len(each) for each in BYTE_ESCAPES])
cdef const char* ESCAPES = escape_table
cdef const uint8_t* ESCAPE_SIZES = size_table

# What of a string is written as it is, beside printable ASCII.
cdef enum:
    NOTHING_MORE, UTF8_TOO, QUOTES_TOO


cdef const uint8_t* escape(
    Buffer* out, const uint8_t* text, const uint8_t* stop, const uint8_t* end, int kept
) except NULL nogil:
    """Write up to `stop`, and the rest of a character there. Return the place after that."""
    cdef const char* escapes = ESCAPES
    cdef const uint8_t* sizes = ESCAPE_SIZES
    cdef char* at = reserve(out, 4 * (stop - text))
    cdef bint keeps_utf8 = kept == UTF8_TOO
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
        elif unlikely(kept == QUOTES_TOO) and text[0] in (c'"', c"'", c"\\"):
            at[0] = text[0]
            at, text = at + 1, text + 1
        else:
            size = text[0]
            memcpy(at, escapes + 4 * size, 4)
            at += sizes[size]
            text += 1
    out.at = at
    return text


cdef Py_ssize_t count_characters(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef Py_ssize_t count = 0
    while at < end:
        count += at[0] & 0xC0 != 0x80
        at += 1
    return count


cdef const uint8_t* after_characters(
    const uint8_t* at, const uint8_t* end, Py_ssize_t count
) noexcept nogil:
    """The text is valid, and has more than so many."""
    for _ in range(count):
        at += character_size(at, end)
    return at
