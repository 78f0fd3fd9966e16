# The read-only cursor: a message's fields from its bytes, as a parse would leave them.
#
#     keeper = start_reading(&reader, message, &value)    # or start_reader, and accept_bytes
#     open_cursor(&cursor, &reader, shape_of(layout), &value)
#     while (part := next_field(&cursor)) != NULL:
#         while next_value(&cursor, &value):              # for a map, next_entry
#             ...                                         # a message opens with child_shape(part)
#     close_cursor(&cursor)
#     stop_reader(&reader)                                # also after an error
#
# Each present field comes once, in order of number, however the bytes spell it. A field's values
# may be left unread. Nothing checks bounds, so only bytes that the scan accepted may be read.
# The caller keeps those bytes and the root's `Shape.owner` alive, and guards its own recursion.
# What is `nogil` takes the GIL only to fail, or on first meeting a type.

from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from dynproto.reflection._storage.layout cimport Layout
from dynproto.reflection._storage.store cimport MessageStore


cdef extern from "Python.h" nogil:
    bint likely(bint condition)
    bint unlikely(bint condition)


# What a value is, whatever its encoding. The numbers come first.
cdef enum Form:
    INT32
    INT64
    UINT32
    UINT64
    ENUM
    BOOL
    FLOAT
    DOUBLE
    STRING
    BYTES
    MESSAGE


cdef enum:
    VARINT = 0
    FIXED64 = 1
    LENGTH_DELIMITED = 2
    START_GROUP = 3
    END_GROUP = 4
    FIXED32 = 5


# Where each format keeps what it has worked out about a type or a field.
cdef enum Note:
    JSON_NOTE
    TEXT_NOTE
    PYTHON_NOTE
    NOTE_COUNT


cdef struct Value:
    uint64_t bits  # an integer, extended to 64 bits with its sign; 0 or 1; or a float's bits
    const uint8_t* start  # the content of a string or message; the encoding of a number
    const uint8_t* end
    # A message that came in several records is in the reader's runs, until its cursor moves on.
    uint32_t first_run
    uint32_t run_count  # otherwise 0


# A field or an extension.
cdef struct Part:
    uint32_t number
    int32_t epoch
    Form form  # MESSAGE for a map too, whose child's parts 1 and 2 are its key and value
    uint8_t wire_type  # of one value
    uint8_t is_list
    uint8_t is_map
    uint8_t is_zigzag
    uint8_t has_presence
    uint8_t checks_utf8
    uint32_t oneof  # the lowest number in its oneof, or 0
    uint32_t index  # counts a shape's parts from 0
    uint32_t declared_count
    const int32_t* declared  # a closed enum's numbers, ascending
    Shape* child  # use `child_shape`
    PyObject* notes[<int>NOTE_COUNT]
    Value unset  # the default
    Shape* shape
    PyObject* field  # the layout's Field


cdef struct PartIndex:
    uint32_t mask
    Part** slots


# A message type. Extensions are added to it, and nothing in it moves.
cdef struct Shape:
    Part* by_tag[256]  # by a record's first byte, where that is the whole tag of no extension
    Part** dense  # by number
    uint32_t dense_count
    int32_t epoch
    PartIndex* others
    uint32_t count
    bint is_message_set
    bint needs_cursor  # even for canonical bytes: a MessageSet, or a type with a map
    PyObject* notes[<int>NOTE_COUNT]
    PyObject* layout
    PyObject* owner  # keeps this, and all that it points to


cdef struct Record:
    uint32_t tag
    uint64_t raw  # a number, or a length
    const uint8_t* start
    const uint8_t* payload
    const uint8_t* payload_end  # before a group's end tag
    const uint8_t* end


# Adjacent records of a list or map, or one record of another field.
cdef struct Run:
    Part* part
    const uint8_t* start
    const uint8_t* end
    uint64_t rank  # for sorting


cdef enum:
    FIRST_RUNS = 48


# What the cursors of one thread share. They open and close like a stack.
cdef struct Reader:
    Run* runs
    uint32_t size
    uint32_t capacity
    int32_t epoch  # of the bytes that are being read
    bint is_canonical  # if so, no map has a key twice
    bint sorts_maps  # by key; otherwise a key stands where it first came
    Run first_runs[FIRST_RUNS]


cdef struct Cursor:
    Reader* reader
    Shape* shape
    Part* part
    const uint8_t* at
    const uint8_t* end
    const uint8_t* packed_end
    # The message's runs are `base` to `limit`, and those after the current field start at `ahead`.
    uint32_t base
    uint32_t limit
    uint32_t ahead
    # The current field's runs that are not begun, and where its scratch space starts.
    uint32_t run
    uint32_t run_end
    uint32_t top
    bint has_unknown
    Value message


