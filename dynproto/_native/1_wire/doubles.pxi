# Between a positive, finite double and decimal digits, by 128-bit powers of ten.

cdef enum:
    LOWEST_POWER = -324
    HIGHEST_POWER = 324
    FRACTION_BITS = 52
    # The binary exponents of the last bit, in the smallest and the largest doubles.
    LOWEST_EXPONENT = -1074
    HIGHEST_EXPONENT = 971


cdef struct Decimal:
    # The magnitude is digits * 10**power.
    uint64_t digits
    int power


cdef struct Wide:
    uint64_t high
    uint64_t low


# The leading 128 bits of each power of ten, rounded up.
cdef Wide[HIGHEST_POWER - LOWEST_POWER + 1] LEADING_BITS


cdef inline int binary_exponent(int power) noexcept nogil:
    """Return floor(log2(10**power))."""
    return (power * 1741647) >> 19


cdef int prepare_floats() except -1:
    """A format calls this when it is imported."""
    cdef object decimal, shift, bits
    cdef int power
    for power in range(LOWEST_POWER, HIGHEST_POWER + 1):
        if not LEADING_BITS[power - LOWEST_POWER].high:
            decimal, shift = power, 127 - binary_exponent(power)
            bits = 10 ** max(decimal, 0) << max(shift, 0)
            bits = -(-bits // (10 ** max(-decimal, 0) << max(-shift, 0)))
            LEADING_BITS[power - LOWEST_POWER] = Wide(bits >> 64, bits & 0xFFFFFFFFFFFFFFFF)
    return 0


cdef inline Wide multiply(uint64_t left, uint64_t right) noexcept nogil:
    cdef uint64_t left_low = <uint32_t>left, right_low = <uint32_t>right
    cdef uint64_t first = (left >> 32) * right_low + (left_low * right_low >> 32)
    cdef uint64_t second = left_low * (right >> 32) + <uint32_t>first
    return Wide((left >> 32) * (right >> 32) + (first >> 32) + (second >> 32), left * right)


cdef inline Wide scale(uint64_t number, const Wide* factor) noexcept nogil:
    """Return the upper 128 bits of the 192-bit product."""
    cdef Wide product = multiply(number, factor.high)
    cdef uint64_t carried = multiply(number, factor.low).high
    product.low += carried
    product.high += product.low < carried
    return product


cdef inline uint64_t scale_to_odd(uint64_t number, const Wide* factor) noexcept nogil:
    """Return the upper 64 bits of the product, made odd if that is not exact."""
    cdef Wide product = scale(number, factor)
    return product.high | (product.low > 1)


cdef Decimal shortest_decimal(double size) noexcept nogil:
    """Return the nearest of the shortest decimals that read back as `size`.

    This is Giulietti's Schubfach method. The values that round to `size` are scaled so that they
    span between 1 and 10 units; then a multiple of ten, or else a whole number, lies among them.
    """
    cdef uint64_t bits = 0, hidden_bit = <uint64_t>1 << FRACTION_BITS
    memcpy(&bits, &size, sizeof(bits))
    cdef int biased = bits >> FRACTION_BITS
    cdef int exponent = max(biased - 1, 0) + LOWEST_EXPONENT
    cdef uint64_t mantissa = bits % hidden_bit + (hidden_bit if biased else 0)
    # Below a power of two, doubles lie twice as close.
    cdef bint is_lopsided = mantissa == hidden_bit and biased > 1
    # The floor of log10 of the span's width.
    cdef int power = (exponent * 1262611 - (524031 if is_lopsided else 0)) >> 22
    cdef int shift = exponent + binary_exponent(-power) + 1
    cdef const Wide* factor = &LEADING_BITS[-power - LOWEST_POWER]

    # These three count quarters of a unit. An odd mantissa does not own the ends of its span.
    cdef uint64_t centre = scale_to_odd((4 * mantissa) << shift, factor)
    cdef uint64_t lowest = scale_to_odd((4 * mantissa - 2 + is_lopsided) << shift, factor)
    cdef uint64_t highest = scale_to_odd((4 * mantissa + 2) << shift, factor)
    lowest += mantissa & 1
    highest -= mantissa & 1

    cdef uint64_t units = centre // 4, tens = centre // 40
    cdef bint lower_fits = lowest <= 40 * tens, upper_fits = 40 * (tens + 1) <= highest
    if tens and lower_fits != upper_fits:
        return Decimal(tens + upper_fits, power + 1)
    lower_fits, upper_fits = lowest <= 4 * units, 4 * (units + 1) <= highest
    if lower_fits == upper_fits:
        upper_fits = centre % 4 + (units & 1) > 2
    return Decimal(units + upper_fits, power)


cdef double nearest_double(Decimal number) noexcept nogil:
    """Return the double nearest to a positive decimal, or 0 if it takes more than 128 bits to say.

    This is the method of Eisel and Lemire. It leaves subnormal and infinite results undecided too.
    """
    cdef int zeros = 64 - bit_length(number.digits)
    cdef int exponent = binary_exponent(number.power) + 1 - zeros
    number.digits <<= zeros
    # This is less than 1 away from the true product, and its first or second bit is set.
    cdef Wide product = scale(number.digits, &LEADING_BITS[number.power - LOWEST_POWER])
    cdef int spare_bits = 62 - FRACTION_BITS + (product.high >> 63)
    cdef uint64_t half = <uint64_t>1 << (spare_bits - 1), rest = product.high & (2 * half - 1)
    exponent += spare_bits
    if (rest == half and product.low <= 1) or (rest == half - 1 and ~product.low <= 1):
        return 0
    if not LOWEST_EXPONENT <= exponent < HIGHEST_EXPONENT:
        return 0
    return ldexp(<double>((product.high >> spare_bits) + (rest >= half)), exponent)
