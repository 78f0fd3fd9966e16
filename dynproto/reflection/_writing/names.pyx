"""The native twin of names.py: a hash table that is asked with no object made for the name."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.string cimport memcmp, memcpy


@cython.final
cdef class NameIndex:
    def __cinit__(self):
        self.by_name = {}
        self.values = []

    def __dealloc__(self):
        PyMem_Free(self.entries)
        PyMem_Free(self.spellings)

    cpdef add(self, str name, object value):
        cdef bytes spelling = name.encode("utf-8", "surrogatepass")
        cdef const uint8_t* start = spelling
        cdef size_t size = len(spelling)
        cdef uint32_t hashed = hash_of(start, size, 0)
        self.by_name[name] = value
        # No Python code runs from here on, so no other thread sees a part of the change.
        self.values.append(value)
        self.make_room(size)
        cdef Entry* entry = self.entry_for(hashed, start, size)
        self.count += not entry.number
        memcpy(self.spellings + self.spelled, start, size)
        entry[0] = Entry(hashed, len(self.values), self.spelled, size)
        self.spelled += size

    cdef object find(self, const uint8_t* name, size_t size):
        if not self.count:
            return None
        cdef Py_ssize_t number = self.entry_for(hash_of(name, size, 0), name, size).number
        return self.values[number - 1] if number else None

    cdef Entry* entry_for(self, uint32_t hashed, const uint8_t* name, size_t size) noexcept:
        """Return the name's entry, or the free one where it would go."""
        cdef size_t place = hashed
        cdef Entry* entry
        while True:
            entry = &self.entries[place & (self.capacity - 1)]
            if not entry.number:
                return entry
            if entry.hash == hashed and entry.size == size:
                if not memcmp(self.spellings + entry.offset, name, size):
                    return entry
            place += 1

    cdef int make_room(self, size_t size) except -1:
        cdef Entry* old = self.entries
        cdef size_t old_capacity = self.capacity, index, wanted = 2 * (self.spelled + size) + 64
        cdef void* memory
        if self.spelled + size >= self.spellings_capacity:
            memory = PyMem_Realloc(self.spellings, wanted)
            if memory == NULL:
                raise MemoryError
            self.spellings, self.spellings_capacity = <uint8_t*>memory, wanted
        if 2 * self.count + 2 < old_capacity:
            return 0
        wanted = max(2 * old_capacity, 8)
        memory = PyMem_Calloc(wanted, sizeof(Entry))
        if memory == NULL:
            raise MemoryError
        self.entries, self.capacity = <Entry*>memory, wanted
        for index in range(old_capacity):
            if old[index].number:
                self.entry_for(
                    old[index].hash, self.spellings + old[index].offset, old[index].size
                )[0] = old[index]
        PyMem_Free(old)
        return 0
