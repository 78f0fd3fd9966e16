"""Copying a stream with some of its records replaced."""

import io
import os
import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable
from contextlib import ExitStack
from itertools import chain, cycle
from typing import Any, Self

from attrs import evolve

from dynproto._support.compressions import compressor
from dynproto._support.files import replacing
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.records._framings import grpc_frames, lines, prefixed, spellings
from dynproto.records._pieces import SPELLINGS, WRITTEN, Record
from dynproto.records._reader import Reader
from dynproto.records._source import CHUNK_SIZE, Source, writing_all
from dynproto.records._writer import Writable

_Write = Callable[[bytes], object]
_LINE_END = re.compile(rb"\r\n?|\n")
_HEX_BYTE = re.compile(rb"(?!0[xX])[0-9a-fA-F]{2}")
_AROUND = re.compile(rb"((?:\xef\xbb\xbf)?\s*+)(.*\S)?(\s*)", re.DOTALL)
_HAS_A_FIELD = re.compile(rb"^(?:\xef\xbb\xbf)?+\s*+[^#\s]", re.MULTILINE)
_LONGEST_HEADER = 12


class Splicer:
    """Writes what a Reader reads, byte for byte but for the records that are replaced.

    The Reader needs `keeps_content=True`, and is read to its end inside the `with` block. The
    copy is compressed as the original is, or by `compression`. A path is replaced only if the
    block succeeds.
    """

    def __init__(
        self,
        reader: Reader,
        destination: str | os.PathLike[str] | Writable,
        *,
        compression: str | None = "auto",
    ) -> None:
        if reader.format.framing == "mcap":
            raise ValueError("MCAP is only read, not written back")
        if not reader._content:
            raise ValueError("the Reader needs keeps_content=True, and no other Splicer")
        self._reader, self._format, self._destination = reader, reader.format, destination
        self._compression = self._format.compression if compression == "auto" else compression
        self._chunk, self._position = memoryview(b""), 0
        self._last_byte = b"\n"
        self._endings: list[Callable[[], object]] = []
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        stream: Any = self._destination
        if isinstance(stream, str | os.PathLike):
            stream = self._closing.enter_context(replacing(stream))
        write = writing_all(stream)
        self._put = self._packing(self._compression, lambda data: write(bytes(data)))
        if self._format.spelling:
            self._put = self._spelling(self._format.spelling, self._put)
            self._put = self._packing(self._format.spelt_compression, self._put)
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if kind is not None:
            self._closing.__exit__(kind, error, traceback)
            return
        with self._closing:
            for record in self._reader:
                self.keep(record)
            while rest := self._take(MAX_MESSAGE_SIZE):
                self._put(rest)
            for end in reversed(self._endings):
                end()

    def keep(self, record: Record) -> None:
        """Write out all that comes before a record, which is otherwise held in memory."""
        if record.offset < self._position:
            raise ValueError("records are kept or replaced in their order, and once")
        while self._position < record.offset:
            piece = self._take(record.offset - self._position)
            if not piece:
                raise ValueError("the record is not one of this Reader's")
            self._put(piece)
            self._last_byte = piece[-1:]

    def replace(self, record: Record, data: bytes) -> None:
        """Put `data` in the place of `record.data`. A header that was cut from its start stays."""
        self.keep(record)
        framing = self._format.framing
        if framing is None or framing in WRITTEN:
            end = (record.offset if record.start is None else record.start) + len(record.data)
            if framing is None and record.start:
                self._put(self._read(record.start))
            while self._position < end and self._take(end - self._position):
                pass
            self._put(self._under_heading(record, data) if framing == "text" else data)
        elif framing in SPELLINGS:
            line = self._read_line()
            whole = _with_header(spellings.DECODERS[framing](line), record, data)
            self._put(_respelt(whole, framing, line, self._reader._spelt_head))
        else:
            self._put(self._reframed(framing, record, data))

    def _under_heading(self, record: Record, data: bytes) -> bytes:
        """The first message may lack a heading, and the last heading its line end."""
        if not record.offset and not _HAS_A_FIELD.search(data):
            return lines.heading(1).encode() + data.removeprefix(b"\xef\xbb\xbf")
        return data if self._last_byte in b"\r\n" else b"\n" + data

    def _reframed(self, framing: str, record: Record, data: bytes) -> bytes:
        head = self._read(_LONGEST_HEADER)
        length, size = prefixed.read_length(Source(iter([head])), framing)
        self._put_back(head[size:])
        payload = self._read(length)
        if framing != "grpc":
            self._read(4 if framing == "tfrecord" else 0)
            whole = _with_header(payload, record, data)
            is_same_header = len(whole) == length and framing != "tfrecord"
            return head[:size] + whole if is_same_header else prefixed.FRAMERS[framing](whole)
        own = evolve(self._format, frame_compression=None)
        payload = grpc_frames.open_frame(head[0], payload, own, MAX_MESSAGE_SIZE) or b""
        return grpc_frames.frame(_with_header(payload, record, data), own.frame_compression)

    def _take(self, most: int) -> Any:
        """Return the next bytes that the Reader has seen, as a view."""
        chunks = self._reader._content
        while not self._chunk and chunks:
            self._chunk = memoryview(chunks.popleft())
        piece, self._chunk = self._chunk[:most], self._chunk[most:]
        self._position += len(piece)
        return piece

    def _read(self, size: int) -> bytes:
        if size <= len(self._chunk):
            return bytes(self._take(size))
        pieces = []
        while size and (piece := self._take(size)):
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def _read_line(self) -> bytes:
        line, size = b"", 256
        while more := self._read(size):
            line, size = line + more, 2 * size
            if (end := _LINE_END.search(line)) and end.end() < len(line):
                break
        end = _LINE_END.search(line)
        size = end.end() if end else len(line)
        self._put_back(line[size:])
        return line[:size]

    def _put_back(self, data: bytes) -> None:
        if self._chunk:
            self._reader._content.appendleft(self._chunk)  # type: ignore[arg-type]
        self._chunk = memoryview(data)
        self._position -= len(data)

    def _packing(self, name: str | None, put: _Write) -> _Write:
        if name is None:
            return put
        packer = compressor(name)
        self._endings.append(lambda: put(packer.flush()))
        return lambda data: put(packer.compress(data))

    def _spelling(self, spelling: str, put: _Write) -> _Write:
        held, head = io.BytesIO(), self._reader._spelt_head
        if len(head) >= CHUNK_SIZE:  # Its last line is cut off.
            head = head[: head.rfind(b"\n") + 1] or head + b"\n"
        self._endings.append(lambda: put(_respelt(held.getvalue(), spelling, head, head)))
        return held.write


