"""One input file, and the messages in it."""

import os
import re
import sys
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO

import click

import dynproto
from dynproto import Descriptor, DynamicMessage, GetMessageClass, records, tools
from dynproto._support.compressions import compression_by_name
from dynproto._support.limits import DEPTH_CEILING
from dynproto.cli._input.faults import DamageError, explain, framing_advice
from dynproto.cli._input.type_sources import declared_type, registered
from dynproto.cli._output import open_output, report
from dynproto.cli._progress import working
from dynproto.cli._reading import Reading
from dynproto.records import Record, RecordError

_MESSAGES_SAMPLED = 8
_PIPE_CHUNK, _FILE_CHUNK = 1 << 16, 1 << 20
_COMMENT = re.compile(rb"""^(?:[^#"'\n]++|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')*+#""", re.M)


class Input:
    """One file. `form` is "binary", "json" or "text", once compression and spelling are undone.

    `has_own_types` is for MCAP and a registry, where each record names its type.
    """

    def __init__(
        self, name: str, stream: BinaryIO, reading: Reading, *, is_written: bool, is_binary: bool
    ) -> None:
        self.name, self._reading = name, reading
        self._size = os.fstat(stream.fileno()).st_size
        self.is_live = not stream.seekable()
        form = reading.form or records.form_by_name(name)
        form = "binary" if is_binary and form in ("json", "text") else form
        # With a registry, --type only picks among the types that it gives.
        named = None if reading.registry or reading.framing == "mcap" else _known_type(reading)
        with self._explaining():
            self._reader = records.Reader(
                stream,
                reading.framing,
                form=form,
                expect="text" if is_written else "binary" if is_binary else None,
                message_class=GetMessageClass(named) if named else None,
                topics=reading.topics or None,
                has_nulls=reading.registry is not None,
                ignore_unknown=reading.ignore_unknown,
                max_recursion_depth=reading.max_depth,
                chunk_size=_PIPE_CHUNK if self.is_live else _FILE_CHUNK,
            )
        self.format = self._reader.format
        self.form, self.is_stream = self.format.form, self.format.framing is not None
        self.has_own_types = self.format.framing == "mcap" or reading.registry is not None
        self._has_comments = False
        self._sample: deque[Record] = deque()
        self._fault: RecordError | None = None
        self._records = iter(self._reader)
        if reading.topics and self.format.framing != "mcap":
            raise click.UsageError(f"--topic is for MCAP, which {name} is not.")
        if reading.registry is not None:
            if self.form != "binary":
                raise click.UsageError(f"--registry is for binary, and {name} is {self.form}.")
            self._records = registered(self._records, reading.registry)
        if self.format.framing in ("hex", "base64") and reading.framing is None:
            report("note", f"reading {name} as a message a line (--framing {self.format.framing})")

    def fraction_read(self) -> float:
        return self._reader.position / self._size if self._size else 0.0

    def find_type(self) -> Descriptor | None:
        """Return the type that was named, or one that fits. None is only for binary input."""
        reading = self._reading
        if self.has_own_types:
            return self._own_type()
        if reading.named_type is not None:
            return reading.named_type
        if self.form == "binary":
            return self._identify()
        if declared := declared_type(self.format.header, self.name, reading):
            return declared
        sole = tools.outermost_type(reading.pool) if reading.schemas else None
        if sole is None:
            raise click.UsageError(f"{self.name} is {self.form}, so it needs --type.")
        report("note", f"reading {self.name} as {sole.full_name}, the only outermost type")
        return sole

    def require_type(self) -> Descriptor:
        descriptor = self.find_type()
        if descriptor is None:
            for _ in self.sound_payloads():  # Damage is the better explanation.
                break
            if self.has_own_types:
                raise click.ClickException(f"{self.name} has no protobuf messages")
            raise click.ClickException(
                f"no type fits {self.name}; give --schema or --type, or try decode --raw"
            )
        return descriptor

    def messages(self, descriptor: Descriptor) -> Iterator[DynamicMessage]:
        return (message for message, _ in self.typed_records(descriptor))

    def parsed(self, descriptor: Descriptor) -> Iterator[tuple[DynamicMessage, bytes]]:
        """Yield each message with what it was read from."""
        return ((message, record.data) for message, record in self.typed_records(descriptor))

    def typed_records(
        self, descriptor: Descriptor | None, *, as_own_version: bool = False
    ) -> Iterator[tuple[DynamicMessage, Record]]:
        """Where records name their types, None takes each as its own, and a type picks by name.

        With `as_own_version`, those picked are read as their own types, unless --schema is given.
        """
        is_own = as_own_version and self.has_own_types and not self._reading.schemas
        message_class = None if is_own or not descriptor else GetMessageClass(descriptor)
        others: Counter[str] = Counter()
        with self._explaining(descriptor):
            for record in self._all_records():
                own = record.descriptor
                if own and descriptor and own.full_name != descriptor.full_name:
                    others[own.full_name] += 1
                    continue
                if self.form == "text" and not self._has_comments and b"#" in record.data:
                    top = self.format.header.count("\n") * (record.line == 1)
                    self._has_comments = bool(_COMMENT.search(record.data.split(b"\n", top)[-1]))
                yield self._reader.parse(record, message_class), record
        if others:
            counts = ", ".join(f"{count} {name}" for name, count in others.most_common())
            report("note", f"skipped messages of other types: {counts}; --type picks one")

    def batches(self, descriptor: Descriptor) -> Iterator[records.Batch]:
        """Yield the messages as binary, many at a time. A Batch's errors need `explained`."""
        if self._sample or self._fault or self.has_own_types or self.form != "binary":
            yield from records.Batch.gather(self._as_binary(descriptor))
            return
        with self._explaining(descriptor):
            yield from self._reader.batches()

    def explained(self, error: RecordError, descriptor: Descriptor | None) -> DamageError:
        return explain(error, self.name, self._reading, getattr(self, "format", None), descriptor)

    def sound_payloads(self) -> Iterator[bytes]:
        """Yield each binary message that is well formed, whatever its type."""
        return (record.data for record in self.sound_records())

    def sound_records(self) -> Iterator[Record]:
        with self._explaining():
            for record in self._all_records():
                if error := dynproto.raw.salvage(
                    record.data, max_depth=self._reading.max_depth
                ).error:
                    raise self._reader.explain(record.error(error))
                yield record

    @contextmanager
    def rewriting(self, path: str | None) -> Iterator[Callable[[DynamicMessage | bytes], None]]:
        """Yield a function that writes a message as this input is stored, to a file or stdout."""
        if self.has_own_types:
            what = "MCAP" if self.format.framing == "mcap" else "input that needs --registry"
            raise click.ClickException(f"{self.name}: {what} is only read, not written back")
        stored = self.format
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
        if self._has_comments:
            report("warning", f"only the comments at the top of {self.name} are kept")
        if self.form != "binary" and self._reading.ignore_unknown:
            report("warning", f"fields of {self.name} that the schema lacks are not kept")
        if stored.spelling == "hex":
            report("note", "the hex is written as one line of digits")

    def report_trailers(self) -> None:
        if trailers := self.format.trailers:
            is_ok = trailers.get("grpc-status", "0") == "0"
            listed = ", ".join(f"{name}: {value}" for name, value in trailers.items())
            report("note" if is_ok else "warning", f"gRPC-Web trailers: {listed}")

    @contextmanager
    def _explaining(self, descriptor: Descriptor | None = None) -> Iterator[None]:
        try:
            yield
        except RecordError as error:
            raise self.explained(error, descriptor) from None

    def _as_binary(self, descriptor: Descriptor) -> Iterator[Record]:
        if self.form == "binary" and not self.has_own_types:
            with self._explaining(descriptor):
                yield from self._all_records()
            return
        for message, record in self.typed_records(descriptor):
            data = message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
            yield record._replace(data=data, start=None)

    def _look_ahead(self, is_enough: Callable[[deque[Record]], bool]) -> deque[Record]:
        """Return the first records, which stay to be read, as does a fault among them."""
        try:
            while not is_enough(self._sample) and (more := list(islice(self._records, 1))):
                self._sample += more
        except RecordError as error:
            self._fault = error
        return self._sample

    def _all_records(self) -> Iterator[Record]:
        while self._sample:
            yield self._sample.popleft()
        if self._fault:
            raise self._fault
        yield from self._records

    def _identify(self) -> Descriptor | None:
        sample = self._look_ahead(lambda seen: len(seen) >= _MESSAGES_SAMPLED)
        payloads = [record.data for record in sample] or [self._fault.data if self._fault else b""]
        with working("Identifying the type"):
            is_expected = bool(self._reading.schemas)
            choice = tools.choose_type(payloads, self._reading.pool, is_expected=is_expected)
        if choice.descriptor is not None:
            doubt = "" if choice.is_sure else ". This is a guess; --type names another"
            name = choice.descriptor.full_name
            report("note", f"reading {self.name} as {name}: {choice.reason}{doubt}")
        elif choice.nearest:
            report("note", f"too little to tell the type by; it may be {', '.join(choice.nearest)}")
        return choice.descriptor

    def _own_type(self) -> Descriptor | None:
        """Return the first type that records name, or the first that --type fits."""
        reading, passed = self._reading, set()
        if reading.schemas and reading.named_type is not None:
            return reading.named_type
        ending = f".{(reading.type_name or '').lstrip('.')}"
        while sample := self._look_ahead(bool):
            own = sample[0].descriptor
            if own is None or not reading.type_name or f".{own.full_name}".endswith(ending):
                return own
            passed.add(own.full_name)
            sample.clear()
        if passed and not self._fault:
            raise click.ClickException(
                f"{self.name} has no {reading.type_name}; its types are {', '.join(sorted(passed))}"
            )
        return None


