# A stable sort in linear time, for the runs of a level and the entries of a map.

cdef enum:
    MOST_INSERTED = 32


cdef struct Entry:
    uint64_t rank  # orders numbers, and strings as far as 8 bytes do
    const uint8_t* key
    size_t key_size  # 0 for a number
    const uint8_t* start
    const uint8_t* end


ctypedef fused Ranked:
    Run
    Entry


cdef void sort_by_rank(Ranked* items, size_t count) noexcept nogil:
    cdef size_t index = 1, place
    cdef Ranked* spare = NULL
    cdef Ranked moved
    while index < count and items[index - 1].rank <= items[index].rank:
        index += 1
    if index < count and count > MOST_INSERTED:
        spare = <Ranked*>malloc(count * sizeof(Ranked))
    if spare != NULL:
        sort_by_digits(items, spare, count)
        free(spare)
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
