# Scalars in their three forms: a Python object, an array element, and the wire's `raw` number.
#
# A stored object always has the exact type and the range that `checked` gives it.

cdef union Bits:
    uint64_t raw
    double real
    float single


cdef inline uint32_t narrow(double real) noexcept:
    cdef Bits bits
    bits.real = real
    if likely(real == real):
        bits.single = <float>real
        return <uint32_t>bits.raw
    return bits.raw >> 63 << 31 | 0xFF << 23 | (bits.raw >> 29 & 0x7FFFFF or 0x400000)


cdef inline uint64_t as_written(int kind, uint64_t raw) noexcept:
    """Return the number that the encoder would write for one that was read."""
    if kind in (TYPE_INT32, TYPE_ENUM):
        return <uint64_t><int64_t><int32_t>raw
    if kind in (TYPE_UINT32, TYPE_SINT32):
        return <uint32_t>raw
    return raw != 0 if kind == TYPE_BOOL else raw


cdef inline uint64_t raw_from_number(int kind, PyObject* number) noexcept:
    cdef Bits bits
    if kind == TYPE_FLOAT:
        return narrow(PyFloat_AS_DOUBLE(number))
    if kind == TYPE_DOUBLE:
        bits.real = PyFloat_AS_DOUBLE(number)
        return bits.raw
    bits.raw = low_bits_of(number)
    return zigzag(<int64_t>bits.raw) if kind in (TYPE_SINT32, TYPE_SINT64) else bits.raw


cdef inline object read_scalar(Rule* rule, Record* record):
    cdef Value value = value_in(record)
    return own(new_scalar(rule, &value))


cdef inline bint is_wide(int kind) noexcept:
    """Say whether an array of this kind has 8 bytes an element, rather than 4."""
    return kind in (TYPE_DOUBLE, TYPE_INT64, TYPE_UINT64, TYPE_FIXED64, TYPE_SFIXED64, TYPE_SINT64)


cdef inline void store_raw(int kind, void* elements, Py_ssize_t index, uint64_t raw) noexcept:
    if is_wide(kind):
        (<uint64_t*>elements)[index] = unzigzag(raw) if kind == TYPE_SINT64 else raw
    else:
        (<uint32_t*>elements)[index] = unzigzag(<uint32_t>raw) if kind == TYPE_SINT32 else raw


cdef inline uint64_t load_raw(int kind, void* elements, Py_ssize_t index) noexcept:
    if kind in (TYPE_INT32, TYPE_ENUM):
        return <uint64_t><int64_t>(<int32_t*>elements)[index]
    elif kind == TYPE_SINT32:
        return zigzag((<int32_t*>elements)[index])
    elif kind == TYPE_SINT64:
        return zigzag((<int64_t*>elements)[index])
    return (<uint64_t*>elements)[index] if is_wide(kind) else (<uint32_t*>elements)[index]


cdef inline void store_number(
    int kind, void* elements, Py_ssize_t index, PyObject* number
) noexcept:
    if kind == TYPE_FLOAT:
        (<float*>elements)[index] = <float>PyFloat_AS_DOUBLE(number)
    else:
        store_raw(kind, elements, index, raw_from_number(kind, number))


cdef inline bint is_zero(int kind, PyObject* value) noexcept:
    if PyUnicode_CheckExact(value):
        return not PyUnicode_GET_LENGTH(value)
    return not Py_SIZE(value) if PyBytes_CheckExact(value) else not raw_from_number(kind, value)


cdef inline bint has_surrogate(PyObject* text) noexcept:
    cdef Py_ssize_t index
    if PyUnicode_KIND(text) > 1:
        for index in range(PyUnicode_GET_LENGTH(text)):
            if 0xD800 <= PyUnicode_READ_CHAR(text, index) <= 0xDFFF:
                return True
    return False


cdef inline bint is_in_range(int kind, PyObject* integer) noexcept:
    """False also for a uint64 past 2**63, which takes the slow way."""
    cdef int overflow = 0
    cdef int64_t number = PyLong_AsLongLongAndOverflow(integer, &overflow)
    if overflow:
        return False
    if kind in (TYPE_INT32, TYPE_SINT32, TYPE_SFIXED32, TYPE_ENUM):
        return number == <int32_t>number
    elif kind in (TYPE_INT64, TYPE_SINT64, TYPE_SFIXED64):
        return True
    elif kind in (TYPE_UINT32, TYPE_FIXED32):
        return number == <int64_t><uint32_t>number
    return number >= 0 and kind in (TYPE_UINT64, TYPE_FIXED64)


cdef inline object checked(Field field, object value):
    """Leave all but the usual values, and every error, to `check_scalar`."""
    usual = usual_scalar(field, value)
    return check_scalar(field, value) if usual is None else usual


cdef inline object usual_scalar(Field field, object value):
    """Return the value as it is stored, or None if that takes more than a glance."""
    cdef PyObject* given = <PyObject*>value
    cdef int kind = field.kind
    cdef double real
    if PyUnicode_CheckExact(given):
        if kind == TYPE_STRING and not has_surrogate(given):
            return value
    elif PyLong_CheckExact(given):
        if is_in_range(kind, given) and (
            field.closed_numbers is None or value in field.closed_numbers
        ):
            return value
    elif PyFloat_CheckExact(given):
        real = PyFloat_AS_DOUBLE(given)
        if kind == TYPE_DOUBLE or kind == TYPE_FLOAT and <float>real == real:
            return value
        if kind == TYPE_FLOAT:
            return real_of(True, narrow(real))
    elif PyBytes_CheckExact(given):
        if kind == TYPE_BYTES:
            return value
    elif kind == TYPE_BOOL and (value is True or value is False):
        return value
    return None
