# The twin of json_format/_parsing/source.py. Its values come from dicts and lists, or from text.

cdef enum:
    # The fields of google.protobuf.Value.
    NULL_VALUE = 1
    NUMBER_VALUE = 2
    STRING_VALUE = 3
    BOOL_VALUE = 4
    STRUCT_VALUE = 5
    LIST_VALUE = 6

    # So few levels of recursion need no check of the stack.
    USUAL_DEPTH = 8


cdef class JsonPlace:
    def __dealloc__(self):
        PyMem_Free(self.hashes)


@cython.final
cdef class JsonSource:
    cdef void start_value(self, object value) noexcept:
        self.value, self.is_in_text = value, False

    cdef bint start_text(self, str text, int limit) except -1:
        if text is None:
            raise TypeError("expected text")
        if PyUnicode_IS_ASCII(<PyObject*>text):
            self.text = text
            self.at = <const uint8_t*>PyUnicode_DATA(<PyObject*>text)
            self.end = self.at + PyUnicode_GET_LENGTH(<PyObject*>text)
        else:
            self.text = PyUnicode_AsUTF8String(text)
            self.at = <bytes>self.text
            self.end = self.at + len(self.text)
        # A value that is deeper is too deep for the reader as well.
        self.room = 2 * limit
        self.is_in_text = True
        peek(self)
        return True

    cdef int finish(self) except -1:
        peek(self)
        if self.at != self.end:
            raise ValueError
        return 0

    cdef object take(self):
        return scan_value(self, self.room) if self.is_in_text else self.value

    cdef bint takes_null(self) noexcept:
        if not self.is_in_text:
            return self.value is None
        return self.at[0] == c"n" and passes_word(self, "null", 4)

    cdef int kind(self) except -1:
        cdef uint8_t first
        if self.is_in_text:
            first = self.at[0]
            if first == c'"':
                return STRING_VALUE
            if first == c"{" or first == c"[":
                return STRUCT_VALUE if first == c"{" else LIST_VALUE
            if first == c"t" or first == c"f":
                return BOOL_VALUE
            return NULL_VALUE if first == c"n" else NUMBER_VALUE
        value = self.value
        if type(value) is str:
            return STRING_VALUE
        if type(value) is int or type(value) is float:
            return NUMBER_VALUE
        if value is None or type(value) is bool:
            return NULL_VALUE if value is None else BOOL_VALUE
        if type(value) is dict or type(value) is list:
            return STRUCT_VALUE if type(value) is dict else LIST_VALUE
        return kind_of(value)

    cdef bint write_usual(self, JsonField member, Writer out) except -1:
        if self.is_in_text:
            return write_usual_text(self, member, out)
        return write_usual_value(self.value, member, out)

    cdef bint write_given(self, object value, JsonField member, Writer out) except -1:
        return write_usual_value(value, member, out)

    cdef bint write_usual_time(self, JsonTable table, Writer out) except -1:
        cdef const uint8_t* start
        cdef const uint8_t* close
        if not self.is_in_text:
            value = self.value
            if type(value) is not str or not PyUnicode_IS_ASCII(<PyObject*>value):
                return False
            start = <const uint8_t*>PyUnicode_DATA(<PyObject*>value)
            return write_time(out, table, start, start + PyUnicode_GET_LENGTH(<PyObject*>value))
        if self.at[0] != c'"':
            return False
        close = pass_plain(self.at + 1, self.end, c'"')
        if close[0] != c'"' or not write_time(out, table, self.at + 1, close):
            return False
        self.at = close + 1
        return True

    cdef bint skip_usual(self, int room) except -1:
        if self.is_in_text:
            scan_value(self, room)
            return True
        return is_shallow(self.value, min(room, USUAL_DEPTH))

    cdef int open_object(self, JsonPlace place) except -1:
        place.count = place.position = 0
        if self.is_in_text:
            place.seen, place.seen_others = 0, None
            return open_text(self, place, c"{", c"}")
        value = self.value
        place.holder = steady(value) if type(value) is dict else read_object(value)
        place.size = len(place.holder)
        return 0

    cdef int open_array(self, JsonPlace place) except -1:
        place.count = 0
        if self.is_in_text:
            return open_text(self, place, c"[", c"]")
        value = self.value
        place.holder = steady(value) if type(value) is list else read_array(value)
        return 0

    cdef bint advance(self, JsonPlace place) except -1:
        cdef PyObject* key
        cdef PyObject* value
        holder = place.holder
        self.is_in_text = holder is None
        if holder is None:
            if not has_more(self, place.closer, place.count):
                return False
        elif type(holder) is list:
            if place.count >= len(<list>holder):
                return False
            self.value = (<list>holder)[place.count]
        else:
            if len(holder) != place.size:
                raise RuntimeError("dictionary changed size during iteration")
            if not PyDict_Next(<PyObject*>holder, &place.position, &key, &value):
                return False
            # Both are owned before the last ones are let go, which can run Python.
            owned_key, owned_value = <object>key, <object>value
            place.key = owned_key
            self.value = owned_value
        place.count += 1
        return True

    cdef JsonField member(self, JsonPlace place, JsonTable table):
        if place.holder is not None:
            key = place.key
            return table.by_json_name.get(key)
        return scan_member(self, place, table)

    cdef object key(self, JsonPlace place):
        if place.holder is None:
            place.key = scan_key(self)
        return place.key

    cdef bint write_usual_key(self, JsonPlace place, JsonField member, Writer out) except -1:
        if place.holder is not None:
            return write_usual_value(place.key, member, out)
        if self.at[0] != c'"' or not write_usual_text(self, member, out):
            return False
        pass_colon(self)
        return True

    cdef bint vouches_for_key(self, JsonPlace place, Writer out) except -1:
        if place.holder is None:
            note_entry(place, out)
        return place.holder is None


