cimport cython

from dynproto.descriptor._serialized.reader cimport read
from dynproto.descriptor._serialized.records cimport FieldRecord
from dynproto.descriptor._stored cimport StoredField, StoredMessage

cdef int _FIRST_RESERVED, _LAST_RESERVED, _PROTO3, _GROUP


@cython.locals(record=FieldRecord)
cpdef check_field(StoredField field, int edition)


cdef _check_proto3(StoredField field)
cdef _check_editions(StoredField field)
cdef _check_options(StoredField field, options)
cdef bint _is_packable(StoredField field) except -1


@cython.locals(key=StoredField, value=StoredField)
cdef _check_map(StoredField field, StoredMessage entry)
