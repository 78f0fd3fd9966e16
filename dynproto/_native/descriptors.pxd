cimport cython

from dynproto._native.wire cimport CheckedReader, is_stack_low


# descriptor/_serialized/records.py
# Fields and enum values hold only strings and numbers, so the collector need not know of them.
cdef class Record:
    pass


cdef class ElementRecord(Record):
    cdef public str name
    cdef public bytes options, source_options
    cdef public int line


cdef class FieldRecord(ElementRecord):
    cdef public str type_name, extendee, default_value, json_name
    cdef public cython.py_int type, oneof_index
    cdef public int number, label, proto3_optional


cdef class EnumValueRecord(ElementRecord):
    cdef public int number


cdef class TypeRecord(ElementRecord):
    cdef public object reserved_range, reserved_name
    cdef public int visibility


cdef class MessageRecord(TypeRecord):
    cdef public object field, nested_type, enum_type, extension_range, extension, oneof_decl


# descriptor/_stored.py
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
    cdef readonly object is_repeated
    cdef readonly int index, number, type
    cdef readonly bint is_extension, is_map, is_packed, is_required, has_presence


# descriptor/_serialized/reader.py
cdef int _MAX_DEPTH, _TEXT, _NUMBER, _BLOB, _TEXTS, _NUMBERS, _RECORDS
cdef int _VARINT, _LENGTH_DELIMITED, _DEEPEST_GROUP
cdef unsigned long long _LOW_BITS


cpdef read(record_class, data)


@cython.locals(
    slots=dict, repeats=dict, data=bytes, slot=tuple, name=str, kind=int, wire_type=int,
    value=cython.longlong, start=Py_ssize_t, stop=Py_ssize_t
)
cdef _read(record_class, CheckedReader reader, Py_ssize_t position, Py_ssize_t end, int depth)


@cython.locals(low=cython.longlong)
cdef long long _as_int32(unsigned long long value) noexcept


cdef _check_depth(int depth, Py_ssize_t position)


cdef list _list_of(record, str name)


cdef _store_list(record, str name, int kind, bytes data, Py_ssize_t start, Py_ssize_t stop)


# descriptor/_linking/declaring.py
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


# descriptor/_linking/linker.py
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


# descriptor/_validation/ranges.py
cdef class Span:
    cdef readonly long long first, last
    cdef readonly object kind, record


cdef class Spans:
    cdef readonly list ordered
    cdef list _firsts, _furthest

    @cython.locals(span=Span, position=Py_ssize_t)
    cpdef Span holding(self, number)


@cython.locals(span=Span, earlier=Span, later=Span, spans=Spans, names=set)
cpdef check_reservations(owner, members, ranges)


# descriptor/_validation/json_names.py
cpdef check_json_names(StoredMessage message)


@cython.locals(field=StoredField, name=str, given=list)
cdef bint _names_are_plainly_sound(StoredMessage message) except -1


cpdef check_derived_names(StoredMessage message)


@cython.locals(field=StoredField, letter=Py_UCS4, previous=Py_UCS4)
cdef bint _has_only_snake_case(StoredMessage message) except -1


@cython.locals(value=StoredValue)
cpdef check_value_names(StoredEnum enum)


# descriptor/_validation/fields.py
cdef int _FIRST_RESERVED, _LAST_RESERVED, _PROTO3, _GROUP


@cython.locals(record=FieldRecord)
cpdef check_field(StoredField field, int edition)


cdef _check_proto3(StoredField field)
cdef _check_editions(StoredField field)
cdef _check_options(StoredField field, options)
cdef bint _is_packable(StoredField field) except -1


@cython.locals(key=StoredField, value=StoredField)
cdef _check_map_key(StoredField field, StoredMessage entry)


# descriptor/_validation/enums.py
cpdef check_enum(StoredEnum enum)


@cython.locals(holders=dict, value=StoredValue)
cdef _check_value_numbers_differ(StoredEnum enum)


@cython.locals(value=StoredValue, prefix=str, names=str)
cdef _check_names_differ(StoredEnum enum)


# descriptor/_validation/meaning.py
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


# descriptor/_validation/messages.py
@cython.locals(record=MessageRecord, edition=int, field=StoredField)
cpdef check_message(StoredMessage message)


@cython.locals(record=MessageRecord, span=Span)
cdef _check_ranges(StoredMessage message)


@cython.locals(oneof=StoredOneof, first=StoredField, members=list)
cdef _check_oneofs(StoredMessage message)
