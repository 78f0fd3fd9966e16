"""Writes unknown fields, which have numbers for names. Both engines use it."""

from collections.abc import Iterator

from dynproto import wire
from dynproto._support.limits import LONG_STRING, STRING_START
from dynproto._support.quoting import escape_bytes
from dynproto._support.recursion import Nested, flatten
from dynproto.text_format._printing.style import PIECE_SIZE, Style
from dynproto.wire._checked_reader import CheckedReader

# An escape takes up to four characters.
SLICE = PIECE_SIZE // 4


class UnknownPrinter:
    """`was_cut` says whether a value has been shortened."""

    def __init__(self, data: bytes, style: Style) -> None:
        self._data = data
        self._style = style
        self.was_cut = False

    def pieces(self, is_message_set: bool, pad: str, depth: int) -> Iterator[str]:
        has_items = is_message_set and not self._style.keeps_unknown
        return flatten(self._records(0, len(self._data), has_items, pad, depth))

    def _records(
        self, start: int, end: int, is_message_set: bool, pad: str, depth: int
    ) -> "Nested[str]":
        data, style = self._data, self._style
        group_brackets = "<>" if style.keeps_unknown else "{}"
        outer_pads: list[str] = []
        while start < end:
            token = wire.read_token(data, start, end)
            start = token.end
            if is_message_set and not outer_pads and token[:2] == wire.MESSAGE_SET_ITEM:
                item = wire.read_record(data, token.start, end, end)
                number, payload = wire.read_item(data, item)
                if payload is not None:
                    token, start = payload._replace(number=number), item.end
            level = depth + len(outer_pads)
            if token.wire_type == wire.START_GROUP:
                yield f"{pad}{token.number} {group_brackets[0]}{style.line_end}"
                outer_pads.append(pad)
                pad += style.step
                if level >= style.limit:
                    yield style.stop(pad)
                    start = wire.read_record(data, token.start, end, end).payload_end
            elif token.wire_type == wire.END_GROUP:
                pad = outer_pads.pop()
                yield self._closer(pad, group_brackets[1])
            elif token.wire_type == wire.LENGTH_DELIMITED:
                yield self._delimited(token, pad, level)
            elif style.keeps_unknown and token.wire_type != wire.VARINT:
                digits = 2 * wire.FIXED_WIDTHS[token.wire_type]
                yield f"{pad}{token.number}: 0x{token.value:0{digits}x}{style.line_end}"
            else:
                yield f"{pad}{token.number}: {token.value}{style.line_end}"

    def _delimited(self, record: wire.Record, pad: str, depth: int) -> "Nested[str]":
        """Take the bytes for a message if they are one and it fits, or else for a string."""
        data, style, start, end = self._data, self._style, record.payload_start, record.end
        if style.shortens and end - start > LONG_STRING:
            self.was_cut = True
            shown = escape_bytes(data[start : start + STRING_START])
            yield f'{pad}{record.number}: "{shown}"... ({end - start} bytes){style.line_end}'
        elif depth < style.limit and self._is_message(start, end, style.limit - depth - 1):
            yield f"{pad}{record.number} {{{style.line_end}"
            yield self._records(start, end, False, pad + style.step, depth + 1)
            yield self._closer(pad, "}")
        else:
            yield f'{pad}{record.number}: "'
            for offset in range(start, end, SLICE):
                yield escape_bytes(data[offset : min(offset + SLICE, end)])
            yield f'"{style.line_end}'

    def _closer(self, pad: str, bracket: str) -> str:
        return f"{bracket} " if self._style.as_one_line else f"{pad}{bracket}\n"

    def _is_message(self, start: int, end: int, max_depth: int) -> bool:
        reader = CheckedReader(self._data)
        reader.position, reader.end = start, end
        while reader.position < end:
            if not reader.record(max_depth):
                return False
        # Padding would be lost, and so would change a payload that is in truth a string.
        return not self._style.keeps_unknown or (start < end and not reader.is_padded)
