"""The pool: a set of linked files, and the look-ups in it."""

from _thread import RLock
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from dynproto._support.errors import DecodeError, NotFoundError, SchemaError
from dynproto.descriptor import _hooks
from dynproto.descriptor._base import Symbol, expect_proto
from dynproto.descriptor._builtin_files import BUILTIN_FILES as BUILTIN_FILES
from dynproto.descriptor._builtin_files import embedded_files
from dynproto.descriptor._database import Database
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
from dynproto.descriptor._linking.tables import Draft, Tables
from dynproto.descriptor._policy import OWN_POLICY, Policy
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FileRecord

_Symbol = TypeVar("_Symbol", bound=Symbol)

# Unpickling looks here for a pool that already has its schema.
live_pools: WeakValueDictionary[int, "DescriptorPool"] = WeakValueDictionary()


class DescriptorPool:
    """Linked files. Pools are independent of each other, and threads may share one.

    With `allow_unresolved`, a missing import or type becomes a placeholder instead of an error.
    A `strict` pool refuses what protoc refuses; another takes any file whose meaning is clear.
    What is not in the pool is asked of `descriptor_db`, a database as in Google's library.
    A look-up that finds nothing raises NotFoundError, a KeyError that names the nearest matches.
    """

    __module__ = "dynproto"
    _policy: Policy = OWN_POLICY

    def __init__(
        self, descriptor_db: Any = None, *, allow_unresolved: bool = False, strict: bool = True
    ) -> None:
        self._is_strict = strict
        self._allow_unresolved = allow_unresolved
        self._tables = Tables()
        self._lock = RLock()
        # Append-only, so that a parse can tell by its length which extensions it saw.
        self._extensions: list[FieldDescriptor] = []
        self._extensions_by_type: dict[Descriptor, list[FieldDescriptor]] = {}
        self._layouts: dict[Descriptor, Any] = {}
        # Called with the full name of a symbol that is not here, to add its file if it can.
        self._supply_symbol: Callable[[str], object] | None = None
        self._supplier = None if descriptor_db is None else Database(descriptor_db, self)
        if self._supplier is not None:
            self._supply_symbol = self._supplier.supply_symbol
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
            return self._add(data if type(data) is bytes else bytes(memoryview(data)))

    def message_class(self, full_name: str) -> type[Any]:
        """Return the class of a message type, which is the same on every call."""
        return _hooks.message_class(self.FindMessageTypeByName(full_name))

    def type_for_url(self, type_url: str | bytes) -> Descriptor | None:
        """Return the message type that an Any's URL ends with, or None. A miss costs nothing.

        A schema need not import a `google.protobuf` type for an Any to hold one.
        """
        url = type_url.decode(errors="replace") if isinstance(type_url, bytes) else type_url
        name = _expect_name(url).rpartition("/")[2]
        found = self._symbol(name)
        if found is None and name.startswith("google.protobuf."):
            found = default_pool._tables.symbols.get(name)
        return found if isinstance(found, Descriptor) else None

    def FindFileByName(self, file_name: str) -> FileDescriptor:
        files = self._tables.files
        if _expect_name(file_name) not in files and self._supplier is not None:
            self._supplier.supply_file(file_name)
        if file_name not in files:
            raise NotFoundError(f"no file named {file_name!r}", file_name, files.copy)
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
        key = (message_descriptor, number)
        if self._supplier is not None and key not in self._tables.extensions:
            self._supplier.supply_extension(message_descriptor.full_name, number)
        extension = self._tables.extensions.get(key)
        if extension is None:
            name = message_descriptor.full_name
            raise NotFoundError(f"{name} has no extension numbered {number}")
        return extension

    def FindAllExtensions(self, message_descriptor: Descriptor) -> list[FieldDescriptor]:
        """Return the extensions of a message type, in the order that they joined the pool."""
        if self._supplier is not None and message_descriptor.is_extendable:
            for number in self._supplier.extension_numbers(message_descriptor.full_name):
                with suppress(NotFoundError):
                    self.FindExtensionByNumber(message_descriptor, number)
        return list(self._extensions_by_type.get(message_descriptor, ()))

    def __repr__(self) -> str:
        return f"<DescriptorPool of {len(self._tables.files)} files>"

    def _symbol(self, full_name: str) -> Symbol | None:
        found = self._tables.symbols.get(full_name)
        if found is None and self._supply_symbol is not None:
            with self._lock:
                self._supply_symbol(full_name)
            return self._tables.symbols.get(full_name)
        return found

    def _find(
        self,
        full_name: str,
        kind: type[_Symbol],
        noun: str,
        accepts: Callable[[_Symbol], bool] = bool,
    ) -> _Symbol:
        symbols = self._tables.symbols
        found = symbols.get(full_name) or self._symbol(_expect_name(full_name).removeprefix("."))
        if isinstance(found, kind) and accepts(found):
            return found
        reason = f"no {noun} named {full_name!r}"
        if found is not None:
            raise NotFoundError(f"{reason}; that is {found._kind_with_article}")

        def names() -> list[str]:
            return [n for n, s in symbols.copy().items() if isinstance(s, kind) and accepts(s)]

        raise NotFoundError(reason, full_name, names)

    def _options_type(self, name: str) -> Descriptor:
        """Return a message of descriptor.proto: this pool's own, which its extensions extend."""
        own = self._policy.options_pool(self)._tables.symbols.get(f"google.protobuf.{name}")
        if isinstance(own, Descriptor):
            return own
        return default_pool.FindMessageTypeByName(f"google.protobuf.{name}")

    def _add(self, data: bytes) -> FileDescriptor:
        record = _read_file(data, self._policy)
        if known := self._tables.files.get(record.name):
            if known.serialized_pb != data and not self._is_same_file(known, data):
                reason = "the pool already has a different file of this name"
                raise SchemaError(reason, file=printable(record.name))
            return known
        draft = Draft(self._tables)
        try:
            if self._policy.supplies_imports:
                self._supply_builtins(record, draft)
            declared = link(record, data, self, draft, self._is_strict)
            _validation().validate(declared, self._is_strict)
            self._policy.check_file(declared.file)
        except Fault as fault:
            raise fault.in_file(record.name) from None
        except DecodeError as error:
            reason = f"its options are malformed: {error.reason}"
            raise SchemaError(reason, file=printable(record.name)) from None
        draft.warn()
        self._publish(draft)
        return declared.file

    def _is_same_file(self, known: FileDescriptor, data: bytes) -> bool:
        from dynproto.descriptor._sameness import difference  # noqa: PLC0415 - seldom needed

        try:
            return difference(known.serialized_pb, data, self) is None
        except DecodeError:
            return False

    def _supply_builtins(self, importer: FileRecord, draft: Draft) -> None:
        for name in (*importer.dependency, *importer.option_dependency):
            if not draft.find_file(name) and name != importer.name and name in BUILTIN_FILES:
                self._link_embedded(BUILTIN_FILES[name], draft)

    def _link_embedded(self, data: bytes, draft: Draft) -> None:
        """Link a file that the tests have validated."""
        record = read(FileRecord, data)
        self._supply_builtins(record, draft)
        link(record, data, self, draft, True)

    def _publish(self, draft: Draft) -> None:
        draft.publish()
        for extension in draft.extensions.values():
            self._extensions_by_type.setdefault(extension.containing_type, []).append(extension)
        self._extensions.extend(draft.extensions.values())

    def _part(self, names: Iterable[str]) -> "DescriptorPool":
        """Return a new pool with those of the named files that are here, and all that they need."""
        files, needed, waiting = self._tables.files, set(), list(names)
        while waiting:
            name = waiting.pop()
            if name in files and name not in needed:
                needed.add(name)
                waiting += files[name]._needed_files
        part = DescriptorPool(allow_unresolved=self._allow_unresolved, strict=False)
        draft = Draft(part._tables)
        for file in self.files:
            if file.name in needed:
                link(file._record, file.serialized_pb, part, draft, False)
        part._publish(draft)
        return part


