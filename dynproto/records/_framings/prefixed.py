"""Records that follow their length: varint, fixed32, gRPC and TFRecord."""

from collections.abc import Callable, Iterator
from operator import sub

from dynproto import wire
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.records._errors import DamageError, RecordError, too_large
from dynproto.records._framings import grpc_frames
from dynproto.records._framings.scanning import checksum, scan
from dynproto.records._pieces import Batch, Format, Record
from dynproto.records._source import Source

# The least that a header takes.
HEADER_SIZES = {"varint": 1, "fixed32-be": 4, "fixed32-le": 4, "grpc": 5, "tfrecord": 12}
LONGEST_VARINT = 10
# The scan makes room for so many records, and for more once a chunk proves to have them.
_USUAL_COUNT = 1 << 16
# kcat's length for a value that is null.
_NULL = b"\xff\xff\xff\xff"


def _stored_checksum(data: bytes) -> bytes:
    return checksum(data).to_bytes(4, "little")


def _tfrecord(data: bytes) -> bytes:
    length = len(data).to_bytes(8, "little")
    return b"".join((length, _stored_checksum(length), data, _stored_checksum(data)))


FRAMERS: dict[str, Callable[[bytes], bytes]] = {
    "varint": lambda data: wire.encode_varint(len(data)) + data,
    "fixed32-be": lambda data: len(data).to_bytes(4, "big") + data,
    "fixed32-le": lambda data: len(data).to_bytes(4, "little") + data,
    "tfrecord": _tfrecord,
}


def is_tfrecord(head: bytes) -> bool:
    return head[8:12] == _stored_checksum(head[:8])


def read_length(source: Source, framing: str) -> tuple[int, int]:
    """Return the next record's length and the size of its header, waiting for no other byte."""
    size = HEADER_SIZES[framing]
    head = source.peek(size)
    while framing == "varint" and size <= len(head) and head[size - 1] >= 0x80:
        if size == LONGEST_VARINT:
            raise DamageError(f"bad length: it is longer than {LONGEST_VARINT} bytes")
        size += 1
        head = source.peek(size)
    if framing == "grpc":
        grpc_frames.check_flag(head[0])
    if len(head) < size:
        raise DamageError(source.fault or "truncated inside its length")
    if framing == "varint":
        length, _ = wire.read_varint(head, 0, size)
    elif framing == "tfrecord":
        if not is_tfrecord(head):
            raise DamageError("the checksum of its length is wrong")
        length = int.from_bytes(head[:8], "little")
    else:
        length = int.from_bytes(head[size - 4 : size], "little" if "-le" in framing else "big")
    if length > MAX_MESSAGE_SIZE:
        raise DamageError(f"bad length: {length} bytes is over the limit of 2 GiB")
    if length > source.limit:
        raise DamageError(too_large(source.limit))
    return length, size


def split(
    source: Source,
    framing: str,
    stored: Format,
    *,
    number: int = 1,
    has_nulls: bool = False,
    goes_on: bool = False,
) -> Iterator[Batch | Record]:
    """Yield plain records in batches, and the others one by one.

    If it `goes_on`, a damaged record whose end is certain is yielded as a fault.
    """
    most = _USUAL_COUNT
    while data := source.peek():
        offset = source.position
        starts, ends, offsets, used = scan(data, framing, offset, most)
        if len(starts) == most:
            most *= 4
            continue
        if used > source.limit:
            sizes = enumerate(map(sub, ends, starts))
            if (count := next((at for at, size in sizes if size > source.limit), None)) is not None:
                starts, ends, offsets, used = scan(data, framing, offset, count)
        if used:
            source.skip(used)
            yield Batch(data, starts, ends, offsets, number, offset)
            number += len(starts)
            continue
        try:
            payload = _resolve(source, framing, stored, has_nulls)
        except DamageError as damage:
            error = RecordError(str(damage), offset, number=number, data=damage.data)
            if not goes_on or source.position == offset:
                raise error from None
            yield Record.of_fault(error)
            number += 1
            continue
        if payload is not None:
            yield Record(payload, number, offset)
            number += 1
    if source.fault:
        raise RecordError(source.fault, source.position, number=number)


def _resolve(source: Source, framing: str, stored: Format, has_nulls: bool) -> bytes | None:
    """Deal with what stopped the scan. Return a payload, or None to scan again."""
    at_hand = len(source.peek())
    if has_nulls and framing == "fixed32-be" and source.peek(4).startswith(_NULL):
        source.skip(4)
        return b""
    length, start = read_length(source, framing)
    size = start + length + 4 * (framing == "tfrecord")
    data = source.peek(size)
    if len(data) < size:
        reason = f"truncated: it needs {size - start} bytes, {len(data) - start} remain"
        if data in (b"\n", b"\r\n"):
            raise DamageError(f"{reason}; a trailing newline was added, as by echo or an editor")
        is_plain = framing != "grpc" or not data[0]
        raise DamageError(source.fault or reason, data[start : start + length] * is_plain)
    if framing == "grpc" and data[0]:
        source.skip(size)
        return grpc_frames.open_frame(data[0], data[start:size], stored, source.limit)
    if at_hand >= size:
        source.skip(size)
        raise DamageError("the checksum of its data is wrong")
    return None
