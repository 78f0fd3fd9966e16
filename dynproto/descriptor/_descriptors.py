"""The descriptors of files, messages, oneofs, enums and services.

Only a pool makes them. The linker fills in children and references before it publishes the file,
and mappings are made on first use.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from dynproto._support.errors import DecodeError
from dynproto.descriptor._base import Element, Symbol, complete, copy_to_proto
from dynproto.descriptor._collections import index
from dynproto.descriptor._facts.well_known import well_known_name
from dynproto.descriptor._linking.features import Features
from dynproto.descriptor._serialized import records
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._stored import StoredEnum, StoredMessage, StoredOneof, StoredValue

if TYPE_CHECKING:
    from dynproto.descriptor._field import FieldDescriptor
    from dynproto.descriptor._pool import DescriptorPool

_Named = TypeVar("_Named", bound=Symbol)


def _by_name(items: Iterable[_Named], owner: str, kind: str) -> Mapping[str, _Named]:
    return index([(item.name, item) for item in items], f"{owner} has no {kind}")


class FileDescriptor(Element):
    """One .proto file. Its `leading_comments` are those above the syntax or edition line."""

    _OPTIONS = records.FileOptions

    name: str
    package: str
    pool: "DescriptorPool"
    serialized_pb: bytes
    dependencies: Sequence["FileDescriptor"]
    public_dependencies: Sequence["FileDescriptor"]
    _record: records.FileRecord
    _options: records.FileOptions
    _edition: int
    _features: Features
    is_placeholder: bool
    _message_types: Sequence["Descriptor"] = ()
    _enum_types: Sequence["EnumDescriptor"] = ()
    _extensions: Sequence["FieldDescriptor"] = ()
    _services: Sequence["ServiceDescriptor"] = ()
    # The files whose types it uses without importing them, which only a lenient pool allows.
    _unlisted_imports: Sequence[str] = ()

    def __init__(
        self,
        name: str,
        package: str,
        pool: "DescriptorPool",
        serialized_pb: bytes,
        dependencies: Sequence["FileDescriptor"],
        public_dependencies: Sequence["FileDescriptor"],
        record: records.FileRecord,
        options: records.FileOptions,
        edition: int,
        features: Features,
        is_placeholder: bool = False,
    ) -> None:
        complete(
            self,
            name=name,
            package=package,
            pool=pool,
            serialized_pb=serialized_pb,
            dependencies=dependencies,
            public_dependencies=public_dependencies,
            _record=record,
            _options=options,
            _edition=edition,
            _features=features,
            is_placeholder=is_placeholder,
        )

    @cached_property
    def message_types_by_name(self) -> Mapping[str, "Descriptor"]:
        return _by_name(self._message_types, self.name, "message")

    @cached_property
    def enum_types_by_name(self) -> Mapping[str, "EnumDescriptor"]:
        return _by_name(self._enum_types, self.name, "enum")

    @cached_property
    def extensions_by_name(self) -> Mapping[str, "FieldDescriptor"]:
        return _by_name(self._extensions, self.name, "extension")

    @cached_property
    def services_by_name(self) -> Mapping[str, "ServiceDescriptor"]:
        return _by_name(self._services, self.name, "service")

    def CopyToProto(self, proto: Any) -> None:
        """Replace the content of a FileDescriptorProto, dynproto's or Google's."""
        copy_to_proto(self, proto, "FileDescriptorProto")

    @property
    def missing_imports(self) -> list[str]:
        """The names of the imports that are only placeholders, as `allow_unresolved` permits."""
        return [file.name for file in self.dependencies if file.is_placeholder]

    @property
    def leading_comments(self) -> str:
        return self._comment_at((12,)) or self._comment_at((14,))

    @property
    def _needed_files(self) -> list[str]:
        """The names of the files to add to another pool before this one, where they exist."""
        record = self._record
        return [*record.dependency, *record.option_dependency, *self._unlisted_imports]

    @cached_property
    def _locations(self) -> dict[tuple[int, ...], records.LocationRecord]:
        try:
            locations = read(records.SourceInfoRecord, self._record.source_code_info).location
        except DecodeError:
            return {}
        # A path can occur again, and the location with the comments is the one to keep.
        found = {tuple(at.path): at for at in locations}
        return found | {tuple(at.path): at for at in locations if at.leading_comments}

    @cached_property
    def _uncontested(self) -> "FileDescriptor":
        """The file whose pool reads its options as they were meant: a copy, or else itself.

        An option's number can be taken, in this pool, by a file that this one does not need.
        """
        shadowed = list(self.pool._tables.shadowed.values())
        if not shadowed or self.is_placeholder or not _needs_any(self, {e.file for e in shadowed}):
            return self
        return self.pool._part([self.name]).FindFileByName(self.name)

    def _comment_at(self, path: tuple[int, ...]) -> str:
        return self._locations[path].leading_comments if path in self._locations else ""

    @property
    def _home(self) -> "FileDescriptor":
        return self

    @property
    def _path(self) -> tuple[int, ...]:
        return ()

    def __repr__(self) -> str:
        return f"<FileDescriptor {self.name!r}>"


def _needs_any(file: FileDescriptor, sought: set[FileDescriptor]) -> bool:
    """Whether a file is one of these, or can name their options."""
    files = file.pool._tables.files
    seen = {file, *(files[name] for name in file._needed_files if name in files)}
    waiting = list(seen)
    while waiting:
        unseen = set(waiting.pop().public_dependencies) - seen
        seen |= unseen
        waiting += unseen
    return not seen.isdisjoint(sought)


class Descriptor(Symbol, StoredMessage):
    """A message type."""

    _OPTIONS = records.MessageOptions
    _KIND = "message"

    name: str
    full_name: str
    file: FileDescriptor
    containing_type: "Descriptor | None"
    _index: int
    _record: records.MessageRecord
    _features: Features
    is_map_entry: bool
    is_message_set: bool
    is_placeholder: bool
    fields: Sequence["FieldDescriptor"]
    oneofs: Sequence["OneofDescriptor"]
    nested_types: Sequence["Descriptor"]
    enum_types: Sequence["EnumDescriptor"]
    extensions: Sequence["FieldDescriptor"]

    @property
    def all_fields(self) -> list["FieldDescriptor"]:
        """The declared fields, then the extensions of this type that its pool has by now."""
        return [*self.fields, *self.file.pool.FindAllExtensions(self)]

    @property
    def extension_ranges(self) -> list[tuple[int, int]]:
        """The numbers left to extensions, as (first, one past the last)."""
        return [(span.start, span.end) for span in self._record.extension_range]

    @property
    def reserved_ranges(self) -> list[tuple[int, int]]:
        """The reserved numbers, as (first, one past the last)."""
        return [(span.start, span.end) for span in self._record.reserved_range]

    @property
    def reserved_names(self) -> list[str]:
        return list(self._record.reserved_name)

    @property
    def is_extendable(self) -> bool:
        return bool(self._record.extension_range)

    @cached_property
    def well_known_name(self) -> str:
        """Such as "Timestamp" or "Any", for a type with a JSON form of its own; otherwise "".

        A type that borrows such a name but has other fields is an ordinary message.
        """
        return well_known_name(self)

    @cached_property
    def fields_by_name(self) -> Mapping[str, "FieldDescriptor"]:
        return _by_name(self.fields, self.full_name, "field")

    @cached_property
    def fields_by_number(self) -> Mapping[int, "FieldDescriptor"]:
        pairs = [(field.number, field) for field in self.fields]
        return index(pairs, f"{self.full_name} has no field number")

    @cached_property
    def fields_by_camelcase_name(self) -> Mapping[str, "FieldDescriptor"]:
        pairs = [(field.camelcase_name, field) for field in self.fields]
        return index(pairs, f"{self.full_name} has no field")

    @cached_property
    def oneofs_by_name(self) -> Mapping[str, "OneofDescriptor"]:
        return _by_name(self.oneofs, self.full_name, "oneof")

    @cached_property
    def nested_types_by_name(self) -> Mapping[str, "Descriptor"]:
        return _by_name(self.nested_types, self.full_name, "nested message")

    @cached_property
    def enum_types_by_name(self) -> Mapping[str, "EnumDescriptor"]:
        return _by_name(self.enum_types, self.full_name, "enum")

    @cached_property
    def enum_values_by_name(self) -> Mapping[str, "EnumValueDescriptor"]:
        values = (value for enum in self.enum_types for value in enum.values)
        return _by_name(values, self.full_name, "enum value")

    @cached_property
    def extensions_by_name(self) -> Mapping[str, "FieldDescriptor"]:
        return _by_name(self.extensions, self.full_name, "extension")

    def EnumValueName(self, enum: str, value: int) -> str:
        """Return the name of a number in one of this message's nested enums."""
        return self.enum_types_by_name[enum].values_by_number[value].name

    def CopyToProto(self, proto: Any) -> None:
        """Replace the content of a DescriptorProto, dynproto's or Google's."""
        copy_to_proto(self, proto, "DescriptorProto")

    @property
    def _path(self) -> tuple[int, ...]:
        parent = self.containing_type
        return (*parent._path, 3, self._index) if parent else (4, self._index)