def _with_header(old: bytes, record: Record, data: bytes) -> bytes:
    return old[: len(old) - len(record.data)] + data


def _respelt(data: bytes, spelling: str, model: bytes, sample: bytes) -> bytes:
    """Spell bytes in the layout of `model`, and with the letters that it or `sample` has."""
    around = _AROUND.fullmatch(model)
    assert around is not None
    before, body, after = around.groups(b"")
    if not body:
        before, after = b"", before
    if spelling == "base64":
        body = _as_base64(data, body, sample)
    elif not spellings.is_pasted(model):
        body = _as_hex(data, body, sample)
    elif body.startswith(b"b"):
        body = repr(bytearray(data) if body.startswith(b"bytearray") else data).encode()
    else:
        body = _as_dump(data, b"\r\n" if b"\r\n" in model else b"\n")
    return before + body + after


def _as_base64(data: bytes, model: bytes, sample: bytes) -> bytes:
    is_for_urls = b"-" in sample or b"_" in sample
    digits = urlsafe_b64encode(data) if is_for_urls else b64encode(data)
    if b"=" not in sample and len(b"".join(model.split())) % 4:
        digits = digits.rstrip(b"=")
    if gap := re.search(rb"\s+", model):
        width = gap.start()
        return gap[0].join(digits[at : at + width] for at in range(0, len(digits), width))
    return digits


def _as_hex(data: bytes, model: bytes, sample: bytes) -> bytes:
    """Each byte gets what stood before the byte in its place. Further ones repeat the pattern."""
    digits = data.hex().encode()
    digits = digits.upper() if re.search(rb"[A-F]", sample) else digits
    first, *gaps, last = _HEX_BYTE.split(model) if model else (b"", b"")
    if not any(gaps):
        return first + digits + last
    width = next((count for count, gap in enumerate(gaps, 1) if b"\n" in gap), None)
    pattern = gaps[:width] if width else gaps[: len(gaps) - len(gaps) % 2] or gaps
    every = chain([first], gaps[: len(gaps) - len(gaps) % len(pattern)], cycle(pattern))
    pairs = (digits[at : at + 2] for at in range(0, len(digits), 2))
    return b"".join(chain.from_iterable(zip(every, pairs, strict=False))) + last


def _as_dump(data: bytes, line_end: bytes) -> bytes:
    """Write as xxd does, whichever program made the original."""
    rows = []
    for at in range(0, len(data), 16):
        row = data[at : at + 16]
        shown = re.sub(rb"[^ -~]", b".", row)
        rows.append(f"{at:08x}: {row.hex(' ', -2):39}  ".encode() + shown)
    return line_end.join(rows)
