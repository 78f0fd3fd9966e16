"""One input file, and the messages in it."""

import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import click

import dynproto
from dynproto import Descriptor, DynamicMessage, GetMessageClass, records, tools
from dynproto._support.compressions import compression_by_name
from dynproto._support.files import is_url
from dynproto._support.limits import DEPTH_CEILING
from dynproto.cli._input.faults import DamageError, explain, framing_advice
from dynproto.cli._input.replaying import Replay
from dynproto.cli._input.type_sources import declared_type, identified_type, registered
from dynproto.cli._output import Audience, check_name, note_input, open_output, report
from dynproto.cli._reading import WRITTEN, Reading
from dynproto.records import File, Record, RecordError

_MESSAGES_SAMPLED = 8
_BYTES_SAMPLED = 1 << 20
_TOP_SIZE = 1 << 14
_PIPE_CHUNK, _FILE_CHUNK = 1 << 16, 1 << 20


class Input:
    """One file. `form` is "binary", "json", "yaml" or "text", under any compression or spelling.

    `has_own_types` is for MCAP and a registry, where each record names its type. `tombstones` has
    the numbers of the Kafka records so far that had no value.
    """

    def __init__(
        self,
        name: str,
        stream: BinaryIO,
        reading: Reading,
        *,
        expect: str | None,
        is_edited: bool,
        file: File | None,
    ) -> None:
        self.name, self._reading, self._file, self._stream = name, reading, file, stream
        self.is_live = not stream.seekable()
        self._size = (file.size if file else 0 if self.is_live else _size_of(stream)) or 0
        form = reading.form or records.form_by_name(name)
        form = "binary" if expect == "binary" and form in WRITTEN else form
        # Without a schema of the user's, --type may only pick among the types that records name.
        is_picking = not reading.schemas and (reading.registry or reading.framing == "mcap")
        named = None if is_picking else _known_type(reading)
        self._picked = f".{named.full_name}" if named and reading.schemas else reading.type_name
        with self._explaining():
            self.reader = records.Reader(
                stream,
                reading.framing,
                form=form,
                expect=expect,
                message_class=GetMessageClass(named) if named else None,
                topics=reading.topics or None,
                type_name=self._picked,
                guess=reading.guess
                or (reading.audience is Audience.PERSON and not reading.framing),
                has_nulls=reading.registry is not None,
                unknown=reading.unknown,
                ignore_unknown=reading.ignore_unknown,
                max_recursion_depth=reading.max_depth,
                max_record_size=reading.max_record_size,
                chunk_size=_PIPE_CHUNK if self.is_live else _FILE_CHUNK,
                keeps_content=is_edited,
            )
        self.format = self.reader.format
        self.form, self.is_stream = self.format.form, self.format.framing is not None
        self.has_own_types = self.format.framing == "mcap" or reading.registry is not None
        self.tombstones: list[int] = []
        self._sample: deque[Record] = deque()
        self._fault: RecordError | None = None
        self._records = iter(self.reader)
        if reading.registry is not None:
            if self.form != "binary":
                raise click.UsageError(f"--registry is for binary, and {name} is {self.form}.")
            self._records = registered(
                self._records, reading.registry, self._picked, self.tombstones
            )
        if self.format.framing in ("hex", "base64") and reading.framing is None:
            report("note", f"reading {name} as a message a line (--framing {self.format.framing})")

    def fraction_read(self) -> float:
        return self.reader.position / self._size if self._size else 0.0

    def from_the_start(self) -> Any:
        """Return a source for another reader. It must have been opened to be read again."""
        if not isinstance(self._stream, Replay):
            return self._file
        self._stream.rewind()
        return self._stream

    def find_type(self) -> Descriptor | None:
        """Return the type that was named, or one that fits. None is only for binary input.

        Where records name their types, it is the first one's.
        """
        reading = self._reading
        if self.has_own_types and not self._has_given_type():
            return next((each.descriptor for each in self._look_ahead(1)), None)
        if reading.named_type is not None:
            return reading.named_type
        if self.form == "binary":
            payloads = [each.data for each in self._look_ahead(_MESSAGES_SAMPLED)]
            if self._fault and not payloads and reading.audience is not Audience.PERSON:
                raise self.explained(self._fault, None)
            payloads = payloads or [self._fault.data if self._fault else b""]
            return identified_type(payloads, self.name, reading)
        first = self._look_ahead(1) if self.form == "yaml" else ()
        top = first[0].data[:_TOP_SIZE].decode(errors="replace") if first else ""
        if declared := declared_type(self.format.header + top, self.name, reading):
            return declared
        sole = tools.outermost_type(reading.pool) if reading.schemas else None
        if sole is None:
            raise click.UsageError(f"{self.name} is {self.form}, so it needs --type.")
        report("note", f"reading {self.name} as {sole.full_name}, the only outermost type")
        return sole

    def first_to_fit(self, names: Sequence[str]) -> Descriptor | None:
        """Unless --type names one, return the first type that declares all of the first records."""
        if self._reading.type_name or self.form != "binary":
            return None
        payloads = [each.data for each in self._look_ahead(_MESSAGES_SAMPLED)]
        for name in names:
            with suppress(KeyError, dynproto.DecodeError):
                descriptor = tools.find_type(self._reading.pool, name)
                messages = map(GetMessageClass(descriptor).FromString, payloads)
                if not any(map(dynproto.UnknownFieldSet, messages)):
                    return descriptor
        return None

    def require_type(self) -> Descriptor:
        descriptor = self.find_type()
        if descriptor is None:
            for _ in self.sound_records():  # Damage is the better explanation.
                break
            if self.has_own_types:
                raise click.ClickException(f"{self.name} has no messages with a protobuf schema")
            raise click.ClickException(
                f"no type fits {self.name}; give --schema or --type, or use --raw"
            )
        return descriptor

    def typed_records(
        self, descriptor: Descriptor | None
    ) -> Iterator[tuple[DynamicMessage, Record]]:
        """A record that names its type is read as that, unless --schema and --type give another."""
        is_own = self.has_own_types and not self._has_given_type()
        message_class = None if is_own or not descriptor else GetMessageClass(descriptor)
        with self._explaining(None if is_own else descriptor):
            for record in self.all_records():
                yield self.reader.parse(record, message_class), record

    def of_one_type(self, descriptor: Descriptor) -> Iterator[tuple[DynamicMessage, Record]]:
        """As `typed_records`, for a result that cannot hold several types. Versions may differ."""
        for message, record in self.typed_records(descriptor):
            if (name := message.DESCRIPTOR.full_name) != descriptor.full_name:
                raise click.ClickException(
                    f"{self.name} has several types, such as {descriptor.full_name} and {name}; "
                    "--type picks one"
                )
            yield message, record

    def messages(self, descriptor: Descriptor) -> Iterator[DynamicMessage]:
        return (message for message, _ in self.of_one_type(descriptor))

    def binary(self, message: DynamicMessage, record: Record) -> Record:
        """Return the record with its message's bytes, and the type to read them as."""
        if self.form != "binary":
            data = message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
            record = record._replace(data=data, start=None)
        return record._replace(descriptor=message.DESCRIPTOR)

    def explained(self, error: RecordError, descriptor: Descriptor | None) -> DamageError:
        return explain(error, self.name, self._reading, getattr(self, "format", None), descriptor)

    def sound_records(self) -> Iterator[Record]:
        """Yield each binary message that is well formed, whatever its type."""
        with self._explaining():
            for record in self.all_records():
                if error := dynproto.raw.salvage(
                    record.data, max_recursion_depth=self._reading.max_depth
                ).error:
                    raise self.reader.explain(record.error(error))
                yield record

    @contextmanager
    def rewriting(self, path: str | None) -> Iterator[Callable[[DynamicMessage | bytes], None]]:
        """Yield a function that writes a message as this input is stored, to a file or stdout."""
        if self.has_own_types:
            what = "MCAP" if self.format.framing == "mcap" else "input that needs --registry"
            raise click.ClickException(f"{self.name}: {what} is only read, not written back")
        stored = self.format
        if path != self.name:
            self.check_output_name(path)
        if path != self.name and (named := compression_by_name(path or "")):
            stored.compression = named  # In place, since the reader is still filling it in.
        is_text = self.form != "binary" or stored.spelling or stored.framing in ("hex", "base64")
        with open_output(path, as_is=True) as out:
            if out.is_terminal and (stored.compression or not is_text):
                raise click.UsageError("The output is binary; give -o, or redirect it.")
            with records.Writer(
                out, stored, partial=True, max_recursion_depth=DEPTH_CEILING
            ) as writer:
                yield writer.write

    def check_output_name(self, path: str | None) -> None:
        """Refuse a name that promises something else than how this input is stored."""
        stored = self.format
        is_told = stored.framing in ("hex", "base64", "tfrecord", "mcap")
        check_name(path, stored.spelling or (str(stored.framing) if is_told else stored.form))

    def report_trailers(self) -> None:
        if trailers := self.format.trailers:
            is_ok = trailers.get("grpc-status", "0") == "0"
            listed = ", ".join(f"{name}: {value}" for name, value in trailers.items())
            report("note" if is_ok else "warning", f"gRPC-Web trailers: {listed}")

    def _has_given_type(self) -> bool:
        return bool(self._reading.schemas) and self._reading.named_type is not None

    @contextmanager
    def _explaining(self, descriptor: Descriptor | None = None) -> Iterator[None]:
        try:
            yield
        except RecordError as error:
            raise self.explained(error, descriptor) from None

    def _look_ahead(self, count: int) -> deque[Record]:
        """Return the first records, which stay to be read, as does a fault among them."""
        sample = self._sample
        try:
            while len(sample) < count and sum(len(each.data) for each in sample) < _BYTES_SAMPLED:
                sample.append(next(self._records))
        except StopIteration:
            pass
        except RecordError as error:
            self._fault = error
        return sample

    def all_records(self) -> Iterator[Record]:
        """Yield the records unparsed. A fault is a RecordError, for `explained`."""
        while self._sample:
            yield self._sample.popleft()
        if self._fault:
            raise self._fault
        yield from self._records


