"""The native twin of _floats.py.

Digits are found by double arithmetic wherever that is provably exact, and by Python elsewhere.
"""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeASCII
from libc.math cimport INFINITY, copysign, fabs, floor, isfinite, log10, rint
from libc.stdint cimport uint64_t

cdef enum:
    # 10**22 is the last power of ten that a double holds exactly. Scaling an integer by one of
    # these rounds once, and so gives what parsing the decimal would.
    LAST_EXACT_POWER = 22
    # A 32-bit float times 10**12 still fits the 53 bits of a double.
    LAST_EXACT_PRODUCT = 12
    # No two decimals of this many digits are the same double.
    DOUBLE_DIGITS = 15

cdef double[23] POWERS = [float(10 ** power) for power in list(range(23))]
# Halfway between the largest 32-bit float and 2**128.
cdef double FLOAT32_OVERFLOW = 3.4028235677973366e38


cdef struct Decimal:
    # The magnitude is digits / 10**scale. Zero digits mean "not found".
    uint64_t digits
    int scale


cpdef double round_to_float32(double value) noexcept:
    """Return the nearest 32-bit float, which is infinite for a value too large for one."""
    if fabs(value) >= FLOAT32_OVERFLOW:
        return copysign(INFINITY, value)
    return <float>value


def shortest_float32(double value):
    """Return the double with the fewest digits, from six up, that rounds to this 32-bit float."""
    cdef Decimal found = float32_decimal(value)
    if found.digits:
        return copysign(shift(<double>found.digits, -found.scale), value)
    return search_by_text(value)


def format_float32(double value):
    """Return `repr(shortest_float32(value))`."""
    cdef Decimal found = float32_decimal(value)
    return spell(found, value < 0) if found.digits else repr(search_by_text(value))


def format_double(double value):
    """Return `repr(value)`."""
    cdef double size = fabs(value), digits
    cdef int scale
    if size != 0 and isfinite(size):
        scale = DOUBLE_DIGITS - 1 - <int>floor(log10(size))
        if -LAST_EXACT_POWER <= scale <= LAST_EXACT_POWER:
            digits = rint(shift(size, scale))
            if digits <= POWERS[DOUBLE_DIGITS] and shift(digits, -scale) == size:
                return spell(Decimal(<uint64_t>digits, scale), value < 0)
    return repr(value)


cdef double search_by_text(double value) except? -1:
    if value != 0 and isfinite(value):
        for precision in (".6g", ".7g", ".8g", ".9g"):
            candidate = float(format(value, precision))
            if round_to_float32(candidate) == value:
                return candidate
    return value


@cython.cdivision(True)
cdef inline double shift(double value, int places) noexcept:
    # Callers keep `places` within LAST_EXACT_POWER of zero.
    return value * POWERS[places] if places >= 0 else value / POWERS[-places]


cdef Decimal float32_decimal(double value) noexcept:
    cdef double size = fabs(value), scaled, digits
    cdef int scale, first
    if size == 0 or not isfinite(size):
        return Decimal(0, 0)
    first = 5 - <int>floor(log10(size))
    for scale in range(first, first + 4):
        if not -LAST_EXACT_POWER <= scale <= LAST_EXACT_POWER:
            break
        scaled = shift(size, scale)
        digits = rint(scaled)
        if fabs(scaled - digits) > 0.499999 and not 0 <= scale <= LAST_EXACT_PRODUCT:
            break
        if round_to_float32(shift(digits, -scale)) == size:
            return Decimal(<uint64_t>digits, scale)
    return Decimal(0, 0)


@cython.cdivision(True)
cdef str spell(Decimal number, bint negative):
    """Lay out the digits as `repr` does."""
    # Filled from the end. The longest text has a sign, 16 digits, "0.000" and no exponent.
    cdef char[32] text
    cdef int start = 32, count = 0, exponent, decimals
    cdef uint64_t digits = number.digits, rest
    cdef int scale = number.scale
    while digits % 10 == 0:
        digits //= 10
        scale -= 1
    rest = digits
    while rest:
        rest //= 10
        count += 1
    exponent = count - 1 - scale
    if -4 <= exponent < 16:
        while scale < 1:
            digits *= 10
            scale += 1
        decimals = scale
    else:
        start -= 4
        text[start] = c"e"
        text[start + 1] = c"-" if exponent < 0 else c"+"
        text[start + 2] = c"0" + abs(exponent) // 10
        text[start + 3] = c"0" + abs(exponent) % 10
        decimals = count - 1
    count = 0
    while digits or count <= decimals:
        if count == decimals and count:
            start -= 1
            text[start] = c"."
        start -= 1
        text[start] = c"0" + digits % 10
        digits //= 10
        count += 1
    if negative:
        start -= 1
        text[start] = c"-"
    return PyUnicode_DecodeASCII(&text[start], 32 - start, NULL)
