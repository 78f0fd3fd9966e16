# A layout as C structs. Extensions join a table as they arrive, and no rule ever moves.

# FieldDescriptor.TYPE_*
cdef enum:
    TYPE_DOUBLE = 1
    TYPE_FLOAT = 2
    TYPE_INT64 = 3
    TYPE_UINT64 = 4
    TYPE_INT32 = 5
    TYPE_FIXED64 = 6
    TYPE_FIXED32 = 7
    TYPE_BOOL = 8
    TYPE_STRING = 9
    TYPE_GROUP = 10
    TYPE_MESSAGE = 11
    TYPE_BYTES = 12
    TYPE_UINT32 = 13
    TYPE_ENUM = 14
    TYPE_SFIXED32 = 15
    TYPE_SFIXED64 = 16
    TYPE_SINT32 = 17
    TYPE_SINT64 = 18

# How a record is read, given its field and its wire type.
cdef enum:
    AS_UNKNOWN = 0
    AS_VARINT = 1
    AS_CLOSED_ENUM = 2
    AS_FIXED32 = 3
    AS_FIXED64 = 4
    AS_GROUP = 5
    # From here on, a length follows the tag.
    AS_BYTES = 6
    AS_UTF8 = 7
    AS_MESSAGE = 8
    AS_ENTRY = 9
    AS_PACKED = 10

# How a singular value is written on the encoder's short way.
cdef enum:
    NOT_PLAIN = 0
    PLAIN_VARINT = 1
    PLAIN_TEXT = 2  # or bytes
    PLAIN_NUMBER = 3

cdef enum:
    DENSE_NUMBERS = 256
    # Each field has a bit, by its slot. Extensions, and fields from this slot on, share one.
    SHARED_PLACE = 61

cdef uint64_t SHARED_BIT = <uint64_t>1 << SHARED_PLACE
cdef uint64_t NEVER_SEEN = <uint64_t>1 << 62
cdef uint64_t UNKNOWN_SEEN = <uint64_t>1 << 63


cdef struct Rule:
    # The scan's short way: the byte after the tag settles all if `byte - low < range`.
    uint32_t low
    uint32_t range
    uint64_t bit
    uint64_t forbidden  # the fields that cannot come before it in canonical form
    Table* child  # UNKNOWN_TABLE until first used
    uint64_t tag  # as the encoder writes it
    uint8_t action  # for that tag
    uint8_t kind
    uint8_t wire_type  # of one value
    uint8_t plain
    uint8_t is_container
    uint8_t is_packed
    uint8_t is_closed
    uint8_t least
    int32_t slot
    uint32_t number
    uint8_t actions[8]  # by wire type
    PyObject* field
    void* container_methods  # NULL until a container shows that it needs no `__new__`
    int32_t epoch
    int32_t declared_count
    const int32_t* declared  # a closed enum's numbers, ascending
    uint64_t rivals  # the bits of its oneof
    # A varint is in canonical range if `least <= raw` and `raw + bias <= most`.
    uint64_t bias
    uint64_t most


cdef struct Table:
    Rule** by_tag  # for the low numbers, under the tag that the encoder writes
    Rule** dense  # by number, for the same
    Rule* rules  # of the declared fields, in order of number
    Rule** extensions  # a hash table by number, at most half full
    uint32_t extension_room
    int32_t extension_count
    uint32_t dense_count
    int32_t count
    int32_t epoch
    uint8_t is_message_set
    # Unless `seen & checked == expected` at a message's end, only `facts_otherwise` hold.
    uint8_t facts_otherwise
    uint64_t checked
    uint64_t expected
    PyObject* layout


cdef Rule UNKNOWN_RULE
cdef Table UNKNOWN_TABLE
UNKNOWN_TABLE.epoch = -1


