"""A registry's schemas as files, each in a pool of its own so that versions never clash."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any, NamedTuple

from confluent_kafka.schema_registry.error import SchemaRegistryError

import dynproto
from dynproto import DecodeError, Descriptor, FileDescriptor, SchemaError, wire
from dynproto.kafka._errors import RegistryError

HEADER_NAMES = {"key": "__key_schema_id", "value": "__value_schema_id"}
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_NOT_FOUND, _SERVER_ERROR = 404, 500
_MOST_REFERENCES = 10_000


class Registered(NamedTuple):
    """A schema's own file, whether it came as source text, and whether it has data rules."""

    file: FileDescriptor
    is_text: bool = False
    has_rules: bool = False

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
        self._lock = Lock()
        self._fetched: dict[tuple[str, str | None], Any] = {}
        self._loaded: dict[int | str, Registered] = {}
        self._refused: dict[int | str, str] = {}
        # Confluent's deserializer expects descriptors in the cache of a client that it shares.
        self._format: str | None = "serialized"

    def get(self, key: int | str) -> Registered:
        """Return the schema that has this id or GUID."""
        with self._lock:
            if key not in self._loaded and key not in self._refused:
                try:
                    self._loaded[key] = self._in_either_format(key)
                except (SchemaError, DecodeError) as error:
                    if isinstance(error, RegistryError):
                        raise
                    self._refused[key] = f"schema {key} does not load: {error}"
            if key in self._refused:
                raise RegistryError(self._refused[key])
            return self._loaded[key]

    def _in_either_format(self, key: int | str) -> Registered:
        """Karapace 3 fails to serialize a schema with references, and garbles one with a map."""
        try:
            return self._load(key, self._format)
        except (SchemaRegistryError, SchemaError, DecodeError) as error:
            is_final = isinstance(error, RegistryError) or self._format is None
            if is_final or getattr(error, "http_status_code", _SERVER_ERROR) != _SERVER_ERROR:
                raise
        self._client.clear_caches()
        found, self._format = self._load(key, None), None
        return found

    def _load(self, key: int | str, fmt: str | None) -> Registered:
        fetch = self._client.get_schema if isinstance(key, int) else self._client.get_schema_by_guid
        schema = self._fetch(f"schema {key}", fetch, key, fmt=fmt)
        if schema.schema_type != "PROTOBUF":
            raise RegistryError(f"schema {key} is {schema.schema_type or 'AVRO'}, not PROTOBUF")
        rules = schema.rule_set
        if getattr(rules, "encoding_rules", None):
            raise RegistryError(f"schema {key} has encoding rules, which need Confluent's code")
        content, files = _content(schema), self._references(schema, fmt)
        name = _own_name(content)
        name = name if name and name not in files else f"schema-{key}.proto"
        file = dynproto.load({**files, name: content}).FindFileByName(name)
        return Registered(file, isinstance(content, str), bool(rules and rules.domain_rules))

    def _references(self, schema: Any, fmt: str | None) -> dict[str, str | bytes]:
        files: dict[str, str | bytes] = {}
        waiting = list(schema.references or ())
        # Where two versions share a name, the nearer reference wins.
        for reference in waiting:
            if reference.name in files or reference.name.startswith("google/protobuf/"):
                continue
            if len(files) >= _MOST_REFERENCES:
                raise RegistryError(f"a schema has more than {_MOST_REFERENCES} references")
            subject, version = reference.subject, reference.version
            what = f"version {version} of {subject!r}, which a schema refers to"
            # Old values may need a version that has since been deleted.
            found = self._fetch(what, self._client.get_version, subject, version, True, fmt=fmt)
            files[reference.name] = _content(found.schema)
            waiting += found.schema.references or ()
        return files

    def _fetch(self, what: str, fetch: Callable[..., Any], *arguments: Any, fmt: str | None) -> Any:
        if (what, fmt) not in self._fetched:
            with asking_for(what):
                self._fetched[what, fmt] = fetch(*arguments, fmt=fmt)
        return self._fetched[what, fmt]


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
