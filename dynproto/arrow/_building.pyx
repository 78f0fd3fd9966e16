# cython: boundscheck=False, nonecheck=False, wraparound=False, cdivision=True
"""The native twin of _building.py. It takes the GIL only to scan an unusual record."""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memchr, memcmp, memcpy, memset

from dynproto.reflection._storage.cursor cimport (
    BOOL,
    DOUBLE,
    FIXED32,
    FIXED64,
    INT64,
    LENGTH_DELIMITED,
    MESSAGE,
    START_GROUP,
    STRING,
    UINT64,
    VARINT,
    Cursor,
    Part,
    Reader,
    Record,
    Shape,
    Value,
    accept_bytes,
    bits_of,
    child_shape,
    close_cursor,
    find_part,
    find_value,
    is_declared,
    is_utf8,
    known_part,
    likely,
    next_entry,
    next_field,
    next_value,
    only_value,
    open_cursor,
    read_record,
    shape_of,
    start_reader,
    stop_reader,
    take_record,
    unknown_of,
    unlikely,
    value_over,
)
from dynproto._support.stack cimport is_stack_low
from dynproto.reflection._storage.layout cimport Layout

from dynproto import DecodeError, Descriptor
from dynproto._support.limits import DEPTH_CEILING, OUT_OF_STACK
from dynproto.reflection._storage.layout import layout_of


cdef enum:
    BILLION = 1_000_000_000
    # What the scan found of a record. The reading then puts a column's index in its place.
    IS_SOUND = -1
    IS_CANONICAL = -2
    # Where one record is unusual, those after it tend to be, and taking the GIL has its price.
    SCANNED_AT_ONCE = 64
    # A record with less than SLACK after it is copied for the one pass, if it is no longer.
    LONGEST_COPIED = 4096


cdef struct Work:
    Reader reader
    int32_t fault
    int64_t ticks_per_second
    bint has_rounded
    bint is_canonical


include "_native/stores.pxi"
include "_native/handing_over.pxi"
include "_native/by_cursor.pxi"
include "_native/checking.pxi"
include "_native/one_pass.pxi"


def build(
    descriptor,
    root,
    bytes data not None,
    bytes starts not None,
    bytes ends not None,
    int depth_limit,
    int ticks_per_second,
    allocate,
):
    if not isinstance(descriptor, Descriptor) or len(starts) != len(ends):
        raise TypeError("expected a descriptor, and as many ends as starts")
    if not 0 <= depth_limit <= DEPTH_CEILING or not 0 < ticks_per_second <= BILLION:
        raise ValueError("a limit or unit is out of range")
    cdef Builder builder = Builder.__new__(Builder)
    builder.work.ticks_per_second = ticks_per_second
    builder.start(layout_of(descriptor), data, starts, ends, depth_limit)
    builder.plan(root)
    with nogil:
        builder.read()
    return builder.result(allocate)


