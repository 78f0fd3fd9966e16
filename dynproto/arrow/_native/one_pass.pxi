# The short way: a usual record is checked and stored in one pass, with no scan and no GIL.
#
# It reads as checking.pxi does. A second value for a field is unusual too. Such a record is taken
# back, and left to the cursor.

cdef enum:
    DEEPEST_IN_ONE_PASS = 32
    MOST_KEYS_COMPARED = 32

# What is done with one value. Those that have a length come last.
cdef enum:
    AS_VARINT32, AS_VARINT64, AS_OTHER_VARINT, AS_FIXED32, AS_FIXED64, AS_UNUSUAL
    AS_TEXT, AS_BYTES, AS_STRUCT, AS_OTHER_MESSAGE


cdef int action_for(const Store* store, const Part* part) noexcept:
    if part.wire_type == START_GROUP or store.kind == SERIALIZED:
        return AS_UNUSUAL
    if store.kind != SCALAR:
        return AS_STRUCT if store.kind == STRUCT else AS_OTHER_MESSAGE
    if part.wire_type == LENGTH_DELIMITED:
        return AS_TEXT if part.form == STRING else AS_BYTES
    if part.wire_type != VARINT:
        return AS_FIXED32 if part.wire_type == FIXED32 else AS_FIXED64
    if part.is_zigzag or part.form == BOOL or part.declared != NULL:
        return AS_OTHER_VARINT
    return AS_VARINT32 if store.width == 4 else AS_VARINT64


cdef int index_by_tag(Store* owner) except -1:
    cdef const Part* part
    cdef uint32_t tag
    owner.by_tag = <Store**>zeroed(256 * sizeof(Store*))
    for tag in range(128):
        part = owner.shape.by_tag[tag]
        if part != NULL and part.index < owner.child_count and tag & 7 == part.wire_type:
            if not (part.oneof or part.is_map):
                owner.by_tag[tag] = owner.children[part.index]
    return 0


cdef int pass_message(
    Work* work, const Store* owner, size_t row, const uint8_t* at, const uint8_t* end, int room
) except -1 nogil:
    """Read the fields of a struct, or of a map's entry."""
    cdef Store** by_tag = owner.by_tag
    cdef uint64_t oneofs = 0, tag = 0, size = 0
    cdef Part* part = NULL
    cdef Store* store
    cdef const uint8_t* start
    cdef size_t place
    while at < end:
        store = by_tag[at[0]]
        if likely(store != NULL):
            at += 1
        else:
            start = at
            at = take_tag(work, owner.shape, at, &tag, &part)
            if unlikely(at == NULL or not is_usual(owner, part, &oneofs)):
                return 0
            if part != NULL and part.index < owner.child_count:
                store = owner.children[part.index]
            if store == NULL or store.kind == MAP or tag & 7 != part.wire_type:
                if store == NULL:
                    at = check_value(work, part, tag, at, end, room)
                else:
                    at = pass_many(work, store, row, at, end, room)
                if unlikely(at == NULL or at > end):
                    return 0
                if unlikely(part == NULL and owner.unknown != NULL):
                    if owner.unknown.takes_all or find_part(owner.shape, tag >> 3) != NULL:
                        start_container(owner.unknown, row)
                        put_bytes(owner.unknown, row, start, at - start)
                continue
        place = row
        if store.kind == LIST:
            start_container(store, row)
            place, store = add_item(store, row), store.children[0]
        elif unlikely(store.length > row):
            return 0
        start_row(store, place)
        if store.action < AS_TEXT:
            at = pass_number(store, place, at)
            if unlikely(at == NULL):
                return 0
            continue
        at = take_length(at, end, &size)
        if unlikely(at == NULL):
            return 0
        if store.action <= AS_BYTES:
            if unlikely(store.action == AS_TEXT and not is_text(at, size)):
                return 0
            pass_bytes(store, place, at, size)
        elif unlikely(not room):
            return 0
        elif likely(store.action == AS_STRUCT):
            if unlikely(not pass_message(work, store, place, at, at + size, room - 1)):
                return 0
        elif not pass_other_message(work, store, place, at, at + size, room - 1):
            return 0
        at += size
    return at == end


cdef inline bint is_usual(const Store* owner, const Part* part, uint64_t* oneofs) noexcept nogil:
    """`oneofs` has a bit for each that was met; two may share one."""
    if unlikely(part == NULL):
        return owner.kind != MAP
    if likely(not part.oneof):
        return True
    cdef uint64_t bit = <uint64_t>1 << (part.oneof & 63)
    oneofs[0] ^= bit
    return oneofs[0] & bit != 0


