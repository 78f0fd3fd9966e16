# Pieces that the native readers of JSON and text share.
#
# Their input ends in a byte that no rule accepts, so a loop that passes only accepted bytes
# stays in bounds.

cdef extern from "Python.h":
    double parse_double "PyOS_string_to_double"(const char*, char**, PyObject*) except? -1


cdef enum:
    EXACT_INTEGER_DIGITS = 19  # 64 bits hold this many
    EXACT_EXPONENT_DIGITS = 4

# A little less than the largest 32-bit float. The general rules judge what is past it.
cdef double USUAL_FLOAT_LIMIT = 3.4e38


# A decimal number without its sign, as JSON spells it: no leading zero, and digits on both sides
# of a point.
cdef struct Numeral:
    const uint8_t* start
    const uint8_t* end
    uint64_t digits  # those on both sides of the point; it wraps if there are many
    Py_ssize_t digit_count  # less some leading zeros
    Py_ssize_t power  # of ten, that `digits` is to be scaled by
    bint is_integer  # as it is spelt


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
    numeral.digit_count, numeral.power = at - start, 0
    numeral.is_integer = at[0] != c"." and at[0] | 0x20 != c"e"
    if at == start or (start[0] == c"0" and at - start > 1):
        return False
    if at[0] == c".":
        part = at + 1
        at = add_digits(part, &numeral.digits)
        if at == part:
            return False
        numeral.power = part - at
        numeral.digit_count += at - part - (start[0] == c"0") - (start[0] == part[0] == c"0")
    if at[0] | 0x20 == c"e":
        part = at + 1 + (at[1] == c"+" or at[1] == c"-")
        at = add_digits(part, &exponent)
        if at == part:
            return False
        if at - part > EXACT_EXPONENT_DIGITS:
            numeral.digit_count, exponent = EXACT_INTEGER_DIGITS + 1, 0
        numeral.power += <Py_ssize_t>exponent * (-1 if byte_before(part) == c"-" else 1)
    numeral.end = at
    return True


cdef inline bint is_whole(const Numeral* numeral) noexcept:
    """Say whether it is written as an integer, and `digits` is its value."""
    if not numeral.is_integer:
        return False
    if numeral.digit_count <= EXACT_INTEGER_DIGITS:
        return True
    # Of 20 digits that start with 1, those that wrap come out below 10**19.
    return (
        numeral.digit_count == EXACT_INTEGER_DIGITS + 1
        and numeral.start[0] == c"1"
        and numeral.digits >= 10000000000000000000ULL
    )


cdef inline double real_value(const Numeral* numeral) except -1:
    cdef char* end = NULL
    cdef double size = 0
    if numeral.digit_count <= EXACT_INTEGER_DIGITS:
        size = decimal_value(numeral.digits, numeral.power)
        if likely(size != 0) or not numeral.digits:
            return size
    return parse_double(<const char*>numeral.start, &end, NULL)


cdef inline bint write_usual_real(Writer out, const Rule* rule, double number) except -1:
    """Return False for a number that may be too large for the field, and for NaN."""
    cdef bint fits = fabs(number) < USUAL_FLOAT_LIMIT if rule.form == FLOAT else isfinite(number)
    if fits and (rule.form == FLOAT or rule.form == DOUBLE):
        write_real(out, rule, number)
        return True
    return False


cdef inline bint write_numeral(
    Writer out, const Rule* rule, const Numeral* numeral, bint is_negative
) except -1:
    """Return False, with nothing written, unless it plainly fits the field."""
    cdef double size
    if rule.form == FLOAT or rule.form == DOUBLE:
        size = real_value(numeral)
        return write_usual_real(out, rule, -size if is_negative else size)
    return is_whole(numeral) and write_integer(out, rule, numeral.digits, is_negative)


cdef inline object find_name(NameIndex names, const uint8_t* name, size_t size):
    cdef Name* place
    cdef PyObject* value = look_up(<Names*>acquire_pointer(&names.names), name, size, &place)
    return None if value == NULL else <object>value


cdef inline bint write_enum_name(
    Writer out, const Rule* rule, NameIndex names, const uint8_t* name, size_t size
) except -1:
    number = find_name(names, name, size)
    if number is not None:
        write_bits(out, rule, <uint64_t><int64_t>number)
    return number is not None


cdef inline const uint8_t* pass_spaces(const uint8_t* at, const uint8_t* end) noexcept:
    """Pass most of an indent, several bytes at a time."""
    while end - at >= 4 and load32(at) == 0x20202020:
        at += 4
    return at


cdef inline const uint8_t* pass_plain(
    const uint8_t* at, const uint8_t* end, uint8_t quote
) noexcept:
    """Return the first quote, backslash or control character."""
    cdef uint64_t word = 0, ones = 0x0101010101010101ULL, quotes, slashes
    while end - at >= 8:
        word = load64(at)
        quotes, slashes = word ^ ones * quote, word ^ ones * 0x5C
        # Only a byte below the one that is subtracted turns its own high bit on.
        word = ((quotes - ones) | (slashes - ones) | (word - ones * 0x20)) & ~word & ones << 7
        if word:
            return at + (bit_length(word & 0 - word) - 1 >> 3)
        at += 8
    while at[0] >= 0x20 and at[0] != quote and at[0] != c"\\":
        at += 1
    return at
