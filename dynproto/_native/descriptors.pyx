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


cdef extern from "structmember.h":
    ctypedef struct PyMemberDef:
        const char* name
        int type
        Py_ssize_t offset
        int flags
        const char* doc
    ctypedef struct TypeObject "PyTypeObject":
        void* tp_dict
    enum: T_OBJECT_EX, READONLY
    object PyDescr_NewMember(TypeObject* owner, PyMemberDef* member)
    void PyType_Modified(TypeObject* owner)


cdef PyMemberDef members[4]


cdef offer_as_slots(StoredField sample, tuple names):
    """The interpreter reads a slot in line, and reflection reads these for every value."""
    cdef TypeObject* owner = <TypeObject*><void*>StoredField
    cdef void** words = <void**><void*>sample
    cdef Py_ssize_t index, word
    for index, name in enumerate(names):
        held, word = getattr(sample, name.decode()), 0
        while words[word] != <void*>held:
            word += 1
        members[index] = PyMemberDef(name, T_OBJECT_EX, word * sizeof(void*), READONLY, NULL)
        (<dict>owner.tp_dict)[name.decode()] = PyDescr_NewMember(owner, &members[index])
    PyType_Modified(owner)


cdef StoredField sample = StoredField()
sample.name, sample.is_repeated = "name", True
sample.message_type, sample.enum_type = StoredMessage(), StoredEnum()
offer_as_slots(sample, (b"name", b"is_repeated", b"message_type", b"enum_type"))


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
