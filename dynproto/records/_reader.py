"""Reading a file or stream of any form and framing."""

import os
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from operator import length_hint
from typing import Any, Protocol, Self

from dynproto import (
    DecodeError,
    DynamicMessage,
    Error,
    GetMessageClass,
    UnknownFieldSet,
    default_pool,
    json_format,
    text_format,
)
from dynproto._support.files import filesystem_of, is_url, open_remote, shown_url
from dynproto._support.limits import DEFAULT_DEPTH, MAX_MESSAGE_SIZE, depth_limit
from dynproto._support.unknown import OnReading, check_on_reading
from dynproto.records import _recognizing
from dynproto.records._compression import COMPRESSIONS
from dynproto.records._errors import RecordError
from dynproto.records._framings import json_values, lines, mcap_files, prefixed, yaml_documents
from dynproto.records._opening import Opening
from dynproto.records._pieces import (
    AUTO,
    FRAMINGS,
    SINGLE,
    SPELLINGS,
    WRITTEN,
    Batch,
    Place,
    Record,
    Unstated,
    check_choice,
    check_message_class,
    gathered,
)
from dynproto.records._readable import json_dialect, parse_yaml
from dynproto.records._source import CHUNK_SIZE, Source, check_stream, chunks_of, first_bytes
from dynproto.records._versions import misread_field

