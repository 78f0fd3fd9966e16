"""Records that lines mark out: one a line in hex and base64, and under headings in text format."""

import re
import warnings
from codecs import BOM_UTF8
from collections.abc import Iterator

from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.records._errors import DamageError, RecordError, RecordWarning, too_large
from dynproto.records._framings.spellings import DECODERS
from dynproto.records._pieces import Place, Record
from dynproto.records._source import Source

# Text format has no way to end a message, so a stream has this comment before each.
_HEADING = re.compile(rb"(?<![^\r\n])(?:\xef\xbb\xbf)?# --- message \d+ ---[ \t]*(?![^\r\n])")
# The widest spelling of a byte is an escape of four characters.
_WIDEST_BYTE = 4


def heading(number: int, form: str = "text") -> str:
    """Return the line that goes before a message in a stream of text or YAML. JSON has none."""
    return {"text": f"# --- message {number} ---\n", "yaml": "---\n"}.get(form, "")


def count_headings(data: bytes) -> int:
    return len(_HEADING.findall(data)) if b"# --- message" in data else 0


def lines_of(source: Source) -> Iterator[bytes]:
    """Yield lines with their ends. One that damage cut short is left out."""
    held: list[bytes] = []
    size = 0
    while chunk := source.take():
        held.append(chunk)
        size += len(chunk)
        if b"\n" in chunk or b"\r" in chunk:
            whole = b"".join(held).splitlines(keepends=True)
            held = [] if chunk.endswith(b"\n") else [whole.pop()]
            size = sum(map(len, held))
            yield from whole
        elif size > min(_WIDEST_BYTE * source.limit, MAX_MESSAGE_SIZE):
            raise DamageError(too_large(source.limit))
    if source.fault:
        raise DamageError(source.fault)
    yield from b"".join(held).splitlines(keepends=True)


def split_spelt(
    source: Source, spelling: str, start: Place, *, name: str, goes_on: bool
) -> Iterator[Record]:
    """An empty line is an empty message, since that is how one is spelt."""
    decode = DECODERS[spelling]
    number, offset, is_blank = start.number, start.offset, False
    try:
        for line in lines_of(source):
            try:
                record = Record(decode(line), number, offset, None, number)
                if len(record.data) > source.limit:
                    raise DamageError(too_large(source.limit))
            except DamageError as bad:
                if not goes_on:
                    raise
                record = Record.of_fault(RecordError(str(bad), offset, number=number, line=number))
            yield record
            number, offset = number + 1, offset + len(line)
            is_blank = not (record.data or record.fault)
    except DamageError as damage:
        raise RecordError(str(damage), offset, number=number, line=number) from None
    if is_blank:
        reason = f"the last line, {number - 1}, is blank, which stands for an empty message"
        warnings.warn(RecordWarning(reason, file=name), stacklevel=2)


def split_text(source: Source) -> Iterator[Record]:
    """Yield the text under each heading, and any before the first that is more than comments."""
    lines: list[bytes] = []
    number, start, first_line, offset, is_message = 1, 0, 1, 0, False
    try:
        for line_number, line in enumerate(lines_of(source), 1):
            offset += len(line)
            if _HEADING.match(line):
                if is_message:
                    yield Record(b"".join(lines), number, start, start, first_line, 1)
                    number += 1
                lines, start, first_line, is_message = [], offset, line_number + 1, True
            elif offset - start > source.limit:
                raise DamageError(too_large(source.limit))
            else:
                lines.append(line)
                is_message = is_message or line.removeprefix(BOM_UTF8).lstrip()[:1] not in b"#"
    except DamageError as damage:
        raise RecordError(str(damage), start, number=number, line=first_line) from None
    if is_message:
        yield Record(b"".join(lines), number, start, start, first_line, 1)
