"""A command's input: its form, its type and its messages."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice

import click
from attrs import define

from dynproto import (
    DecodeError,
    Descriptor,
    DescriptorPool,
    DynamicMessage,
    GetMessageClass,
    json_format,
    text_format,
)
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.cli._options import find_type, load_pool
from dynproto.cli._output import report
from dynproto.cli._progress import working
from dynproto.raw import _salvage
from dynproto.records import _saved_forms, _streams
from dynproto.records._streams import Payload
from dynproto.tools._identify.ranking import Choice, choose_type
from dynproto.tools._types import sole_root_type

_MESSAGES_SAMPLED = 8
_TOO_LARGE = "it is larger than 2 GiB, the most that one message can be"


@define(slots=False)
class Reading:
    """The options that say how to read a command's input."""

    schemas: tuple[str, ...]
    includes: tuple[str, ...]
    type_name: str | None
    form: str | None
    delimited: bool
    ignore_unknown: bool
    max_depth: int

    @cached_property
    def pool(self) -> DescriptorPool:
        return load_pool(self.schemas, self.includes)

    @cached_property
    def named_type(self) -> Descriptor | None:
        return None if self.type_name is None else find_type(self.pool, self.type_name)


class DamageError(click.ClickException):
    """`readable` is a well-formed message made of what comes before the fault."""

    def __init__(self, message: str, readable: bytes) -> None:
        super().__init__(message)
        self.readable = readable