cdef inline int start_container(Store* store, size_t row) except -1 nogil:
    if store.length <= row:
        start_row(store, row)
    return 0


cdef inline const uint8_t* pass_number(Store* store, size_t row, const uint8_t* at) noexcept nogil:
    cdef uint64_t raw = 0
    if store.action == AS_FIXED64:
        memcpy(store.values + 8 * row, at, 8)
        return at + 8
    if store.action == AS_FIXED32:
        memcpy(store.values + 4 * row, at, 4)
        return at + 4
    at = take_varint(at, &raw)
    if store.action == AS_VARINT32:
        (<uint32_t*>store.values)[row] = <uint32_t>raw
    elif store.action == AS_VARINT64:
        (<uint64_t*>store.values)[row] = raw
    elif store.action == AS_UNUSUAL or (
        store.part.declared != NULL and not is_declared(store.part, raw)
    ):
        return NULL
    else:
        put_bits(store, row, bits_of(store.part, raw))
    return at


cdef inline int pass_bytes(
    Store* store, size_t row, const uint8_t* at, size_t size
) except -1 nogil:
    if unlikely(size > SLACK or store.size + size >= store.room):
        return put_bytes(store, row, at, size)
    memcpy(store.values + store.size, at, SLACK)
    store.size += size
    store.offsets[row + 1] = store.size
    return 0


cdef int pass_other_message(
    Work* work, Store* store, size_t row, const uint8_t* at, const uint8_t* end, int room
) except -1 nogil:
    if store.kind == JSON:
        put_bytes(store, row, at, end - at)
        return check_message(work, store.shape, at, end, room)
    if store.kind == EMPTY:
        store.values[row] = True
        return at == end
    if store.kind == WRAPPER:
        return pass_wrapper(work, store, row, at, end)
    return pass_time(work, store, row, at, end)


cdef inline int pass_wrapper(
    Work* work, Store* store, size_t row, const uint8_t* at, const uint8_t* end
) except -1 nogil:
    cdef Part* part = store.part
    cdef Value value = part.unset
    cdef Record record
    if at < end:
        if at[0] != 1 << 3 | part.wire_type or part.declared != NULL:
            return 0
        if check_value(work, part, at[0], at + 1, end, 0) != end:
            return 0
        read_record(at, &record)
        take_record(part, &record, &value)
    put_scalar(work, store, row, &value)
    return work.fault < 0


cdef inline int pass_time(
    Work* work, Store* store, size_t row, const uint8_t* at, const uint8_t* end
) noexcept nogil:
    cdef uint64_t seconds = 0, nanos = 0
    if at < end and at[0] == 1 << 3 | VARINT:
        at = take_varint(at + 1, &seconds)
    if at != NULL and at < end and at[0] == 2 << 3 | VARINT:
        at = take_varint(at + 1, &nanos)
    put_ticks(work, store, row, <int64_t>seconds, <int32_t>nanos)
    return at == end and work.fault < 0


cdef const uint8_t* pass_many(
    Work* work, Store* store, size_t row, const uint8_t* at, const uint8_t* end, int room
) except? NULL nogil:
    """Add packed numbers to a list, or an entry to a map."""
    cdef Store* items = store.children[0]
    cdef uint64_t size = 0
    cdef size_t place
    at = take_length(at, end, &size)
    if unlikely(at == NULL):
        return NULL
    end = at + size
    start_container(store, row)
    if store.kind == MAP:
        return end if room and pass_entry(work, store, row, at, end, room - 1) else NULL
    while at != NULL and at < end:
        place = add_item(store, row)
        start_row(items, place)
        at = pass_number(items, place, at)
    return at if at == end else NULL


cdef inline int pass_entry(
    Work* work, Store* store, size_t row, const uint8_t* at, const uint8_t* end, int room
) except -1 nogil:
    cdef size_t first = store.offsets[row], place = add_item(store, row), earlier
    cdef const Store* keys = store.children[0]
    if place - first >= MOST_KEYS_COMPARED or not pass_message(work, store, place, at, end, room):
        return 0
    if keys.length <= place or store.children[1].length <= place:
        return 0
    for earlier in range(first, place):
        if is_same_key(keys, earlier, place):
            return 0
    return 1


cdef inline bint is_same_key(const Store* keys, size_t one, size_t other) noexcept nogil:
    cdef size_t size = keys.width
    if size:
        return not memcmp(keys.values + one * size, keys.values + other * size, size)
    size = keys.offsets[one + 1] - keys.offsets[one]
    return size == <size_t>(keys.offsets[other + 1] - keys.offsets[other]) and not memcmp(
        keys.values + keys.offsets[one], keys.values + keys.offsets[other], size
    )
