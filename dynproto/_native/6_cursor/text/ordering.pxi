# Putting a message's fields or a map's entries in order, by a stable sort in linear time.

cdef enum:
    MOST_INSERTED = 32


cdef struct Ranked:
    uint64_t rank  # orders numbers, and strings as far as 8 bytes do
    const uint8_t* key
    size_t key_size  # 0 for a number
    const uint8_t* start
    const uint8_t* end


cdef int out_of_memory() except -1 with gil:
    raise MemoryError


cdef Ranked* allocate_ranked(size_t count) except NULL nogil:
    """A sort needs as many again after them."""
    cdef Ranked* items = <Ranked*>malloc(2 * count * sizeof(Ranked) + 1)
    if items == NULL:
        out_of_memory()
    return items


cdef void sort_by_rank(Ranked* items, size_t count) noexcept nogil:
    cdef size_t index = 1, place
    cdef Ranked moved
    while index < count and items[index - 1].rank <= items[index].rank:
        index += 1
    if index < count and count > MOST_INSERTED:
        sort_by_digits(items, items + count, count)
        return
    for index in range(index, count):
        moved, place = items[index], index
        while place and items[place - 1].rank > moved.rank:
            items[place] = items[place - 1]
            place -= 1
        items[place] = moved


cdef void sort_by_digits(Ranked* items, Ranked* spare, size_t count) noexcept nogil:
    """Take a pass for each byte in which the ranks differ, the lowest first."""
    cdef Ranked* source = items
    cdef uint32_t places[257]
    cdef uint64_t differing = 0
    cdef size_t index, digit
    cdef int shift
    for index in range(count):
        differing |= items[index].rank ^ items[0].rank
    for shift in range(0, 64, 8):
        if not differing >> shift & 0xFF:
            continue
        memset(places, 0, sizeof(places))
        for index in range(count):
            places[(source[index].rank >> shift & 0xFF) + 1] += 1
        for digit in range(256):
            places[digit + 1] += places[digit]
        for index in range(count):
            digit = source[index].rank >> shift & 0xFF
            spare[places[digit]] = source[index]
            places[digit] += 1
        source, spare = spare, source
    if source != items:
        memcpy(items, source, count * sizeof(Ranked))


cdef void sort_strings(Ranked* items, size_t count, bint descends) noexcept nogil:
    """Either way, a string comes before its continuations."""
    cdef size_t shared = items[0].key_size, first = 0, index, size, place
    cdef uint64_t byte
    # Keys often start alike, so they are ranked by what follows that.
    for index in range(1, count):
        size, shared = min(shared, items[index].key_size), 0
        while shared < size and items[index].key[shared] == items[0].key[shared]:
            shared += 1
    for index in range(count):
        items[index].key += shared
        items[index].key_size -= shared
        items[index].rank = 0
        for place in range(min(items[index].key_size, <size_t>8)):
            byte = <uint64_t>(items[index].key[place] ^ 255 * descends)
            items[index].rank |= byte << 56 - 8 * place
    sort_by_rank(items, count)
    for index in range(1, count + 1):
        if index == count or items[index].rank != items[first].rank:
            if index - first > 1:
                qsort(items + first, index - first, sizeof(Ranked), falling if descends else rising)
            first = index


cdef inline int compare_keys(const Ranked* first, const Ranked* second, int sign) noexcept nogil:
    cdef int order = memcmp(first.key, second.key, min(first.key_size, second.key_size))
    if order:
        return sign if order > 0 else -sign
    return (first.key_size > second.key_size) - (first.key_size < second.key_size)


cdef int rising(const void* left, const void* right) noexcept nogil:
    return compare_keys(<const Ranked*>left, <const Ranked*>right, 1)


cdef int falling(const void* left, const void* right) noexcept nogil:
    return compare_keys(<const Ranked*>left, <const Ranked*>right, -1)
