# A map's entries. A key that comes twice keeps its first place and takes its last value.

cdef enum:
    FEW_ENTRIES = 8

# So that no input can be made to fill one slot of the table of keys.
cdef uint64_t KEY_SEED = int.from_bytes(urandom(8), "little")


cdef int next_entry(Cursor* cursor, Value* key, Value* value) except -1 nogil:
    """Read the next entry of a map. Return 0 after the last."""
    cdef Reader* reader = cursor.reader
    cdef Shape* shape = child_shape(cursor.part, reader)
    cdef Record record
    if not cursor.top:
        reader.size = cursor.limit
        if reader.sorts_maps or not reader.is_canonical:
            arrange_entries(cursor, shape)
        cursor.top = reader.size
    reader.size = cursor.top
    if not next_record(cursor, &record):
        return 0
    read_entry(reader, shape, &record, key, value)
    return 1


cdef inline int read_entry(
    Reader* reader, Shape* shape, const Record* entry, Value* key, Value* value
) except -1 nogil:
    """May leave runs on the reader, for a value that came in several records."""
    cdef Record first, second
    cdef Cursor inside
    cdef const uint8_t* end = entry.payload_end
    if likely(
        entry.payload < end
        and read_record(entry.payload, &first) < end
        and read_record(first.end, &second) == end
        and first.tag >> 3 == 1
        and second.tag >> 3 == 2
    ):
        take_record(shape.dense[1], &first, key)
        take_record(shape.dense[2], &second, value)
        return 0
    value[0] = value_over(entry.payload, end)
    open_cursor(&inside, reader, shape, value)
    find_value(&inside, 1, key)
    find_value(&inside, 2, value)
    return 0


cdef int arrange_entries(Cursor* cursor, Shape* shape) except -1 nogil:
    """Point the cursor at new runs, in which each key comes once and in its place."""
    cdef Entry few[FEW_ENTRIES]
    cdef Entry* entries = few
    cdef Cursor counter = cursor[0]
    cdef size_t count = 0
    cdef Record record
    while next_record(&counter, &record):
        count += 1
    if count == 1:
        return 0
    if count > FEW_ENTRIES:
        # The table of keys follows the entries.
        entries = <Entry*>malloc(count * (sizeof(Entry) + 4 * sizeof(uint32_t)))
        if entries == NULL:
            return out_of_memory()
    try:
        return arrange_in(cursor, shape, entries, count)
    finally:
        if entries != few:
            free(entries)


cdef int arrange_in(Cursor* cursor, Shape* shape, Entry* entries, size_t count) except -1 nogil:
    cdef Reader* reader = cursor.reader
    cdef Run* run = NULL
    cdef size_t index
    for index in range(count):
        note_entry(cursor, shape, &entries[index])
    if not reader.is_canonical:
        count = drop_repeats(entries, count)
    if reader.sorts_maps:
        sort_entries(entries, count)
    cursor.run = reader.size
    for index in range(count):
        if run == NULL or run.end != entries[index].start:
            run = push_run(reader)
            run.part, run.start = cursor.part, entries[index].start
        run.end = entries[index].end
    cursor.run_end = reader.size
    return 0


cdef inline int note_entry(Cursor* cursor, Shape* shape, Entry* entry) except -1 nogil:
    cdef Form form = shape.dense[1].form
    cdef Record record
    cdef Value key, value
    next_record(cursor, &record)
    entry.start, entry.end = record.start, record.end
    read_entry(cursor.reader, shape, &record, &key, &value)
    cursor.reader.size = cursor.limit
    entry.key, entry.key_size, entry.rank = key.start, 0, key.bits
    if form == INT32 or form == INT64:
        entry.rank ^= <uint64_t>1 << 63
    elif form >= STRING:
        entry.key_size = key.end - key.start
        entry.rank = rank_of_text(key.start, entry.key_size)
    return 0


cdef size_t drop_repeats(Entry* entries, size_t count) noexcept nogil:
    """Return how many entries are left."""
    cdef uint32_t few_slots[2 * FEW_ENTRIES]
    cdef uint32_t* slots = &few_slots[0] if count <= FEW_ENTRIES else <uint32_t*>(entries + count)
    cdef size_t mask = 3, kept = 0, index, slot
    while mask + 1 < 2 * count:
        mask = 2 * mask + 1
    memset(slots, 0, (mask + 1) * sizeof(uint32_t))
    for index in range(count):
        slot = hash_key(&entries[index]) & mask
        while slots[slot] and compare_entries(&entries[slots[slot] - 1], &entries[index]):
            slot = (slot + 1) & mask
        if not slots[slot]:
            kept += 1
            slots[slot] = kept
        entries[slots[slot] - 1] = entries[index]
    return kept


cdef inline uint64_t hash_key(const Entry* entry) noexcept nogil:
    cdef uint64_t mixed = mix(mix(KEY_SEED + entry.key_size) ^ entry.rank), word = 0
    cdef size_t offset = 8
    while offset < entry.key_size:
        memcpy(&word, entry.key + min(offset, entry.key_size - 8), 8)
        mixed = mix(mixed ^ word)
        offset += 8
    return mixed


cdef inline uint64_t mix(uint64_t word) noexcept nogil:
    word = (word ^ word >> 32) * GOLDEN
    word = (word ^ word >> 29 ^ KEY_SEED) * GOLDEN
    return word ^ word >> 32


cdef void sort_entries(Entry* entries, size_t count) noexcept nogil:
    cdef size_t shared = entries[0].key_size, first = 0, index, size
    # Keys often start alike, so strings are ranked by what follows that.
    for index in range(1, count if shared else 0):
        size, shared = min(shared, entries[index].key_size), 0
        while shared < size and entries[index].key[shared] == entries[0].key[shared]:
            shared += 1
    for index in range(count if shared else 0):
        entries[index].key += shared
        entries[index].key_size -= shared
        entries[index].rank = rank_of_text(entries[index].key, entries[index].key_size)
    sort_by_rank(entries, count)
    for index in range(1, count + 1):
        if index == count or entries[index].rank != entries[first].rank:
            if index - first > 1:
                qsort(entries + first, index - first, sizeof(Entry), compare_entries)
            first = index


cdef inline uint64_t rank_of_text(const uint8_t* text, size_t size) noexcept nogil:
    cdef uint64_t rank = 0
    cdef size_t index
    for index in range(min(size, <size_t>8)):
        rank |= <uint64_t>text[index] << (56 - 8 * index)
    return rank


cdef int compare_entries(const void* left, const void* right) noexcept nogil:
    cdef const Entry* first = <const Entry*>left
    cdef const Entry* second = <const Entry*>right
    cdef size_t shared = min(first.key_size, second.key_size)
    if first.rank != second.rank:
        return -1 if first.rank < second.rank else 1
    cdef int order = memcmp(first.key, second.key, shared) if shared > 8 else 0
    return order or (first.key_size > second.key_size) - (first.key_size < second.key_size)
