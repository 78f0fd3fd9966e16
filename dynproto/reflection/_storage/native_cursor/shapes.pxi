# A layout as C structs. They only ever grow, and what is added is complete before it is pointed
# to, so a thread without the GIL may read them meanwhile.

cdef enum:
    LEAST_DENSE = 64

cdef dict FORMS = {
    FieldDescriptor.CPPTYPE_INT32: INT32,
    FieldDescriptor.CPPTYPE_INT64: INT64,
    FieldDescriptor.CPPTYPE_UINT32: UINT32,
    FieldDescriptor.CPPTYPE_UINT64: UINT64,
    FieldDescriptor.CPPTYPE_ENUM: ENUM,
    FieldDescriptor.CPPTYPE_BOOL: BOOL,
    FieldDescriptor.CPPTYPE_FLOAT: FLOAT,
    FieldDescriptor.CPPTYPE_DOUBLE: DOUBLE,
    FieldDescriptor.CPPTYPE_STRING: STRING,
    FieldDescriptor.CPPTYPE_MESSAGE: MESSAGE,
}
# All the fields of one closed enum share its numbers.
cdef object packed_numbers = WeakKeyDictionary()


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class ShapeOwner:
    cdef Shape shape
    cdef list kept
    cdef dict oneofs

    cdef void* allocate(self, size_t size) except NULL:
        cdef bytes block = PyBytes_FromStringAndSize(NULL, size + 8)
        self.kept.append(block)
        return memset(<char*>block, 0, size)


cdef Shape* shape_of(Layout layout) except NULL:
    """Return a type's shape, with every extension that is known by now. Its layout keeps it."""
    found = layout.format_tables.get("cursor")
    if found is None:
        found = layout.format_tables.setdefault("cursor", new_shape(layout))
    cdef ShapeOwner owner = found
    if owner is None or owner.shape.layout != <PyObject*>layout:
        raise TypeError("a type's tables were replaced")
    if owner.shape.epoch != INT32_MAX:
        catch_up(owner, layout)
    return &owner.shape


cdef Shape* link_child(Part* part) except NULL nogil:
    with gil:
        return link_with_gil(part)


cdef Shape* link_with_gil(Part* part) except NULL:
    cdef Shape* child = shape_of((<Field>part.field).child)
    if part.child != child:
        (<ShapeOwner>part.shape.owner).kept.append(<object>child.owner)
        part.child = child
    return child


cdef PyObject* keep_note(Shape* shape, PyObject** place, object note) except NULL:
    """Fill in a note of a shape or of one of its parts, unless another thread was first."""
    (<ShapeOwner>shape.owner).kept.append(note)
    if place[0] == NULL:
        place[0] = <PyObject*>note
    return place[0]


cdef ShapeOwner new_shape(Layout layout):
    cdef ShapeOwner owner = ShapeOwner()
    cdef Shape* shape = &owner.shape
    cdef Field field
    layout.update()
    cdef tuple fields = layout.fields
    owner.kept, owner.oneofs = [layout], {}
    shape.layout, shape.owner = <PyObject*>layout, <PyObject*>owner
    shape.epoch, shape.is_message_set = -1, layout.is_message_set
    shape.needs_cursor = shape.is_message_set
    for field in fields:
        shape.needs_cursor |= field.is_map
        if field.number < LEAST_DENSE + 4 * len(fields):
            shape.dense_count = max(shape.dense_count, <uint32_t>field.number + 1)
    shape.dense = <Part**>owner.allocate(shape.dense_count * sizeof(Part*))
    return owner


cdef int catch_up(ShapeOwner owner, Layout layout) except -1:
    cdef Field field
    layout.update()
    cdef int32_t epoch = layout.epoch if layout.is_extendable else INT32_MAX
    cdef tuple fields = layout.fields
    if owner.shape.count < len(fields):
        for field in fields:
            if find_part(&owner.shape, field.number) == NULL:
                add_part(owner, new_part(owner, field))
    owner.shape.epoch = max(owner.shape.epoch, epoch)
    return 0


