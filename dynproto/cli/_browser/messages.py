"""The messages of an input, each as a tree, whatever their type and their damage."""

from typing import NamedTuple

import click

from dynproto import Descriptor, GetMessageClass, raw, tools
from dynproto.cli._input import DamageError, Input, Reading
from dynproto.records import Record, RecordError


class Opened(NamedTuple):
    """`offset` is where its bytes are in the input, or None if they are not there as they stand.

    With a `fault`, the tree has what comes before it, and `damaged` is the record as it was read.
    """

    root: tools.Part
    offset: int | None
    topic: str = ""
    fault: str = ""
    damaged: Record | None = None


class Messages:
    """A stream is read only as far as it is looked at. `fault` is the first that was met."""

    def __init__(self, source: Input, reading: Reading, *, is_raw: bool) -> None:
        self.name, self.is_stream = source.name, source.is_stream
        self.is_complete = False
        self.fault = ""
        self._source, self._reading, self._is_raw = source, reading, is_raw
        if source.has_own_types:
            descriptor = reading.named_type if reading.schemas else None
        else:
            descriptor = None if is_raw else source.find_type()
        self._descriptor = None if is_raw else descriptor
        self._records = source.all_records()
        self._read: list[Record] = []

    def __len__(self) -> int:
        return len(self._read)

    def reach(self, number: int) -> int:
        """Read on to a message, counted from 1. Return its number, or that of the last."""
        while len(self._read) < number and not self.is_complete:
            try:
                self._read.append(next(self._records))
            except StopIteration:
                self.is_complete = True
            except RecordError as error:
                self._read.append(Record(error.data, error.number, error.offset, fault=error))
            except click.ClickException as error:  # A registry failed.
                self._read.append(Record(b"", 0, 0, fault=RecordError(error.message)))
        return min(number, len(self._read))

    def open(self, number: int) -> Opened:
        record, source = self._read[number - 1], self._source
        descriptor = None if self._is_raw else self._descriptor or record.descriptor
        try:
            if descriptor is not None:
                message = source.reader.parse(record, GetMessageClass(descriptor))
                record = source.binary(message, record)
                return Opened(tools.Part(message, record.data), record.start, record.topic)
            if record.fault:
                raise record.fault
            if fault := raw.salvage(record.data, max_recursion_depth=self._reading.max_depth).error:
                raise source.reader.explain(record.error(fault))
            return Opened(self._numbered(record.data), record.start, record.topic)
        except RecordError as error:
            damage = source.explained(error, descriptor)
        return self._salvaged(record, damage, descriptor)

    def _salvaged(
        self, record: Record, damage: DamageError, descriptor: Descriptor | None
    ) -> Opened:
        self.fault = self.fault or damage.message
        data, depth = damage.readable, self._reading.max_depth
        if descriptor is None:
            root = self._numbered(data)
        else:
            parse = GetMessageClass(descriptor).FromString
            root = tools.Part(parse(data, max_recursion_depth=depth), data)
        # The lengths around a cut are mended, which may move what follows them.
        offset = record.start if record.data.startswith(data) else None
        return Opened(root, offset, record.topic, damage.message, record)

    def _numbered(self, data: bytes) -> tools.Part:
        message = raw.infer([data], plain=True, keep_order=False).FromString(data)
        return tools.Part(message, data, by_numbers=True)
