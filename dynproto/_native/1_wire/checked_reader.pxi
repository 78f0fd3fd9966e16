# CheckedReader, which wire/_checked_reader.py specifies.

@cython.final
cdef class CheckedReader:
    def __cinit__(self, bytes data not None):
        self.data = data

    cdef bint token(self) except -1:
        if not 0 <= self.position <= self.end <= len(self.data):
            raise IndexError("the span lies outside of the data")
        cdef const uint8_t* base = self.data
        cdef const uint8_t* end = base + self.end
        cdef const uint8_t* p = self.varint(base + self.position, end, MAX_PREFIX_BYTES)
        if p == NULL or self.value < 8 or self.value > UINT32_MAX or self.value & 7 > FIXED32:
            return False
        cdef int wire_type = self.value & 7
        cdef uint64_t size = width_of(wire_type) if wire_type in (FIXED32, FIXED64) else 0
        self.tag, self.value = self.value, 0
        if wire_type == VARINT:
            p = self.varint(p, end, MAX_VARINT_BYTES)
        elif wire_type == LENGTH_DELIMITED:
            p = self.varint(p, end, MAX_PREFIX_BYTES)
            size = self.value
        if p == NULL or size > <uint64_t>(end - p):
            return False
        if wire_type in (FIXED32, FIXED64):
            read_number(p, wire_type, &self.value)
        self.payload = p - base
        self.position = self.payload_end = self.payload + size
        return True

    cdef inline const uint8_t* varint(
        self, const uint8_t* p, const uint8_t* end, int most
    ) noexcept:
        if likely(p < end and p[0] < 0x80):
            self.value = p[0]
            return p + 1
        cdef const uint8_t* after = read_varint_checked(p, end, most, &self.value)
        if after != NULL and not is_shortest(p, after):
            self.is_padded = True
        return after

    cpdef bint record(self, Py_ssize_t depth_left) except -1:
        if not self.token() or self.tag & 7 == END_GROUP:
            return False
        return self.tag & 7 != START_GROUP or self.rest_of_group(depth_left)

    cdef bint rest_of_group(self, Py_ssize_t depth_left) except -1:
        cdef uint64_t tag = self.tag
        cdef Py_ssize_t payload = self.position, before = payload
        cdef list open_tags = [tag]
        while open_tags:
            before = self.position
            if len(open_tags) > depth_left or not self.token():
                return False
            if self.tag & 7 == START_GROUP:
                open_tags.append(self.tag)
            elif self.tag & 7 == END_GROUP and open_tags.pop() != self.tag - 1:
                return False
        self.tag, self.payload, self.payload_end = tag, payload, before
        return True

    cdef bint has_content(self) noexcept:
        return self.tag & 7 == LENGTH_DELIMITED or self.tag & 7 == START_GROUP
