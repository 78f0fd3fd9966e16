"""A registry's schemas as files, each in a pool of its own so that versions never clash."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import Any, NamedTuple

from confluent_kafka.schema_registry.error import SchemaRegistryError

import dynproto
from dynproto import DecodeError, Descriptor, FileDescriptor, SchemaError, wire
from dynproto.kafka._errors import RegistryError

HEADER_NAMES = {"key": "__key_schema_id", "value": "__value_schema_id"}
# Asks for a descriptor in base64. Some registries give source text all the same.
SERIALIZED = "serialized"
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_NOT_FOUND = 404
_MOST_REFERENCES = 10_000


class Registered(NamedTuple):
    """A schema's own file, and whether it came as source text."""

    file: FileDescriptor
    is_text: bool

    def type_at(self, indexes: Sequence[int]) -> Descriptor | None:
        # Text does not show the types of map entries, so those who read it do not count them.
        for counts_entries in (not self.is_text, True):
            found, types = None, list(self.file.message_types_by_name.values())
            for index in indexes:
                found = types[index] if index < len(types) else None
                types = _nested(found, counts_entries) if found else []
            if found is not None:
                return found
        return None

    def indexes_of(self, descriptor: Descriptor) -> list[int]:
        indexes = []
        while (parent := descriptor.containing_type) is not None:
            indexes.append(_nested(parent, not self.is_text).index(descriptor))
            descriptor = parent
        return [list(self.file.message_types_by_name).index(descriptor.name), *reversed(indexes)]


def _nested(parent: Descriptor, counts_entries: bool) -> list[Descriptor]:
    return [each for each in parent.nested_types if counts_entries or not each.is_map_entry]


@contextmanager
def asking_for(what: str) -> Iterator[None]:
    """Other failures stay the client's own errors, since they may pass."""
    try:
        yield
    except SchemaRegistryError as error:
        if error.http_status_code != _NOT_FOUND:
            raise
        raise RegistryError(f"the registry has no {what}") from error


class Schemas:
    """Fetches each schema and each reference once, whichever thread asks."""

    def __init__(self, client: Any) -> None:
        if not callable(getattr(client, "get_schema", None)):
            raise TypeError(f"expected a SchemaRegistryClient, got {type(client).__name__}")
        self._client = client
        self._lock = RLock()
        self._fetched: dict[object, Any] = {}
        self._loaded: dict[int | str, Registered] = {}

    def get(self, key: int | str) -> Registered:
        """Return the schema that has this id or GUID."""
        fetch = self._client.get_schema if isinstance(key, int) else self._client.get_schema_by_guid
        with self._lock:
            if key not in self._loaded:
                schema = self._fetch(key, f"schema {key}", lambda: fetch(key, fmt=SERIALIZED))
                self._loaded[key] = self.load(schema, key)
            return self._loaded[key]

    def load(self, schema: Any, key: int | str) -> Registered:
        if schema.schema_type != "PROTOBUF":
            raise RegistryError(f"schema {key} is {schema.schema_type or 'AVRO'}, not PROTOBUF")
        if getattr(getattr(schema, "rule_set", None), "encoding_rules", None):
            raise RegistryError(
                f"schema {key} has encoding rules, which only Confluent's code runs"
            )
        content = _content(schema)
        files = self._references(schema)
        try:
            name = _own_name(content)
            name = name if name and name not in files else f"schema-{key}.proto"
            file = dynproto.load({**files, name: content}).FindFileByName(name)
        except (SchemaError, DecodeError) as error:
            raise RegistryError(f"schema {key} does not load: {error}") from error
        return Registered(file, isinstance(content, str))

    def _references(self, schema: Any) -> dict[str, str | bytes]:
        files: dict[str, str | bytes] = {}
        waiting = list(schema.references or ())
        # Where two versions share a name, the nearer reference wins.
        for reference in waiting:
            if reference.name in files or reference.name.startswith("google/protobuf/"):
                continue
            if len(files) >= _MOST_REFERENCES:
                raise RegistryError(f"a schema has more than {_MOST_REFERENCES} references")
            found = self._version(reference.subject, reference.version)
            files[reference.name] = _content(found)
            waiting += found.references or ()
        return files

    def _version(self, subject: str, version: int) -> Any:
        # Old values may need a version that has since been deleted.
        return self._fetch(
            (subject, version),
            f"version {version} of {subject!r}, which a schema refers to",
            lambda: self._client.get_version(subject, version, True, SERIALIZED).schema,
        )

    def _fetch(self, key: object, what: str, fetch: Callable[[], Any]) -> Any:
        with self._lock, asking_for(what):
            if key not in self._fetched:
                self._fetched[key] = fetch()
            return self._fetched[key]


def _content(schema: Any) -> str | bytes:
    text: str = schema.schema_str or ""
    return b64decode(text) if text and _BASE64.fullmatch(text) else text


def _own_name(content: str | bytes) -> str:
    if isinstance(content, str):
        return ""
    names = [each for each in wire.read_records(content) if each[:2] == (1, wire.LENGTH_DELIMITED)]
    return (
        content[names[-1].payload_start : names[-1].end].decode(errors="replace") if names else ""
    )
