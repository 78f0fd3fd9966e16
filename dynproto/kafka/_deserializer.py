"""From a Kafka key or value to a message."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from dynproto import DecodeError, DynamicMessage, GetMessageClass, wire
from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto.kafka._errors import BadValueError
from dynproto.kafka._schemas import HEADER_NAMES, Schemas

# A zero, an id, and the zero that stands for the first type.
_USUAL_HEADER = 6
# A header can be spelt in endless ways, so a hostile topic could otherwise fill the memory.
_MOST_HEADERS = 10_000


class Deserializer:
    """Reads each value as the type and version that it was written with.

    `client` is confluent_kafka's SchemaRegistryClient. With `message_class`, every value of that
    type's name is read as that class instead, and a value of another type is refused.
    """

    def __init__(
        self,
        client: Any,
        message_class: type[DynamicMessage] | None = None,
        *,
        max_recursion_depth: int = DEFAULT_DEPTH,
    ) -> None:
        if message_class is not None and not (
            isinstance(message_class, type) and issubclass(message_class, DynamicMessage)
        ):
            raise TypeError(f"expected a message class, got {type(message_class).__name__}")
        self._schemas, self._wanted = Schemas(client), message_class
        self._depth = depth_limit(max_recursion_depth)
        # No header is the start of another, so a match here is the whole of one.
        self._classes: dict[bytes, type[DynamicMessage]] = {}
        self._parsers: dict[bytes, Callable[[bytes], Any]] = {}
        self._sizes: tuple[int, ...] = ()

    def __call__(self, value: bytes | None, context: Any = None) -> Any:
        """Return the message, or None for a tombstone.

        Raise BadValueError or RegistryError; a failure to reach the registry is the client's error.
        """
        if value is None:
            return None
        parse = None
        if type(value) is bytes and (context is None or not context.headers):
            parse, start = self._parsers.get(value[:_USUAL_HEADER]), _USUAL_HEADER
        if parse is None:
            value = _as_bytes(value)
            header, start = self._header(value, context)
            parse = self._parsers[header]
        try:
            return parse(value[start:])
        except DecodeError as error:
            raise _bad_value(error, start) from None

    def resolve(self, value: bytes, context: Any = None) -> tuple[type[DynamicMessage], bytes]:
        """Return a value's class and its message's bytes, without parsing them."""
        value = _as_bytes(value)
        header, start = self._header(value, context)
        return self._classes[header], value[start:]

    def _header(self, value: bytes, context: Any) -> tuple[bytes, int]:
        """Return a key of the caches, and where the message starts."""
        apart = _from_kafka_headers(context)
        data = value if apart is None else apart
        for size in self._sizes:
            if (header := data[:size]) in self._parsers:
                return header, len(header) * (apart is None)
        try:
            found = wire.read_confluent_header(data)
        except DecodeError as error:
            raise _bad_value(error, 0) from None
        header = data[: found.size]
        if len(self._parsers) >= _MOST_HEADERS:
            header = wire.encode_confluent_header(found.schema, found.indexes)
        self._learn(header, found)
        return header, found.size * (apart is None)

    def _learn(self, header: bytes, found: wire.ConfluentHeader) -> None:
        descriptor = self._schemas.get(found.schema).type_at(found.indexes)
        if descriptor is None:
            indexes = list(found.indexes)
            raise BadValueError(f"schema {found.schema} has no message at the indexes {indexes}")
        message_class = self._wanted or GetMessageClass(descriptor)
        if (name := message_class.DESCRIPTOR.full_name) != descriptor.full_name:
            raise BadValueError(f"expected a {name}, but the value is a {descriptor.full_name}")
        parse: Callable[..., Any] = message_class.FromString
        if self._depth != DEFAULT_DEPTH:
            parse = partial(parse, max_recursion_depth=self._depth)
        self._classes[header] = message_class
        self._parsers[header] = parse
        self._sizes = tuple({*self._sizes, len(header)})


def _as_bytes(value: object) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise TypeError(f"expected bytes or None, got {type(value).__name__}")
    return bytes(value)


def _from_kafka_headers(context: Any) -> bytes | None:
    if context is None or not (headers := context.headers):
        return None
    name = HEADER_NAMES["key" if context.field == "key" else "value"]
    # Where a name is repeated the last counts, as in Kafka's own `lastHeader`.
    found = (headers if isinstance(headers, Mapping) else dict(headers)).get(name)
    return None if found is None else _as_bytes(found)


def _bad_value(error: DecodeError, start: int) -> BadValueError:
    return BadValueError(error.reason, start + error.offset, error.path, hint=error.hint)
