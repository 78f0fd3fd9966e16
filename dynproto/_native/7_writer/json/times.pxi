# The usual spellings of a Timestamp and a Duration. `_time_text` judges all the others.
#
# The text is followed by a closing quote or a NUL, which no rule here accepts.

cdef enum:
    NANO_DIGITS = 9
    # No Duration with this many digits of seconds is out of range.
    SAFE_DURATION_DIGITS = 11
    DAYS_BEFORE_1970 = 719468  # from 0000-03-01

cdef const char* TIMESTAMP_SHAPE = b"0000-00-00T00:00:00"
cdef const char* MONTH_LENGTHS = b"\x1f\x1c\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"


cdef bint write_time(Writer out, JsonTable table, const uint8_t* at, const uint8_t* end) except -1:
    """Write both fields, or return False with nothing written."""
    cdef int64_t seconds = 0, nanos = 0
    cdef int sign = -1 if table.is_duration and at[0] == c"-" else 1
    if table.is_duration:
        at = read_span(at + (sign < 0), &seconds)
    else:
        at = read_moment(at, &seconds)
    if at != NULL and at[0] == c".":
        at = read_nanos(at + 1, &nanos)
    if at == NULL or at + 1 != end or at[0] != (c"s" if table.is_duration else c"Z"):
        return False
    cdef Rule* rules = table_of(table.layout).rules
    write_bits(out, rules, sign * seconds)
    write_bits(out, rules + 1, sign * nanos)
    return True


cdef inline const uint8_t* read_span(const uint8_t* start, int64_t* seconds) noexcept:
    cdef const uint8_t* at = add_digits(start, <uint64_t*>seconds)
    return at if 0 < at - start <= SAFE_DURATION_DIGITS else NULL


cdef inline const uint8_t* read_nanos(const uint8_t* start, int64_t* nanos) noexcept:
    cdef const uint8_t* at = add_digits(start, <uint64_t*>nanos)
    if not 0 < at - start <= NANO_DIGITS:
        return NULL
    for _ in range(NANO_DIGITS - (at - start)):
        nanos[0] *= 10
    return at


cdef inline int two_digits(const uint8_t* at) noexcept:
    return (at[0] - c"0") * 10 + (at[1] - c"0")


cdef const uint8_t* read_moment(const uint8_t* at, int64_t* seconds) noexcept:
    cdef int size = 0
    cdef uint8_t wanted
    while TIMESTAMP_SHAPE[size]:
        wanted = TIMESTAMP_SHAPE[size]
        if not (is_digit(at[size]) if wanted == c"0" else at[size] == wanted):
            return NULL
        size += 1
    cdef int year = two_digits(at) * 100 + two_digits(at + 2)
    cdef int month = two_digits(at + 5), day = two_digits(at + 8)
    cdef int hour = two_digits(at + 11), minute = two_digits(at + 14), second = two_digits(at + 17)
    cdef bint is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not (year and 1 <= month <= 12 and hour < 24 and minute < 60 and second < 60):
        return NULL
    if not 1 <= day <= MONTH_LENGTHS[month - 1] + (month == 2 and is_leap):
        return NULL
    # In years that start with March, a leap day comes last.
    year -= month < 3
    cdef int64_t days = 365 * year + year // 4 - year // 100 + year // 400 - DAYS_BEFORE_1970
    days += (153 * ((month + 9) % 12) + 2) // 5 + day - 1
    seconds[0] = ((days * 24 + hour) * 60 + minute) * 60 + second
    return at + size
