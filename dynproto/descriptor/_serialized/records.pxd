cimport cython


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
