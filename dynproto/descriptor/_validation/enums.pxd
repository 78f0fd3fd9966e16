cimport cython

from dynproto.descriptor._serialized.reader cimport read
from dynproto.descriptor._stored cimport StoredEnum, StoredValue


cpdef check_enum(StoredEnum enum)


@cython.locals(holders=dict, value=StoredValue)
cdef _check_numbers_differ(StoredEnum enum)


@cython.locals(value=StoredValue, prefix=str, names=str)
cdef _check_names_differ(StoredEnum enum)