@cython.final
@cython.internal
cdef class TableMemory:
    """Owns a table. Its layout keeps it for good, since outer calls and parents point into it."""

    cdef Table table

    def __dealloc__(self):
        cdef uint32_t index
        for index in range(self.table.extension_room):
            PyMem_Free(self.table.extensions[index])
        PyMem_Free(self.table.extensions)
        PyMem_Free(self.table.by_tag)
        PyMem_Free(self.table.dense)
        PyMem_Free(self.table.rules)


cdef inline int32_t epoch_of(Layout layout) noexcept:
    return <int32_t>Py_SIZE(<PyObject*>layout.pool_extensions)


cdef inline Table* table_of(Layout layout) except NULL:
    """Return a table that has every field known by now."""
    if layout.table is not None and (<TableMemory>layout.table).table.epoch >= epoch_of(layout):
        return &(<TableMemory>layout.table).table
    return refresh_table(layout)


cdef inline Table* child_table(Rule* rule, int32_t epoch) except NULL:
    if unlikely(rule.child.epoch < epoch):
        rule.child = table_of((<Field>rule.field).child)
    return rule.child


cdef inline Rule* rule_of(Field field) except NULL:
    if unlikely(field.rule == NULL):
        refresh_table(field.layout)
        if field.rule == NULL:
            raise TypeError("the field is not one of its layout's")
    return <Rule*>field.rule


cdef inline Rule* find_rule(Table* table, uint32_t number, int32_t epoch) noexcept:
    """Return the rule for a number, as it was known in an epoch."""
    cdef Rule* rule
    if likely(number < table.dense_count):
        rule = table.dense[number]
    else:
        rule = search_rules(table, number)
    return rule if likely(rule.epoch <= epoch) else &UNKNOWN_RULE


cdef inline int32_t count_below(Table* table, uint32_t number) noexcept:
    """Count the declared fields that have a lower number."""
    cdef int32_t low = 0, high = table.count, middle
    if high and table.rules[high - 1].number < number:
        return high
    while low < high:
        middle = (low + high) // 2
        if table.rules[middle].number < number:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline Rule** extension_place(Rule** places, uint32_t room, uint32_t number) noexcept:
    cdef uint32_t index = (number * GOLDEN) >> 32
    while places[index & room - 1] != NULL and places[index & room - 1].number != number:
        index += 1
    return &places[index & room - 1]


cdef Rule* search_rules(Table* table, uint32_t number) noexcept:
    cdef int32_t index = count_below(table, number)
    cdef Rule* rule = NULL
    if index < table.count and table.rules[index].number == number:
        return &table.rules[index]
    if table.extension_room:
        rule = extension_place(table.extensions, table.extension_room, number)[0]
    return &UNKNOWN_RULE if rule == NULL else rule


cdef inline bint is_declared(Rule* rule, uint64_t raw) noexcept:
    cdef int32_t number = <int32_t>raw, low = 0, high = rule.declared_count, middle
    # Most enums count up without gaps.
    cdef uint32_t guess = <uint32_t>number - <uint32_t>rule.declared[0]
    if likely(guess < <uint32_t>high and rule.declared[guess] == number):
        return True
    while low < high:
        middle = (low + high) // 2
        if rule.declared[middle] < number:
            low = middle + 1
        else:
            high = middle
    return low < rule.declared_count and rule.declared[low] == number


cdef Table* refresh_table(Layout layout) except NULL:
    cdef int32_t index
    cdef TableMemory memory
    layout.update()
    if layout.table is None:
        memory = build_table(layout)
        # Building it can run Python, so another thread may have been faster.
        if layout.table is None:
            layout.table = memory
            for index in range(memory.table.count):
                (<Field>memory.table.rules[index].field).rule = &memory.table.rules[index]
    cdef Table* table = &(<TableMemory>layout.table).table
    while table.extension_count < len(layout.extensions):
        add_extension(table, layout.extensions[table.extension_count])
    table.epoch = layout.epoch if layout.is_extendable else INT32_MAX
    return table


