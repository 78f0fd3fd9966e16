# What json_format/_printing/from_bytes.py specifies.

def text_from_bytes(MessageStore message, JsonOptions options, indent, bint ensure_ascii):
    cdef TextSink sink
    if options.as_python:
        raise ValueError("Python's values have no text")
    start_text_sink(&sink, indent, ensure_ascii)
    try:
        return take_text(&sink.buffer) if print_root(message, options, &sink) else None
    finally:
        release_buffer(&sink.buffer)


def dicts_from_bytes(MessageStore message, JsonOptions options):
    cdef list result = []
    cdef DictSink sink = DictSink(<PyObject*>result, NULL)
    try:
        return result if print_root(message, options, &sink) else None
    finally:
        Py_XDECREF(sink.key)


def sorted_text(value, indent, bint ensure_ascii):
    cdef TextSink sink
    start_text_sink(&sink, indent, ensure_ascii)
    try:
        start_buffer(&sink.buffer, 0)
        sink.buffer.has_high_bytes = indent is not None and not indent.isascii()
        print_sorted(&sink, value)
        return take_text(&sink.buffer)
    except EncodeError:
        return None
    finally:
        release_buffer(&sink.buffer)


cdef int start_text_sink(TextSink* sink, indent, bint ensure_ascii) except -1:
    memset(sink, 0, sizeof(TextSink))
    sink.ensure_ascii, sink.is_empty, sink.has_lines = ensure_ascii, True, indent is not None
    if sink.has_lines:
        sink.indent = PyUnicode_AsUTF8AndSize(<PyObject*>indent, &sink.width)
        sink.has_spaces = not sink.width or sink.indent[0] == c" " and not memcmp(
            sink.indent, sink.indent + 1, sink.width - 1
        )
    return 0


cdef bint print_root(MessageStore message, JsonOptions options, Sink* sink) except -1:
    """Return False if it is declined."""
    cdef Printing call
    cdef Value value
    cdef Table* table
    if options.float_precision:
        return False
    call.reserve, call.released, call.anys_above = stack_reserve(), NULL, 0
    call.keys = PATH_KEYS if options.as_python else PROTO_KEYS if options.proto_names else JSON_KEYS
    call.enum_numbers, call.unquote_int64 = options.enum_numbers, options.unquote_int64
    call.without_presence, call.keeps_unknown = options.without_presence, options.keeps_unknown
    call.options, call.root = <PyObject*>options, <PyObject*>message._layout_
    call.payload_layouts = NULL
    try:
        keeper = start_reading(message, &call.reading, &value)
        if keeper is None:
            return False
        table = table_of(message._layout_)
        if Sink is TextSink:
            start_buffer(&sink.buffer, value.raw * (6 if sink.has_lines else 3))
            sink.buffer.has_high_bytes = sink.has_lines and not sink.has_spaces
        print_top(&call, sink, table, &value, options.limit)
        return True
    except (DecodeError, EncodeError, SerializeToJsonError):
        return False
    finally:
        Py_XDECREF(call.payload_layouts)


cdef int print_top(
    Printing* call, Sink* sink, Table* table, const Value* message, int room
) except -1 nogil:
    if Sink is TextSink and message.raw >= LEAST_WITHOUT_GIL:
        call.released = PyEval_SaveThread()
    try:
        return print_message(call, sink, table, message, room, False)
    finally:
        hold_gil(&call.released)


cdef int print_sorted(TextSink* sink, value) except -1:
    if is_stack_low():
        decline()
    if type(value) is dict or type(value) is list:
        begin(sink, c"{" if type(value) is dict else c"[")
        for each in sorted(value) if type(value) is dict else value:
            if type(value) is dict:
                print_str_key(sink, each)
                each = value[each]
            else:
                next_item(sink)
            print_sorted(sink, each)
        return finish(sink, c"}" if type(value) is dict else c"]", NULL)
    if type(value) is str:
        return print_str(sink, value)
    if type(value) is float:
        return print_real(sink, <double>value, False)
    if value is None or type(value) is bool:
        return write_str(&sink.buffer, "null" if value is None else "true" if value else "false")
    return write_str(&sink.buffer, f"{value:d}")
