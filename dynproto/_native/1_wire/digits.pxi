# Whole numbers in decimal, eight digits at a time and with no branch on how many there are.

cdef inline uint64_t eight_digits(uint32_t number) noexcept nogil:
    """Return the digits of a number below 10**8 as bytes from 0 to 9, the first one lowest."""
    cdef uint64_t parts = number // 10_000U | <uint64_t>(number % 10_000U) << 32
    cdef uint64_t leading = parts * 10_486 >> 20 & 0x0000007F0000007FULL
    parts = parts - 100 * leading << 16 | leading
    leading = parts * 103 >> 10 & 0x000F000F000F000FULL
    return parts - 10 * leading << 8 | leading


cdef inline char* put_eight_digits(char* at, uint32_t number) noexcept nogil:
    cdef uint64_t text = eight_digits(number) | 0x3030303030303030ULL
    memcpy(at, &text, 8)
    return at + 8


cdef inline char* put_leading_digits(char* at, uint32_t number) noexcept nogil:
    """The number is from 1 to below 10**8."""
    cdef uint64_t digits = eight_digits(number)
    cdef int zeros = (bit_length(digits & 0 - digits) - 1) >> 3
    digits = (digits | 0x3030303030303030ULL) >> 8 * zeros
    memcpy(at, &digits, 8)
    return at + 8 - zeros


cdef inline char* put_digits(char* at, uint64_t number) noexcept nogil:
    """Takes up to 20 bytes of room. The number is not zero."""
    cdef uint64_t high = number // 100_000_000U
    if not high:
        return put_leading_digits(at, <uint32_t>number)
    if high < 100_000_000U:
        at = put_leading_digits(at, <uint32_t>high)
    else:
        at = put_eight_digits(put_leading_digits(at, high // 100_000_000U), high % 100_000_000U)
    return put_eight_digits(at, number % 100_000_000U)


cdef inline char* put_integer(char* at, uint64_t bits, bint is_signed) noexcept nogil:
    """Takes up to 20 bytes of room."""
    if is_signed and <int64_t>bits < 0:
        at[0], bits = c"-", 0 - bits
        at += 1
    if bits < 10:
        at[0] = c"0" + bits
        return at + 1
    return put_digits(at, bits)


cdef inline char* put(char* at, const void* text, Py_ssize_t size) noexcept nogil:
    memcpy(at, text, size)
    return at + size