cdef Part* new_part(ShapeOwner owner, Field field) except NULL:
    cdef Part* part = <Part*>owner.allocate(sizeof(Part))
    descriptor = field.descriptor
    owner.kept.append(field)
    part.field, part.shape = <PyObject*>field, &owner.shape
    part.number, part.epoch, part.wire_type = field.number, field.epoch, field.wire_type
    part.form = BYTES if field.kind == FieldDescriptor.TYPE_BYTES else FORMS[descriptor.cpp_type]
    part.is_list, part.is_map = field.is_list, field.is_map
    part.is_zigzag = field.kind in (FieldDescriptor.TYPE_SINT32, FieldDescriptor.TYPE_SINT64)
    part.has_presence, part.checks_utf8 = field.has_presence, field.checks_utf8
    if descriptor.containing_oneof is not None:
        # Fields arrive in order of number.
        part.oneof = owner.oneofs.setdefault(descriptor.containing_oneof, field.number)
    if field.closed_numbers:
        take_numbers(owner, part, field.closed_numbers)
    take_default(owner, part, field.default)
    return part


cdef int take_numbers(ShapeOwner owner, Part* part, numbers) except -1:
    if numbers not in packed_numbers:
        packed_numbers[numbers] = pack(f"{len(numbers)}i", *sorted(numbers))
    cdef bytes packed = packed_numbers[numbers]
    owner.kept.append(packed)
    part.declared, part.declared_count = <const int32_t*><char*>packed, len(numbers)
    return 0


cdef int take_default(ShapeOwner owner, Part* part, default) except -1:
    cdef bytes content = b""
    if default is not None and part.form in (STRING, BYTES):
        content = default.encode() if isinstance(default, str) else default
    owner.kept.append(content)
    part.unset = value_over(content, <const uint8_t*>content + len(content))
    if default is not None and part.form in (FLOAT, DOUBLE):
        bits = pack_float32(default) if part.form == FLOAT else pack("<d", default)
        part.unset.bits = int.from_bytes(bits, "little")
    elif default is not None and part.form < STRING:
        part.unset.bits = default & 0xFFFFFFFFFFFFFFFF
    return 0


cdef int add_part(ShapeOwner owner, Part* part) except -1:
    """Runs no Python, so no other thread adds a part meanwhile."""
    cdef Shape* shape = &owner.shape
    if find_part(shape, part.number) != NULL:
        return 0
    part.index = shape.count
    if part.number < shape.dense_count:
        shape.dense[part.number] = part
    else:
        if shape.others == NULL or shape.others.mask < 2 * shape.count + 1:
            widen_index(owner)
        slot_for(shape.others, part.number)[0] = part
    if part.number < 16 and not part.epoch:
        shape.by_tag[part.number << 3 | part.wire_type] = part
        if part.is_list and part.form < STRING:
            shape.by_tag[part.number << 3 | LENGTH_DELIMITED] = part
    shape.count += 1
    return 0


cdef int widen_index(ShapeOwner owner) except -1:
    cdef const PartIndex* old = owner.shape.others
    cdef PartIndex* index = <PartIndex*>owner.allocate(sizeof(PartIndex))
    cdef uint32_t slot
    index.mask = 7
    while index.mask < 4 * owner.shape.count:
        index.mask = 2 * index.mask + 1
    index.slots = <Part**>owner.allocate((index.mask + 1) * sizeof(Part*))
    for slot in range(0 if old == NULL else old.mask + 1):
        if old.slots[slot] != NULL:
            slot_for(index, old.slots[slot].number)[0] = old.slots[slot]
    owner.shape.others = index
    return 0


cdef inline Part** slot_for(const PartIndex* index, uint32_t number) noexcept nogil:
    """Return the slot that has this number, or else the empty one for it. Half are empty."""
    cdef uint32_t slot = number * GOLDEN >> 32 & index.mask
    while index.slots[slot] != NULL and index.slots[slot].number != number:
        slot = (slot + 1) & index.mask
    return &index.slots[slot]


cdef Part* search_parts(const Shape* shape, uint32_t number) noexcept nogil:
    cdef const PartIndex* index = shape.others
    cdef Part* part = NULL if index == NULL else slot_for(index, number)[0]
    # An empty slot may have been filled just now, with another number.
    return part if part != NULL and part.number == number else NULL


cdef bint is_declared(const Part* part, uint64_t raw) noexcept nogil:
    cdef int32_t number = <int32_t>raw
    cdef uint32_t low = 0, high = part.declared_count, middle
    # Most enums count up without gaps.
    cdef uint32_t guess = <uint32_t>number - <uint32_t>part.declared[0]
    if likely(guess < high and part.declared[guess] == number):
        return True
    while low < high:
        middle = (low + high) // 2
        if part.declared[middle] < number:
            low = middle + 1
        else:
            high = middle
    return low < part.declared_count and part.declared[low] == number
