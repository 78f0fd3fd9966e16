# What JSON needs to know about a type or a field, worked out once.

# How a type is written.
cdef enum Style:
    AS_OBJECT
    AS_ITS_FIELD  # the wrappers, Struct and ListValue
    AS_VALUE
    AS_ANY
    AS_TIMESTAMP
    AS_DURATION
    AS_MASK

cdef dict STYLES = {
    "": AS_OBJECT,
    "Value": AS_VALUE,
    "Any": AS_ANY,
    "Timestamp": AS_TIMESTAMP,
    "Duration": AS_DURATION,
    "FieldMask": AS_MASK,
}


@cython.final
@cython.internal
cdef class TypeNote:
    cdef Style style
    cdef tuple without_presence  # field numbers, as declared


@cython.final
@cython.internal
cdef class FieldNote:
    cdef str json_name, proto_name
    # In quotes, with the colon. The index is `2 * proto_names + ensure_ascii`.
    cdef Phrase keys[4]
    cdef bint has_high_bytes, is_null
    cdef list kept
    cdef dict enum_names  # those that were printed so far


cdef inline PyObject* type_note(Shape* shape) except NULL:
    """Return a TypeNote, which the shape keeps."""
    cdef PyObject** place = &shape.notes[<int>JSON_NOTE]
    return place[0] if likely(place[0] != NULL) else keep_note(shape, place, note_type(shape))


cdef inline PyObject* field_note(Part* part) except NULL:
    """Return a FieldNote, which the shape keeps."""
    cdef PyObject** place = &part.notes[<int>JSON_NOTE]
    return place[0] if likely(place[0] != NULL) else keep_note(part.shape, place, note_field(part))


cdef TypeNote note_type(const Shape* shape):
    cdef TypeNote note = TypeNote()
    descriptor = (<Layout>shape.layout).descriptor
    note.style = STYLES.get(descriptor.well_known_name, AS_ITS_FIELD)
    note.without_presence = tuple(
        [field.number for field in descriptor.fields if not field.has_presence]
    )
    return note


cdef FieldNote note_field(const Part* part):
    cdef FieldNote note = FieldNote()
    cdef int index
    field = (<Field>part.field).descriptor
    note.json_name, note.proto_name = rules.keys_of(<Layout>part.shape.layout, field)
    note.kept, note.enum_names, note.is_null = [], {}, rules.is_null(field)
    note.has_high_bytes = not (note.json_name + note.proto_name).isascii()
    for index in range(4):
        quote = encode_basestring_ascii if index & 1 else encode_basestring
        key = quote(note.proto_name if index & 2 else note.json_name) + ": "
        note.keys[index] = phrase_of(key.encode(), note.kept)
    return note


cdef inline str enum_name(Part* part, number):
    """Return None for a number that is not declared."""
    cdef dict names = (<FieldNote>field_note(part)).enum_names
    name = names.get(number)
    if name is None:
        name = rules.enum_name((<Field>part.field).descriptor, number)
        if name is not None:
            names[number] = name
    return name