_READ_WHOLE = (None, "mcap", "text", "yaml")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Reader:
    """A file whose storage is worked out as far as it is not given, and then told by `format`.

    With no `framing`, it is one message unless it proves to be a stream, and with "auto" a
    stream, as for `read`. A binary framing given for JSON, YAML or text only says that it is a
    stream. With no `form`, the name and the content decide; `expect` narrows that to "binary", or
    to "text", JSON and YAML, and `message_class` settles what is ambiguous. What can still be read
    in two ways raises RecordError, unless `guess` asks for the likelier, with a RecordWarning. Of
    an MCAP file, `topics` and `type_name` pick channels.
    `unknown` is for the unknown fields that JSON and text carry, and `ignore_unknown` skips the
    names that the type lacks. Errors have the file's `name`, which by default is its path. If it
    `goes_on`, iterating and `batches` give a Record with a `fault` for each error of a stream, and
    read on wherever the next record's start is certain.

    It is read once. A path is closed with the Reader; a stream is left open.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | Readable,
        framing: str | None = None,
        *,
        form: str | None = None,
        expect: str | None = None,
        message_class: type[DynamicMessage] | None = None,
        compression: str | None = "auto",
        topics: Collection[str] | None = None,
        type_name: str | None = None,
        guess: bool = False,
        has_nulls: bool = False,
        unknown: OnReading = "keep",
        ignore_unknown: bool = False,
        max_recursion_depth: int = DEFAULT_DEPTH,
        max_record_size: int = MAX_MESSAGE_SIZE,
        chunk_size: int = CHUNK_SIZE,
        keeps_content: bool = False,
        goes_on: bool = False,
        name: str = "",
    ) -> None:
        check_choice("framing", framing, (AUTO, *FRAMINGS, SINGLE, None))
        check_choice("form", form, ("binary", *WRITTEN, *SPELLINGS, None))
        check_choice("compression", compression, ("auto", *COMPRESSIONS, None))
        check_choice("expect", expect, ("binary", "text", None))
        if chunk_size < 1:
            raise ValueError(f"the size of a chunk must be positive, got {chunk_size}")
        if max_record_size < 1:
            raise ValueError(f"max_record_size must be positive, got {max_record_size}")
        self._channels = mcap_files.Channels([topics] if isinstance(topics, str) else topics)
        self._channels.type_name = type_name or None
        self._depth, self._ignore_unknown = depth_limit(max_recursion_depth), ignore_unknown
        self._unknown = check_on_reading(unknown)
        self._class = message_class and check_message_class(message_class)
        self._name, self._goes_on, self._has_nulls = name, goes_on, has_nulls
        with ExitStack() as stack, self._naming():
            if isinstance(source, str | os.PathLike):
                self._name, source = _open(os.fspath(source), name)
                stack.enter_context(source)
            check_stream(source, "read")
            form = form or _recognizing.form_by_name(self._name)
            if framing == AUTO:
                framing, form = Unstated("varint") if form in (None, "binary") else form, "binary"
            self._file = Source(
                chunks_of(source, chunk_size), min(max_record_size, MAX_MESSAGE_SIZE)
            )
            opening = Opening(
                self._file,
                framing,
                chunk_size=chunk_size,
                file=source,
                name=self._name,
                guess=guess,
            )
            self.format = opening.stored
            self.format.compression = opening.decompress(compression)
            self._settle(opening, framing if framing in WRITTEN else form, expect)
            if goes_on or isinstance(framing, Unstated):
                opening.check_stream(self._declares, goes_on=goes_on)
            if topics is not None and self.format.framing != "mcap":
                raise RecordError("it is not MCAP, so it has no topics")
            self._head, self._spelt_head = opening.head(), opening.spelt_head
            self._content: deque[bytes] = opening.source.keep() if keeps_content else deque()
            self._opening, self._stream, self._chunk_size = opening, source, chunk_size
            self._pieces = self._split(Place())
            self._closing = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    @property
    def position(self) -> int:
        """How many bytes of the file have been used, for showing progress."""
        return self._file.position

    def places(self, size: int) -> Iterator[Place]:
        """Read on, and yield a place for `seek` about every `size` bytes, as far as any damage.

        There are none in a file that is compressed or spelt out, MCAP, text, YAML or a JSON array.
        """
        stored, due, is_after_blank = self.format, size, False
        if stored.compression or stored.spelling or stored.framing in _READ_WHOLE:
            return
        with suppress(RecordError):
            for piece in self._pieces:
                if isinstance(piece, Batch):
                    while (index := bisect_left(piece.offsets, due)) < len(piece):
                        yield Place(piece.offsets[index], piece.first + index)
                        due = piece.offsets[index] + size
                    continue
                if stored.array:
                    return
                # A blank line at the end of a part would pass for a mistake.
                if piece.offset >= due and piece.column <= 1 and not is_after_blank:
                    yield Place(piece.offset, piece.number, piece.line)
                    due = piece.offset + size
                is_after_blank = not piece.data

    def seek(self, start: Place, stop: int | None = None) -> None:
        """Read only from one of this file's `places` up to the offset of another."""
        stream: Any = self._stream
        stream.seek(start.offset)
        chunks = chunks_of(stream, self._chunk_size)
        chunks = chunks if stop is None else first_bytes(chunks, stop - start.offset)
        self._file = self._opening.source = Source(chunks, self._file.limit)
        self._file.position = start.offset
        self._pieces = self._split(start)

    def __iter__(self) -> Iterator[Record]:
        for piece in self._pieces:
            if isinstance(piece, Batch):
                yield from map(piece.record, range(len(piece)))
            else:
                yield piece

    def payloads(self) -> Iterator[bytes]:
        """Yield the bytes or text of each record."""
        for piece in self._pieces:
            yield from piece if isinstance(piece, Batch) else (piece.data,)

    def parse(self, record: Record, message_class: type[DynamicMessage] | None = None) -> Any:
        """Return a record's message, or raise RecordError.

        An MCAP record needs no class, and is refused by one that would misread it. If its channel
        has no schema, it is an Empty whose fields are all unknown.
        """
        if record.fault:
            raise record.fault
        if message_class is not None:
            self._check_version(record, message_class)
        elif record.descriptor is not None:
            message_class = GetMessageClass(record.descriptor)
        elif self.format.framing == "mcap":
            message_class = default_pool.message_class("google.protobuf.Empty")
        else:
            raise TypeError("only an MCAP record can be parsed without a message class")
        try:
            return self._parse(record.data, self.format.form, message_class)
        except DecodeError as error:
            raise self.explain(record.error(error)) from None
        except (json_format.ParseError, text_format.ParseError) as error:
            placed = _written_error(record, error)
            if self.format.form == "text" and self._parses(record.data, "yaml"):
                placed.hint = "it reads as YAML, if that form is given or its name ends in .yaml"
            raise (self.explain(placed) if record.number == 1 else self._named(placed)) from error

    def messages(self, message_class: type[DynamicMessage] | None = None) -> Iterator[Any]:
        """Yield the messages. Of an MCAP file, a class picks those whose type has its name."""
        parse: Callable[..., Any] | None = message_class and message_class.FromString
        if parse and self._depth != DEFAULT_DEPTH:
            parse = partial(parse, max_recursion_depth=self._depth)
        for piece in self._of_type(message_class):
            if isinstance(piece, Record):
                yield self.parse(piece, message_class)
                continue
            if parse is None:
                raise TypeError("only an MCAP file can be read without a message class")
            payloads = iter(piece)
            try:
                yield from map(parse, payloads)
            except DecodeError as error:
                index = len(piece) - length_hint(payloads) - 1
                raise self.explain(piece.error(index, error)) from None

    def batches(
        self, message_class: type[DynamicMessage] | None = None, size: int = 1 << 20
    ) -> Iterator[Batch]:
        """Yield the records as binary, many at a time. JSON and text need the class."""
        pieces = self._of_type(message_class)
        if self.format.form != "binary":
            if message_class is None:
                raise TypeError(f"batches of {self.format.form} need a message class")
            pieces = self._each(partial(self._as_binary, message_class=message_class))
        elif self.format.framing == "mcap" and message_class is not None:
            pieces = self._each(partial(self._check_version, message_class=message_class))
        return gathered(pieces, size)

    def _each(self, change: Callable[[Record], Record]) -> Iterator[Record]:
        for record in self:
            try:
                yield change(record)
            except RecordError as error:
                if not self._goes_on:
                    raise
                yield record._replace(data=b"", fault=error)

    def _as_binary(self, record: Record, message_class: type[DynamicMessage]) -> Record:
        message = self.parse(record, message_class)
        data = message.SerializePartialToString(max_recursion_depth=2 * self._depth)
        return record._replace(data=data, start=None)

    def _of_type(self, message_class: type[DynamicMessage] | None) -> Iterator[Batch | Record]:
        if message_class is None or self.format.framing != "mcap":
            return self._pieces
        self._channels.type_name = f".{message_class.DESCRIPTOR.full_name}"
        return self._pieces

    def _check_version(self, record: Record, message_class: type[DynamicMessage]) -> Record:
        writer, reader = record.descriptor, message_class.DESCRIPTOR
        if writer and writer is not reader and (name := misread_field(record.data, writer, reader)):
            reason = f"the schema that wrote it declares {name} otherwise, so it would be misread"
            error = RecordError(reason, record.offset, number=record.number, data=record.data)
            raise self._named(error)
        return record

    def _parse(self, data: bytes, form: str, message_class: type[DynamicMessage]) -> Any:
        depth, ignore = self._depth, self._ignore_unknown
        if form == "binary":
            return message_class.FromString(data, max_recursion_depth=depth)
        if form == "json":
            data = json_dialect(message_class.DESCRIPTOR).to_standard(data)
            return json_format.Parse(
                data, message_class(), ignore, max_recursion_depth=depth, unknown=self._unknown
            )
        if form == "yaml":
            return parse_yaml(
                data,
                message_class,
                ignore_unknown=ignore,
                max_recursion_depth=depth,
                unknown=self._unknown,
            ).message
        return text_format.Parse(
            data,
            message_class(),
            allow_unknown_extension=ignore,
            allow_unknown_field=ignore,
            unknown=self._unknown,
            max_recursion_depth=depth,
        )

    def _parses(self, data: bytes, form: str) -> bool:
        try:
            return self._class is not None and self._parse(data, form, self._class) is not None
        except Error:
            return form == "json" and json_values.holds_many(data, may_be_arrays=False)

    def _declares(self, data: bytes) -> bool:
        """Tell whether the bytes are a message of the class, with none but its own fields."""
        with suppress(DecodeError):
            return self._class is not None and not UnknownFieldSet(self._class.FromString(data))
        return False

    def _settle(self, opening: Opening, form: str | None, expect: str | None) -> None:
        is_stated = form is not None
        form = form or opening.find_form(expect, self._parses)
        if form in WRITTEN:
            opening.settle_written(form, may_be_arrays=_may_be_array(self._class))
            return
        if form in SPELLINGS or self.format.framing in SPELLINGS:
            opening.unspell(form if form in SPELLINGS else str(self.format.framing))
        opening.settle_binary(is_stated=is_stated or form != "binary")

    def _split(self, start: Place) -> Iterator[Batch | Record]:
        try:
            for piece in self._framed(start):
                if self._goes_on and isinstance(piece, Record) and piece.fault:
                    self._named(piece.fault)
                yield piece
        except RecordError as error:
            (self._named if self._opening.source.fault else self.explain)(error)
            if not self._goes_on or error.is_absent:
                raise error from None
            yield Record.of_fault(error)

    def _framed(self, start: Place) -> Iterator[Batch | Record]:
        opening, stored, goes_on = self._opening, self.format, self._goes_on
        source, framing = opening.source, stored.framing
        if framing is None:
            data = opening.whole_message() if stored.form == "binary" else opening.whole()
            if source.fault:
                raise RecordError(source.fault, len(data), data=data)
            source.skip(len(data))
            line = int(stored.form != "binary")
            return iter([Record(data, 0, 0, 0, line, line)])
        if framing == "json":
            arrays = _may_be_array(self._class)
            return json_values.split(source, stored, start, may_be_arrays=arrays, goes_on=goes_on)
        if framing == "text":
            return lines.split_text(source)
        if framing == "yaml":
            return yaml_documents.split(source)
        if framing == "mcap":
            return mcap_files.split(source, self._channels)
        if framing in SPELLINGS:
            return lines.split_spelt(source, framing, start, name=self._name, goes_on=goes_on)
        return prefixed.split(
            source, framing, stored, number=start.number, has_nulls=self._has_nulls, goes_on=goes_on
        )

    def explain(self, error: RecordError) -> RecordError:
        """Give an error its file, and the framing that the stream seems to have instead, if any."""
        error.likely_framing = error.likely_framing or self._likely_framing
        return self._named(error)

    @cached_property
    def _likely_framing(self) -> str | None:
        framing = self.format.framing
        return framing and _recognizing.likely_alternative(self._head, framing)

    def _named(self, error: RecordError) -> RecordError:
        error.file, error.format = self._name, self.format
        return error

    @contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except RecordError as error:
            error.file = self._name
            raise


def _open(path: str, name: str) -> tuple[str, Any]:
    if not is_url(path):
        return name or path, open(path, "rb")
    return name or shown_url(path), open_remote(*filesystem_of(path))


def _may_be_array(message_class: type[DynamicMessage] | None) -> bool:
    descriptor = message_class.DESCRIPTOR if message_class else None
    return descriptor is not None and descriptor.well_known_name in ("ListValue", "Value")


def _written_error(
    record: Record, error: json_format.ParseError | text_format.ParseError
) -> RecordError:
    line = record.line + error.line - 1 if error.line else record.line * bool(record.number)
    column = error.column + (record.column - 1) * (error.line == 1)
    return RecordError(
        error.reason,
        record.offset,
        getattr(error, "path", ""),
        hint=error.hint,
        number=record.number,
        line=line,
        column=column,
        data=record.data,
    )
