from dynproto.descriptor._serialized.records cimport EnumValueRecord, FieldRecord, MessageRecord


cdef class StoredSymbol:
    cdef readonly str name, full_name
    cdef readonly object file


cdef class StoredMessage(StoredSymbol):
    cdef readonly StoredMessage containing_type
    cdef readonly MessageRecord _record
    cdef readonly object _features, fields, oneofs, nested_types, enum_types, extensions
    cdef readonly int _index
    cdef readonly bint is_map_entry, is_message_set, is_placeholder


cdef class StoredOneof(StoredSymbol):
    cdef readonly StoredMessage containing_type
    cdef readonly object _record, _features, fields
    cdef readonly int index


cdef class StoredEnum(StoredSymbol):
    cdef readonly StoredMessage containing_type
    cdef readonly object _record, _features, values
    cdef readonly int _index
    cdef readonly bint is_closed, is_placeholder


cdef class StoredValue(StoredSymbol):
    cdef readonly StoredEnum type
    cdef readonly EnumValueRecord _record
    cdef readonly int index, number


cdef class StoredField(StoredSymbol):
    cdef readonly StoredMessage containing_type, extension_scope, message_type
    cdef readonly StoredOneof containing_oneof
    cdef readonly StoredEnum enum_type
    cdef readonly FieldRecord _record
    cdef readonly object _features, _declared_default
    cdef readonly int index, number, type
    cdef readonly bint is_extension, is_repeated, is_map, is_packed, is_required, has_presence
