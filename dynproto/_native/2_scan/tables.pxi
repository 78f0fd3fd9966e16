# Making a type's table, and adding the extensions to it as they arrive.

# How a singular value is written on the encoder's short way. PLAIN_TEXT is for bytes too.
cdef enum:
    NOT_PLAIN, PLAIN_VARINT, PLAIN_TEXT, PLAIN_NUMBER

cdef enum:
    DENSE_NUMBERS = 256
    # Each field has a bit, by its slot. Extensions, and fields from this slot on, share one.
    SHARED_PLACE = 61

cdef uint64_t SHARED_BIT = <uint64_t>1 << SHARED_PLACE
cdef uint64_t NEVER_SEEN = <uint64_t>1 << 62
cdef uint64_t UNKNOWN_SEEN = <uint64_t>1 << 63


cdef uint8_t[19] FORMS = [  # by kind
    0, DOUBLE, FLOAT, INT64, UINT64, INT32, UINT64, UINT32, BOOL, STRING, MESSAGE, MESSAGE, BYTES,
    UINT32, ENUM, INT32, INT64, INT32, INT64,
]
cdef dict WELL_KNOWN = {
    "": ORDINARY, "Value": VALUE, "Any": ANY, "Timestamp": TIMESTAMP, "Duration": DURATION,
    "FieldMask": FIELD_MASK,
}

cdef Rule UNKNOWN_RULE
cdef Table UNKNOWN_TABLE  # It also stands for a child that is not linked yet.
UNKNOWN_RULE.may_be_unknown, UNKNOWN_TABLE.epoch = True, -1


@cython.final
@cython.internal
@cython.no_gc
cdef class TableMemory:
    """Owns a table. Its layout keeps it for good, since outer calls and parents point into it."""

    cdef Table table  # first, so that `keep_in` finds `kept` after it
    cdef list kept


cdef PyObject* keep_in(Table* table, object kept) except NULL:
    """Hold what refers to no layout for as long as the table lives."""
    (<list>(<PyObject**>(table + 1))[0]).append(kept)
    return <PyObject*>kept


cdef void* allocate_in(Table* table, size_t size) except NULL:
    return memset(PyBytes_AS_STRING(keep_in(table, blank_bytes(size + 2))), 0, size)


cdef inline int32_t epoch_of(Layout layout) noexcept:
    return <int32_t>PyList_GET_SIZE(<PyObject*>layout.pool_extensions)


cdef Table* table_of(Layout layout) except NULL:
    """Return a table that has every field known by now."""
    cdef Table* table = <Table*>acquire_pointer(&layout.published_table)
    if table != NULL and acquire_number(&table.epoch) >= epoch_of(layout):
        return table
    return refresh_table(layout)


cdef Table* link_child(Rule* rule) except NULL with gil:
    cdef Table* child = table_of((<Field>rule.field).child)
    publish_pointer(&rule.child, child)
    return child


cdef Rule* first_rule_of(Field field) except NULL:
    refresh_table(field.layout)
    if field.rule == NULL:
        raise TypeError("the field is not one of its layout's")
    return field.rule


cdef int ask_well_known(Table* table) except -1 with gil:
    name = (<Layout>table.layout).descriptor.well_known_name
    table.well_known = WELL_KNOWN.get(name, OF_ONE_FIELD)
    return table.well_known


cdef inline int32_t count_below(const Table* table, uint32_t number) noexcept nogil:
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


cdef inline Rule** extension_place(
    ExtensionRules* among, uint32_t number, Rule** found
) noexcept nogil:
    cdef uint32_t index = (number * GOLDEN) >> 32
    while True:
        found[0] = <Rule*>acquire_pointer(among.rules + (index & among.mask))
        if found[0] == NULL or found[0].number == number:
            return among.rules + (index & among.mask)
        index += 1


cdef Rule* search_rules(const Table* table, uint32_t number, int32_t epoch) noexcept nogil:
    cdef int32_t index = count_below(table, number)
    cdef ExtensionRules* extensions = <ExtensionRules*>acquire_pointer(&table.extensions)
    cdef Rule* rule = NULL
    if index < table.count and table.rules[index].number == number:
        return &table.rules[index]
    if extensions != NULL:
        extension_place(extensions, number, &rule)
    return &UNKNOWN_RULE if rule == NULL or rule.epoch > epoch else rule


cdef Table* refresh_table(Layout layout) except NULL:
    global detours
    detours += 1
    with lock_nothing(), building_lock:
        return catch_up_table(layout)
    return NULL


cdef Table* catch_up_table(Layout layout) except NULL:
    cdef int32_t index
    cdef TableMemory memory
    layout.update()
    if layout.table is None:
        memory = build_table(layout)
        # Building it can run Python, so a finalizer may have been faster.
        if layout.table is None:
            layout.table = memory
            for index in range(memory.table.count):
                rule = &memory.table.rules[index]
                publish_pointer(&(<Field>rule.field).rule, rule)
    cdef Table* table = &(<TableMemory>layout.table).table
    while table.extension_count < len(layout.extensions):
        add_extension(table, layout.extensions[table.extension_count])
    publish_number(&table.epoch, layout.epoch if layout.is_extendable else INT32_MAX)
    publish_pointer(&layout.published_table, table)
    return table


