# cython: boundscheck=False, nonecheck=False, wraparound=False, cdivision=True
"""The native twin of _building.py. It takes the GIL only to scan an unusual record.

A store is only touched when it gets a value: the unset rows before that are filled in then.
"""

cimport cython
from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy, memset

from dynproto.reflection._storage.cursor cimport (
    BOOL,
    DOUBLE,
    FIXED32,
    FIXED64,
    INT64,
    LENGTH_DELIMITED,
    MESSAGE,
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
    child_shape,
    close_cursor,
    find_part,
    find_value,
    is_declared,
    is_utf8,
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


# _columns.Kind
cdef enum:
    SCALAR, STRUCT, LIST, MAP, SERIALIZED, JSON, EMPTY, WRAPPER, TIMESTAMP, DURATION, UNKNOWN

cdef enum:
    BILLION = 1_000_000_000
    # What the scan found of a record. The reading then puts a column's index in its place.
    IS_SOUND = -1
    IS_CANONICAL = -2
    # Where one record is unusual, those after it tend to be, and taking the GIL has its price.
    SCANNED_AT_ONCE = 64


cdef struct Store:
    int kind
    int32_t index
    size_t width  # 0 unless the values have a fixed one
    bint has_offsets
    bint is_whole
    Part* part  # of one value
    Shape* shape  # of a message
    size_t length, capacity  # in rows
    uint8_t* is_set
    int32_t* offsets  # one more than the rows
    char* values
    size_t size, room  # in bytes, of values that have offsets
    Store** children  # of a struct, by the index of their parts, with NULL for those not wanted
    uint32_t child_count
    Store* unknown
    Store** numbers  # of a struct: by the first byte of a record, a plain number's store, or NULL
    size_t expected  # rows, if that is known


cdef struct Work:
    Reader reader
    const uint8_t* data_end
    int32_t fault
    int64_t ticks_per_second
    bint has_dropped
    bint has_rounded
    bint is_canonical


include "_one_pass.pxi"


def build(
    descriptor,
    root,
    bytes data not None,
    bytes starts not None,
    bytes ends not None,
    int depth_limit,
    int ticks_per_second,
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
    return builder.result()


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
    cdef int depth_limit
    cdef Store* stores
    cdef int32_t* verdicts
    cdef size_t store_count, planned, record_count

    def __dealloc__(self):
        cdef size_t index
        for index in range(self.planned):
            free(self.stores[index].is_set)
            free(self.stores[index].offsets)
            free(self.stores[index].values)
            free(self.stores[index].children)
            free(self.stores[index].numbers)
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
        self.work.data_end, self.work.is_canonical = self.base + size, True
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
        store.offsets = <int32_t*>zeroed(sizeof(int32_t))
        store.kind, store.is_whole = column.kind, column.is_whole
        return store

    cdef int plan_struct(self, Store* store, column, Shape* shape) except -1:
        cdef Part* part
        store.shape, store.child_count = shape, shape.count
        store.children = <Store**>zeroed(store.child_count * sizeof(Store*))
        store.numbers = <Store**>zeroed(256 * sizeof(Store*))
        for child in column.children:
            if child.source is None:
                store.unknown = self.new_store(child)
                store.unknown.kind, store.unknown.has_offsets = UNKNOWN, True
                continue
            part = find_part(shape, child.source.number)
            require(part != NULL and part.index < store.child_count)
            store.children[part.index] = self.plan_field(child, part)
            if part.form < STRING and part.number < 16 and part.declared == NULL:
                if not (part.is_list or part.oneof or part.epoch):
                    store.numbers[part.number << 3 | part.wire_type] = store.children[part.index]
        return 0

    cdef Store* plan_field(self, column, Part* part) except NULL:
        if not part.is_list and not part.is_map:
            return self.plan_value(column, part)
        cdef Store* store = self.new_store(column)
        store.kind, store.has_offsets = MAP if part.is_map else LIST, True
        store.child_count = 1 + part.is_map
        store.children = <Store**>zeroed(2 * sizeof(Store*))
        if part.is_list:
            store.children[0] = self.plan_value(column.children[0], part)
            return store
        cdef Shape* entry = self.shape_inside(part)
        store.children[0] = self.plan_value(column.children[0], find_part(entry, 1))
        store.children[1] = self.plan_value(column.children[1], find_part(entry, 2))
        return store

    cdef Store* plan_value(self, column, Part* part) except NULL:
        cdef Store* store = self.new_store(column)
        cdef int kind = store.kind
        require(part != NULL and (kind == SCALAR) == (part.form != MESSAGE))
        require(SCALAR <= kind < UNKNOWN and kind != LIST and kind != MAP)
        if kind != SCALAR:
            store.shape = self.shape_inside(part)
        if kind == STRUCT:
            self.plan_struct(store, column, store.shape)
            return store
        if kind == TIMESTAMP or kind == DURATION:
            require(find_part(store.shape, 1) != NULL and find_part(store.shape, 2) != NULL)
            store.width = 8
        elif kind == EMPTY:
            store.width = 1
        elif kind == SCALAR or kind == WRAPPER:
            part = part if kind == SCALAR else find_part(store.shape, 1)
            require(part != NULL and part.form != MESSAGE)
            if part.form < STRING:
                store.width = 8 if part.form in (INT64, UINT64, DOUBLE) else 4
                store.width = 1 if part.form == BOOL else store.width
        store.part, store.has_offsets = part, not store.width
        return store

    cdef Shape* shape_inside(self, Part* part) except NULL:
        """The plan may name any extension that is known by now."""
        cdef Reader latest
        start_reader(&latest, INT32_MAX)
        return child_shape(part, &latest)

    cdef int read(self) except -1 nogil:
        cdef Work* work = &self.work
        cdef int room = min(self.depth_limit, DEEPEST_IN_ONE_PASS)
        cdef size_t index, scanned = 0
        cdef bint had_dropped, had_rounded
        cdef Value value
        for index in range(self.record_count):
            value = value_over(self.base + self.starts[index], self.base + self.ends[index])
            work.fault, had_dropped, had_rounded = IS_SOUND, work.has_dropped, work.has_rounded
            if index >= scanned:
                start_row(self.stores, index)
                if value.end - value.start <= INT32_MAX and pass_message(
                    work, self.stores, index, self.shape, value.start, value.end, room
                ):
                    self.verdicts[index] = IS_SOUND
                    continue
                take_back(self.stores, index)
                work.fault, work.has_dropped, work.has_rounded = IS_SOUND, had_dropped, had_rounded
                scanned = min(index + SCANNED_AT_ONCE, self.record_count)
                self.scan(index, scanned)
            if self.verdicts[index]:
                work.reader.is_canonical = self.verdicts[index] == IS_CANONICAL
                add_value(work, self.stores, index, &value)
                self.verdicts[index] = work.fault
        return finish(self.stores, self.record_count)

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

    cdef tuple result(self):
        cdef const Store* store
        cdef size_t index
        buffers, faults = [], {}
        for index in range(self.planned):
            store = &self.stores[index]
            buffers.append((
                copied(store.is_set, store.length),
                copied(store.offsets, 4 * (1 + store.length * store.has_offsets)),
                copied(store.values, store.size + store.length * store.width),
            ))
        for index in range(self.record_count):
            if self.verdicts[index] >= 0:
                faults[index] = self.verdicts[index]
        return buffers, faults, self.work.has_dropped, self.work.has_rounded, self.work.is_canonical


cdef int require(bint condition) except -1:
    if not condition:
        raise TypeError("the columns are not those of this type")
    return 0


cdef bytes copied(const void* start, size_t size):
    return (<const char*>start)[:size] if size else b""


cdef void* zeroed(size_t size) except NULL:
    cdef void* memory = calloc(1, size + 1)
    if memory == NULL:
        raise MemoryError
    return memory


cdef int too_large() except -1 with gil:
    raise MemoryError("a batch's column is too large")


cdef int resize(void* place, size_t size) except -1 nogil:
    cdef void* memory = realloc((<void**>place)[0], size + 8)
    if memory == NULL:
        return too_large()
    (<void**>place)[0] = memory
    return 0


cdef void expect(Store* store, size_t length) noexcept:
    cdef uint32_t index
    store.expected = length
    for index in range(store.child_count if store.kind == STRUCT else 0):
        if store.children[index] != NULL:
            expect(store.children[index], length)


cdef int pad(Store* store, size_t length) except -1 nogil:
    """Add unset rows up to a length, and room for one more."""
    cdef size_t capacity = store.expected + 1 if length <= store.expected else 2 * length + 256
    cdef size_t index
    if length >= store.capacity:
        resize(&store.is_set, capacity)
        if store.has_offsets:
            resize(&store.offsets, 4 * (capacity + 1))
        else:
            resize(&store.values, capacity * store.width)
        store.capacity = capacity
    if length > store.length:
        memset(store.is_set + store.length, 0, length - store.length)
        for index in range(store.length, length if store.has_offsets else 0):
            store.offsets[index + 1] = store.offsets[index]
        if store.width:
            memset(
                store.values + store.length * store.width, 0, (length - store.length) * store.width
            )
        store.length = length
    return 0


cdef inline int start_row(Store* store, size_t row) except -1 nogil:
    if unlikely(row != store.length or row >= store.capacity):
        pad(store, row)
    store.is_set[row], store.length = True, row + 1
    return 0


cdef int finish(Store* store, size_t length) except -1 nogil:
    cdef uint32_t index
    pad(store, length)
    for index in range(store.child_count):
        if store.children[index] != NULL:
            finish(store.children[index], store.offsets[length] if store.has_offsets else length)
    return 0 if store.unknown == NULL else pad(store.unknown, length)


cdef inline int add_value(Work* work, Store* store, size_t row, const Value* value) except -1 nogil:
    start_row(store, row)
    if store.kind == SCALAR:
        return put_scalar(work, store, row, value)
    return add_message(work, store, row, value)


cdef inline int put_scalar(
    Work* work, Store* store, size_t row, const Value* value
) except -1 nogil:
    if store.width:
        # A narrower value's spare bytes land on the next row, or on what `resize` adds.
        memcpy(store.values + row * store.width, &value.bits, 8)
        return 0
    if store.part.form == STRING and not store.part.checks_utf8:
        if unlikely(not is_utf8(value.start, value.end)):
            note_fault(work, store)
            return put_bytes(store, row, value.start, 0)
    return put_bytes(store, row, value.start, value.end - value.start)


cdef inline int put_bytes(
    Store* store, size_t row, const uint8_t* start, size_t size
) except -1 nogil:
    if unlikely(store.size + size >= store.room):
        if store.size + size >= INT32_MAX:
            return too_large()
        store.room = min(2 * (store.size + size) + 1024, <size_t>INT32_MAX)
        resize(&store.values, store.room)
    memcpy(store.values + store.size, start, size)
    store.size += size
    store.offsets[row + 1] = store.size
    return 0


cdef inline void note_fault(Work* work, const Store* store) noexcept nogil:
    if work.fault < 0:
        work.fault = store.index


cdef int add_message(Work* work, Store* store, size_t row, const Value* message) except -1 nogil:
    """It recurses no deeper than planning did, which left half of a small stack free."""
    cdef Cursor cursor
    cdef Value value
    cdef Store* child
    cdef Part* part
    if store.kind == SERIALIZED or store.kind == JSON:
        return put_serialized(work, store, row, message)
    open_cursor(&cursor, &work.reader, store.shape, message)
    if likely(store.kind == STRUCT):
        while (part := next_field(&cursor)) != NULL:
            child = store.children[part.index] if part.index < store.child_count else NULL
            if child == NULL:
                continue
            if part.is_list or part.is_map:
                add_container(work, child, row, &cursor)
            else:
                only_value(&cursor, &value)
                add_value(work, child, row, &value)
    elif store.kind == EMPTY:
        store.values[row] = True
    elif store.kind == WRAPPER:
        find_value(&cursor, 1, &value)
        put_scalar(work, store, row, &value)
    else:
        put_time(work, store, row, &cursor)
    if unlikely(cursor.has_unknown):
        if store.unknown != NULL:
            add_unknown(store.unknown, row, &cursor)
        else:
            work.has_dropped |= store.is_whole
    close_cursor(&cursor)
    return 0


cdef int add_container(Work* work, Store* store, size_t row, Cursor* cursor) except -1 nogil:
    cdef Value key, value
    start_row(store, row)
    cdef size_t place = store.offsets[row]
    if store.kind == LIST:
        while next_value(cursor, &value):
            add_value(work, store.children[0], place, &value)
            place += 1
    else:
        while next_entry(cursor, &key, &value):
            add_value(work, store.children[0], place, &key)
            add_value(work, store.children[1], place, &value)
            place += 1
    if place > INT32_MAX:
        return too_large()
    store.offsets[row + 1] = place
    return 0


cdef int put_serialized(Work* work, Store* store, size_t row, const Value* value) except -1 nogil:
    cdef Record record
    cdef uint32_t index
    work.is_canonical &= work.reader.is_canonical
    if not value.run_count:
        return put_bytes(store, row, value.start, value.end - value.start)
    for index in range(value.first_run, value.first_run + value.run_count):
        read_record(work.reader.runs[index].start, &record)
        put_bytes(store, row, record.payload, record.payload_end - record.payload)
    return 0


cdef void put_time(Work* work, Store* store, size_t row, Cursor* cursor) noexcept nogil:
    cdef int64_t seconds = 0, nanos = 0
    cdef Value value
    while next_field(cursor) != NULL:
        only_value(cursor, &value)
        if cursor.part.number == 1:
            seconds = value.bits
        elif cursor.part.number == 2:
            nanos = value.bits
    put_ticks(work, store, row, seconds, nanos)


cdef void put_ticks(
    Work* work, Store* store, size_t row, int64_t seconds, int64_t nanos
) noexcept nogil:
    cdef int64_t ticks = 0, unit = work.ticks_per_second
    cdef int64_t bound = INT64_MAX // BILLION if unit == BILLION else INT64_MAX // unit
    cdef bint is_valid = nanos >= 0
    if store.kind == DURATION:
        is_valid = (seconds >= 0 and nanos >= 0) or (seconds <= 0 and nanos <= 0)
    if is_valid and -BILLION < nanos < BILLION and -bound < seconds < bound:
        ticks = seconds * unit + (nanos if unit == BILLION else nanos // (BILLION // unit))
        work.has_rounded |= unit != BILLION and nanos % (BILLION // unit) != 0
    else:
        note_fault(work, store)
    memcpy(store.values + 8 * row, &ticks, 8)


cdef int add_unknown(Store* store, size_t row, const Cursor* cursor) except -1 with gil:
    cdef bytes records = unknown_of(cursor)
    start_row(store, row)
    return put_bytes(store, row, records, len(records))