class Input:
    """One file. `form` is "binary", "json" or "text", once gzip, hex and base64 are undone."""

    def __init__(
        self, name: str, stream: io.BufferedReader, reading: Reading, *, is_written: bool
    ) -> None:
        self.name, self._reading = name, reading
        self._file = _streams.Source(stream)
        self._size = os.fstat(stream.fileno()).st_size
        self.is_live = not stream.seekable()
        self._gzip: _streams.Source | None = None
        self._count = 0
        form = reading.form or _saved_forms.form_by_name(name)
        stream = self._unzipped(io.BufferedReader(self._file))
        if form in ("hex", "base64"):
            stream, form = self._unzipped(self._unspelt(stream, form)), "binary"
        self._payloads: Iterator[Payload]
        if reading.delimited:
            self.form = form or _saved_forms.stream_form(stream.peek(), is_written=is_written)
            self._payloads = _streams.SPLITTERS[self.form](stream)
            return
        data = self._whole(stream)
        if form is None and is_written:
            form = _saved_forms.json_or_text(data)
        self.form = form or _saved_forms.form_by_content(data, reading.named_type)
        self._payloads = iter([Payload(data, fault=self._gzip_fault())])

    def fraction_read(self) -> float:
        return self._file.position / self._size if self._size else 0.0

    def find_type(self) -> Descriptor | None:
        """Return the type that was named, or one that fits. None is only for binary input."""
        reading = self._reading
        if reading.named_type is not None:
            return reading.named_type
        sole = sole_root_type(reading.pool) if reading.schemas else None
        if self.form != "binary":
            if sole is None:
                raise click.UsageError(f"{self.name} is {self.form}, so it needs --type.")
            report("note", f"reading {self.name} as {sole.full_name}, the only outermost type")
            return sole
        choice = self._identify()
        if choice.descriptor is not None:
            doubt = "" if choice.is_sure else ". This is a guess; --type names another"
            name = choice.descriptor.full_name
            report("note", f"reading {self.name} as {name}: {choice.reason}{doubt}")
        elif choice.nearest:
            report("note", f"too little to tell the type by; it may be {', '.join(choice.nearest)}")
        return choice.descriptor

    def require_type(self) -> Descriptor:
        descriptor = self.find_type()
        if descriptor is None:
            for _ in self.sound_payloads():  # Damage is the better explanation.
                break
            raise click.ClickException(
                f"no type fits {self.name}; give --schema or --type, or try decode --raw"
            )
        return descriptor

    def messages(self, descriptor: Descriptor) -> Iterator[DynamicMessage]:
        return (message for message, _ in self.parsed(descriptor))

    def parsed(self, descriptor: Descriptor) -> Iterator[tuple[DynamicMessage, bytes]]:
        """Yield each message with what it was read from."""
        message_class, depth = GetMessageClass(descriptor), self._reading.max_depth
        for payload in self._counted():
            if self.form != "binary":
                yield self._parse_written(descriptor, payload), payload.data
                continue
            try:
                message = message_class.FromString(payload.data, max_recursion_depth=depth)
            except DecodeError as error:
                raise self._damaged(payload, error, descriptor) from None
            self._expect_whole(payload)
            yield message, payload.data

    def sound_payloads(self) -> Iterator[bytes]:
        """Yield each binary message that is well formed, whatever its type."""
        for payload in self._counted():
            if error := _salvage.first_fault(payload.data, self._reading.max_depth):
                raise self._damaged(payload, error, None)
            self._expect_whole(payload)
            yield payload.data

    def _unzipped(self, stream: io.BufferedReader) -> io.BufferedReader:
        content = _streams.unzipped(stream)
        if content is None:
            return stream
        self._gzip = content
        return io.BufferedReader(content)

    def _gzip_fault(self) -> str:
        return self._gzip.fault if self._gzip else ""

    def _whole(self, stream: io.BufferedReader) -> bytes:
        is_too_large = self._gzip is None and self._size > MAX_MESSAGE_SIZE
        data = b"" if is_too_large else _streams.read_at_most(stream, MAX_MESSAGE_SIZE + 1)
        if is_too_large or len(data) > MAX_MESSAGE_SIZE:
            raise click.ClickException(f"{self.name}: {_TOO_LARGE}")
        return data

    def _unspelt(self, stream: io.BufferedReader, form: str) -> io.BufferedReader:
        try:
            data = _saved_forms.from_spelling(self._whole(stream), form)
        except ValueError as error:
            raise click.ClickException(f"{self.name}: {error}") from None
        return io.BufferedReader(_streams.Source(io.BytesIO(data)))

    def _identify(self) -> Choice:
        sample = list(islice(self._payloads, _MESSAGES_SAMPLED))
        self._payloads = chain(sample, self._payloads)
        with working("Identifying the type"):
            payloads = [payload.data for payload in sample] or [b""]
            is_expected = bool(self._reading.schemas)
            return choose_type(payloads, self._reading.pool, is_expected=is_expected)

    def _counted(self) -> Iterator[Payload]:
        for payload in self._payloads:
            self._count += 1
            yield payload
        if self._gzip_fault():
            raise DamageError(f"{self.name}: {self._gzip_fault()}", b"")

    def _place(self) -> str:
        return f"{self.name}: message {self._count}" if self._reading.delimited else self.name

    def _expect_whole(self, payload: Payload) -> None:
        if payload.fault:
            raise DamageError(f"{self._place()}: {payload.fault}", payload.data)

    def _damaged(
        self, payload: Payload, error: DecodeError, descriptor: Descriptor | None
    ) -> DamageError:
        readable, cause = _salvage.examine(payload.data, error.offset, descriptor)
        reason = error.reason.replace("max_recursion_depth", "--max-depth")
        located = DecodeError(reason, payload.start + error.offset, error.path)
        message = f"{self._place()}: {payload.fault or located}"
        if cause and "\n" not in payload.fault:
            message += f"\nLikely cause: {cause}."
        return DamageError(message, readable)

    def _parse_written(self, descriptor: Descriptor, payload: Payload) -> DynamicMessage:
        reading = self._reading
        if payload.fault:
            raise click.ClickException(f"{self.name}: {payload.fault}")
        if not reading.delimited and _saved_forms.holds_many(payload.data, self.form):
            raise click.ClickException(f"{self.name} holds several messages; give --delimited")
        try:
            return _saved_forms.parse_written(
                descriptor,
                payload.data,
                self.form,
                max_depth=reading.max_depth,
                ignore_unknown=reading.ignore_unknown,
            )
        except (json_format.ParseError, text_format.ParseError) as error:
            reason = error.reason.replace("max_recursion_depth", "--max-depth")
            if error.line:
                place = f"{self.name}:{payload.start + error.line}:{error.column}"
            else:
                place = f"{self.name}:{payload.start + 1}" if reading.delimited else self.name
            path = getattr(error, "path", "")
            raise click.ClickException(": ".join(filter(None, (place, path, reason)))) from None


@contextmanager
def open_input(path: str | None, reading: Reading, *, is_written: bool = False) -> Iterator[Input]:
    """Open a file, or stdin for None or "-". `is_written` expects JSON or text."""
    if path is None and sys.stdin.isatty():
        raise click.UsageError("Missing argument 'FILE' (or '-' for stdin).")
    is_stdin = path in (None, "-")
    with open(0 if path is None or is_stdin else path, "rb", closefd=not is_stdin) as stream:
        yield Input("stdin" if is_stdin else str(path), stream, reading, is_written=is_written)
