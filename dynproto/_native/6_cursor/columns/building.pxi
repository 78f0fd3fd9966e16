# `build`, which arrow/_building.py specifies. It takes the GIL only to encode a record anew.

cdef enum:
    # A record's verdict, unless that is the index of a column: 0 if it does not parse.
    IS_SOUND = -1
    # Where one record is unusual, those near it tend to be, and taking the GIL has its price.
    SCANNED_AT_ONCE = 64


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
    cdef Builder builder
    cdef bint is_filled, is_careful
    # Starting over is rare, and spares taking back a record that has been partly stored.
    for is_careful in (False, True):
        builder = Builder.__new__(Builder)
        builder.work.ticks_per_second = ticks_per_second
        builder.start(layout_of(descriptor), data, starts, ends, depth_limit)
        builder.plan(root)
        with nogil:
            is_filled = builder.read_carefully() if is_careful else builder.read_at_once()
        if is_filled:
            return builder.result(allocate)


@cython.final
@cython.internal
@cython.no_gc
cdef class Builder:
    cdef Filling work
    cdef Table* table
    cdef bint is_canonical
    cdef list encoded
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
        self.size, self.is_canonical = size, True
        self.work.reading.epoch = len(layout.pool_extensions)
        self.table = table_of(layout)
        return 0

    cdef int plan(self, root) except -1:
        self.store_count = len(list(root.walk()))
        self.stores = <Store*>zeroed(self.store_count * sizeof(Store))
        cdef Store* store = self.new_store(root)
        store.kind, store.table = STRUCT_COLUMN, self.table
        self.plan_struct(store, root)
        expect(store, self.record_count)
        return 0

    cdef Store* new_store(self, column) except NULL:
        require(self.planned < self.store_count)
        if is_stack_low():
            raise DecodeError(OUT_OF_STACK)
        cdef Store* store = &self.stores[self.planned]
        store.index, store.work = self.planned, &self.work
        self.planned += 1
        store.kind, store.takes_all = column.kind, column.takes_all
        store.is_nullable = column.is_nullable
        return store

    cdef int plan_struct(self, Store* store, column) except -1:
        store.child_count = store.table.count + store.table.extension_count
        store.children = <Store**>zeroed(store.child_count * sizeof(Store*))
        store.by_number = <Store**>zeroed(store.table.dense_count * sizeof(Store*))
        store.tag_count = 0 if store.table.is_message_set else 8 * store.table.dense_count
        for child in column.children:
            rule = find_rule(store.table, child.source.number, INT32_MAX)
            require(rule.number and <uint32_t>rule.slot < store.child_count)
            store.children[rule.slot] = self.plan_field(child, rule)
            if rule.number < store.table.dense_count:
                store.by_number[rule.number] = store.children[rule.slot]
        return self.plan_unknown(store, column)

    cdef int plan_unknown(self, Store* store, column) except -1:
        if column.unknown is not None:
            store.unknown = self.new_store(column.unknown)
            store.unknown.kind, store.unknown.has_offsets = UNKNOWN_COLUMN, True
        return 0

    cdef Store* plan_field(self, column, Rule* rule) except NULL:
        cdef uint32_t index
        if not rule.is_container:
            return self.plan_value(column, rule)
        cdef bint is_map = rule.action == AS_ENTRY
        cdef Store* store = self.new_store(column)
        store.kind = MAP_COLUMN if is_map else LIST_COLUMN
        store.has_offsets, store.child_count = True, 1 + is_map
        store.table = rule.child if is_map else NULL
        store.children = <Store**>zeroed(2 * sizeof(Store*))
        for index in range(store.child_count):
            part = rule.child.rules + index if is_map else rule
            store.children[index] = self.plan_value(column.children[index], part)
        return store

    cdef Store* plan_value(self, column, Rule* rule) except NULL:
        cdef Store* store = self.new_store(column)
        cdef int kind = store.kind
        require((kind == SCALAR_COLUMN) == (rule.form != MESSAGE))
        require(SCALAR_COLUMN <= kind < UNKNOWN_COLUMN and kind not in (LIST_COLUMN, MAP_COLUMN))
        if kind != SCALAR_COLUMN:
            store.table = table_of((<Field>rule.field).child)
        if kind == STRUCT_COLUMN:
            self.plan_struct(store, column)
            return store
        if kind == WRAPPER_COLUMN:
            rule = find_rule(store.table, 1, 0)
            require(rule.number and rule.form != MESSAGE and not rule.is_container)
        if kind == TIMESTAMP_COLUMN or kind == DURATION_COLUMN or kind == EMPTY_COLUMN:
            store.width = 1 if kind == EMPTY_COLUMN else 8
        elif rule.form in (INT64, UINT64, DOUBLE):
            store.width = 8
        elif rule.form < STRING:
            store.width = 1 if rule.form == BOOL else 4
        store.rule, store.has_offsets = rule, not store.width
        store.checks_text = rule.form == STRING and rule.action != AS_UTF8
        self.plan_unknown(store, column)
        return store

    cdef bint read_at_once(self) except -1 nogil:
        """Fill while scanning. Return False at a record that is faulty or not DISTINCT."""
        cdef size_t index
        cdef Span span
        self.work.readable_end = self.base + self.size
        for index in range(self.record_count):
            self.work.fault = IS_SOUND
            start_row(self.stores, index)
            if not self.scan_one(index, &span, Sink(self.stores, index)):
                return False
            if not span.facts & DISTINCT:
                return False
            self.is_canonical &= span.facts & CANONICAL != 0
            self.verdicts[index] = self.work.fault
        return finish(self.stores, self.record_count) == 0

    cdef inline bint scan_one(self, size_t index, Span* span, Sink sink) except -1 nogil:
        cdef int64_t start = self.starts[index], size = self.ends[index] - start
        span[0] = Span(<PyObject*>self.data, self.base + start, size, self.work.reading.epoch, 0, 0)
        return size <= INT32_MAX and not scan_span(self.table, span, self.depth_limit, NULL, sink)

    cdef bint read_carefully(self) except -1 nogil:
        cdef Span spans[SCANNED_AT_ONCE]
        cdef size_t first = 0, count, index
        cdef Value value
        while first < self.record_count:
            count = min(self.record_count - first, <size_t>SCANNED_AT_ONCE)
            if not self.scan(spans, first, count):
                self.encode_anew(spans, count)
            for index in range(count):
                if spans[index].buffer != NULL:
                    value = Value(0, spans[index].start, spans[index].start + spans[index].size)
                    self.work.fault = IS_SOUND
                    self.work.reading.is_known = spans[index].facts & KNOWN
                    self.work.readable_end = <uint8_t*>PyBytes_AS_STRING(spans[index].buffer)
                    self.work.readable_end += Py_SIZE(spans[index].buffer)
                    self.is_canonical &= spans[index].facts & CANONICAL != 0
                    add_value(&self.work, self.stores, first + index, &value)
                    self.verdicts[first + index] = self.work.fault
            first += count
        return finish(self.stores, self.record_count) == 0

    cdef bint scan(self, Span* spans, size_t first, size_t count) except -1 nogil:
        """Leave a faulty record's span with no buffer. Say whether the others are DISTINCT."""
        cdef unsigned facts = ALL_FACTS
        cdef size_t index
        for index in range(count):
            if self.scan_one(first + index, &spans[index], NO_SINK):
                facts &= spans[index].facts
            else:
                spans[index].buffer = NULL
        return facts & DISTINCT != 0

    cdef int encode_anew(self, Span* spans, size_t count) except -1 with gil:
        cdef size_t index
        self.encoded = []
        for index in range(count):
            if spans[index].buffer != NULL and not spans[index].facts & DISTINCT:
                self.encoded.append(canonical_bytes(self.table, &spans[index]))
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
        return buffers, faults, self.work.has_rounded, self.is_canonical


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
    for index in range(store.child_count if store.kind == STRUCT_COLUMN else 0):
        if store.children[index] != NULL:
            expect(store.children[index], length)
