"""From a message to a Kafka key or value."""

import time
from collections.abc import Callable
from contextlib import suppress
from graphlib import TopologicalSorter
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaReference

from dynproto import DecodeError, Descriptor, DynamicMessage, FileDescriptor, wire
from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto.kafka._errors import BadValueError, RegistryError
from dynproto.kafka._files import check_readable, indexes_of, own_descriptor, spellings
from dynproto.kafka._registry import AbsentError, Registry, Subject, context_of, header_name
from dynproto.kafka._schemas import Schemas

# Every registry has these files.
_BUILT_IN = ("confluent/", "google/protobuf/", "google/type/")
# A registry may take a moment to find what it has just accepted.
_PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0)


class Serializer:
    """Writes messages of any type, registering each type's file and its imports at first use.

    `client` is confluent_kafka's SchemaRegistryClient. `subject` is a name, or one of Confluent's
    strategies, or a function like them; the default is Confluent's. Without `auto_register` the
    schema must be there already, and with `use_latest` the subject's latest one is named instead.
    `normalize` has the registry normalize schemas. `id_in_header` puts the schema's GUID in the
    context's headers, in place of its id before the message. A subject that has data rules is a
    RegistryError, unless `rules` is "ignore".
    """

    def __init__(
        self,
        client: Any,
        *,
        subject: Subject = None,
        auto_register: bool = True,
        use_latest: bool = False,
        normalize: bool = False,
        id_in_header: bool = False,
        rules: str = "refuse",
        max_recursion_depth: int = DEFAULT_DEPTH,
    ) -> None:
        self._registry = Registry(client, subject, rules)
        self._schemas = Schemas(self._registry)
        self._auto_register, self._use_latest = auto_register, use_latest
        self._normalize, self._id_in_header = normalize, id_in_header
        self._depth = depth_limit(max_recursion_depth)
        self._headers: dict[tuple[Any, str], tuple[bytes, Descriptor, Descriptor]] = {}
        self._references: dict[tuple[FileDescriptor, str], SchemaReference] = {}

    def __call__(self, message: Any, context: Any = None) -> bytes | None:
        """Return the bytes for a message of ours or Google's, or None for a tombstone."""
        if message is None:
            return None
        if isinstance(message, DynamicMessage):
            data = message.SerializeToString(max_recursion_depth=self._depth)
        elif hasattr(type(message), "DESCRIPTOR"):
            data = message.SerializeToString()
        else:
            raise TypeError(f"expected a message or None, got {type(message).__name__}")
        descriptor = message.DESCRIPTOR
        subject = self._registry.subject(context, descriptor.full_name)
        if not subject:
            raise ValueError("there is no subject; give a SerializationContext, or `subject`")
        if (descriptor, subject) not in self._headers:
            self._headers[descriptor, subject] = self._header(own_descriptor(descriptor), subject)
        header, own, named = self._headers[descriptor, subject]
        if own is not named:
            try:
                check_readable(data, own, named)
            except DecodeError as error:
                raise BadValueError(error.reason) from None
        if not self._id_in_header:
            return header + data
        _set_kafka_header(context, header)
        return data

    def set_cluster_id_resolver(self, resolver: Callable[[], str]) -> None:
        """Confluent's producer calls this, so that a topic's associated subject can be found."""
        self._registry.set_cluster_id_resolver(resolver)

    def _header(self, descriptor: Descriptor, subject: str) -> tuple[bytes, Descriptor, Descriptor]:
        """Return the header, the type, and the registry's version of it that the header names."""
        if self._use_latest:
            entry = self._checked_version(subject, None)
        else:
            # Registering could add a version without the rules, so they are looked for first.
            self._check_rules(subject, None)
            entry = self._enter(subject, descriptor.file)
            self._check_rules(subject, entry.version)
        named = descriptor
        # Normalizing may move a nested type.
        if self._use_latest or (self._normalize and descriptor.containing_type is not None):
            named = self._as_registered(entry, subject, descriptor.full_name)
        if self._id_in_header and not entry.guid:
            raise RegistryError("the registry gives schemas no GUID, which id_in_header needs")
        key = entry.guid if self._id_in_header else entry.schema_id
        return wire.encode_confluent_header(key, indexes_of(named)), descriptor, named

    def _check_rules(self, subject: str, version: int | None) -> None:
        if self._registry.heeds_rules:
            with suppress(AbsentError):
                self._checked_version(subject, version)

    def _checked_version(self, subject: str, version: int | None) -> Any:
        with self._registry.asking_for(f"subject {subject!r}") as client:
            entry = (
                client.get_version(subject, version)
                if version
                else client.get_latest_version(subject)
            )
        self._registry.check_rules(entry.schema, "WRITE", f"version {entry.version} of {subject!r}")
        return entry

    def _as_registered(self, entry: Any, subject: str, name: str) -> Descriptor:
        file = self._schemas.get(entry.schema_id, subject).file
        found = file.pool.type_for_url(f"/{name}")
        if found is None or found.file is not file:
            raise RegistryError(f"version {entry.version} of {subject!r} does not define {name}")
        return found

    def _enter(self, subject: str, file: FileDescriptor) -> Any:
        """Register a file, or look it up, after doing so for each import under its own name."""
        graph, waiting, context = {}, _imports(file), context_of(subject)
        while waiting:
            if (each := waiting.pop()) not in graph and (each, context) not in self._references:
                graph[each] = _imports(each)
                waiting += graph[each]
        for each in TopologicalSorter(graph).static_order():
            if (each, context) not in self._references:
                version = self._entry(context + each.name, each, "version").version
                self._references[each, context] = SchemaReference(
                    each.name, context + each.name, version
                )
        return self._entry(subject, file, "guid" if self._id_in_header else "schema_id")

    def _entry(self, subject: str, file: FileDescriptor, needed: str) -> Any:
        """`needed` is the attribute that is wanted, which registering may not tell."""
        references = [self._references[each, context_of(subject)] for each in _imports(file)]
        schemas = [Schema(text, "PROTOBUF", references) for text in spellings(file)]
        for schema in schemas:
            with suppress(AbsentError):
                return self._look_up(subject, file, schema)
        if self._auto_register:
            with self._registry.asking_for(f"place for the subject {subject!r}") as client:
                entry = client.register_schema_full_response(subject, schemas[0], self._normalize)
            if getattr(entry, needed):
                return entry
            for pause in _PAUSES:
                with suppress(AbsentError):
                    return self._look_up(subject, file, schemas[0])
                time.sleep(pause)
        return self._look_up(subject, file, schemas[0])

    def _look_up(self, subject: str, file: FileDescriptor, schema: Schema) -> Any:
        what = f"{file.name} as it is here under the subject {subject!r}"
        with self._registry.asking_for(what) as client:
            return client.lookup_schema(subject, schema, self._normalize)


def _imports(file: FileDescriptor) -> list[FileDescriptor]:
    return [each for each in file.dependencies if not each.name.startswith(_BUILT_IN)]


def _set_kafka_header(context: Any, header: bytes) -> None:
    headers = getattr(context, "headers", None)
    if not isinstance(headers, list | dict):
        raise ValueError("id_in_header needs a context whose headers are a list or a dict")
    name = header_name(context)
    if isinstance(headers, dict):
        headers[name] = header
    else:
        # A forwarded record still has the header of its old schema.
        headers[:] = [*(each for each in headers if each[0] != name), (name, header)]
