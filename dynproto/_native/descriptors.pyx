"""Reading, linking and validating descriptors, compiled from the pure engine's Python."""

cimport cython  # no-cython-lint: the included modules are given its decorators

include "descriptor/_serialized/records.py"


# The twins of descriptor/_stored.py. Compiled code assigns attributes whatever `__setattr__` says.
cdef class StoredSymbol:
    pass


cdef class StoredMessage(StoredSymbol):
    pass


cdef class StoredOneof(StoredSymbol):
    pass


cdef class StoredEnum(StoredSymbol):
    pass


cdef class StoredValue(StoredSymbol):
    pass


cdef class StoredField(StoredSymbol):
    pass


def thawed(descriptor_class):
    return descriptor_class


def freeze(descriptors):
    pass


include "descriptor/_serialized/reader.py"
include "descriptor/_linking/declaring.py"
include "descriptor/_linking/linker.py"
include "descriptor/_validation/ranges.py"
include "descriptor/_validation/json_names.py"
include "descriptor/_validation/meaning.py"
include "descriptor/_validation/fields.py"
include "descriptor/_validation/enums.py"
include "descriptor/_validation/messages.py"
