cimport cython

from dynproto.descriptor._stored cimport StoredEnum, StoredField, StoredMessage, StoredValue


cpdef check_json_names(StoredMessage message)


@cython.locals(field=StoredField, name=str, given=list)
cdef bint _names_are_plainly_sound(StoredMessage message) except -1


cpdef check_derived_names(StoredMessage message)


@cython.locals(field=StoredField, letter=Py_UCS4, previous=Py_UCS4)
cdef bint _has_only_snake_case(StoredMessage message) except -1


@cython.locals(value=StoredValue)
cpdef check_value_names(StoredEnum enum)
