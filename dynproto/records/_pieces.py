"""What a stream is split into, and the description of how it is stored."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from attrs import define, field, frozen

from dynproto import DecodeError, Descriptor, DynamicMessage
from dynproto.records._compression import COMPRESSIONS, FRAME_COMPRESSIONS
from dynproto.records._errors import RecordError
from dynproto.records._framings.scanning import slices

FRAMINGS = (
    "varint",
    "fixed32-be",
    "fixed32-le",
    "grpc",
    "tfrecord",
    "base64",
    "hex",
    "json",
    "text",
    "yaml",
    "mcap",
)
# A stream is `varint`, unless its name promises another framing or its content proves one.
AUTO = "auto"
# Said of a file that is one message, where it could be taken for a stream.
SINGLE = "single"
SPELLINGS = ("hex", "base64")
WRITTEN = ("json", "text", "yaml")
_COST_OF_HOLDING = 128


class Unstated(str):
    """A default framing, which gives way to one that proves itself."""


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_message_class(message_class: Any) -> type[DynamicMessage]:
    if not (isinstance(message_class, type) and issubclass(message_class, DynamicMessage)):
        raise TypeError(f"expected a message class, got {type(message_class).__name__}")
    return message_class


def _one_of(*choices: str | None) -> Any:
    return lambda _, attribute, value: check_choice(attribute.name, value, choices)


@define(kw_only=True)
class Format:
    """How a file is stored. A Reader fills it in as it reads, and a Writer follows it."""

    form: str = field(default="binary", validator=_one_of("binary", *WRITTEN))
    # None for a file of one message.
    framing: str | None = field(default=None, validator=_one_of(*FRAMINGS, None))
    compression: str | None = field(default=None, validator=_one_of(*COMPRESSIONS, None))
    # The whole of a binary file may be spelt out, perhaps after it was compressed.
    spelling: str | None = field(default=None, validator=_one_of(*SPELLINGS, None))
    spelt_compression: str | None = field(default=None, validator=_one_of(*COMPRESSIONS, None))
    # gRPC
    frame_compression: str | None = field(
        default=None, validator=_one_of(*FRAME_COMPRESSIONS, None)
    )
    trailers: dict[str, str] = field(factory=dict)
    # JSON
    array: bool = False
    indent: int | str | None = None
    # JSON and YAML
    proto_names: bool = False
    # Text and YAML: the comments at the top.
    header: str = ""


class Place(NamedTuple):
    """Where a record's frame starts, with its number and, in a form that has lines, its line."""

    offset: int = 0
    number: int = 1
    line: int = 1


class Record(NamedTuple):
    """One message's bytes or text, and its place. `number` is 0 in a file of one message.

    `offset` is where its frame starts. `start` is where `data` does, or None if `data` is not in
    the stream as it stands. In MCAP, `descriptor` and `topic` are those of its channel, and the
    times are in nanoseconds. With a `fault`, it stands for what could not be read.
    """

    data: bytes
    number: int
    offset: int
    start: int | None = None
    line: int = 0
    column: int = 0
    descriptor: Descriptor | None = None
    topic: str = ""
    log_time: int | None = None
    publish_time: int | None = None
    sequence: int | None = None
    fault: RecordError | None = None

    @staticmethod
    def of_fault(error: RecordError) -> "Record":
        return Record(b"", error.number, error.offset, line=error.line, fault=error)

    def error(self, cause: DecodeError) -> RecordError:
        """Place in the stream the error that parsing `data` raised."""
        offset = self.offset if self.start is None else self.start + cause.offset
        return RecordError(
            cause.reason,
            offset,
            cause.path,
            hint=cause.hint,
            number=self.number,
            line=self.line,
            data=self.data,
        )


@frozen(eq=False)
class Batch:
    """Many binary records in one buffer: the i-th is `data[starts[i]:ends[i]]`.

    Its frame starts at `offsets[i]` in the stream. Its number is `first + i`, unless there are
    `numbers`. `start` is where `data` does, as in a Record. The arrays hold 64-bit integers.
    A batch that was gathered from `records` keeps them, for their lines, topics and faults.
    """

    data: bytes = field(repr=False)
    starts: "array[int]" = field(repr=False)
    ends: "array[int]" = field(repr=False)
    offsets: "array[int]" = field(repr=False)
    first: int
    start: int | None = None
    numbers: "array[int] | None" = field(default=None, repr=False)
    records: Sequence[Record] | None = field(default=None, repr=False)

    @staticmethod
    def gather(records: Iterable[Record], size: int = 1 << 20) -> "Iterator[Batch]":
        """Join records into batches of about `size` bytes."""
        return gathered(records, size)

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[bytes]:
        return iter(slices(self.data, self.starts, self.ends))

    def take(self, indexes: Sequence[int]) -> "Batch":
        """Return some of the records, in the same buffer."""

        def some(values: Sequence[int]) -> "array[int]":
            if isinstance(indexes, range) and indexes.step == 1:
                return array("q", values[indexes.start : indexes.stop])
            return array("q", map(values.__getitem__, indexes))

        numbers = some(self.numbers or range(self.first, self.first + len(self)))
        records = self.records and [self.records[index] for index in indexes]
        bounds = some(self.starts), some(self.ends), some(self.offsets)
        return Batch(self.data, *bounds, self.first, self.start, numbers, records)

    def record(self, index: int) -> Record:
        data = self.data[self.starts[index] : self.ends[index]]
        if self.records is not None:
            return self.records[index]._replace(data=data, start=None)
        start = None if self.start is None else self.start + self.starts[index]
        number = self.first + index if self.numbers is None else self.numbers[index]
        return Record(data, number, self.offsets[index], start)

    def error(self, index: int, cause: DecodeError) -> RecordError:
        """Place in the stream the error that parsing the record at `index` raised."""
        return self.record(index).error(cause)


def gathered(pieces: Iterable[Batch | Record], size: int) -> Iterator[Batch]:
    """Pass batches on, and join the records between them. Those before an error are yielded."""
    held: list[Record] = []
    total = 0
    try:
        for piece in pieces:
            if held and (isinstance(piece, Batch) or total >= size):
                yield _joined(held)
                held, total = [], 0
            if isinstance(piece, Batch):
                yield piece
            else:
                held.append(piece)
                total += len(piece.data) + _COST_OF_HOLDING
    except Exception:
        if held:
            yield _joined(held)
        raise
    if held:
        yield _joined(held)


def _joined(records: list[Record]) -> Batch:
    bounds = array("q", accumulate((len(each.data) for each in records), initial=0))
    data = b"".join(each.data for each in records)
    offsets = array("q", (each.offset for each in records))
    numbers = array("q", (each.number for each in records))
    return Batch(data, bounds[:-1], bounds[1:], offsets, numbers[0], None, numbers, records)
