"""The native twin of floats.py. It leaves to Python whatever it cannot decide exactly."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeASCII
from libc.math cimport INFINITY, copysign, fabs, isfinite, rint, signbit
from libc.stdint cimport int64_t
from libc.string cimport memcpy

include "native/digits.pxi"
include "native/doubles.pxi"


cdef enum:
    # 10**22 is the last power of ten that a double holds exactly. Scaling an exact integer by one
    # of these rounds once, and so gives what parsing the decimal would.
    LAST_EXACT_POWER = 22
    # A 32-bit float times 10**12 still fits the 53 bits of a double.
    LAST_EXACT_PRODUCT = 12
    UINT64_DIGITS = 19

cdef double[23] POWERS = [float(10 ** power) for power in list(range(23))]
# Adding this rounds a smaller double to a whole number.
cdef double NO_FRACTION = 2.0 ** 52
# Halfway between the largest 32-bit float and 2**128.
cdef double FLOAT32_OVERFLOW = 3.4028235677973366e38


cpdef double round_to_float32(double value) noexcept:
    if fabs(value) >= FLOAT32_OVERFLOW:
        return copysign(INFINITY, value)
    return <float>value


cpdef double shortest_float32(double value) except? -1:
    cdef Decimal found = float32_decimal(fabs(value))
    if found.digits:
        return copysign(shift_point(<double>found.digits, found.power), value)
    return search_by_text(value)


cpdef str format_float32(double value):
    cdef char[LONGEST_REAL] text
    return PyUnicode_DecodeASCII(text, write_float32(text, value) - text, NULL)


cpdef str format_double(double value):
    cdef char[LONGEST_REAL] text
    return PyUnicode_DecodeASCII(text, write_double(text, value) - text, NULL)


cpdef double parse_double(str text) except? -1:
    cdef Py_ssize_t size = 0
    if not text.isascii():
        return float(text)
    cdef const char* start = PyUnicode_AsUTF8AndSize(text, &size)
    return read_double(start, start + size)


cdef char* write_float32(char* out, double value) except NULL:
    """Write what `format_float32` returns, and return the position after it."""
    cdef Decimal found = float32_decimal(fabs(value))
    if not found.digits:
        return write_double(out, search_by_text(value))
    out[0] = c"-"
    return write_decimal(out + (value < 0), found)


cdef char* write_double(char* out, double value) except NULL:
    """Write what `format_double` returns, and return the position after it."""
    if value != value:
        return write(out, "nan", 3)
    out[0] = c"-"
    out += signbit(value) != 0
    if value == 0 or not isfinite(value):
        return write(out, "inf" if value else "0.0", 3)
    return write_decimal(out, shortest_decimal(fabs(value)))


cdef double read_double(const char* start, const char* end) except? -1:
    """Return what `float` makes of ASCII text. The byte at `end` must not continue a number."""
    cdef Decimal number = Decimal(0, 0)
    cdef uint64_t exponent = 0
    cdef const char* at = start + (start[0] == c"-")
    cdef Py_ssize_t whole = read_digits(&at, &number.digits), fraction = 0, exponent_digits = 1
    cdef bint is_small = False
    cdef double size
    if at[0] == c".":
        at += 1
        fraction = read_digits(&at, &number.digits)
    if at[0] == c"e" or at[0] == c"E":
        is_small = at[1] == c"-"
        at += 1 + (is_small or at[1] == c"+")
        exponent_digits = read_digits(&at, &exponent)
    if at != end or not whole or not 0 < exponent_digits < 4:
        return float(start[:end - start])
    if has_too_many_digits(start, whole + fraction):
        return float(start[:end - start])
    number.power = (-<int>exponent if is_small else <int>exponent) - <int>fraction
    if number.digits >> 53 == 0 and abs(number.power) <= LAST_EXACT_POWER:
        size = shift_point(<double>number.digits, number.power)
    else:
        size = nearest_double(number) if number.digits else 0
        if not size:
            return float(start[:end - start])
    return -size if start[0] == c"-" else size


cdef inline Py_ssize_t read_digits(const char** cursor, uint64_t* total) noexcept:
    """Add digits to a total, which wraps if there are many. Return their count."""
    cdef const char* start = cursor[0]
    cdef const char* at = start
    cdef uint64_t running = total[0]
    while c"0" <= at[0] <= c"9":
        running = running * 10 + (at[0] - c"0")
        at += 1
    cursor[0], total[0] = at, running
    return at - start


cdef inline bint has_too_many_digits(const char* at, Py_ssize_t digit_count) noexcept:
    """Say whether a number has too many digits for 64 bits, apart from a few leading zeros."""
    if digit_count > 2 * UINT64_DIGITS:
        return True
    while digit_count > UINT64_DIGITS and (at[0] == c"0" or at[0] == c"." or at[0] == c"-"):
        digit_count -= at[0] == c"0"
        at += 1
    return digit_count > UINT64_DIGITS


cdef double search_by_text(double value) except? -1:
    if value != 0 and isfinite(value):
        for precision in (".6g", ".7g", ".8g", ".9g"):
            candidate = float(format(value, precision))
            if round_to_float32(candidate) == value:
                return candidate
    return value


@cython.cdivision(True)
cdef inline double shift_point(double value, int places) noexcept:
    # Callers keep `places` within LAST_EXACT_POWER of zero.
    return value * POWERS[places] if places >= 0 else value / POWERS[-places]


cdef Decimal float32_decimal(double size) noexcept:
    """Return the digits of `shortest_float32`, or zero if double arithmetic cannot find them."""
    cdef double scaled, digits
    cdef int places, first
    cdef uint64_t bits = 0
    if size == 0 or not isfinite(size):
        return Decimal(0, 0)
    # By the binary exponent, this many places give six or seven digits.
    memcpy(&bits, &size, sizeof(bits))
    first = 5 - ((<int>(bits >> FRACTION_BITS) - 1023) * 1262611 >> 22)
    if abs(first) > LAST_EXACT_POWER:
        return Decimal(0, 0)
    first -= shift_point(size, first) >= 1e6
    if 0 <= first <= LAST_EXACT_PRODUCT - 3:
        return fewest_exact_digits(size, first)
    for places in range(first, first + 4):
        if not -LAST_EXACT_POWER <= places <= LAST_EXACT_POWER:
            break
        scaled = shift_point(size, places)
        digits = rint(scaled)
        if fabs(scaled - digits) > 0.499999 and not 0 <= places <= LAST_EXACT_PRODUCT:
            break
        if round_to_float32(shift_point(digits, -places)) == size:
            return Decimal(<uint64_t>digits, -places)
    return Decimal(0, 0)


@cython.cdivision(True)
cdef inline Decimal fewest_exact_digits(double size, int first) noexcept:
    """Try six to nine digits at once, since which will do cannot be foreseen. Nine always do."""
    cdef double digits[4]
    cdef int index, fits = 0
    for index in range(4):
        digits[index] = size * POWERS[first + index] + NO_FRACTION - NO_FRACTION
    for index in range(3):
        fits |= (<float>(digits[index] / POWERS[first + index]) == <float>size) << index
    fits |= 8
    index = (fits & 1 == 0) + (fits & 3 == 0) + (fits & 7 == 0)
    return Decimal(<int64_t>digits[index], -first - index)


cdef inline char* write(char* out, const char* text, int size) noexcept:
    memcpy(out, text, size)
    return out + size


cdef char* write_decimal(char* out, Decimal number) noexcept:
    """Lay out up to 17 digits, not all zero, as `repr` does."""
    # They start one place on, which is where those after the point belong.
    cdef char* end = put_digits(out + 1, number.digits)
    cdef int point = end - out - 1 + number.power
    if -4 < point <= 0:
        memcpy(out, <const char*>"0.000", 5)
        end = put_digits(out + 2 - point, number.digits)
    while (end - 1)[0] == c"0":
        end -= 1
    if -4 < point <= 0:
        return end
    if not 0 < point <= 16:
        out[0], out[1] = out[1], c"."
        return write_exponent(end if end > out + 2 else out + 1, point - 1)
    return insert_point(out, end, point)


cdef inline char* insert_point(char* out, char* end, int point) noexcept:
    cdef int index, count = end - out - 1
    for index in range(point):
        out[index] = out[index + 1] if index < count else c"0"
    out[point] = c"."
    return end if point < count else write(out + point + 1, "0", 1)


@cython.cdivision(True)
cdef inline char* write_exponent(char* out, int exponent) noexcept:
    cdef int size = abs(exponent)
    cdef char[3] digits = [c"0" + size // 100, c"0" + size // 10 % 10, c"0" + size % 10]
    out = write(out, "e-" if exponent < 0 else "e+", 2)
    return write(out, &digits[size < 100], 3 - (size < 100))
