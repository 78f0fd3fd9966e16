"""Writes the wire format from front to back, for the readers of other formats.

Its bytes are scanned like any others before they become a message, so no misuse of it is unsafe.
"""

from typing import Any

from dynproto import wire
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.reflection._core.faults import too_large_to_write
from dynproto.reflection._core.layout import Field
from dynproto.reflection._core.scalar_bytes import encoder_for
from dynproto.reflection._core.scalar_checks import is_zero


def new_writer(keeps_zero: bool) -> "Writer":
    """With `keeps_zero`, a zero is written even without presence, so that merging overwrites."""
    return Writer(keeps_zero)


class Writer:
    """`depth` is how many records are open. `wrote_zero` says whether the last value was a zero.

    Writing more than a message can hold is an EncodeError, at the latest in `content`.
    """

    def __init__(self, keeps_zero: bool) -> None:
        self._keeps_zero = keeps_zero
        self._out = bytearray()
        # For each open record: where it starts, where its content does, and its field.
        self._opened: list[tuple[int, int, Field]] = []
        self.depth = 0
        self.wrote_zero = False

    def value(self, field: Field, value: Any) -> None:
        """Write a checked scalar. That of a packed field goes inside `open(field)`."""
        self.wrote_zero = not value and is_zero(value)
        if self.wrote_zero and not (self._keeps_zero or field.has_presence or field.is_container):
            return
        if not field.is_packed:
            self._out += wire.encode_tag(field.number, field.wire_type)
        self._out += encoder_for(field)(value)
        self._check_size()

    def records(self, data: bytes) -> None:
        """Write bytes that are encoded already."""
        self._out += data

    def open(self, field: Field) -> None:
        """Start a message, a map's entry or a packed list. An empty packed list leaves nothing."""
        start = len(self._out)
        if _is_item(field):
            self._out += wire.item_framing(field.number)[0]
        else:
            wire_type = wire.LENGTH_DELIMITED if field.is_packed else field.wire_type
            self._out += wire.encode_tag(field.number, wire_type)
        self._opened.append((start, len(self._out), field))
        self.depth += 1
        self.wrote_zero = False

    def close_to(self, depth: int) -> None:
        """End records until `depth` of them are open."""
        out = self._out
        while self.depth > depth:
            start, content, field = self._opened.pop()
            self.depth -= 1
            if field.wire_type == wire.START_GROUP and not _is_item(field):
                out += wire.encode_tag(field.number, wire.END_GROUP)
            elif field.is_packed and len(out) == content:
                del out[start:]
            else:
                out[content:content] = wire.encode_varint(len(out) - content)
            if _is_item(field):
                out += wire.item_framing(field.number)[1]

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
            raise too_large_to_write()


def _is_item(field: Field) -> bool:
    return field.is_extension and field.layout.is_message_set
