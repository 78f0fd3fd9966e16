# The twin of records/_framings/scanning.py, which specifies it.

from array import array


cdef enum Framing:
    VARINT_PREFIX
    FIXED32_BE
    FIXED32_LE
    GRPC
    TFRECORD

cdef dict FRAMINGS = {
    "varint": VARINT_PREFIX,
    "fixed32-be": FIXED32_BE,
    "fixed32-le": FIXED32_LE,
    "grpc": GRPC,
    "tfrecord": TFRECORD,
}
cdef uint64_t LARGEST = MAX_MESSAGE_SIZE
# CRC_TABLES[k][b] is the CRC of the byte b and k zeros, so that eight bytes take one step.
cdef uint32_t CRC_TABLES[8][256]
cdef bint HAS_CRC_INSTRUCTION = has_crc_instruction()


def scan(bytes data not None, str framing not None, int64_t offset, Py_ssize_t most):
    cdef Framing kind = FRAMINGS[framing]
    cdef Py_ssize_t size = len(data), room = max(min(most, size), 0), count, used = 0
    cdef const uint8_t* first = data
    cdef int64_t* found = <int64_t*>malloc(3 * room * sizeof(int64_t) + 1)
    if found == NULL:
        raise MemoryError
    try:
        with nogil:
            count = find_records(first, size, kind, offset, found, room, &used)
        return *[column_of(found + column * room, count) for column in range(3)], used
    finally:
        free(found)


cdef Py_ssize_t find_records(
    const uint8_t* first,
    Py_ssize_t size,
    Framing kind,
    int64_t offset,
    int64_t* found,
    Py_ssize_t room,
    Py_ssize_t* used,
) noexcept nogil:
    """Fill in three columns of `room` each, and return how many records there are."""
    cdef Py_ssize_t count = 0, position = 0, header
    cdef uint64_t length = 0
    while count < room:
        header = read_header(first + position, size - position, kind, &length)
        if not header or length > LARGEST or <int64_t>length > size - position - header:
            break
        if kind == TFRECORD and not has_checksum(
            first + position + header, length, size - position - header
        ):
            break
        found[count] = position + header
        found[room + count] = position + header + length
        found[2 * room + count] = <int64_t>(<uint64_t>offset + position)
        position += header + length + (4 if kind == TFRECORD else 0)
        count += 1
    used[0] = position
    return count


cdef object column_of(const int64_t* numbers, Py_ssize_t count):
    return array("q", (<const char*>numbers)[: 8 * count])


def slices(bytes data not None, starts, ends):
    # These are copies, which nothing else can change or free.
    cdef bytes packed_starts = array("q", starts).tobytes()
    cdef bytes packed_ends = array("q", ends).tobytes()
    cdef const int64_t* first = <const int64_t*><const char*>packed_starts
    cdef const int64_t* last = <const int64_t*><const char*>packed_ends
    cdef Py_ssize_t index, count = min(len(packed_starts), len(packed_ends)) // 8
    cdef const uint8_t* base = data
    return [
        read_bytes(base + first[index], base + last[index])
        if 0 <= first[index] <= last[index] <= len(data)
        else data[first[index] : last[index]]
        for index in range(count)
    ]


def checksum(bytes data not None):
    return masked_crc(data, len(data))


cdef inline Py_ssize_t read_header(
    const uint8_t* at, Py_ssize_t left, Framing kind, uint64_t* length
) noexcept nogil:
    """Return the header's size, or 0 if it is not whole, sound and plain."""
    cdef const uint8_t* after
    if kind == VARINT_PREFIX:
        after = read_varint_checked(at, at + left, MAX_VARINT_BYTES, length)
        return 0 if after == NULL else after - at
    if kind == FIXED32_BE and left >= 4:
        length[0] = big_endian(at)
        return 4
    elif kind == FIXED32_LE and left >= 4:
        length[0] = load32(at)
        return 4
    elif kind == GRPC and left >= 5 and at[0] == 0:
        length[0] = big_endian(at + 1)
        return 5
    elif kind == TFRECORD and has_checksum(at, 8, left):
        memcpy(length, at, 8)
        return 12
    return 0


cdef inline bint has_checksum(const uint8_t* at, Py_ssize_t size, Py_ssize_t left) noexcept nogil:
    return left - size >= 4 and load32(at + size) == masked_crc(at, size)


cdef inline uint32_t big_endian(const uint8_t* at) noexcept nogil:
    return <uint32_t>at[0] << 24 | <uint32_t>at[1] << 16 | <uint32_t>at[2] << 8 | at[3]


cdef uint32_t masked_crc(const uint8_t* at, Py_ssize_t size) noexcept nogil:
    cdef uint32_t crc = 0xFFFFFFFFU
    cdef Py_ssize_t index
    while size >= 8 and HAS_CRC_INSTRUCTION:
        crc, at, size = crc_instruction(crc, load64(at)), at + 8, size - 8
    while size >= 8:
        crc ^= load32(at)
        crc = (
            CRC_TABLES[7][crc & 0xFF] ^ CRC_TABLES[6][crc >> 8 & 0xFF]
            ^ CRC_TABLES[5][crc >> 16 & 0xFF] ^ CRC_TABLES[4][crc >> 24]
            ^ CRC_TABLES[3][at[4]] ^ CRC_TABLES[2][at[5]]
            ^ CRC_TABLES[1][at[6]] ^ CRC_TABLES[0][at[7]]
        )
        at += 8
        size -= 8
    for index in range(size):
        crc = CRC_TABLES[0][(crc ^ at[index]) & 0xFF] ^ crc >> 8
    crc = ~crc
    return (crc >> 15 | crc << 17) + 0xA282EAD8U


cdef void fill_tables() noexcept:
    cdef uint32_t crc
    cdef int byte, zeros
    for byte in range(256):
        crc = byte
        for zeros in range(8):
            for _ in range(8):
                crc = crc >> 1 ^ (0x82F63B78U if crc & 1 else 0U)
            CRC_TABLES[zeros][byte] = crc


fill_tables()
