# Notices a repeated key in a map that is streamed, with no object made for a key.
#
# Keys are compared as they are encoded, and only by their hashes. Where two of those are equal the
# stream gives up, and the keys themselves are compared when the text is read as dicts.

cdef enum:
    FIRST_HASH_CAPACITY = 16

# Python's hash differs in each process, so no text can be made to crowd the table.
cdef uint64_t KEY_SEED = <uint64_t><int64_t>hash("seed")


cdef int note_entry(JsonPlace place, Writer out) except -1:
    """The writer's innermost record is the map's latest entry, and holds only its key."""
    cdef Opened* entry = innermost(out)
    cdef const uint8_t* key = out.start + entry.content
    cdef size_t size = out.at - key
    cdef bytes whole
    if out.late.size != entry.late_size:
        whole = out.content()
        key, size = whole, len(whole)
    if place.count == 1 and place.hash_capacity == FIRST_HASH_CAPACITY:
        memset(place.hashes, 0, FIRST_HASH_CAPACITY * sizeof(uint64_t))
    elif place.count == 1:
        renew_hashes(place, FIRST_HASH_CAPACITY, 0)
    elif 2 * <size_t>place.count > place.hash_capacity:
        renew_hashes(place, 4 * place.hash_capacity, place.hash_capacity)
    if not add_hash(place, hash_of(key, size, KEY_SEED) | 1):
        raise ValueError
    return 0


cdef int renew_hashes(JsonPlace place, size_t capacity, size_t kept) except -1:
    """Take a new table, and fill it from the first `kept` slots of the old one."""
    cdef uint64_t* old = place.hashes
    cdef void* memory = PyMem_Calloc(capacity, sizeof(uint64_t))
    cdef size_t slot
    if memory == NULL:
        raise MemoryError
    place.hashes, place.hash_capacity = <uint64_t*>memory, capacity
    for slot in range(kept):
        if old[slot]:
            add_hash(place, old[slot])
    PyMem_Free(old)
    return 0


cdef inline bint add_hash(JsonPlace place, uint64_t hashed) noexcept:
    """Return False if it is there already. The table is never more than half full."""
    cdef size_t mask = place.hash_capacity - 1, slot = hashed >> 1 & mask
    while place.hashes[slot]:
        if place.hashes[slot] == hashed:
            return False
        slot = (slot + 1) & mask
    place.hashes[slot] = hashed
    return True
