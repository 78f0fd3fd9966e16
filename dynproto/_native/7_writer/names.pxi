# NameIndex, which reflection/_core/names.py specifies. It is asked with no object for the name.

@cython.final
cdef class NameIndex:
    def __cinit__(self):
        self.by_name, self.kept = {}, []
        self.rehash(8)

    cpdef add(self, str name, object value):
        """One thread adds at a time."""
        cdef bytes spelling = name.encode("utf-8", "surrogatepass")
        cdef Name* place = NULL
        self.by_name[name] = value
        self.kept += (spelling, value)
        if <size_t>len(self.kept) > self.names.mask:
            self.rehash(2 * self.names.mask + 2)
        if look_up(self.names, spelling, len(spelling), &place) == NULL:
            place.start, place.size = spelling, len(spelling)
        publish_pointer(&place.value, <PyObject*>value)

    cdef int rehash(self, size_t capacity) except -1:
        cdef bytes memory = bytes((capacity + 1) * sizeof(Name))
        cdef Names* names = <Names*><char*>memory
        cdef Name* place = NULL
        cdef Name* old
        cdef size_t index
        self.kept.append(memory)
        names.mask = capacity - 1
        for index in range(0 if self.names == NULL else self.names.mask + 1):
            old = self.names.places + index
            if old.value != NULL:
                look_up(names, old.start, old.size, &place)
                place[0] = old[0]
        publish_pointer(&self.names, names)
        return 0