cdef TableMemory build_table(Layout layout):
    cdef TableMemory memory = TableMemory()
    cdef Table* table = &memory.table
    cdef Py_ssize_t index
    table.layout = <PyObject*>layout
    table.count = len(layout.declared)
    table.epoch = -1
    table.is_message_set = layout.is_message_set
    table.dense_count = 16  # Every tag of one byte.
    table.rules = <Rule*>allocate_zeroed(table.count * sizeof(Rule))
    for index in range(table.count):
        describe_field(&table.rules[index], layout.declared[index])
        if table.dense_count <= table.rules[index].number < DENSE_NUMBERS:
            table.dense_count = table.rules[index].number + 1
    table.dense = <Rule**>allocate_zeroed(table.dense_count * sizeof(Rule*))
    for index in range(table.dense_count):
        table.dense[index] = search_rules(table, index)
    assign_bits(table)
    set_expectations(table, layout)
    index_by_tag(table)
    return memory


cdef int add_extension(Table* table, Field field) except -1:
    """Runs no Python."""
    if 2 * <uint32_t>table.extension_count >= table.extension_room:
        rehash_extensions(table, max(2 * table.extension_room, 8))
    cdef Rule* rule = <Rule*>allocate_zeroed(sizeof(Rule))
    describe_field(rule, field)
    cdef uint64_t next_bit = <uint64_t>1 << min(count_below(table, rule.number), SHARED_PLACE)
    rule.bit, rule.forbidden = SHARED_BIT, ~(next_bit - 1)
    extension_place(table.extensions, table.extension_room, rule.number)[0] = rule
    field.rule = rule
    if rule.number < table.dense_count:
        table.dense[rule.number] = rule
    table.extension_count += 1
    return 0


cdef int rehash_extensions(Table* table, uint32_t room) except -1:
    cdef Rule** places = <Rule**>allocate_zeroed(room * sizeof(Rule*))
    cdef Rule* rule
    cdef uint32_t index
    for index in range(table.extension_room):
        rule = table.extensions[index]
        if rule != NULL:
            extension_place(places, room, rule.number)[0] = rule
    PyMem_Free(table.extensions)
    table.extensions, table.extension_room = places, room
    return 0


cdef void* allocate_zeroed(size_t size) except NULL:
    cdef void* memory = PyMem_Calloc(1, size)
    if memory == NULL:
        raise MemoryError
    return memory


cdef int describe_field(Rule* rule, Field field) except -1:
    cdef array.array declared
    rule.field = <PyObject*>field
    rule.number, rule.slot, rule.epoch = field.number, field.slot, field.epoch
    rule.kind, rule.wire_type = field.kind, field.wire_type
    rule.is_container, rule.is_packed = field.is_container, field.is_packed
    rule.plain = plain_form(field)
    rule.child = &UNKNOWN_TABLE
    rule.tag = <uint64_t>rule.number << 3 | (LENGTH_DELIMITED if rule.is_packed else rule.wire_type)
    rule.least = not field.has_presence and not field.is_container
    rule.bias = <uint64_t>1 << 31 if rule.kind in (TYPE_INT32, TYPE_ENUM) else 0
    if rule.kind in (TYPE_INT32, TYPE_ENUM, TYPE_UINT32, TYPE_SINT32):
        rule.most = UINT32_MAX
    else:
        rule.most = 1 if rule.kind == TYPE_BOOL else UINT64_MAX
    if field.closed_numbers:
        declared = field.ascending_numbers
        rule.is_closed = True
        rule.declared, rule.declared_count = <int32_t*>declared.data.as_ints, len(declared)
    rule.actions[rule.wire_type] = action_for(field)
    if field.is_list and rule.actions[rule.wire_type] < AS_GROUP:
        rule.actions[LENGTH_DELIMITED] = AS_PACKED
    rule.action = rule.actions[rule.tag & 7]
    return 0


cdef int plain_form(Field field) noexcept:
    if field.is_container or field.is_message:
        return NOT_PLAIN
    if field.wire_type == LENGTH_DELIMITED:
        return PLAIN_TEXT
    if field.wire_type == VARINT and field.kind not in (TYPE_SINT32, TYPE_SINT64):
        return PLAIN_VARINT
    return PLAIN_NUMBER


