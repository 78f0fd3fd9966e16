"""MCAP, through its own library. Each channel brings the schema of its messages."""

import struct
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from importlib import import_module
from io import BytesIO
from typing import Any

import dynproto
from dynproto import Descriptor, Error
from dynproto._support.suggestions import is_named
from dynproto.records._compression import decompressed
from dynproto.records._errors import DamageError, RecordError, too_large
from dynproto.records._pieces import Record
from dynproto.records._source import Source

MAGIC = b"\x89MCAP0\r\n"
_RECORD_HEADER = struct.Struct("<BQ")
_SCHEMA, _CHANNEL, _MESSAGE = 3, 4, 5
_MESSAGE_HEADER_SIZE = 22
# Writers gather small messages into chunks of a few MiB, whatever the limit on one message.
_USUAL_CHUNK = 1 << 24


class _AbsentError(DamageError):
    """What was picked is not in the file."""


class _Exact:
    """The library trusts a declared length, and takes a short read for a whole one."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._data = b""
        self._at = 0
        self.limit = max(source.limit, _USUAL_CHUNK)

    @property
    def position(self) -> int:
        return self._source.position + self._at

    def read(self, size: int) -> bytes:
        if size < 0 or size > self.limit:
            raise DamageError(f"bad length: {size} bytes")
        if self._at + size > len(self._data):
            self._source.skip(self._at)
            self._data, self._at = self._source.peek(size), 0
            if len(self._data) < size:
                reason = f"truncated: it needs {size} bytes, {len(self._data)} remain"
                raise DamageError(self._source.fault or reason)
        self._at += size
        return self._data[self._at - size : self._at]

    def check_end(self) -> None:
        if self._source.peek(self._at + 1)[self._at :].strip(b"\0"):
            raise DamageError("more data follows the end of the MCAP file")
        if self._source.fault:
            raise DamageError(self._source.fault)


class Channels:
    """The channels that a file has defined so far, and which of them are picked."""

    def __init__(self, topics: Collection[str] | None) -> None:
        self.type_name: str | None = None
        self._topics = topics
        self._schemas: dict[int, Any] = {}
        self._channels: dict[int, Any] = {}
        self._types: dict[int, Descriptor] = {}
        self._unread: Counter[str] = Counter()
        self._other_types: set[str] = set()
        self._has_picked = False

    def define(self, kind: str, entry: Any) -> None:
        if kind == "Channel":
            self._channels[entry.id] = entry
        elif entry.id and self._schemas.get(entry.id) != entry:  # The id 0 means no schema.
            self._schemas[entry.id] = entry
            self._types.pop(entry.id, None)

    def record(self, message: Any, number: int, offset: int) -> Record | None:
        """Return None for a message that is not picked, or is not protobuf."""
        if (channel := self._channels.get(message.channel_id)) is None:
            raise DamageError(f"its channel, {message.channel_id}, is not defined")
        if self._topics is not None and channel.topic not in self._topics:
            return None
        schema = self._schemas.get(channel.schema_id)
        is_picked = self.type_name is None or (
            self._topics is not None if schema is None else is_named(schema.name, self.type_name)
        )
        if not is_picked:
            self._other_types.update([schema.name] if schema else ())
            return None
        if channel.message_encoding != "protobuf":
            self._unread[f"{channel.topic} ({channel.message_encoding})"] += 1
            return None
        if channel.schema_id and channel.schema_id not in self._types:
            self._types[channel.schema_id] = _type_of(schema)
        self._has_picked = True
        return Record(
            message.data,
            number,
            offset,
            descriptor=self._types.get(channel.schema_id),
            topic=channel.topic,
            log_time=message.log_time,
            publish_time=message.publish_time,
            sequence=message.sequence,
        )

    def absent_topics(self) -> list[str]:
        return sorted({*(self._topics or ())} - {each.topic for each in self._channels.values()})

    def check_all_read(self) -> None:
        if self._unread:
            raise DamageError(
                f"{self._unread.total()} of the messages are not protobuf, on "
                f"{', '.join(self._unread)}; pick the topics or the type to read"
            )
        if absent := self.absent_topics():
            listed = ", ".join(sorted({each.topic for each in self._channels.values()})) or "none"
            raise _AbsentError(f"the file has no topic {', '.join(absent)}; it has {listed}")
        if self._other_types and not self._has_picked:
            name, listed = str(self.type_name).lstrip("."), ", ".join(sorted(self._other_types))
            raise _AbsentError(f"the file has no {name}; its types are {listed}")


def split(source: Source, channels: Channels) -> Iterator[Record]:
    """Yield the protobuf messages in the order of the file, which a cut-off one also has."""
    stream, number, offset = _Exact(source), 1, 0
    try:
        for kind, entry in _entries(stream):
            if kind == "end":
                offset = stream.position
            elif kind in ("Schema", "Channel"):
                channels.define(kind, entry)
            elif kind == "Message":
                if record := channels.record(entry, number, offset):
                    if len(record.data) > source.limit:
                        raise DamageError(too_large(source.limit))
                    yield record
                number += 1
        stream.check_end()
        number = 0
        channels.check_all_read()
    except DamageError as damage:
        error = RecordError(str(damage), offset, number=number)
        if isinstance(damage, _AbsentError):
            error.is_absent, error.absent_topics = True, channels.absent_topics()
        raise error from None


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
            is_chunk = type(entry).__name__ == "Chunk"
            inner = _records_in(_content_of(entry, stream.limit)) if is_chunk else [entry]
            yield from ((type(each).__name__, each) for each in inner)
            yield "end", None
    except (DamageError, OSError, ImportError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 - it lets the errors of struct and its codecs through
        raise DamageError(f"bad MCAP data: {str(error) or type(error).__name__}") from None


def _content_of(chunk: Any, limit: int) -> bytes:
    """The library would take a compression that it does not know for none."""
    size: int = chunk.uncompressed_size
    data: bytes = chunk.data
    if size > limit:
        raise DamageError(f"its chunk has {size} bytes, over the limit of {limit}")
    if chunk.compression == "zstd":
        content = Source(decompressed(Source(iter([data]), limit), "zstd"))
        data = content.peek(size + 1)
        if content.fault:
            raise DamageError(content.fault)
    elif chunk.compression == "lz4":
        data = import_module("lz4.frame").LZ4FrameFile(BytesIO(data)).read(size + 1)
    elif chunk.compression:
        raise DamageError(f"its chunk has an unknown compression, {chunk.compression!r}")
    if len(data) != size:
        raise DamageError(f"its chunk does not have the {size} bytes that it declares")
    if chunk.uncompressed_crc and zlib.crc32(data) != chunk.uncompressed_crc:
        raise DamageError("the crc of its chunk is wrong")
    return data


def _records_in(data: bytes) -> Iterator[Any]:
    """A later version may add fields at a record's end, which the library would not pass over."""
    classes, stream_of = import_module("mcap.records"), import_module("mcap.data_stream")
    whole, end = stream_of.ReadDataStream(buffer := BytesIO(data)), 0
    while end < len(data):
        opcode, length = _RECORD_HEADER.unpack_from(data, end)
        start = end + _RECORD_HEADER.size
        end = start + length
        if end > len(data) or (opcode == _MESSAGE and length < _MESSAGE_HEADER_SIZE):
            raise DamageError(f"a record in its chunk has a bad length, {length}")
        if opcode == _MESSAGE:
            buffer.seek(start)
            yield classes.Message.read(whole, length)
        elif opcode in (_SCHEMA, _CHANNEL):
            own = stream_of.ReadDataStream(_Exact(Source(iter([data[start:end]]))))
            yield (classes.Schema if opcode == _SCHEMA else classes.Channel).read(own)


def _type_of(schema: Any) -> Descriptor:
    if schema is None or schema.encoding != "protobuf":
        raise DamageError("its channel has no protobuf schema")
    try:
        pool = dynproto.load(bytes(schema.data))
        descriptor: Descriptor = pool.FindMessageTypeByName(schema.name)
    except (Error, KeyError) as error:
        raise DamageError(f"the schema of {schema.name} does not load: {error}") from None
    return descriptor
