"""The documents of a YAML stream. Their markers start a line, where no value may have one."""

import re
from collections.abc import Iterable, Iterator

from dynproto.records._errors import DamageError, RecordError, too_large
from dynproto.records._framings.lines import lines_of
from dynproto.records._pieces import Record
from dynproto.records._source import Source

_BOM = rb"(?:\xef\xbb\xbf)?+"
_MARKER = re.compile(_BOM + rb"(---|\.\.\.)(?!\S)")
_CONTENT = re.compile(_BOM + rb"(?!%)(?:---(?!\S))?+\s*+[^#\s]")
_LATER_MARKER = re.compile(rb"[\r\n]" + _BOM + rb"(?:---|\.\.\.)(?!\S)")


def holds_many(data: bytes) -> bool:
    if not _LATER_MARKER.search(data):
        return False
    documents = _documents(data.splitlines(keepends=True), len(data))
    return bool(next(documents, None) and next(documents, None))


def split(source: Source) -> Iterator[Record]:
    """Yield each document that has more than comments, with its `---` and its directives."""
    return _documents(lines_of(source), source.limit)


def _documents(lines: Iterable[bytes], limit: int) -> Iterator[Record]:
    held: list[bytes] = []
    number, start, first_line, offset, has_content = 1, 0, 1, 0, False
    try:
        for line_number, line in enumerate(lines, 1):
            marker = _MARKER.match(line)
            if marker and has_content:
                yield Record(b"".join(held), number, start, start, first_line, 1)
                held, number, has_content = [], number + 1, False
                start, first_line = offset, line_number
            offset += len(line)
            if marker and marker[1] == b"..." and not _CONTENT.match(line, marker.end()):
                held, start, first_line = [], offset, line_number + 1
                continue
            if offset - start > limit:
                raise DamageError(too_large(limit))
            held.append(line)
            has_content = has_content or bool(_CONTENT.match(line))
    except DamageError as damage:
        raise RecordError(str(damage), start, number=number, line=first_line) from None
    if has_content:
        yield Record(b"".join(held), number, start, start, first_line, 1)
