cimport cython

from dynproto.descriptor._serialized.reader cimport read
from dynproto.descriptor._serialized.records cimport (
    ElementRecord,
    EnumValueRecord,
    FieldRecord,
    MessageRecord,
)
from dynproto.descriptor._stored cimport (
    StoredEnum,
    StoredField,
    StoredMessage,
    StoredOneof,
    StoredSymbol,
    StoredValue,
)

cdef int _LABEL_REPEATED, _MAX_NAME_LENGTH
cdef object _NOTHING


cdef class Declarations:
    cdef readonly object file, draft
    cdef readonly list messages, enums, extensions
    cdef readonly dict symbols
    cdef list _symbols_with_options
    cdef bint _is_placeholder
    cdef object _class_for, _members_class
    cdef type _message_class, _oneof_class, _field_class, _enum_class, _value_class

    @cython.locals(message=StoredMessage)
    cpdef list option_holders(self)

    @cython.locals(symbol=StoredSymbol)
    cdef StoredSymbol _new(self, type descriptor_class, ElementRecord record, str prefix)

    cdef _claim(self, symbol, ElementRecord record, str full_name)

    @cython.locals(index=int, record=MessageRecord, message=StoredMessage)
    cdef _messages(self, records, str prefix, StoredMessage parent, int depth)

    @cython.locals(record=MessageRecord, oneof=StoredOneof)
    cdef _members(self, StoredMessage message, int depth)

    @cython.locals(index=int, record=ElementRecord, oneof=StoredOneof)
    cdef list _oneofs(self, records, str prefix, StoredMessage message)

    @cython.locals(index=int, record=FieldRecord, field=StoredField, oneof=StoredOneof)
    cdef _fields(self, records, str prefix, StoredMessage scope, inherited, list oneofs)

    cdef _field_features(self, inherited, options)

    @cython.locals(index=int, record=ElementRecord, enum=StoredEnum)
    cdef _enums(self, records, str prefix, StoredMessage parent, inherited)

    @cython.locals(index=int, record=EnumValueRecord, value=StoredValue)
    cdef _values(self, records, str prefix, StoredEnum enum)