@cython.final
@cython.internal
@cython.no_gc
cdef class Builder:
    cdef Work work
    cdef Shape* shape
    cdef object shape_owner
    cdef Layout layout
    cdef bytes data
    # These three point into the arguments of `build`.
    cdef const uint8_t* base
    cdef const int64_t* starts
    cdef const int64_t* ends
    cdef size_t size
    cdef int depth_limit
    cdef Store* stores
    cdef int32_t* verdicts
    cdef size_t store_count, planned, record_count

    def __dealloc__(self):
        cdef size_t index
        for index in range(self.planned):
            release(&self.stores[index])
        free(self.stores)
        free(self.verdicts)
        stop_reader(&self.work.reader)

    cdef int start(self, Layout layout, bytes data, bytes starts, bytes ends, int limit) except -1:
        cdef Py_ssize_t size = len(data)
        cdef size_t index
        self.layout, self.data, self.base, self.depth_limit = layout, data, data, limit
        self.starts, self.ends = <const int64_t*><char*>starts, <const int64_t*><char*>ends
        self.record_count = len(starts) // 8
        self.verdicts = <int32_t*>zeroed(self.record_count * sizeof(int32_t))
        for index in range(self.record_count):
            if not 0 <= self.starts[index] <= self.ends[index] <= size:
                raise ValueError("a record lies outside its batch")
        layout.update()
        start_reader(&self.work.reader, layout.epoch)
        self.size, self.work.is_canonical = size, True
        self.shape = shape_of(layout)
        self.shape_owner = <object>self.shape.owner
        return 0

    cdef int plan(self, root) except -1:
        self.store_count = len(list(root.walk()))
        self.stores = <Store*>zeroed(self.store_count * sizeof(Store))
        cdef Store* store = self.new_store(root)
        store.kind = STRUCT
        self.plan_struct(store, root, self.shape)
        expect(store, self.record_count)
        return 0

    cdef Store* new_store(self, column) except NULL:
        require(self.planned < self.store_count)
        if is_stack_low():
            raise DecodeError(OUT_OF_STACK)
        cdef Store* store = &self.stores[self.planned]
        store.index = self.planned
        self.planned += 1
        store.kind, store.takes_all = column.kind, column.takes_all
        store.is_nullable = column.is_nullable
        return store

    cdef int plan_struct(self, Store* store, column, Shape* shape) except -1:
        cdef Part* part
        store.shape, store.child_count = shape, shape.count
        store.children = <Store**>zeroed(store.child_count * sizeof(Store*))
        for child in column.children:
            part = find_part(shape, child.source.number)
            require(part != NULL and part.index < store.child_count)
            store.children[part.index] = self.plan_field(child, part)
        self.plan_unknown(store, column)
        return index_by_tag(store)

    cdef int plan_unknown(self, Store* store, column) except -1:
        if column.unknown is not None:
            store.unknown = self.new_store(column.unknown)
            store.unknown.kind, store.unknown.has_offsets = UNKNOWN, True
        return 0

    cdef Store* plan_field(self, column, Part* part) except NULL:
        cdef uint32_t index
        if not part.is_list and not part.is_map:
            return self.plan_value(column, part)
        cdef Store* store = self.new_store(column)
        store.kind, store.has_offsets = MAP if part.is_map else LIST, True
        store.child_count = 1 + part.is_map
        store.children = <Store**>zeroed(2 * sizeof(Store*))
        if part.is_list:
            store.children[0] = self.plan_value(column.children[0], part)
            return store
        store.shape = self.shape_inside(part)
        for index in range(2):
            part = find_part(store.shape, index + 1)
            require(part != NULL and part.index == index)
            store.children[index] = self.plan_value(column.children[index], part)
        index_by_tag(store)
        return store

    cdef Store* plan_value(self, column, Part* part) except NULL:
        cdef Store* store = self.new_store(column)
        cdef int kind = store.kind
        cdef Part* held = part
        require(part != NULL and (kind == SCALAR) == (part.form != MESSAGE))
        require(SCALAR <= kind < UNKNOWN and kind != LIST and kind != MAP)
        if kind != SCALAR:
            store.shape = self.shape_inside(part)
        if kind == STRUCT:
            self.plan_struct(store, column, store.shape)
            store.action = action_for(store, part)
            return store
        if kind == TIMESTAMP or kind == DURATION:
            require(find_part(store.shape, 1) != NULL and find_part(store.shape, 2) != NULL)
            store.width = 8
        elif kind == EMPTY:
            store.width = 1
        elif kind == SCALAR or kind == WRAPPER:
            held = part if kind == SCALAR else find_part(store.shape, 1)
            require(held != NULL and held.form != MESSAGE)
            if held.form < STRING:
                store.width = 8 if held.form in (INT64, UINT64, DOUBLE) else 4
                store.width = 1 if held.form == BOOL else store.width
        store.part, store.has_offsets = held, not store.width
        self.plan_unknown(store, column)
        store.action = action_for(store, part)
        return store

    cdef Shape* shape_inside(self, Part* part) except NULL:
        """The plan may name any extension that is known by now."""
        cdef Reader latest
        start_reader(&latest, INT32_MAX)
        return child_shape(part, &latest)

    cdef int read(self) except -1 nogil:
        cdef Work* work = &self.work
        cdef size_t index, scanned = 0
        cdef bint had_rounded
        cdef Value value
        for index in range(self.record_count):
            value = value_over(self.base + self.starts[index], self.base + self.ends[index])
            work.fault, had_rounded = IS_SOUND, work.has_rounded
            if index >= scanned:
                if self.pass_record(index):
                    self.verdicts[index] = IS_SOUND
                    continue
                take_back(self.stores, index)
                work.fault, work.has_rounded = IS_SOUND, had_rounded
                scanned = min(index + SCANNED_AT_ONCE, self.record_count)
                self.scan(index, scanned)
            if self.verdicts[index]:
                work.reader.is_canonical = self.verdicts[index] == IS_CANONICAL
                add_value(work, self.stores, index, &value)
                self.verdicts[index] = work.fault
        return finish(self.stores, self.record_count)

    cdef inline int pass_record(self, size_t index) except -1 nogil:
        cdef uint8_t copy[LONGEST_COPIED + SLACK]
        cdef const uint8_t* start = self.base + self.starts[index]
        cdef size_t size = self.ends[index] - self.starts[index]
        cdef int room = min(self.depth_limit, DEEPEST_IN_ONE_PASS)
        if unlikely(self.size - self.ends[index] < SLACK):
            if size > LONGEST_COPIED:
                return 0
            memset(copy + size, 0, SLACK)
            start = <const uint8_t*>memcpy(copy, start, size)
        start_row(self.stores, index)
        return size <= INT32_MAX and pass_message(
            &self.work, self.stores, index, start, start + size, room
        )

    cdef int scan(self, size_t first, size_t stop) except -1 with gil:
        """A later epoch accepts no more than ours, so what it accepts can be read in ours."""
        cdef Reader later
        cdef size_t index
        cdef Value value
        for index in range(first, stop):
            value = value_over(self.base + self.starts[index], self.base + self.ends[index])
            if value.end - value.start <= INT32_MAX and accept_bytes(
                &later, self.layout, self.data, &value, self.depth_limit
            ):
                self.verdicts[index] = IS_CANONICAL if later.is_canonical else IS_SOUND
        return 0

    cdef tuple result(self, allocate):
        cdef Copier copier = new_copier(allocate, self.planned)
        cdef size_t index
        buffers = [copier.buffers_of(&self.stores[index]) for index in range(self.planned)]
        with nogil:
            copier.fill()
        faults = {}
        for index in range(self.record_count):
            if self.verdicts[index] >= 0:
                faults[index] = self.verdicts[index]
        return buffers, faults, self.work.has_rounded, self.work.is_canonical


cdef int require(bint condition) except -1:
    if not condition:
        raise TypeError("the columns are not those of this type")
    return 0


cdef void* zeroed(size_t size) except NULL:
    cdef void* memory = calloc(1, size + 1)
    if memory == NULL:
        raise MemoryError
    return memory


cdef void expect(Store* store, size_t length) noexcept:
    cdef uint32_t index
    store.expected = length
    for index in range(store.child_count if store.kind == STRUCT else 0):
        if store.children[index] != NULL:
            expect(store.children[index], length)