cdef int action_for(Field field) except -1:
    if field.wire_type == VARINT:
        return AS_CLOSED_ENUM if field.closed_numbers else AS_VARINT
    if field.wire_type == START_GROUP:
        return AS_GROUP
    if field.wire_type != LENGTH_DELIMITED:
        return AS_FIXED32 if field.wire_type == FIXED32 else AS_FIXED64
    if field.kind == TYPE_MESSAGE:
        return AS_ENTRY if field.is_map else AS_MESSAGE
    return AS_UTF8 if field.kind == TYPE_STRING and field.checks_utf8 else AS_BYTES


cdef int assign_bits(Table* table) except -1:
    """Where bits are shared, facts are lost but never wrong."""
    cdef tuple members
    cdef Rule* rule
    cdef int index
    for index in range(table.count):
        table.rules[index].bit = <uint64_t>1 << min(index, SHARED_PLACE)
    for index in range(table.count):
        members = (<Field>table.rules[index].field).oneof
        if members and <PyObject*>members[0] == table.rules[index].field:
            set_rivals(table, members)
    for index in range(table.count):
        rule = &table.rules[index]
        rule.forbidden = ~(rule.bit - 1) | rule.rivals
        if may_repeat(rule):
            rule.forbidden &= ~rule.bit
    return 0


cdef int set_rivals(Table* table, tuple members) except -1:
    cdef uint64_t once = 0, twice = 0
    cdef Field member
    for member in members:
        twice |= once & table.rules[member.slot].bit
        once |= table.rules[member.slot].bit
    for member in members:
        table.rules[member.slot].rivals = once & ~table.rules[member.slot].bit | twice
    return 0


cdef inline bint may_repeat(Rule* rule) noexcept:
    return rule.is_container and not rule.is_packed


cdef int set_expectations(Table* table, Layout layout) except -1:
    cdef Field field
    for field in layout.declared if layout.is_entry else layout.required:
        table.expected |= table.rules[field.slot].bit
    if table.expected >> SHARED_PLACE or layout.is_message_set:
        table.expected |= NEVER_SEEN
    table.checked = table.expected
    table.facts_otherwise = ALL_FACTS & ~(CANONICAL if layout.is_message_set else INITIALIZED)
    if layout.is_entry:
        # An entry with no value has an empty one, which the encoder writes.
        field = layout.declared[1]
        if not field.is_message or not has_required(field.child):
            table.facts_otherwise = ALL_FACTS
        table.facts_otherwise &= ~CANONICAL
        table.checked |= UNKNOWN_SEEN
    return 0


cdef int index_by_tag(Table* table) except -1:
    cdef Rule* rule
    cdef uint32_t tag
    table.by_tag = <Rule**>allocate_zeroed(8 * table.dense_count * sizeof(Rule*))
    for tag in range(8 * table.dense_count):
        rule = table.dense[tag >> 3]
        if rule.tag != tag or rule.epoch or rule.bit >> SHARED_PLACE:
            rule = &UNKNOWN_RULE
        elif rule.action not in (AS_UNKNOWN, AS_GROUP, AS_ENTRY):
            set_plain_range(rule)
        table.by_tag[tag] = rule
    return 0


cdef void set_plain_range(Rule* rule) noexcept:
    """Find the bytes that, just after the tag, are a whole canonical length or value."""
    cdef uint32_t stop = 2 if rule.action == AS_VARINT and rule.kind == TYPE_BOOL else 0x80
    rule.low = rule.least
    if rule.action == AS_FIXED32 or rule.action == AS_FIXED64:
        stop = 0x100
    elif rule.action == AS_CLOSED_ENUM:
        while rule.low < 0x80 and not is_declared(rule, rule.low):
            rule.low += 1
        stop = rule.low
        while stop < 0x80 and is_declared(rule, stop):
            stop += 1
    rule.range = stop - rule.low


cdef bint has_required(Layout layout) except -1:
    layout.update()
    return len(layout.required) > 0
