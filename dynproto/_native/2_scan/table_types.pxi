# A layout as C structs: a Table has a Rule for each Field. Nothing in it moves or is freed while
# its layout lives, and what is added is published whole, so it can be read without the GIL.

# FieldDescriptor.TYPE_*
cdef enum:
    TYPE_DOUBLE = 1, TYPE_FLOAT, TYPE_INT64, TYPE_UINT64, TYPE_INT32, TYPE_FIXED64, TYPE_FIXED32
    TYPE_BOOL, TYPE_STRING, TYPE_GROUP, TYPE_MESSAGE, TYPE_BYTES, TYPE_UINT32, TYPE_ENUM
    TYPE_SFIXED32, TYPE_SFIXED64, TYPE_SINT32, TYPE_SINT64

# What a value is, whatever its encoding. The numbers come first, and a map is of messages.
cdef enum:
    INT32, INT64, UINT32, UINT64, ENUM, BOOL, FLOAT, DOUBLE, STRING, BYTES, MESSAGE

# How a record is read, given its field and its wire type. From AS_BYTES on, it has a length.
cdef enum:
    AS_UNKNOWN, AS_VARINT, AS_CLOSED_ENUM, AS_FIXED32, AS_FIXED64, AS_GROUP
    AS_BYTES, AS_UTF8, AS_MESSAGE, AS_ENTRY, AS_PACKED

# Which well-known type a table is of. The wrappers, Struct and ListValue are of one field.
cdef enum:
    NOT_ASKED, ORDINARY, OF_ONE_FIELD, VALUE, ANY, TIMESTAMP, DURATION, FIELD_MASK

# The formats that keep labels: what they have worked out about a field or a type.
cdef enum:
    FOR_JSON, FOR_TEXT, LABEL_COUNT


cdef struct Rule:
    # The scan's short way: the byte after the tag settles all if `byte - low < range`.
    uint32_t low, range
    uint64_t bit
    uint64_t forbidden  # the fields that cannot come before it in canonical form
    Table* child  # use `child_table`
    uint64_t tag  # as the encoder writes it
    uint8_t action  # for that tag
    uint8_t kind, form
    uint8_t wire_type  # of one value
    uint8_t plain, is_container, is_packed, is_closed, is_zigzag, is_item
    uint8_t least  # 1 if a zero is not written
    uint8_t may_be_unknown  # whether a record with its tag can be an unknown field all the same
    int32_t slot
    uint32_t number  # 0 for no field
    int32_t epoch
    uint8_t actions[8]  # by wire type
    PyObject* field
    void* container_methods  # NULL until a container shows that it needs no `__new__`
    const int32_t* declared  # a closed enum's numbers, ascending
    int32_t declared_count
    uint64_t rivals  # the bits of its oneof
    # A varint is in canonical range if `least <= raw` and `raw + bias <= most`.
    uint64_t bias, most
    void* labels[<int>LABEL_COUNT]


# A hash table by number, at most half full.
cdef struct ExtensionRules:
    uint32_t mask
    Rule* rules[1]


cdef struct Table:
    Rule** by_tag  # for the low numbers, under the tag that the encoder writes
    Rule** dense  # by number, for the same
    Rule* rules  # of the declared fields, in order of number
    ExtensionRules* extensions
    uint32_t dense_count
    int32_t count, extension_count, epoch
    AtomicInt well_known
    uint8_t is_message_set
    # Unless `seen & checked == expected` at a message's end, only `facts_otherwise` hold.
    uint8_t facts_otherwise
    uint64_t checked, expected
    uint64_t once  # the fields whose records, or runs of them, cannot be added to
    PyObject* layout
    void* labels[<int>LABEL_COUNT]


cdef Table* table_of(Layout layout) except NULL
cdef Rule* first_rule_of(Field field) except NULL
cdef Table* link_child(Rule* rule) except NULL nogil
cdef Rule* search_rules(const Table* table, uint32_t number, int32_t epoch) noexcept nogil
cdef void* allocate_in(Table* table, size_t size) except NULL
cdef PyObject* keep_in(Table* table, object kept) except NULL
cdef int ask_well_known(Table* table) except -1 nogil


cdef inline Rule* rule_of(Field field) except NULL:
    cdef Rule* rule = <Rule*>acquire_pointer(&field.rule)
    return rule if likely(rule != NULL) else first_rule_of(field)


cdef inline Table* child_table(Rule* rule, int32_t epoch) except NULL nogil:
    """Return a table that has every field that was known in an epoch."""
    cdef Table* child = <Table*>acquire_pointer(&rule.child)
    return child if likely(acquire_number(&child.epoch) >= epoch) else link_child(rule)


cdef inline Rule* find_rule(const Table* table, uint32_t number, int32_t epoch) noexcept nogil:
    """Return the rule for a number, as it was known in an epoch."""
    if likely(number < table.dense_count and table.dense[number].number):
        return table.dense[number]
    return search_rules(table, number, epoch)


cdef inline int32_t place_among(
    const int32_t* numbers, int32_t count, int32_t number
) noexcept nogil:
    """Return a number's index among ascending ones, or -1. Most enums count up without gaps."""
    cdef uint32_t guess = <uint32_t>number - <uint32_t>numbers[0]
    cdef int32_t low = 0, high = count, middle
    if likely(guess < <uint32_t>count and numbers[guess] == number):
        return guess
    while low < high:
        middle = (low + high) // 2
        if numbers[middle] < number:
            low = middle + 1
        else:
            high = middle
    return low if low < count and numbers[low] == number else -1


cdef inline bint is_declared(const Rule* rule, uint64_t raw) noexcept nogil:
    return place_among(rule.declared, rule.declared_count, <int32_t>raw) >= 0
