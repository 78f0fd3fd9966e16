cimport cython

from dynproto.descriptor._serialized.records cimport FieldRecord
from dynproto.descriptor._stored cimport StoredEnum, StoredField, StoredMessage, StoredOneof
from dynproto.descriptor._validation.json_names cimport check_json_names, check_value_names

cdef int _MAX_NUMBER, _FIRST_LABEL, _LAST_LABEL


cdef _check_enum(StoredEnum enum)


@cython.locals(field=StoredField, previous=int, is_ascending=bint)
cdef _check_message(StoredMessage message)


@cython.locals(field=StoredField, holders=dict)
cdef _check_numbers_differ(StoredMessage message)


@cython.locals(field=StoredField)
cdef _check_oneof(StoredOneof oneof)


@cython.locals(record=FieldRecord, number=int)
cdef _check_field(StoredField field)


cdef _check_implicit_presence(StoredField field)
cdef _check_map(StoredField field, StoredMessage entry)
