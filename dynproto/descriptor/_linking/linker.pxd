cimport cython

from dynproto.descriptor._linking.declaring cimport Declarations
from dynproto.descriptor._serialized.reader cimport read
from dynproto.descriptor._serialized.records cimport FieldRecord
from dynproto.descriptor._stored cimport StoredEnum, StoredField, StoredMessage

cdef int _LABEL_REQUIRED


cdef class _Resolver:
    cdef dict unlisted_imports, _own_symbols, _pool_symbols
    cdef set _near_files
    cdef object _file, _pool, _draft, _scopes, _features
    cdef bint _is_strict, _requires, _tracks_presence, _packs, _delimits

    @cython.locals(record=FieldRecord, is_repeated=bint)
    cdef link_field(self, StoredField field, StoredMessage owner)

    cdef _adopt(self, features)
    cdef _link_named_type(self, StoredField field, StoredMessage owner)

    @cython.locals(fits=bint)
    cdef _near_type(self, str name, declared)


cdef _declared_default(StoredField field, str text)


@cython.locals(declared=Declarations, resolver=_Resolver, message=StoredMessage)
cpdef link(record, serialized, pool, draft, bint is_strict)
