# Floats as _support/floats.py spells them. What cannot be decided exactly is left to that.

cdef enum:
    # 10**22 is the last power of ten that a double holds exactly. Scaling an exact integer by one
    # of these rounds once, and so gives what parsing the decimal would.
    LAST_EXACT_POWER = 22
    # A 32-bit float times 10**12 still fits the 53 bits of a double.
    LAST_EXACT_PRODUCT = 12

cdef double[23] POWERS = [float(10 ** power) for power in list(range(23))]
# Adding this rounds a smaller double to a whole number.
cdef double NO_FRACTION = 2.0 ** 52
# Halfway between the largest 32-bit float and 2**128.
cdef double FLOAT32_OVERFLOW = 3.4028235677973366e38


cdef inline double round_to_float32(double value) noexcept nogil:
    return copysign(INFINITY, value) if fabs(value) >= FLOAT32_OVERFLOW else <float>value


cdef double shortest_float32(double value) except? -1 nogil:
    cdef Decimal found = float32_decimal(fabs(value))
    if found.digits:
        return copysign(shift_point(<double>found.digits, found.power), value)
    return value if value == 0 or not isfinite(value) else shortest_by_text(value)


cdef double shortest_by_text(double value) except? -1 with gil:
    return search_by_text(value)


cdef char* put_real(char* out, double value, bint is_float) except NULL nogil:
    """Write what `format_float32` or `repr` returns, and return the position after it."""
    if value != value:
        return put(out, "nan", 3)
    out[0] = c"-"
    out += signbit(value) != 0
    value = fabs(value)
    if value == 0 or not isfinite(value):
        return put(out, "inf" if value else "0.0", 3)
    cdef Decimal found = float32_decimal(value) if is_float else shortest_decimal(value)
    return write_decimal(out, found if found.digits else shortest_decimal(shortest_by_text(value)))


cdef double decimal_value(uint64_t digits, Py_ssize_t power) noexcept:
    """Return the double nearest to digits * 10**power, or 0 if that is not easily found."""
    if digits >> 53 == 0 and -LAST_EXACT_POWER <= power <= LAST_EXACT_POWER:
        return shift_point(<double>digits, power)
    if not digits or not LOWEST_POWER <= power <= HIGHEST_POWER:
        return 0
    return nearest_double(Decimal(digits, power))


cdef inline double shift_point(double value, int places) noexcept nogil:
    # Callers keep `places` within LAST_EXACT_POWER of zero.
    return value * POWERS[places] if places >= 0 else value / POWERS[-places]


cdef Decimal float32_decimal(double size) noexcept nogil:
    """Return the digits of `shortest_float32`, or zero if double arithmetic cannot find them."""
    cdef double scaled, digits
    cdef int places, first
    cdef uint64_t bits = 0
    if size == 0 or not isfinite(size):
        return Decimal(0, 0)
    # By the binary exponent, this many places give six or seven digits.
    memcpy(&bits, &size, sizeof(bits))
    first = 5 - ((<int>(bits >> FRACTION_BITS) - 1023) * 1262611 >> 22)
    if not -LAST_EXACT_POWER <= first <= LAST_EXACT_POWER:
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


cdef inline Decimal fewest_exact_digits(double size, int first) noexcept nogil:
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


cdef char* write_decimal(char* out, Decimal number) noexcept nogil:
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


cdef inline char* insert_point(char* out, char* end, int point) noexcept nogil:
    cdef int index, count = end - out - 1
    for index in range(point):
        out[index] = out[index + 1] if index < count else c"0"
    out[point] = c"."
    return end if point < count else put(out + point + 1, "0", 1)


cdef inline char* write_exponent(char* out, int exponent) noexcept nogil:
    cdef int size = max(exponent, -exponent)
    cdef char[3] digits = [c"0" + size // 100, c"0" + size // 10 % 10, c"0" + size % 10]
    out = put(out, "e-" if exponent < 0 else "e+", 2)
    return put(out, &digits[size < 100], 3 - (size < 100))