cdef inline bint write_usual_value(object value, JsonField member, Writer out) except -1:
    cdef long long number
    cdef uint64_t size
    cdef int overflow = 0
    cdef bytes data
    rule_of(<Field><PyObject*>member.field)
    if type(value) is str:
        if PyUnicode_IS_ASCII(<PyObject*>value):
            return write_quoted(
                out, member, <const uint8_t*>PyUnicode_DATA(<PyObject*>value),
                PyUnicode_GET_LENGTH(<PyObject*>value)
            )
        try:
            data = PyUnicode_AsUTF8String(value)
        except UnicodeEncodeError:
            return False
        return write_quoted(out, member, data, len(data))
    if type(value) is int:
        number = PyLong_AsLongLongAndOverflow(<PyObject*>value, &overflow)
        if overflow:
            return False
        if member.field.is_real:
            return write_usual_real(out, member.field.rule, <double>number)
        size = 0 - <uint64_t>number if number < 0 else <uint64_t>number
        return write_integer(out, member.field.rule, size, number < 0)
    if type(value) is float:
        return write_usual_real(out, member.field.rule, PyFloat_AS_DOUBLE(<PyObject*>value))
    if value is None and member.takes_null and member.field.is_enum:
        write_bits(out, member.field.rule, 0)
        return True
    if member.field.is_bool and (value is True or value is False):
        write_bits(out, member.field.rule, value is True)
        return True
    return False


cdef bint is_shallow(object value, int room) except -1:
    if type(value) is dict and room > 0:
        for item in (<dict>value).values():
            if not is_shallow(item, room - 1):
                return False
    elif type(value) is list and room > 0:
        for item in <list>value:
            if not is_shallow(item, room - 1):
                return False
    elif isinstance(value, (dict, list, tuple)):
        return False
    return True


cpdef object load(str text, int limit):
    cdef JsonSource source = JsonSource.__new__(JsonSource)
    try:
        source.start_text(text, limit)
        value = scan_value(source, deepest_nesting(limit))
        source.finish()
        return value
    except ValueError:
        pass
    return read_json(text, limit)
