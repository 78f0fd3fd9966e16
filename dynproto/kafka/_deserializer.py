"""From a Kafka key or value to a message."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any

from dynproto import DecodeError, Descriptor, DynamicMessage, GetMessageClass, wire
from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto.kafka._errors import BadValueError
from dynproto.kafka._files import check_readable, own_descriptor, type_at
from dynproto.kafka._registry import Registry, Subject, header_name
from dynproto.kafka._schemas import Schemas

# A zero, an id, and the zero that stands for the first type.
_USUAL_HEADER = 6
# A header can be spelt in endless ways, so a hostile topic could otherwise fill the memory.
_MOST_HEADERS = 10_000


class _Headers:
    """Those met under one subject. None is the start of another, so a match is the whole of one."""

    def __init__(self, subject: str | None) -> None:
        self.subject = subject
        self.types: dict[bytes, Descriptor] = {}
        self.parsers: dict[bytes, Callable[[bytes], Any]] = {}
        self.sizes: tuple[int, ...] = ()


class Deserializer:
    """Reads each value as the type and version that it was written with.

    `client` is confluent_kafka's SchemaRegistryClient. With `message_class`, which may be Google's,
    every value of that type's name is read as that class instead, and a value of another type is
    refused. `subject` and `rules` are as for `Serializer`; a strategy is given no type's name.
    """

    def __init__(
        self,
        client: Any,
        message_class: Any = None,
        *,
        subject: Subject = None,
        rules: str = "refuse",
        max_recursion_depth: int = DEFAULT_DEPTH,
    ) -> None:
        if message_class is not None and not (
            isinstance(message_class, type) and hasattr(message_class, "DESCRIPTOR")
        ):
            raise TypeError(f"expected a message class, got {type(message_class).__name__}")
        self._registry = Registry(client, subject, rules)
        self._schemas, self._wanted = Schemas(self._registry), message_class
        self._reader = None if message_class is None else own_descriptor(message_class.DESCRIPTOR)
        self._depth = depth_limit(max_recursion_depth)
        self._has_strategy = callable(subject)
        self._by_subject: dict[str | None, _Headers] = {}
        self._by_topic: dict[tuple[str, str] | None, _Headers] = {}

    def __call__(self, value: bytes | None, context: Any = None) -> Any:
        """Return the message, or None for a tombstone.

        Raise BadValueError or RegistryError; a failure to reach the registry is the client's error.
        """
        if value is None:
            return None
        known = self._by_topic.get(context and (context.topic, context.field)) or self._met(context)
        parse = None
        if type(value) is bytes and (context is None or not context.headers):
            parse, start = known.parsers.get(value[:_USUAL_HEADER]), _USUAL_HEADER
        if parse is None:
            value = _as_bytes(value)
            header, start = self._header(known, value, context)
            parse = known.parsers[header]
        try:
            return parse(value[start:])
        except DecodeError as error:
            raise _bad_value(error, start) from None

    def resolve(self, value: bytes, context: Any = None) -> tuple[Any, bytes]:
        """Return a value's class and its message's bytes, without parsing them."""
        known, value = self._met(context), _as_bytes(value)
        header, start = self._header(known, value, context)
        if self._reader is None:
            return GetMessageClass(known.types[header]), value[start:]
        try:
            check_readable(value[start:], known.types[header], self._reader)
        except DecodeError as error:
            raise _bad_value(error, start) from None
        return self._wanted, value[start:]

    def set_cluster_id_resolver(self, resolver: Callable[[], str]) -> None:
        """Confluent's consumer calls this, so that a topic's associated subject can be found."""
        self._registry.set_cluster_id_resolver(resolver)

    def _met(self, context: Any) -> _Headers:
        subject = (
            None
            if context is None and self._has_strategy
            else self._registry.subject(context, None)
        )
        known = self._by_subject.get(subject) or self._by_subject.setdefault(
            subject, _Headers(subject)
        )
        # A strategy may go by more than the topic.
        if not self._has_strategy:
            self._by_topic[context and (context.topic, context.field)] = known
        return known

    def _header(self, known: _Headers, value: bytes, context: Any) -> tuple[bytes, int]:
        """Return a key of the caches, and where the message starts."""
        apart = _from_kafka_headers(context)
        data = value if apart is None else apart
        for size in known.sizes:
            if (header := data[:size]) in known.parsers:
                return header, len(header) if apart is None else 0
        try:
            found = wire.read_confluent_header(data)
        except DecodeError as error:
            raise _bad_value(error, 0) from None
        header = data[: found.size]
        if len(known.parsers) >= _MOST_HEADERS:
            header = wire.encode_confluent_header(found.schema, found.indexes)
        known.types[header] = writer = self._type_for(found, known.subject)
        known.parsers[header] = self._parser(writer)
        known.sizes = tuple({*known.sizes, len(header)})
        return header, found.size if apart is None else 0

    def _type_for(self, header: wire.ConfluentHeader, subject: str | None) -> Descriptor:
        file, schema = self._schemas.get(header.schema, subject)
        self._registry.check_rules(schema, "READ", f"schema {header.schema}")
        found = type_at(file, header.indexes)
        if found is None:
            indexes = list(header.indexes)
            raise BadValueError(f"schema {header.schema} has no message at the indexes {indexes}")
        if self._reader is not None and (name := self._reader.full_name) != found.full_name:
            raise BadValueError(f"expected a {name}, but the value is a {found.full_name}")
        return found

    def _parser(self, writer: Descriptor) -> Callable[[bytes], Any]:
        message_class: Any = self._wanted or GetMessageClass(writer)
        parse: Callable[..., Any] = message_class.FromString
        if not issubclass(message_class, DynamicMessage):
            parse = partial(_parse_googles, message_class)
        elif self._depth != DEFAULT_DEPTH:
            parse = partial(parse, max_recursion_depth=self._depth)
        return parse if self._reader is None else partial(_parse_as, parse, writer, self._reader)


def _parse_as(
    parse: Callable[[bytes], Any], writer: Descriptor, reader: Descriptor, data: bytes
) -> Any:
    message = parse(data)
    check_readable(data, writer, reader)
    return message


def _parse_googles(message_class: Any, data: bytes) -> Any:
    try:
        return message_class.FromString(data)
    except import_module("google.protobuf.message").DecodeError as error:
        raise DecodeError(str(error)) from None


def _as_bytes(value: object) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise TypeError(f"expected bytes or None, got {type(value).__name__}")
    return bytes(value)


def _from_kafka_headers(context: Any) -> bytes | None:
    if context is None or not (headers := context.headers):
        return None
    # Where a name is repeated the last counts, as in Kafka's own `lastHeader`.
    found = (headers if isinstance(headers, Mapping) else dict(headers)).get(header_name(context))
    return None if found is None else _as_bytes(found)


def _bad_value(error: DecodeError, start: int) -> BadValueError:
    return BadValueError(error.reason, start + error.offset, error.path, hint=error.hint)
