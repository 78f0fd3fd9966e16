"""The MessageSet encoding, in which an extension is a group that holds its number and its bytes."""

from dynproto import wire

ITEM = (1, wire.START_GROUP)
_TYPE_ID = (2, wire.VARINT)
_PAYLOAD = (3, wire.LENGTH_DELIMITED)


def read_item(data: bytes, item: wire.Record) -> tuple[int, wire.Record | None]:
    """Return a well-formed item's number (0 if it has none) and payload. The first of each wins."""
    parts: dict[tuple[int, int], wire.Record] = {}
    for part in wire.read_records(data, item.payload_start, item.payload_end, len(data)):
        parts.setdefault((part.number, part.wire_type), part)
    number = parts[_TYPE_ID].value & 0xFFFFFFFF if _TYPE_ID in parts else 0
    return number, parts.get(_PAYLOAD)


def item_framing(number: int) -> tuple[bytes, bytes]:
    """Return what stands before and after an item's length-prefixed payload."""
    type_id = wire.encode_tag(*_TYPE_ID) + wire.encode_varint(number)
    return (
        wire.encode_tag(*ITEM) + type_id + wire.encode_tag(*_PAYLOAD),
        wire.encode_tag(ITEM[0], wire.END_GROUP),
    )
