# cython: boundscheck=False, nonecheck=False, wraparound=False, cdivision=True
"""The native twin of direct.py. by_levels.py specifies the JSON."""

cimport cython
from libc.math cimport isfinite

from dynproto._support.floats cimport (
    LONGEST_REAL,
    shortest_float32,
    write_double,
    write_float32,
)
from dynproto._support.stack cimport Reserve, is_stack_low, is_within, stack_reserve
from dynproto.reflection._storage.cursor cimport (
    BOOL,
    BYTES,
    DOUBLE,
    ENUM,
    FLOAT,
    INT64,
    JSON_NOTE,
    MESSAGE,
    STRING,
    UINT64,
    Cursor,
    Part,
    Reader,
    Record,
    Shape,
    Value,
    accept_bytes,
    bits_of,
    character_size,
    child_shape,
    close_cursor,
    find_part,
    find_value,
    is_in_order,
    keep_note,
    likely,
    next_entry,
    next_field,
    next_in_order,
    next_value,
    object_of,
    only_value,
    open_cursor,
    read_number,
    real_of,
    shape_of,
    start_reading,
    stop_reader,
    take_record,
    unlikely,
)
from dynproto.reflection._storage.layout cimport Field, Layout
from dynproto.reflection._storage.store cimport MessageStore

from json.encoder import encode_basestring, encode_basestring_ascii

from dynproto._support.limits import OUT_OF_STACK
from dynproto.json_format._errors import SerializeToJsonError, inside_field, inside_item
from dynproto.json_format._printing import rules

include "../../_support/native/text_buffer.pxi"
include "native/notes.pxi"
include "native/spelling.pxi"
include "native/outputs.pxi"
include "native/messages.pxi"
include "native/well_known.pxi"


def direct_text(MessageStore message not None, tuple options not None, indent, bint ensure_ascii):
    cdef Value value
    cdef Call call = start_call(message, options, &value)
    if call is None:
        return NotImplemented
    cdef Py_ssize_t guess = (value.end - value.start) * (3 if indent is None else 6)
    cdef TextOutput out = text_output(indent, ensure_ascii, guess)
    if write_message(call, out, call.root, &value, call.limit):
        raise call.take_refusal()
    return take_text(&out.buffer)


def direct_value(MessageStore message not None, tuple options not None):
    cdef Value value
    cdef Call call = start_call(message, options, &value)
    if call is None:
        return NotImplemented
    cdef ValueOutput out = ValueOutput.__new__(ValueOutput)
    if write_message(call, out, call.root, &value, call.limit):
        raise call.take_refusal()
    return out.result


def sorted_text(value, indent, bint ensure_ascii):
    cdef TextOutput out = text_output(indent, ensure_ascii, 0)
    write_sorted(out, value)
    return take_text(&out.buffer)


cdef int write_sorted(TextOutput out, value) except -1:
    if is_stack_low():
        raise SerializeToJsonError(OUT_OF_STACK)
    if type(value) is dict:
        out.open(c"{")
        for key in sorted(value):
            out.text_key(key)
            write_sorted(out, value[key])
        return out.close(c"}", None)
    if type(value) is list:
        out.open(c"[")
        for item in value:
            out.next_item()
            write_sorted(out, item)
        return out.close(c"]", None)
    if value is None:
        return out.null()
    if type(value) is str:
        return out.text(value)
    if type(value) is float:
        return out.real(value, False)
    return out.boolean(value) if type(value) is bool else write_str(&out.buffer, f"{value:d}")