def _known_type(reading: Reading) -> Descriptor | None:
    """Return the type that --type names, leaving a mistake to be reported when it matters."""
    try:
        return reading.named_type
    except click.ClickException:
        return None


@contextmanager
def open_input(
    path: str | None, reading: Reading, *, is_written: bool = False, is_binary: bool = False
) -> Iterator[Input]:
    """Open a file, or stdin for None or "-". The options expect JSON or text, or neither."""
    is_stdin = path is None or path == "-"
    if is_stdin and sys.stdin is None:
        raise click.ClickException("stdin is closed; name a file")
    if path is None and sys.stdin.isatty():
        raise click.UsageError("Missing argument 'FILE' (or '-' for stdin).")
    name = "stdin" if is_stdin else _file_of(str(path))
    with open(0 if is_stdin else name, "rb", closefd=not is_stdin) as stream, _remarks_on(name):
        source = Input(name, stream, reading, is_written=is_written, is_binary=is_binary)
        yield source
        source.report_trailers()


def _file_of(path: str) -> str:
    """A SavedModel is a folder, which stands for the one message in it."""
    inside = (os.path.join(path, name) for name in ("saved_model.pb", "saved_model.pbtxt"))
    return next(filter(os.path.isfile, inside), path) if path else path


@contextmanager
def _remarks_on(name: str) -> Iterator[None]:
    with warnings.catch_warnings():

        def show(warning: Any, /, *details: Any, **more: Any) -> None:
            if not isinstance(warning, records.RecordWarning):
                return report("warning", str(warning))
            advice = warning.likely_framing and f"; {framing_advice(warning.likely_framing)}"
            return report("warning", f"{name}: {warning.reason}{advice or ''}")

        warnings.simplefilter("always", records.RecordWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield
