"""MCAP, through its own library. Each channel brings the schema of its messages."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import dynproto
from dynproto import Descriptor, Error
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.records._errors import DamageError, RecordError, RecordWarning
from dynproto.records._pieces import Record
from dynproto.records._source import Source

MAGIC = b"\x89MCAP0\r\n"


class _Exact:
    """The library trusts a declared length, and takes a short read for a whole one."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._data = b""
        self._at = 0

    @property
    def position(self) -> int:
        return self._source.position + self._at

    def read(self, size: int) -> bytes:
        if size < 0 or size > MAX_MESSAGE_SIZE:
            raise DamageError(f"bad length: {size} bytes")
        if self._at + size > len(self._data):
            self._source.skip(self._at)
            self._data, self._at = self._source.peek(size), 0
            if len(self._data) < size:
                reason = f"truncated: it needs {size} bytes, {len(self._data)} remain"
                raise DamageError(self._source.fault or reason)
        self._at += size
        return self._data[self._at - size : self._at]


def split(source: Source, topics: Collection[str] | None) -> Iterator[Record]:
    """Yield the protobuf messages in the order of the file, which a cut-off one also has."""
    schemas: dict[int, Any] = {}
    channels: dict[int, Any] = {}
    types: dict[int, Descriptor] = {}
    skipped: Counter[str] = Counter()
    stream, number, offset = _Exact(source), 1, 0
    try:
        for kind, entry in _entries(stream):
            if kind == "end":
                offset = stream.position
            elif kind in ("Schema", "Channel"):
                (schemas if kind == "Schema" else channels)[entry.id] = entry
            elif kind == "Message":
                if (channel := channels.get(entry.channel_id)) is None:
                    raise DamageError(f"its channel, {entry.channel_id}, is not defined")
                if topics is not None and channel.topic not in topics:
                    pass
                elif channel.message_encoding != "protobuf":
                    skipped[f"{channel.topic} ({channel.message_encoding})"] += 1
                else:
                    if channel.schema_id not in types:
                        types[channel.schema_id] = _type_of(schemas.get(channel.schema_id))
                    descriptor = types[channel.schema_id]
                    yield Record(entry.data, number, offset, None, 0, 0, descriptor, channel.topic)
                number += 1
    except DamageError as damage:
        raise RecordError(str(damage), offset, number=number) from None
    if skipped:
        reason = f"skipped {skipped.total()} messages that are not protobuf: {', '.join(skipped)}"
        warnings.warn(RecordWarning(reason), stacklevel=2)
    known = sorted({channel.topic for channel in channels.values()})
    if absent := sorted({*(topics or ())} - {*known}):
        reason = f"the file has no topic {', '.join(absent)}; it has {', '.join(known) or 'none'}"
        warnings.warn(RecordWarning(reason), stacklevel=2)


def _entries(stream: _Exact) -> Iterator[tuple[str, Any]]:
    """Yield the library's records, each with the name of its class, and mark each outer end."""
    try:
        from mcap import stream_reader  # noqa: PLC0415 - an extra
    except ImportError:
        raise ModuleNotFoundError("reading MCAP needs the mcap extra: pip install mcap") from None
    source: Any = stream
    try:
        for entry in stream_reader.StreamReader(
            source, emit_chunks=True, validate_crcs=True
        ).records:
            inner: list[Any] = [entry]
            if isinstance(entry, stream_reader.Chunk):  # type: ignore[attr-defined]
                if entry.uncompressed_size > MAX_MESSAGE_SIZE:
                    raise DamageError("its chunk is over the limit of 2 GiB")
                inner = stream_reader.breakup_chunk(entry, validate_crc=True)
            yield from ((type(each).__name__, each) for each in inner)
            yield "end", None
    except (DamageError, OSError):
        raise
    except Exception as error:  # noqa: BLE001 - it lets the errors of struct and its codecs through
        raise DamageError(f"bad MCAP data: {str(error) or type(error).__name__}") from None


def _type_of(schema: Any) -> Descriptor:
    if schema is None or schema.encoding != "protobuf":
        raise DamageError("its channel has no protobuf schema")
    try:
        pool = dynproto.load(bytes(schema.data))
        descriptor: Descriptor = pool.FindMessageTypeByName(schema.name)
    except (Error, KeyError) as error:
        raise DamageError(f"the schema of {schema.name} does not load: {error}") from None
    return descriptor
