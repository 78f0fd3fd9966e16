# Pieces that the native readers of JSON and text share.
#
# Their input ends in a byte that no rule accepts, so a loop that passes only accepted bytes
# stays in bounds.

cimport cython
from libc.math cimport fabs, isfinite
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from dynproto._support.floats cimport read_double
from dynproto.reflection._writing.names cimport NameIndex
from dynproto.reflection._writing.target cimport Target
from dynproto.reflection._writing.writer cimport Writer, write_bits, write_integer, write_real


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    void* PyUnicode_DATA(object text)
    Py_ssize_t PyUnicode_GET_LENGTH(object text)


cdef enum:
    # A double holds this many decimal digits exactly, and 64 bits hold this many.
    EXACT_DOUBLE_DIGITS = 15
    EXACT_INTEGER_DIGITS = 19

cdef double[EXACT_DOUBLE_DIGITS + 1] POWERS_OF_TEN = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
]
# A little less than the largest 32-bit float. The general rules judge what is past it.
cdef double USUAL_FLOAT_LIMIT = 3.4e38


# A decimal number without its sign, as JSON spells it: no leading zero, and digits on both sides
# of a point.
cdef struct Numeral:
    const uint8_t* start
    const uint8_t* end
    uint64_t digits  # those on both sides of the point; it wraps if there are many
    Py_ssize_t digit_count
    Py_ssize_t fraction_count
    bint has_exponent


cdef inline bint is_digit(uint8_t byte) noexcept:
    return <uint8_t>(byte - c"0") < 10


cdef inline int hex_value(uint8_t byte) noexcept:
    """Return -1 for anything but a hexadecimal digit."""
    if is_digit(byte):
        return byte - c"0"
    return (byte | 0x20) - c"a" + 10 if c"a" <= byte | 0x20 <= c"f" else -1


cdef inline const uint8_t* add_digits(const uint8_t* at, uint64_t* total) noexcept:
    cdef uint64_t running = total[0]
    while is_digit(at[0]):
        running = running * 10 + (at[0] - c"0")
        at += 1
    total[0] = running
    return at


cdef inline bint read_numeral(const uint8_t* start, Numeral* numeral) noexcept:
    """Return False if no well-formed one starts here."""
    cdef uint64_t exponent = 0
    cdef const uint8_t* part
    numeral.start, numeral.digits = start, 0
    cdef const uint8_t* at = add_digits(start, &numeral.digits)
    numeral.digit_count, numeral.fraction_count = at - start, 0
    if at == start or (start[0] == c"0" and at - start > 1):
        return False
    if at[0] == c".":
        part = at + 1
        at = add_digits(part, &numeral.digits)
        if at == part:
            return False
        numeral.fraction_count = at - part
        numeral.digit_count += at - part
    numeral.has_exponent = at[0] | 0x20 == c"e"
    if numeral.has_exponent:
        part = at + 1 + (at[1] == c"+" or at[1] == c"-")
        at = add_digits(part, &exponent)
        if at == part:
            return False
    numeral.end = at
    return True


cdef inline bint is_whole(const Numeral* numeral) noexcept:
    """Say whether it is written as an integer, and `digits` is its value."""
    if numeral.fraction_count or numeral.has_exponent:
        return False
    if numeral.digit_count <= EXACT_INTEGER_DIGITS:
        return True
    # Of 20 digits that start with 1, those that wrap come out below 10**19.
    return (
        numeral.digit_count == EXACT_INTEGER_DIGITS + 1
        and numeral.start[0] == c"1"
        and numeral.digits >= 10000000000000000000ULL
    )


@cython.cdivision(True)
cdef inline double real_value(const Numeral* numeral) except -1:
    if numeral.has_exponent or numeral.digit_count > EXACT_DOUBLE_DIGITS:
        return read_double(<const char*>numeral.start, <const char*>numeral.end)
    # Both operands are exact, so the quotient is correctly rounded.
    return <double><int64_t>numeral.digits / POWERS_OF_TEN[numeral.fraction_count]


cdef inline bint write_usual_real(Writer out, Target target, double number) except -1:
    """Return False for a number that may be too large for the field, and for NaN."""
    if not (fabs(number) < USUAL_FLOAT_LIMIT if target.is_float else isfinite(number)):
        return False
    write_real(out, target, number)
    return True


cdef inline bint write_numeral(
    Writer out, Target target, const Numeral* numeral, bint is_negative
) except -1:
    """Return False, with nothing written, unless it plainly fits the field."""
    cdef double size
    if target.is_real:
        size = real_value(numeral)
        return write_usual_real(out, target, -size if is_negative else size)
    if (target.is_integer or target.is_enum) and is_whole(numeral):
        return write_integer(out, target, numeral.digits, is_negative)
    return False


cdef inline bint write_enum_name(
    Writer out, Target target, NameIndex names, const uint8_t* name, size_t size
) except -1:
    number = names.find(name, size)
    if number is not None:
        write_bits(out, target, <uint64_t><int64_t>number)
    return number is not None


cdef inline const uint8_t* pass_spaces(const uint8_t* at, const uint8_t* end) noexcept:
    """Pass most of an indent, several bytes at a time."""
    cdef uint32_t word = 0
    while end - at >= 4:
        memcpy(&word, at, 4)
        if word != 0x20202020:
            break
        at += 4
    return at


cdef inline const uint8_t* pass_plain(
    const uint8_t* at, const uint8_t* end, uint8_t quote
) noexcept:
    """Return the first quote, backslash or control character."""
    cdef uint64_t word = 0, ones = 0x0101010101010101ULL, quotes, slashes
    while end - at >= 8:
        memcpy(&word, at, 8)
        quotes, slashes = word ^ ones * quote, word ^ ones * 0x5C
        # Only a byte below the one that is subtracted turns its own high bit on.
        if ((quotes - ones) | (slashes - ones) | (word - ones * 0x20)) & ~word & ones << 7:
            break
        at += 8
    while at[0] >= 0x20 and at[0] != quote and at[0] != c"\\":
        at += 1
    return at
