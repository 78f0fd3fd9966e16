"""Writes the wire format from front to back. `writer.pyx` is the native twin; this specifies it.

Its bytes are scanned like any others before they become a message, so no misuse of it is unsafe.
"""

from struct import Struct
from typing import Any

from dynproto import wire
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.reflection._writing.faults import too_large
from dynproto.reflection._writing.target import Target

_MASK_64 = 2**64 - 1
_pack_float, _pack_double = Struct("<f").pack, Struct("<d").pack


class Writer:
    """`depth` is how many records are open. `wrote_zero` says whether the last value was a zero.

    Writing more than a message can hold is an EncodeError, at the latest in `content`.
    """

    def __init__(self) -> None:
        self._out = bytearray()
        # For each open record: where it starts, where its content does, and its field.
        self._opened: list[tuple[int, int, Target]] = []
        self.depth = 0
        self.wrote_zero = False

    def value(self, target: Target, value: Any) -> None:
        """Write a checked scalar. That of a packed field goes inside `open(target)`."""
        if target.is_string or target.is_bytes:
            data = value.encode() if type(value) is str else value
            self.wrote_zero = not data
            if data or not target.omits_zero:
                self._varint(target.tag)
                self._varint(len(data))
                self._out += data
                self._check_size()
            return
        if target.is_real:
            value = int.from_bytes(
                _pack_float(value) if target.is_float else _pack_double(value), "little"
            )
        elif target.is_zigzag:
            value = value << 1 ^ value >> 63
        elif value < 0:
            value &= _MASK_64
        self.wrote_zero = not value
        if target.omits_zero and not value:
            return
        if not target.is_packed:
            self._varint(target.tag)
        if target.wire_type == wire.VARINT:
            self._varint(value)
        else:
            self._out += value.to_bytes(8, "little")[: 4 if target.wire_type == wire.FIXED32 else 8]

    def records(self, data: bytes) -> None:
        """Write bytes that are encoded already."""
        self._out += data

    def open(self, target: Target) -> None:
        """Start a message, a map's entry or a packed list. An empty packed list leaves nothing."""
        start = len(self._out)
        if target.is_item:
            self._out += wire.item_framing(target.field.number)[0]
        else:
            self._varint(target.tag)
        self._opened.append((start, len(self._out), target))
        self.depth += 1
        self.wrote_zero = False

    def close_to(self, depth: int) -> None:
        """End records until `depth` of them are open."""
        out = self._out
        while self.depth > depth:
            start, content, target = self._opened.pop()
            self.depth -= 1
            size = len(out) - content
            if target.wire_type == wire.START_GROUP:
                self._varint(target.tag + 1)
            elif target.is_packed and not size:
                del out[start:]
            elif size < 0x80:
                out.insert(content, size)
            else:
                out[content:content] = wire.encode_varint(size)
            if target.is_item:
                out += wire.item_framing(target.field.number)[1]

    def content(self) -> bytes:
        """Return what the innermost open record holds so far or, if none is open, everything."""
        self._check_size()
        start = self._opened[-1][1] if self._opened else 0
        return bytes(memoryview(self._out)[start:])

    def discard(self) -> None:
        """Take back the innermost open record."""
        del self._out[self._opened.pop()[0] :]
        self.depth -= 1

    def _check_size(self) -> None:
        if len(self._out) > MAX_MESSAGE_SIZE:
            raise too_large()

    def _varint(self, number: int) -> None:
        if number < 0x80:
            self._out.append(number)
        else:
            self._out += wire.encode_varint(number)
