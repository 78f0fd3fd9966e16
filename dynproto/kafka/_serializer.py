"""From a message to a Kafka key or value."""

import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from graphlib import TopologicalSorter
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaReference

from dynproto import Descriptor, DynamicMessage, FileDescriptor, wire
from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto.kafka._errors import RegistryError
from dynproto.kafka._schemas import HEADER_NAMES, Registered, Schemas, asking_for

# Every registry has these files.
_BUILT_IN = ("confluent/", "google/protobuf/", "google/type/")
# A registry may take a moment to find what it has just accepted.
_PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0)


class Serializer:
    """Writes messages of any type, registering each type's file and its imports at first use.

    `client` is confluent_kafka's SchemaRegistryClient. `subject` is a name, or a function of the
    context and the type's full name, such as Confluent's strategies; the default is TOPIC-value or
    TOPIC-key. Without `auto_register` the schema must be there already, and with `use_latest` the
    subject's latest one is named instead. `id_in_header` puts the schema's GUID in the context's
    headers, in place of its id before the message.
    """

    def __init__(
        self,
        client: Any,
        *,
        subject: str | Callable[[Any, str], str | None] | None = None,
        auto_register: bool = True,
        use_latest: bool = False,
        id_in_header: bool = False,
        max_recursion_depth: int = DEFAULT_DEPTH,
    ) -> None:
        self._schemas, self._client, self._subject = Schemas(client), client, subject
        self._auto_register, self._use_latest = auto_register, use_latest
        self._id_in_header = id_in_header
        self._depth = depth_limit(max_recursion_depth)
        self._headers: dict[tuple[Descriptor, str], bytes] = {}
        self._references: dict[FileDescriptor, SchemaReference] = {}

    def __call__(self, message: DynamicMessage | None, context: Any = None) -> bytes | None:
        """Return the bytes to produce, or None for a tombstone."""
        if message is None:
            return None
        if not isinstance(message, DynamicMessage):
            raise TypeError(f"expected a dynproto message or None, got {type(message).__name__}")
        data = message.SerializeToString(max_recursion_depth=self._depth)
        key = message.DESCRIPTOR, self._subject_for(message.DESCRIPTOR, context)
        if (header := self._headers.get(key)) is None:
            header = self._headers[key] = self._header(*key)
        if not self._id_in_header:
            return header + data
        _set_kafka_header(context, header)
        return data

    def _subject_for(self, descriptor: Descriptor, context: Any) -> str:
        subject = self._subject
        if callable(subject):
            subject = subject(context, descriptor.full_name)
        elif subject is None and context is not None:
            subject = f"{context.topic}-{'key' if context.field == 'key' else 'value'}"
        if not subject:
            raise ValueError("there is no subject; give a SerializationContext, or `subject`")
        return subject

    def _header(self, descriptor: Descriptor, subject: str) -> bytes:
        if self._use_latest:
            with asking_for(f"subject {subject!r}"):
                entry = self._client.get_latest_version(subject)
            indexes = self._indexes_in(entry, descriptor.full_name)
        else:
            entry = self._enter(subject, descriptor.file)
            indexes = Registered(descriptor.file).indexes_of(descriptor)
        if self._id_in_header and not entry.guid:
            raise RegistryError("the registry gives schemas no GUID, which id_in_header needs")
        key = entry.guid if self._id_in_header else entry.schema_id
        return wire.encode_confluent_header(key, indexes)

    def _indexes_in(self, entry: Any, name: str) -> list[int]:
        place = f"version {entry.version} of {entry.subject!r}"
        registered = self._schemas.get(entry.schema_id)
        # Such a rule may be the one that encrypts a field.
        if registered.has_rules:
            raise RegistryError(f"{place} has rules, which only Confluent's code runs")
        found = registered.file.pool.type_for_url(f"/{name}")
        if found is None or found.file is not registered.file:
            raise RegistryError(f"{place} does not define {name}")
        return registered.indexes_of(found)

    def _enter(self, subject: str, file: FileDescriptor) -> Any:
        """Register a file, or look it up, after doing so for each import under its own name."""
        graph, waiting = {}, _imports(file)
        while waiting:
            if (each := waiting.pop()) not in graph and each not in self._references:
                graph[each] = _imports(each)
                waiting += graph[each]
        for each in TopologicalSorter(graph).static_order():
            if each not in self._references:
                version = self._entry(each.name, each, "version").version
                self._references[each] = SchemaReference(each.name, each.name, version)
        return self._entry(subject, file, "guid" if self._id_in_header else "schema_id")

    def _entry(self, subject: str, file: FileDescriptor, needed: str) -> Any:
        """`needed` is the attribute that is wanted, which registering may not tell."""
        references = [self._references[each] for each in _imports(file)]
        schema = Schema(b64encode(file.serialized_pb).decode(), "PROTOBUF", references)
        if self._auto_register:
            entry = self._client.register_schema_full_response(subject, schema)
            if getattr(entry, needed):
                return entry
            for pause in _PAUSES:
                with suppress(RegistryError):
                    return self._look_up(subject, file, schema)
                time.sleep(pause)
        return self._look_up(subject, file, schema)

    def _look_up(self, subject: str, file: FileDescriptor, schema: Schema) -> Any:
        with asking_for(f"{file.name} as it is here under the subject {subject!r}"):
            return self._client.lookup_schema(subject, schema)


def _imports(file: FileDescriptor) -> list[FileDescriptor]:
    return [each for each in file.dependencies if not each.name.startswith(_BUILT_IN)]


def _set_kafka_header(context: Any, header: bytes) -> None:
    headers = getattr(context, "headers", None)
    if not isinstance(headers, list | dict):
        raise ValueError("id_in_header needs a context whose headers are a list or a dict")
    name = HEADER_NAMES["key" if context.field == "key" else "value"]
    if isinstance(headers, dict):
        headers[name] = header
    else:
        # A forwarded record still has the header of its old schema.
        headers[:] = [*(each for each in headers if each[0] != name), (name, header)]