cdef TableMemory build_table(Layout layout):
    cdef TableMemory memory = TableMemory()
    cdef Table* table = &memory.table
    cdef Py_ssize_t index
    memory.kept = []
    PyObject_GC_UnTrack(<PyObject*>memory.kept)
    table.layout = <PyObject*>layout
    table.count = len(layout.declared)
    table.epoch = -1
    table.is_message_set = layout.is_message_set
    table.dense_count = 16  # Every tag of one byte.
    table.rules = <Rule*>allocate_in(table, table.count * sizeof(Rule))
    for index in range(table.count):
        describe_field(&table.rules[index], layout.declared[index])
        if table.rules[index].action == AS_ENTRY:
            link_child(&table.rules[index])
        if table.dense_count <= table.rules[index].number < DENSE_NUMBERS:
            table.dense_count = table.rules[index].number + 1
    table.dense = <Rule**>allocate_in(table, table.dense_count * sizeof(Rule*))
    for index in range(table.dense_count):
        table.dense[index] = search_rules(table, index, 0)
    assign_bits(table)
    set_expectations(table, layout)
    index_by_tag(table)
    return memory


cdef int add_extension(Table* table, Field field) except -1:
    """Runs no Python."""
    cdef Rule* rule = <Rule*>allocate_in(table, sizeof(Rule))
    cdef Rule* found = NULL
    if table.extensions == NULL or 2 * <uint32_t>table.extension_count > table.extensions.mask:
        widen_extensions(table)
    describe_field(rule, field)
    cdef uint64_t next_bit = <uint64_t>1 << min(count_below(table, rule.number), SHARED_PLACE)
    rule.bit, rule.forbidden = SHARED_BIT, ~(next_bit - 1)
    publish_pointer(extension_place(table.extensions, rule.number, &found), rule)
    publish_pointer(&field.rule, rule)
    table.extension_count += 1
    return 0


cdef int widen_extensions(Table* table) except -1:
    cdef ExtensionRules* old = table.extensions
    cdef uint32_t index, mask = 7 if old == NULL else 2 * old.mask + 1
    cdef ExtensionRules* new = <ExtensionRules*>allocate_in(table, (mask + 2) * sizeof(Rule*))
    cdef Rule* found = NULL
    new.mask = mask
    for index in range(0 if old == NULL else old.mask + 1):
        if (rule := (old.rules + index)[0]) != NULL:
            extension_place(new, rule.number, &found)[0] = rule
    publish_pointer(&table.extensions, new)
    return 0


cdef int describe_field(Rule* rule, Field field) except -1:
    cdef arrays.array declared
    rule.field = <PyObject*>field
    rule.number, rule.slot, rule.epoch = field.number, field.slot, field.epoch
    rule.kind, rule.form, rule.wire_type = field.kind, FORMS[field.kind], field.wire_type
    rule.is_zigzag = field.kind in (TYPE_SINT32, TYPE_SINT64)
    rule.is_item = field.is_extension and field.layout.is_message_set
    rule.may_be_unknown = field.is_map or field.closed_numbers is not None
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
    table.once = SHARED_BIT
    for index in range(table.count):
        rule = &table.rules[index]
        if not rule.is_container or rule.action == AS_ENTRY:
            table.once |= rule.bit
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


cdef inline bint may_repeat(Rule* rule) noexcept nogil:
    return rule.is_container and not rule.is_packed


cdef int set_expectations(Table* table, Layout layout) except -1:
    cdef Field field
    for field in layout.declared if layout.is_entry else layout.required:
        table.expected |= table.rules[field.slot].bit
    if table.expected >> SHARED_PLACE or layout.is_message_set:
        table.expected |= NEVER_SEEN
    table.checked = table.expected
    table.facts_otherwise = ALL_FACTS & ~(AS_ENCODED if layout.is_message_set else INITIALIZED)
    if layout.is_entry:
        # An entry with no value has an empty one, which the encoder writes.
        field = layout.declared[1]
        if not field.is_message or not has_required(field.child):
            table.facts_otherwise = ALL_FACTS
        table.facts_otherwise &= ~AS_ENCODED
        table.checked |= UNKNOWN_SEEN
    return 0


cdef int index_by_tag(Table* table) except -1:
    cdef Rule* rule
    cdef uint32_t tag
    table.by_tag = <Rule**>allocate_in(table, 8 * table.dense_count * sizeof(Rule*))
    for tag in range(8 * table.dense_count):
        rule = table.dense[tag >> 3]
        if rule.tag != tag or rule.bit >> SHARED_PLACE:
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
