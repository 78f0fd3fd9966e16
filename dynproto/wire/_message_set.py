"""The MessageSet encoding, in which an extension is a group that holds its number and its bytes."""

from dynproto.wire._records import (
    END_GROUP,
    LENGTH_DELIMITED,
    START_GROUP,
    VARINT,
    Record,
    encode_tag,
    read_records,
)
from dynproto.wire._varints import encode_varint

MESSAGE_SET_ITEM = (1, START_GROUP)
_TYPE_ID = (2, VARINT)
_PAYLOAD = (3, LENGTH_DELIMITED)


def read_item(data: bytes, item: Record) -> tuple[int, Record | None]:
    """Return a well-formed item's number (0 if it has none) and payload. The first of each wins."""
    parts: dict[tuple[int, int], Record] = {}
    for part in read_records(data, item.payload_start, item.payload_end, len(data)):
        parts.setdefault((part.number, part.wire_type), part)
    number = parts[_TYPE_ID].value & 0xFFFFFFFF if _TYPE_ID in parts else 0
    return number, parts.get(_PAYLOAD)


def item_framing(number: int) -> tuple[bytes, bytes]:
    """Return what stands before and after an item's length-prefixed payload."""
    type_id = encode_tag(*_TYPE_ID) + encode_varint(number)
    return (
        encode_tag(*MESSAGE_SET_ITEM) + type_id + encode_tag(*_PAYLOAD),
        encode_tag(MESSAGE_SET_ITEM[0], END_GROUP),
    )