class OneofDescriptor(Symbol, StoredOneof):
    """A oneof. A proto3 `optional` field has one to itself."""

    _OPTIONS = records.OneofOptions
    _KIND = "oneof"

    name: str
    full_name: str
    file: FileDescriptor
    containing_type: Descriptor
    index: int
    _record: records.OneofRecord
    _features: Features
    fields: Sequence["FieldDescriptor"]

    @property
    def _is_synthetic(self) -> bool:
        return any(field._record.proto3_optional for field in self.fields[:1])

    @property
    def _path(self) -> tuple[int, ...]:
        return (*self.containing_type._path, 8, self.index)


class EnumDescriptor(Symbol, StoredEnum):
    """An enum type. The placeholder for a missing one is open and has no values."""

    _OPTIONS = records.EnumOptions
    _KIND = "enum"

    name: str
    full_name: str
    file: FileDescriptor
    containing_type: Descriptor | None
    _index: int
    _record: records.EnumRecord
    _features: Features
    # Whether a field of this type refuses undeclared numbers.
    is_closed: bool
    is_placeholder: bool
    values: Sequence["EnumValueDescriptor"]

    @property
    def reserved_ranges(self) -> list[tuple[int, int]]:
        """The reserved numbers, as (first, one past the last)."""
        return [(span.start, span.end + 1) for span in self._record.reserved_range]

    @property
    def reserved_names(self) -> list[str]:
        return list(self._record.reserved_name)

    @cached_property
    def values_by_name(self) -> Mapping[str, "EnumValueDescriptor"]:
        return _by_name(self.values, self.full_name, "value")

    @cached_property
    def values_by_number(self) -> Mapping[int, "EnumValueDescriptor"]:
        """The first value declared with each number."""
        pairs = [(value.number, value) for value in self.values]
        return index(pairs, f"{self.full_name} has no value numbered")

    def CopyToProto(self, proto: Any) -> None:
        """Replace the content of an EnumDescriptorProto, dynproto's or Google's."""
        copy_to_proto(self, proto, "EnumDescriptorProto")

    @property
    def _path(self) -> tuple[int, ...]:
        parent = self.containing_type
        return (*parent._path, 4, self._index) if parent else (5, self._index)


