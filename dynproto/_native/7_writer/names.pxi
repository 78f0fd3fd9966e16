# NameIndex, which reflection/_core/names.py specifies. It is asked with no object for the name.

@cython.final
cdef class NameIndex:
    def __cinit__(self):
        self.by_name, self.kept = {}, []
        self.rehash(8)

    def __dealloc__(self):
        PyMem_Free(self.names)

    cpdef add(self, str name, object value):
        cdef bytes spelling = name.encode("utf-8", "surrogatepass")
        self.by_name[name] = value
        # No Python code runs from here on, so no other thread sees a part of the change.
        self.kept.append(spelling)
        self.kept.append(value)
        if <size_t>len(self.kept) > self.mask:
            self.rehash(2 * self.mask + 2)
        place_of(self, spelling, len(spelling))[0] = Name(spelling, len(spelling), <PyObject*>value)

    cdef int rehash(self, size_t capacity) except -1:
        cdef Name* old = self.names
        cdef size_t index, old_capacity = 0 if old == NULL else self.mask + 1
        cdef Name* names = <Name*>PyMem_Calloc(capacity, sizeof(Name))
        if names == NULL:
            raise MemoryError
        self.names, self.mask = names, capacity - 1
        for index in range(old_capacity):
            if old[index].value != NULL:
                place_of(self, old[index].start, old[index].size)[0] = old[index]
        PyMem_Free(old)
        return 0
