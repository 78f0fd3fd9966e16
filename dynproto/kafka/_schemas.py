"""A registry's schemas as files, each in a pool of its own so that versions never clash."""

from contextlib import suppress
from threading import Lock
from typing import Any, NamedTuple

from confluent_kafka.schema_registry.error import SchemaRegistryError

from dynproto import DecodeError, FileDescriptor, SchemaError
from dynproto.kafka._errors import RegistryError
from dynproto.kafka._files import content_of, load_file
from dynproto.kafka._registry import AbsentError, Registry, context_of

_SERVER_ERROR = 500
_MOST_REFERENCES = 10_000


class Registered(NamedTuple):
    """A schema's own file, and the client's `Schema`."""

    file: FileDescriptor
    schema: Any


class Schemas:
    """Fetches each schema and each reference once, whichever thread asks."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._lock = Lock()
        self._versions: dict[tuple[str, int, str | None], Any] = {}
        # A text is the reason why a schema cannot be used.
        self._known: dict[tuple[int | str, str | None], Registered | str] = {}
        # Topics that share a schema share its classes.
        self._files: dict[tuple[object, ...], FileDescriptor] = {}

    def get(self, key: int | str, subject: str | None) -> Registered:
        """Return the schema that has this GUID, or this id in the subject's context."""
        with self._lock:
            found = self._known.get((key, subject)) or self._in_either_format(key, subject)
        if isinstance(found, str):
            raise RegistryError(found)
        return found

    def _in_either_format(self, key: int | str, subject: str | None) -> Registered | str:
        """Karapace 3 fails to serialize a schema with references, and garbles one with a map."""
        try:
            found = self._load(key, subject, "serialized")
        except SchemaRegistryError as error:
            if error.http_status_code != _SERVER_ERROR:
                raise
            found = self._load(key, subject, None)
            if isinstance(found, str):
                raise  # The fault may pass, so nothing is remembered.
        else:
            if isinstance(found, str):
                found = self._load(key, subject, None)
        self._known[key, subject] = found
        return found

    def _load(self, key: int | str, subject: str | None, fmt: str | None) -> Registered | str:
        if isinstance(key, int):
            place = f" for the subject {subject!r}" if subject else ""
            with self._registry.asking_for(f"schema {key}{place}") as client:
                schema = client.get_schema(key, subject, fmt=fmt)
        else:
            with self._registry.asking_for(f"schema {key}") as client:
                schema = client.get_schema_by_guid(key, fmt=fmt)
        if schema.schema_type != "PROTOBUF":
            return f"schema {key} is {schema.schema_type or 'AVRO'}, not PROTOBUF"
        content, imports = content_of(schema), self._imports(schema, context_of(subject), fmt)
        identity = key, content, *imports.items()
        if identity not in self._files:
            try:
                self._files[identity] = load_file(content, imports, f"schema-{key}.proto")
            except (SchemaError, DecodeError) as error:
                return f"schema {key} does not load: {error}"
        return Registered(self._files[identity], schema)

    def _imports(self, schema: Any, context: str, fmt: str | None) -> dict[str, str | bytes]:
        files: dict[str, str | bytes] = {}
        waiting = [(reference, context) for reference in schema.references or ()]
        # Where two versions share a name, the nearer reference wins.
        for reference, outer in waiting:
            if reference.name in files or reference.name.startswith("google/protobuf/"):
                continue
            if len(files) >= _MOST_REFERENCES:
                raise RegistryError(f"a schema has more than {_MOST_REFERENCES} references")
            subject, found = self._referred(reference, outer, fmt)
            files[reference.name] = content_of(found)
            waiting += [(each, context_of(subject)) for each in found.references or ()]
        return files

    def _referred(self, reference: Any, context: str, fmt: str | None) -> tuple[str, Any]:
        """A subject that names no context is first sought in that of the referring schema."""
        if context and not context_of(reference.subject):
            with suppress(AbsentError):
                return self._version(context + reference.subject, reference.version, fmt)
        return self._version(reference.subject, reference.version, fmt)

    def _version(self, subject: str, version: int, fmt: str | None) -> tuple[str, Any]:
        key = subject, version, fmt
        if key not in self._versions:
            what = f"version {version} of {subject!r}, which a schema refers to"
            with self._registry.asking_for(what) as client:
                # Old values may need a version that has since been deleted.
                self._versions[key] = client.get_version(subject, version, True, fmt=fmt).schema
        return subject, self._versions[key]