class EnumValueDescriptor(Symbol, StoredValue):
    """A value of an enum. Its `full_name` makes it a sibling of the enum, not a child."""

    _OPTIONS = records.EnumValueOptions
    _KIND = "enum value"

    name: str
    full_name: str
    file: FileDescriptor
    type: EnumDescriptor
    index: int
    number: int
    _record: records.EnumValueRecord

    @cached_property
    def json_name(self) -> str:
        """How JSON spells the value: its option `(pb.enumvalue.json).string`, or else its name."""
        custom = self._custom_json_name
        return self.name if custom is None else custom

    @property
    def _custom_json_name(self) -> str | None:
        if not self._record.options:
            return None
        option = read(records.EnumValueOptions, self._record.options).json
        return None if option is None else read(records.JsonEnumValueRecord, option).string or ""

    @property
    def _path(self) -> tuple[int, ...]:
        return (*self.type._path, 2, self.index)


class ServiceDescriptor(Symbol):
    """An RPC service."""

    _OPTIONS = records.ServiceOptions
    _KIND = "service"

    name: str
    full_name: str
    file: FileDescriptor
    index: int
    _record: records.ServiceRecord
    methods: Sequence["MethodDescriptor"] = ()

    def __init__(
        self,
        name: str,
        full_name: str,
        file: FileDescriptor,
        index: int,
        record: records.ServiceRecord,
    ) -> None:
        complete(self, name=name, full_name=full_name, file=file, index=index, _record=record)

    @cached_property
    def methods_by_name(self) -> Mapping[str, "MethodDescriptor"]:
        return _by_name(self.methods, self.full_name, "method")

    def FindMethodByName(self, name: str) -> "MethodDescriptor":
        return self.methods_by_name[name]

    def CopyToProto(self, proto: Any) -> None:
        """Replace the content of a ServiceDescriptorProto, dynproto's or Google's."""
        copy_to_proto(self, proto, "ServiceDescriptorProto")

    @property
    def _path(self) -> tuple[int, ...]:
        return (6, self.index)


class MethodDescriptor(Symbol):
    """A method of a service."""

    _OPTIONS = records.MethodOptions
    _KIND = "method"

    name: str
    full_name: str
    file: FileDescriptor
    containing_service: ServiceDescriptor
    index: int
    client_streaming: bool
    server_streaming: bool
    _record: records.MethodRecord
    input_type: Descriptor
    output_type: Descriptor

    def __init__(
        self,
        name: str,
        full_name: str,
        file: FileDescriptor,
        containing_service: ServiceDescriptor,
        index: int,
        client_streaming: bool,
        server_streaming: bool,
        record: records.MethodRecord,
    ) -> None:
        complete(
            self,
            name=name,
            full_name=full_name,
            file=file,
            containing_service=containing_service,
            index=index,
            client_streaming=client_streaming,
            server_streaming=server_streaming,
            _record=record,
        )

    def CopyToProto(self, proto: Any) -> None:
        """Replace the content of a MethodDescriptorProto, dynproto's or Google's."""
        copy_to_proto(self, proto, "MethodDescriptorProto")

    @property
    def _path(self) -> tuple[int, ...]:
        return (*self.containing_service._path, 2, self.index)