@cache
def _validation() -> Any:
    """The embedded files need none of it, so it is imported when a file is first added."""
    return import_module("dynproto.descriptor._validation")


def _expect_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a name must be a str, got {type(name).__name__}")
    return name


def _read_file(data: bytes, policy: Policy) -> FileRecord:
    try:
        record = read(FileRecord, data)
    except DecodeError as error:
        raise SchemaError(f"not a valid FileDescriptorProto: {error}") from None
    if record.name.startswith("\n"):
        raise SchemaError("this is a FileDescriptorSet, not one file; dynproto.load takes a set")
    if not (record.name or policy.allows_omissions) or "\0" in record.name:
        raise SchemaError(f"{record.name!r} is not a valid file name")
    return record


class _EmbeddedTables:
    """Stands in for the tables of the default pool, which are linked when they are first needed."""

    def __get__(self, pool: DescriptorPool | None, owner: object = None) -> Any:
        if pool is None:
            return self
        with pool._lock:
            if "_tables" not in vars(pool):
                draft = Draft(Tables())
                for data in embedded_files().values():
                    pool._link_embedded(data, draft)
                pool._publish(draft)
                pool._tables = draft.published
        return pool._tables


default_pool = DescriptorPool()
del default_pool._tables
DescriptorPool._tables = _EmbeddedTables()  # type: ignore[assignment]
