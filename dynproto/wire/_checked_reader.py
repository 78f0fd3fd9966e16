"""Reading records in a loop that runs for each one, for bytes that nothing has checked.

It has a native twin.
"""

from dynproto.wire import _records

_VARINT, _FIXED64, _DELIMITED = _records.VARINT, _records.FIXED64, _records.LENGTH_DELIMITED
_START_GROUP, _END_GROUP, _FIXED32 = _records.START_GROUP, _records.END_GROUP, _records.FIXED32


class CheckedReader:
    """Reads from `position` to `end` as `read_record` does, but makes no object.

    False means malformed. `is_padded` is set by a varint that an encoder would not write so.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = self.end = self.payload = self.payload_end = 0
        self.value = self.tag = 0
        self.is_padded = False

    def varint(self, most_bytes: int) -> bool:
        value = shift = 0
        while self.position < self.end and shift < 7 * most_bytes:
            byte = self.data[self.position]
            self.position += 1
            if byte < 0x80:
                if (shift and not byte) or (shift == 63 and byte > 1):
                    self.is_padded = True
                self.value = value | (byte & 1 if shift == 63 else byte) << shift
                return True
            value |= (byte & 0x7F) << shift
            shift += 7
        return False

    def token(self) -> bool:
        if not self.varint(5) or self.value < 8 or self.value >> 32:
            return False
        self.tag = self.value
        wire_type = self.tag & 7
        if wire_type == _VARINT:
            return self.varint(10)
        if wire_type > _FIXED32 or (wire_type == _DELIMITED and not self.varint(5)):
            return False
        size = 8 if wire_type == _FIXED64 else 4 if wire_type == _FIXED32 else 0
        if wire_type == _DELIMITED:
            size = self.value
        if size > self.end - self.position:
            return False
        self.payload = self.position
        self.position = self.payload_end = self.payload + size
        if wire_type != _DELIMITED:
            self.value = 0
            for at in range(size):
                byte = self.data[self.payload + at]
                self.value |= byte << 8 * at
        return True

    def record(self, depth_left: int) -> bool:
        if not self.token() or self.tag & 7 == _END_GROUP:
            return False
        if self.tag & 7 != _START_GROUP:
            return True
        tag, payload, before = self.tag, self.position, self.position
        open_tags = [tag]
        while open_tags:
            before = self.position
            if len(open_tags) > depth_left or not self.token():
                return False
            if self.tag & 7 == _START_GROUP:
                open_tags.append(self.tag)
            elif self.tag & 7 == _END_GROUP and open_tags.pop() != self.tag - 1:
                return False
        self.tag, self.payload, self.payload_end = tag, payload, before
        return True

    def has_content(self) -> bool:
        """Tell whether the record just read is a payload or a group, and not a number."""
        return self.tag & 7 == _DELIMITED or self.tag & 7 == _START_GROUP
