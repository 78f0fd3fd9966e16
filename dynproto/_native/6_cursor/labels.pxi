# What JSON and text share: the names that they keep beside a table, and their hold on the GIL.

cdef enum:
    # A shorter message is printed before another thread could make use of the GIL.
    LEAST_WITHOUT_GIL = 1 << 16


# UTF-8 that is written often. It has SLACK readable bytes after it.
cdef struct Phrase:
    const char* start
    Py_ssize_t size
    bint has_high_bytes
    PyObject* text


cdef struct EnumNames:
    int32_t count
    int32_t* numbers  # ascending
    Phrase* names


cdef Phrase phrase_of(str text, list kept) except *:
    cdef bytes data = text.encode() + bytes(<int>SLACK)
    cdef Py_ssize_t size = len(data) - <int>SLACK
    kept.append((text, data))
    return Phrase(data, size, size != len(text), <PyObject*>text)


cdef list kept_by(Table* table):
    """Return a list for what a label points into."""
    cdef list kept = []
    PyObject_GC_UnTrack(keep_in(table, kept))
    return kept


cdef inline char* put_phrase(char* at, const Phrase* phrase) noexcept nogil:
    if likely(phrase.size <= 32):
        memcpy(at, phrase.start, 32)
        return at + phrase.size
    return put(at, phrase.start, phrase.size)


@cython.final
@cython.internal
@cython.no_gc
cdef class SharedNames:
    cdef EnumNames names
    cdef list kept


cdef const EnumNames* enum_names(Field field, str attribute, list kept) except? NULL:
    """All the fields of an enum share them."""
    enum = field.descriptor.enum_type
    if enum is None:
        return NULL
    tables, key = enum.file.pool._layouts, (enum, attribute, __name__)
    cdef SharedNames shared = tables.get(key)
    if shared is None or shared.kept is None:
        shared = tables[key] = gather_names(sorted(enum.values_by_number.items()), attribute)
    kept.append(shared)
    return &shared.names


cdef SharedNames gather_names(list members, str attribute):
    cdef SharedNames shared = SharedNames()
    cdef EnumNames* names = &shared.names
    cdef bytes memory = bytes((len(members) + 1) * (sizeof(Phrase) + sizeof(int32_t)))
    shared.kept = [memory]
    PyObject_GC_UnTrack(<PyObject*>shared.kept)
    names.names = <Phrase*><char*>memory
    names.numbers = <int32_t*>(names.names + len(members))
    for number, member in members:
        names.numbers[names.count] = number
        names.names[names.count] = phrase_of(getattr(member, attribute), shared.kept)
        names.count += 1
    return shared


cdef inline const Phrase* name_among(const EnumNames* names, uint64_t raw) noexcept nogil:
    """Return NULL for a number that is not declared."""
    cdef int32_t index = place_among(names.numbers, names.count, <int32_t>raw)
    return NULL if index < 0 else &names.names[index]


cdef inline void hold_gil(void** released) noexcept nogil:
    """Take it for the rest of a call. To take it for each value would wait on other threads."""
    if unlikely(released[0] != NULL):
        PyEval_RestoreThread(released[0])
        released[0] = NULL


cdef int decline() except -1 with gil:
    """Leave a call to the Python printer, which needs no stack and words every refusal."""
    raise EncodeError(OUT_OF_STACK)
