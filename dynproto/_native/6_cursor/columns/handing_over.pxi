# Copying the finished stores into the caller's memory, which is only asked for with the GIL.

cdef struct Copy:
    Py_buffer view
    const void* source  # NULL for zeros


cdef Copier new_copier(allocate, size_t store_count):
    cdef Copier copier = Copier.__new__(Copier)
    copier.allocate, copier.zeros = allocate, {}
    copier.copies = <Copy*>zeroed(3 * store_count * sizeof(Copy))
    return copier


@cython.final
@cython.internal
@cython.no_gc
cdef class Copier:
    cdef object allocate
    cdef dict zeros  # by size, for all the columns that have no value
    cdef Copy* copies
    cdef size_t count

    def __dealloc__(self):
        cdef size_t index
        for index in range(self.count):
            PyBuffer_Release(&self.copies[index].view)
        free(self.copies)

    cdef tuple buffers_of(self, const Store* store):
        cdef size_t length = store.length, bit_bytes = (length + 7) // 8
        cdef size_t size = bit_bytes if store.width == 1 else length * store.width
        if store.has_offsets and not store.child_count:
            size = store.size
        return (
            length,
            self.add(store.is_set, bit_bytes) if store.has_nulls and store.is_nullable else None,
            self.add(store.offsets, 4 * (length * store.has_offsets + 1)),
            self.add(store.values, size),
        )

    cdef object add(self, const void* source, size_t size):
        cdef Copy* copy = &self.copies[self.count]
        if source == NULL and size in self.zeros:
            return self.zeros[size]
        memory = self.allocate(size)
        PyObject_GetBuffer(memory, &copy.view, PyBUF_WRITABLE)
        copy.source = source
        self.count += 1
        if <size_t>copy.view.len != size:
            raise ValueError("the memory has another size than was asked for")
        if source == NULL:
            self.zeros[size] = memory
        return memory

    cdef void fill(self) noexcept nogil:
        cdef const Copy* copy
        cdef size_t index
        for index in range(self.count):
            copy = &self.copies[index]
            if copy.view.len and copy.source == NULL:
                memset(copy.view.buf, 0, copy.view.len)
            elif copy.view.len:
                memcpy(copy.view.buf, copy.source, copy.view.len)