cdef Shape* shape_of(Layout layout) except NULL
cdef Shape* link_child(Part* part) except NULL nogil
cdef Part* search_parts(const Shape* shape, uint32_t number) noexcept nogil
cdef PyObject* keep_note(Shape* shape, PyObject** place, object note) except NULL

cdef object start_reading(Reader* reader, MessageStore message, Value* value)
cdef bint accept_bytes(
    Reader* reader, Layout layout, object keeper, const Value* value, int depth_limit
) except -1
cdef void stop_reader(Reader* reader) noexcept nogil

cdef int open_cursor(
    Cursor* cursor, Reader* reader, Shape* shape, const Value* message
) except -1 nogil
cdef int next_entry(Cursor* cursor, Value* key, Value* value) except -1 nogil
cdef bint find_value(const Cursor* cursor, uint32_t number, Value* value) noexcept nogil
cdef void order_fields(Cursor* cursor, uint32_t (*rank)(const Part*) noexcept nogil) noexcept nogil
cdef Py_ssize_t count_values(const Cursor* cursor) noexcept nogil
cdef bytes unknown_of(const Cursor* cursor)

cdef bint is_declared(const Part* part, uint64_t raw) noexcept nogil
cdef void find_group_end(Record* group) noexcept nogil
cdef bint is_utf8(const uint8_t* at, const uint8_t* end) noexcept nogil
cdef object object_of(const Part* part, const Value* value)


cdef inline void start_reader(Reader* reader, int32_t epoch) noexcept nogil:
    reader.runs, reader.size, reader.capacity = reader.first_runs, 0, FIRST_RUNS
    reader.epoch, reader.is_canonical, reader.sorts_maps = epoch, False, False


cdef inline Value value_over(const uint8_t* start, const uint8_t* end) noexcept nogil:
    return Value(0, start, end, 0, 0)


cdef inline Part* find_part(const Shape* shape, uint32_t number) noexcept nogil:
    """Return NULL if there is none."""
    if likely(number < shape.dense_count and shape.dense[number] != NULL):
        return shape.dense[number]
    return search_parts(shape, number)


cdef inline Part* known_part(const Shape* shape, const Reader* reader, uint32_t tag) noexcept nogil:
    """Return the field that a parse in the reader's epoch takes this tag for, or NULL."""
    cdef Part* part = find_part(shape, tag >> 3)
    if unlikely(part == NULL or part.epoch > reader.epoch):
        return NULL
    if likely(tag & 7 == part.wire_type):
        return part
    return part if tag & 7 == LENGTH_DELIMITED and part.is_list and part.form < STRING else NULL


cdef inline Shape* child_shape(Part* part, const Reader* reader) except NULL nogil:
    cdef Shape* child = part.child
    return child if likely(child != NULL and child.epoch >= reader.epoch) else link_child(part)


cdef inline void close_cursor(Cursor* cursor) noexcept nogil:
    cursor.reader.size = cursor.base


cdef inline Part* next_field(Cursor* cursor) noexcept nogil:
    """Move to the next field, which has at least one value. Return NULL after the last."""
    cdef uint32_t index = cursor.ahead
    if index == cursor.limit:
        return NULL
    cdef const Run* runs = cursor.reader.runs
    cdef Part* part = runs[index].part
    cursor.part, cursor.at, cursor.end = part, runs[index].start, runs[index].end
    cursor.packed_end, cursor.top = cursor.at, 0
    index += 1
    cursor.run = index
    while unlikely(index < cursor.limit and runs[index].part == part):
        index += 1
    cursor.ahead = cursor.run_end = index
    return part


cdef inline void only_value(Cursor* cursor, Value* value) noexcept nogil:
    """Read a field that is not repeated."""
    cdef Record record
    read_record(cursor.at, &record)
    take_record(cursor.part, &record, value)
    if unlikely(cursor.run != cursor.run_end):
        value.first_run, value.run_count = cursor.run - 1, cursor.run_end - cursor.run + 1


cdef inline bint next_value(Cursor* cursor, Value* value) noexcept nogil:
    """Read the next value of a field that is not a map. Return False after the last."""
    cdef const Part* part = cursor.part
    cdef Record record
    if not part.is_list:
        if cursor.at == cursor.end:
            return False
        only_value(cursor, value)
        cursor.at = cursor.end
        return True
    while True:
        if cursor.at < cursor.packed_end:
            record.payload = cursor.at
            cursor.at = record.payload_end = read_number(cursor.at, part.wire_type, &record.raw)
        elif not next_record(cursor, &record):
            return False
        elif part.form < STRING and record.tag & 7 == LENGTH_DELIMITED:
            cursor.at, cursor.packed_end = record.payload, record.end
            continue
        if likely(part.declared == NULL) or is_declared(part, record.raw):
            take_record(part, &record, value)
            return True


