"""Working out how a file is stored, and undoing its compression and spelling."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from dynproto import wire
from dynproto.records import _compression, _recognizing
from dynproto.records._errors import DamageError, RecordError, RecordWarning, too_large
from dynproto.records._framings import (
    grpc_frames,
    json_values,
    lines,
    prefixed,
    spellings,
    yaml_documents,
)
from dynproto.records._pieces import SINGLE, SPELLINGS, WRITTEN, Format, Unstated
from dynproto.records._source import CHUNK_SIZE, Source

_COMMENTS_AT_TOP = re.compile(
    rb"(?:\xef\xbb\xbf)?((?:[ \t]*+(?:#(?! --- message)[^\r\n]*+)?(?:\r\n?|\n))*+)"
)
_UNCHECKED_SIZE = 1 << 20
_INDENT = re.compile(rb"[{\[][ \t\r]*\n([ \t]*)")
_SNAKE_CASE_KEY = re.compile(rb'"[a-z]\w*_\w+"\s*:')
_SNAKE_CASE_YAML_KEY = re.compile(rb"(?m)^[ -]*+[a-z][^\W_]*+_\w++:")


class Opening:
    """Leaves in `source` the bytes that `stored.form` and `stored.framing` describe.

    Where a framing is given the stream may be live, so nothing waits for more than it must.
    """

    def __init__(
        self,
        source: Source,
        framing: str | None,
        *,
        chunk_size: int,
        file: Any,
        name: str,
        guess: bool,
    ) -> None:
        self.source = source
        self._is_single = framing == SINGLE
        self.stored = Format(framing=None if self._is_single else framing)
        self.spelt_head = b""
        self._chunk_size = chunk_size
        self._file, self._size = file, _size_left(file)
        self._name, self._may_guess = name, guess

    def head(self) -> bytes:
        return self.source.peek(1 if self.stored.framing else CHUNK_SIZE)[:CHUNK_SIZE]

    def whole(self) -> bytes:
        limit = self.source.limit
        if 0 < self._size <= limit:
            self.source.read_again(self._file, self._size)
        if self._size > limit or len(self.source.peek(limit + 1)) > limit:
            error = RecordError(too_large(limit))
            error.likely_framing = _recognizing.likely_framing(self.head(), is_whole=False)
            raise error
        return self.source.peek()

    def whole_message(self) -> bytes:
        """A small compressed file can hold gigabytes, so none is read far past its first fault."""
        size = _UNCHECKED_SIZE
        while self.stored.compression and size < len(data := self.source.peek(size + 1)):
            if size > self.source.limit:
                break
            if fault := _recognizing.fault_in_start(data):
                error = RecordError(fault.reason, fault.offset, data=data)
                error.likely_framing = _recognizing.likely_framing(self.head(), is_whole=False)
                raise error
            size *= 2
        return self.whole()

    def decompress(self, name: str | None = "auto") -> str | None:
        name = self._compression() if name == "auto" else name
        if name is not None:
            self._read_from(_compression.decompressed(self.source, name, self._chunk_size))
        return name

    def _read_from(self, chunks: Iterator[bytes]) -> None:
        self.source, self._size = Source(chunks, self.source.limit), 0

    def _compression(self) -> str | None:
        name = _compression.signed_compression(self.source)
        head = self.source.peek()[:CHUNK_SIZE]
        if _recognizing.proven_framing(head):
            return None
        if name == "gzip" and self.stored.framing == "fixed32-le":
            # The length 35,615 starts as gzip does, and so does every 65,536th after it.
            trial = Source(_compression.decompressed(Source(iter([self.source.peek(1024)])), name))
            return None if not trial.peek() and trial.fault and len(head) >= 1024 else name
        return name or ("deflate" if self._is_zlib() else None)

    def _is_zlib(self) -> bool:
        """TensorFlow's ZLIB option writes it. Its header is also the start of a valid message."""
        content = _compression.inflated_start(head := self.head())
        if content is None:
            return False
        if _recognizing.proven_framing(content) or self.stored.framing == "tfrecord":
            return True
        return self.stored.framing is None and not _recognizing.may_start_message(head)

    def _doubt(self, reason: str, other_framing: str) -> None:
        """Refuse what can be read in two ways, unless a guess was asked for."""
        if self._may_guess:
            warnings.warn(RecordWarning(reason, other_framing, self._name), stacklevel=2)
            return
        error = RecordError(reason)
        error.likely_framing, error.is_ambiguous = other_framing, True
        raise error

    def find_form(self, expect: str | None, parses: Callable[[bytes, str], bool]) -> str:
        """`parses` settles a short text that is also well-formed binary."""
        head, framing = self.head(), self.stored.framing
        if expect == "text":
            return _recognizing.form_of_text(head)
        if expect and framing:
            return "binary"
        if framing is not None:
            if _recognizing.JSON_STREAM_START.match(head) and not wire.CONTROL_BYTE.search(head):
                return "json"
            if _recognizing.written_form(head) == "yaml":
                return "yaml"
            return "text" if lines.count_headings(head) else "binary"
        if spellings.is_pasted(head) and not wire.CONTROL_BYTE.search(head):
            form = "hex"
        elif grpc_frames.SPELT_START.match(head) and self._is_spelt_grpc_web():
            return "base64"
        elif not expect and (written := _recognizing.written_form(head)) is not None:
            form = written
        else:
            return "binary"
        if not _recognizing.may_start_message(head) or not wire.is_well_formed(self.whole()):
            return form
        if form == "hex":
            return "hex" if _decodes(self.whole(), form) else "binary"
        return form if parses(self.whole(), form) else "binary"

    def _is_spelt_grpc_web(self) -> bool:
        content = Source(spellings.base64_chunks(Source(iter([self.whole()]))))
        return not self._is_single and _recognizing.is_grpc_web(content)

    def settle_written(self, form: str, *, may_be_arrays: bool) -> None:
        stored, head = self.stored, self.head()

        def holds_many(data: bytes) -> bool:
            if form == "text":
                return lines.count_headings(data) > 1
            if form == "yaml":
                return yaml_documents.holds_many(data)
            return json_values.holds_many(data, may_be_arrays=may_be_arrays)

        if foreign := _recognizing.foreign_format(head):
            raise RecordError(f"not {form}: it is {foreign}")
        if stored.compression and b"\0" in head:
            raise RecordError(f"not {form}: it has a zero byte", head.index(b"\0"))
        stored.form = form
        if stored.framing or holds_many(head) or holds_many(self.whole()):
            if self._is_single:
                raise RecordError("it holds several messages")
            stored.framing = form
        if form != "json" and (comments := _COMMENTS_AT_TOP.match(head)):
            header = comments[1].decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
            stored.header = header if header.strip() else ""
        if form == "yaml":
            stored.proto_names = bool(_SNAKE_CASE_YAML_KEY.search(head))
        elif form == "json":
            stored.proto_names = bool(_SNAKE_CASE_KEY.search(head))
            if indent := _INDENT.search(head):
                stored.indent = "\t" if b"\t" in indent[1] else len(indent[1])

    def unspell(self, spelling: str) -> None:
        """Undo the spelling of a whole file, unless it proves to be a message a line."""
        stored, head = self.stored, self.head()
        if foreign := _recognizing.foreign_format(head):
            raise RecordError(f"not {spelling}: it is {foreign}")
        self.spelt_head = head
        if stored.framing in SPELLINGS:
            return
        is_grpc = spelling == "base64" and grpc_frames.SPELT_START.match(head)
        if not stored.framing and not (is_grpc and self._is_spelt_grpc_web()):
            is_one = self._is_single or spellings.is_pasted(head)
            verdict = "one" if is_one else self._judge_lines(spelling)
            if verdict.startswith("likely"):
                reason = "its lines could be a message each, or the parts of one"
                is_taken_for_many = self._may_guess and verdict == "likely many"
                self._doubt(reason, SINGLE if is_taken_for_many else spelling)
            if verdict.endswith("many"):
                stored.framing = spelling
                return
        if spelling == "base64" and (stored.framing or is_grpc):
            self._read_from(spellings.base64_chunks(self.source))
        else:
            try:
                data = spellings.DECODERS[spelling](self.whole())
            except DamageError as damage:
                raise RecordError(self.source.fault or str(damage)) from None
            if self.source.fault:
                raise RecordError(self.source.fault)
            self._read_from(iter([data]))
        stored.spelling = spelling
        stored.spelt_compression = self.decompress()

    def _judge_lines(self, spelling: str) -> str:
        head = self.head()
        if len(head.splitlines()) <= _recognizing.LINES_SAMPLED + 1:
            head = self.whole()
        return _recognizing.judge_lines(head, spelling)

    def settle_binary(self, *, is_stated: bool) -> None:
        stored = self.stored
        if self._is_single:
            return
        if stored.framing == "grpc" and self.source.peek()[:1] not in bytes(grpc_frames.FLAGS):
            if grpc_frames.SPELT_START.match(self.source.peek(8)) and not stored.spelling:
                self.unspell("base64")
        elif stored.framing is None:
            head = self.head()
            stored.framing = _recognizing.proven_framing(head)
            may_be_grpc = not stored.framing and head and head[0] in grpc_frames.FLAGS
            if may_be_grpc and _recognizing.is_grpc_web(self.source):
                stored.framing = "grpc"
        elif isinstance(stored.framing, Unstated):
            stored.framing = _recognizing.proven_framing(self.head()) or str(stored.framing)
        self._check_framing(is_stated)

    def _check_framing(self, is_binary: bool) -> None:
        """Catch the mistakes that would give wrong messages rather than an error."""
        head, framing = self.head(), self.stored.framing
        if framing in (*WRITTEN, *SPELLINGS):
            return
        is_whole = len(head) < CHUNK_SIZE
        if framing is None:
            self._check_single(head, is_whole, is_binary)
        elif (proven := _recognizing.proven_framing(head)) not in (None, framing):
            error = RecordError(f"it is {_recognizing.DESCRIPTIONS[str(proven)]}", number=1)
            error.likely_framing = proven
            raise error
        elif framing == "varint" and b"\0" in head[:4]:
            likely = _recognizing.likely_framing(head, is_whole=is_whole)
            if likely not in (None, framing):
                reason = f"it seems to be {_recognizing.DESCRIPTIONS[str(likely)]}"
                # One such frame is also what a few empty messages before a full one look like.
                if sum(map(bool, _recognizing.sample(head, str(likely))[0])) == 1:
                    warnings.warn(RecordWarning(reason, likely, self._name), stacklevel=2)
                else:
                    self._doubt(reason, str(likely))

    def check_stream(self, declares: Callable[[bytes], bool], *, goes_on: bool) -> None:
        """Refuse what is no stream of its framing, since some of its pieces would pass for records.

        Unless the reading `goes_on`, the first piece that does not will stop it.
        """
        head, framing = self.head(), str(self.stored.framing)
        if framing not in prefixed.HEADER_SIZES or framing == "tfrecord":
            return
        may_be_one = 0 < len(head) < CHUNK_SIZE and declares(head)
        if not (may_be_one or goes_on):
            return
        payloads, used = _recognizing.sample(head, framing)
        is_cut = used < len(head) < CHUNK_SIZE
        if payloads and not is_cut and all(map(declares, payloads)):
            return
        bad = sum(not _recognizing.may_be_record(each) for each in payloads)
        if may_be_one and len(self.source.peek(len(head) + 1)) == len(head):
            if is_cut or bad:
                raise _no_stream(framing, SINGLE)
            self._doubt(f"it is one message, or {_recognizing.DESCRIPTIONS[framing]}", SINGLE)
        elif goes_on and (bad or not any(payloads)):
            likely = _recognizing.likely_alternative(head, framing)
            is_mostly_bad = 2 * bad > sum(map(bool, payloads))
            if (likely and payloads) or (
                is_mostly_bad and (is_cut or _recognizing.foreign_format(head))
            ):
                raise _no_stream(framing, likely)

    def _check_single(self, head: bytes, is_whole: bool, is_binary: bool) -> None:
        payloads, used = _recognizing.sample(head, "varint")
        is_tiled = is_whole and used == len(head) and len(payloads) > 1 and all(payloads)
        if is_tiled and all(map(wire.is_well_formed, (*payloads, head))):
            self._doubt(f"it is one message, or {_recognizing.DESCRIPTIONS['varint']}", "varint")
        spelling = spellings.spelling_of(head) if is_whole and not is_binary else None
        if spelling and wire.is_well_formed(head) and _decodes(head, spelling):
            self._doubt(f"it is binary, but could also be {spelling}", spelling)


def _no_stream(framing: str, likely: str | None) -> RecordError:
    error = RecordError(f"it is not {_recognizing.DESCRIPTIONS[framing]}")
    error.likely_framing = likely
    return error


def _size_left(stream: Any) -> int:
    """Return what remains of a plain file, and 0 for any other stream."""
    if not isinstance(stream, io.BufferedReader) or not isinstance(stream.raw, io.FileIO):
        return 0
    return os.fstat(stream.fileno()).st_size - stream.tell() if stream.seekable() else 0


def _decodes(data: bytes, spelling: str) -> bool:
    try:
        return wire.is_well_formed(spellings.DECODERS[spelling](data))
    except DamageError:
        return False
