"""The native twin of _stored.py."""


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