cdef inline bint next_record(Cursor* cursor, Record* record) noexcept nogil:
    """Read the current field as it is on the wire."""
    if cursor.at == cursor.end:
        if cursor.run == cursor.run_end:
            return False
        cursor.at = cursor.packed_end = cursor.reader.runs[cursor.run].start
        cursor.end = cursor.reader.runs[cursor.run].end
        cursor.run += 1
    cursor.at = read_record(cursor.at, record)
    return True


cdef inline bint is_in_order(
    const Reader* reader, const Shape* shape, const Value* message
) noexcept nogil:
    """Say whether `next_in_order` can read a message, which is faster than opening a cursor."""
    return reader.is_canonical and not (shape.needs_cursor or message.run_count)


cdef inline Part* next_in_order(
    const Reader* reader, const Shape* shape, const uint8_t* end, Record* record
) noexcept nogil:
    """Read the next known record after `record.end`. Return NULL after the last."""
    cdef uint64_t first = 0
    cdef Part* part
    while record.end < end:
        part = shape.by_tag[record.end[0]]
        read_record(record.end, record)
        if unlikely(part == NULL):
            part = known_part(shape, reader, record.tag)
            if part == NULL:
                continue
        if likely(part.declared == NULL):
            return part
        # The encoder puts a closed enum's unknown numbers in records of their own.
        if record.payload < record.end:
            read_varint(record.payload, &first)
            if is_declared(part, first):
                return part
    return NULL


cdef inline void take_record(const Part* part, const Record* record, Value* value) noexcept nogil:
    value.bits = bits_of(part, record.raw)
    value.start, value.end, value.run_count = record.payload, record.payload_end, 0


cdef inline uint64_t bits_of(const Part* part, uint64_t raw) noexcept nogil:
    """Return the `bits` of the Value that has this number on the wire."""
    if part.form > BOOL:
        return raw
    if unlikely(part.is_zigzag):
        raw = <uint32_t>raw if part.form == INT32 else raw
        return raw >> 1 ^ -(raw & 1)
    if part.form == INT32 or part.form == ENUM:
        return <uint64_t><int64_t><int32_t>raw
    if part.form == UINT32:
        return <uint32_t>raw
    return raw != 0 if part.form == BOOL else raw


cdef inline double real_of(const Part* part, const Value* value) noexcept nogil:
    """Return a FLOAT or DOUBLE. The processor's own widening would quieten a NaN."""
    cdef uint64_t bits = value.bits
    cdef float single = 0
    cdef double real = 0
    if part.form == FLOAT:
        memcpy(&single, &bits, 4)
        if likely(single == single):
            return single
        bits = bits >> 31 << 63 | <uint64_t>0x7FF << 52 | (bits & 0x7FFFFF) << 29
    memcpy(&real, &bits, 8)
    return real


cdef inline const uint8_t* read_varint(const uint8_t* at, uint64_t* raw) noexcept nogil:
    cdef uint64_t byte = at[0], total = byte & 0x7F
    cdef int shift = 0
    while unlikely(byte >= 0x80):
        at += 1
        shift += 7
        byte = at[0]
        total |= (byte & 0x7F) << shift
    raw[0] = total
    return at + 1


cdef inline const uint8_t* read_number(
    const uint8_t* at, int wire_type, uint64_t* raw
) noexcept nogil:
    if wire_type == VARINT:
        return read_varint(at, raw)
    if wire_type == FIXED32:
        raw[0] = 0
        memcpy(raw, at, 4)
        return at + 4
    memcpy(raw, at, 8)
    return at + 8


cdef inline void read_token(const uint8_t* at, Record* record) noexcept nogil:
    """Read a record, taking a group's start and end tags as records of their own."""
    cdef uint64_t tag = 0, raw = 0
    record.start = at
    at = record.payload = read_varint(at, &tag)
    if tag & 7 == LENGTH_DELIMITED:
        record.payload = read_varint(at, &raw)
        at = record.payload + raw
    elif likely(tag & 7 != START_GROUP and tag & 7 != END_GROUP):
        at = read_number(at, tag & 7, &raw)
    record.tag, record.raw = <uint32_t>tag, raw
    record.payload_end = record.end = at


cdef inline const uint8_t* read_record(const uint8_t* at, Record* record) noexcept nogil:
    # A copy takes the group's end, so that the caller's record can stay in registers.
    cdef Record group
    read_token(at, record)
    if unlikely(record.tag & 7 == START_GROUP):
        group = record[0]
        find_group_end(&group)
        record.payload_end, record.end = group.payload_end, group.end
    return record.end


cdef inline int character_size(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Return the size of the UTF-8 character here, or 0 where Python's decoder would refuse."""
    cdef uint8_t lead = at[0]
    cdef int size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4, index
    if lead < 0x80:
        return 1
    if lead < 0xC2 or lead > 0xF4 or end - at < size:
        return 0
    if at[1] < (0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80):
        return 0
    if at[1] > (0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF):
        return 0
    for index in range(2, size):
        if at[index] & 0xC0 != 0x80:
            return 0
    return size