def _size_of(stream: BinaryIO) -> int:
    return os.fstat(stream.fileno()).st_size


def _known_type(reading: Reading) -> Descriptor | None:
    """Return the type that --type names, leaving a mistake to be reported when it matters."""
    try:
        return reading.named_type
    except click.ClickException:
        return None


def input_files(paths: Sequence[str]) -> list[File | str | None]:
    """List what the arguments stand for: files, folders, globs and URLs, or else stdin."""
    if not paths or "-" in paths:
        return [*paths] or [None]
    return list(records.find_files(map(_file_of, paths)))


def message_files(paths: Sequence[str], reading: Reading) -> list[Any]:
    """List the input files, less the empty shards that would each pass for one message."""
    files: list[Any] = input_files(paths)
    is_settled = reading.framing or len(files) == 1 or "-" in paths
    return files if is_settled else records.without_empty_shards(files)


@contextmanager
def open_input(
    path: File | str | None,
    reading: Reading,
    *,
    is_written: bool = False,
    is_binary: bool = False,
    is_edited: bool = False,
    is_read_again: bool = False,
) -> Iterator[Input]:
    """Open a file, or stdin for None or "-". The options expect JSON or text, or neither."""
    is_stdin = path is None or path == "-"
    if is_stdin and sys.stdin is None:
        raise click.ClickException("stdin is closed; name a file")
    if path is None and sys.stdin.isatty():
        raise click.UsageError("Missing argument 'FILE' (or '-' for stdin).")
    if isinstance(path, str) and is_url(path):
        path, *others = records.find_files(path)
        if others:
            raise click.UsageError(f"The URL stands for several files, such as {path.name}.")
    file = path if isinstance(path, File) else None
    name = "stdin" if is_stdin else file.name if file else _file_of(str(path))
    expect = "text" if is_written else "binary" if is_binary else None
    with (
        file.open()
        if file
        else open(0 if is_stdin else name, "rb", closefd=not is_stdin) as stream,
        remarks_on(name, reading),
    ):
        note_input(file or stream.fileno())
        is_once = is_read_again and (file is None or file.size is None)
        own: Any = Replay(stream, name) if is_once else stream
        source = Input(name, own, reading, expect=expect, is_edited=is_edited, file=file)
        yield source
        source.report_trailers()


def _file_of(path: str) -> str:
    """A SavedModel is a folder, which stands for the one message in it."""
    inside = (os.path.join(path, name) for name in ("saved_model.pb", "saved_model.pbtxt"))
    return next(filter(os.path.isfile, inside), path) if path else path


@contextmanager
def remarks_on(file: str | None, reading: Reading) -> Iterator[None]:
    """Show warnings as remarks, or refuse a doubtful reading. With no `file`, each has its own."""
    with warnings.catch_warnings():

        def show(warning: Any, /, *details: Any, **more: Any) -> None:
            if not isinstance(warning, records.RecordWarning):
                return report("warning", str(warning))
            name = file or warning.file
            if not warning.likely_framing:
                if reading.audience is Audience.KEEPER and not reading.guess:
                    raise click.ClickException(
                        f"{name}: {warning.reason}; remove it, or give --guess if it is one"
                    )
                return report("warning", f"{name}: {warning.reason}")
            doubt = f"{name}: {warning.reason}; {framing_advice(warning.likely_framing)}"
            if not reading.may_guess:
                raise click.ClickException(f"{doubt}, or give --guess to go on")
            return report("note", f"{doubt}, if this guess is wrong")

        warnings.simplefilter("always", records.RecordWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield
