"""The pool: a set of linked files, and the look-ups in it."""

from _thread import RLock
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from dynproto._support.errors import DecodeError, SchemaError
from dynproto._support.limits import with_headroom
from dynproto._support.suggestions import did_you_mean
from dynproto.descriptor import _hooks
from dynproto.descriptor._base import Symbol, expect_proto
from dynproto.descriptor._descriptors import (
    Descriptor,
    EnumDescriptor,
    FileDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
)
from dynproto.descriptor._fault import Fault, printable
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.linker import link
from dynproto.descriptor._names import json_name_of
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FieldRecord, FileRecord, MessageRecord
from dynproto.descriptor._serialized.writer import write
from dynproto.descriptor._tables import Draft, Tables
from embedded_descriptors import FILES

_Symbol = TypeVar("_Symbol", bound=Symbol)

# The files that ship with protoc, which a pool supplies to a file that imports them.
BUILTIN_FILES = {name: data for name, data in FILES.items() if name.startswith("google/protobuf/")}

# Unpickling looks here for a pool that already has its schema.
live_pools: WeakValueDictionary[int, "DescriptorPool"] = WeakValueDictionary()


class DescriptorPool:
    """Linked files. Pools are independent of each other, and threads may share one.

    With `allow_unresolved`, a missing import or type becomes a placeholder instead of an error.
    A look-up that finds nothing raises KeyError, naming the nearest matches.
    """

    __module__ = "dynproto"

    def __init__(self, *, allow_unresolved: bool = False) -> None:
        self._allow_unresolved = allow_unresolved
        self._tables = Tables()
        self._lock = RLock()
        # Append-only, so that a parse can tell by its length which extensions it saw.
        self._extensions: list[FieldDescriptor] = []
        self._extensions_by_type: dict[Descriptor, list[FieldDescriptor]] = {}
        self._layouts: dict[Descriptor, Any] = {}
        live_pools[id(self)] = self

    @property
    def files(self) -> list[FileDescriptor]:
        """The pool's files, each after those that it imports."""
        return list(self._tables.files.values())

    def Add(self, file_desc_proto: Any) -> FileDescriptor:
        """Add a FileDescriptorProto, dynproto's or Google's, as `AddSerializedFile` does."""
        expect_proto(file_desc_proto, "FileDescriptorProto")
        return self.AddSerializedFile(file_desc_proto.SerializeToString())

    def AddSerializedFile(
        self, serialized_file_desc_proto: bytes | bytearray | memoryview
    ) -> FileDescriptor:
        """Add a file whose imports are here already; adding it again returns the same descriptor.

        On SchemaError the pool is unchanged.
        """
        data = serialized_file_desc_proto
        with self._lock:
            return with_headroom(
                self._add, data if type(data) is bytes else bytes(memoryview(data))
            )

    def message_class(self, full_name: str) -> type[Any]:
        """Return the class of a message type, which is the same on every call."""
        return _hooks.message_class(self.FindMessageTypeByName(full_name))

    def type_for_url(self, type_url: str | bytes) -> Descriptor | None:
        """Return the message type that an Any's URL ends with, or None. A miss costs nothing.

        A schema need not import a `google.protobuf` type for an Any to hold one.
        """
        url = type_url.decode(errors="replace") if isinstance(type_url, bytes) else type_url
        name = _expect_name(url).rpartition("/")[2]
        found = self._tables.symbols.get(name)
        if found is None and name.startswith("google.protobuf."):
            found = default_pool._tables.symbols.get(name)
        return found if isinstance(found, Descriptor) else None

    def FindFileByName(self, file_name: str) -> FileDescriptor:
        files = self._tables.files
        if _expect_name(file_name) not in files:
            raise KeyError(f"no file named {file_name!r}{did_you_mean(file_name, list(files))}")
        return files[file_name]

    def FindFileContainingSymbol(self, symbol: str) -> FileDescriptor:
        return self._find(symbol, Symbol, "symbol").file

    def FindMessageTypeByName(self, full_name: str) -> Descriptor:
        return self._find(full_name, Descriptor, "message")

    def FindEnumTypeByName(self, full_name: str) -> EnumDescriptor:
        return self._find(full_name, EnumDescriptor, "enum")

    def FindFieldByName(self, full_name: str) -> FieldDescriptor:
        return self._find(full_name, FieldDescriptor, "field", lambda f: not f.is_extension)

    def FindOneofByName(self, full_name: str) -> OneofDescriptor:
        return self._find(full_name, OneofDescriptor, "oneof")

    def FindServiceByName(self, full_name: str) -> ServiceDescriptor:
        return self._find(full_name, ServiceDescriptor, "service")

    def FindMethodByName(self, full_name: str) -> MethodDescriptor:
        return self._find(full_name, MethodDescriptor, "method")

    def FindExtensionByName(self, full_name: str) -> FieldDescriptor:
        """Return an extension. An item of a MessageSet also goes by the name of its type."""
        item = self._tables.symbols.get(full_name)
        for extension in item.extensions if isinstance(item, Descriptor) else ():
            if extension.containing_type.is_message_set and extension.message_type is item:
                return extension
        return self._find(full_name, FieldDescriptor, "extension", lambda f: f.is_extension)

    def FindExtensionByNumber(self, message_descriptor: Descriptor, number: int) -> FieldDescriptor:
        extension = self._tables.extensions.get((message_descriptor, number))
        if extension is None:
            raise KeyError(f"{message_descriptor.full_name} has no extension numbered {number}")
        return extension

    def FindAllExtensions(self, message_descriptor: Descriptor) -> list[FieldDescriptor]:
        """Return the extensions of a message type, in the order that they joined the pool."""
        return list(self._extensions_by_type.get(message_descriptor, ()))

    def __repr__(self) -> str:
        return f"<DescriptorPool of {len(self._tables.files)} files>"

    def _find(
        self,
        full_name: str,
        kind: type[_Symbol],
        noun: str,
        accepts: Callable[[_Symbol], bool] = bool,
    ) -> _Symbol:
        symbols = self._tables.symbols
        found = symbols.get(full_name) or symbols.get(_expect_name(full_name).removeprefix("."))
        if isinstance(found, kind) and accepts(found):
            return found
        if found is not None:
            raise KeyError(f"no {noun} named {full_name!r}; that is {found._kind_with_article}")
        names = (
            n for n, each in symbols.copy().items() if isinstance(each, kind) and accepts(each)
        )
        raise KeyError(f"no {noun} named {full_name!r}{did_you_mean(full_name, names)}")

    def _options_type(self, name: str) -> Descriptor:
        """Return a message of descriptor.proto: this pool's own, which its extensions extend."""
        own = self._tables.symbols.get(f"google.protobuf.{name}")
        if isinstance(own, Descriptor):
            return own
        return default_pool.FindMessageTypeByName(f"google.protobuf.{name}")

    def _add(self, data: bytes) -> FileDescriptor:
        # The embedded files need none of it, so `import dynproto` does not pay for it.
        from dynproto.descriptor._validation import validate  # noqa: PLC0415

        record = _read_file(data)
        if known := self._tables.files.get(record.name):
            if known.serialized_pb != data and _essence(known.serialized_pb) != _essence(data):
                reason = "the pool already has a different file of this name"
                raise SchemaError(reason, file=printable(record.name))
            return known
        draft = Draft(self._tables)
        try:
            self._supply_builtins(record, draft)
            declared = link(record, data, self, draft)
            validate(declared)
        except Fault as fault:
            raise fault.in_file(record.name) from None
        except DecodeError as error:
            reason = f"its options are malformed: {error.reason}"
            raise SchemaError(reason, file=printable(record.name)) from None
        self._publish(draft)
        return declared.file

    def _supply_builtins(self, importer: FileRecord, draft: Draft) -> None:
        for name in (*importer.dependency, *importer.option_dependency):
            if name in BUILTIN_FILES and name != importer.name and not draft.find_file(name):
                self._link_embedded(BUILTIN_FILES[name], draft)

    def _link_embedded(self, data: bytes, draft: Draft) -> None:
        """Link a file that the tests have validated."""
        record = read(FileRecord, data)
        self._supply_builtins(record, draft)
        link(record, data, self, draft)

    def _publish(self, draft: Draft) -> None:
        draft.publish()
        for extension in draft.extensions.values():
            self._extensions_by_type.setdefault(extension.containing_type, []).append(extension)
        self._extensions.extend(draft.extensions.values())


def _expect_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a name must be a str, got {type(name).__name__}")
    return name


def _read_file(data: bytes) -> FileRecord:
    try:
        record = read(FileRecord, data)
    except DecodeError as error:
        raise SchemaError(f"not a valid FileDescriptorProto: {error}") from None
    if record.name.startswith("\n"):
        raise SchemaError("this is a FileDescriptorSet, not one file; dynproto.load takes a set")
    if not record.name or "\0" in record.name:
        raise SchemaError(f"{record.name!r} is not a valid file name")
    return record


def _essence(data: bytes) -> bytes:
    """Return a file without what generators add or drop: source info and what can be derived."""
    file = read(FileRecord, data)
    file.source_code_info = None
    file.syntax = file.syntax or "proto2"
    for field in _all_fields(file):
        if field.json_name == json_name_of(field.name):
            field.json_name = None
    return write(file)


def _all_fields(file: FileRecord) -> Iterator[FieldRecord]:
    yield from file.extension
    waiting: list[MessageRecord] = list(file.message_type)
    while waiting:
        message = waiting.pop()
        yield from (*message.field, *message.extension)
        waiting += message.nested_type


def _embedded_pool() -> DescriptorPool:
    pool = DescriptorPool()
    draft = Draft(pool._tables)
    for data in FILES.values():
        pool._link_embedded(data, draft)
    pool._publish(draft)
    return pool


default_pool = _embedded_pool()
