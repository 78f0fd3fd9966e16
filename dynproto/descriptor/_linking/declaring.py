"""The linker's first pass: make a descriptor for each record, and claim its full name."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dynproto.descriptor._base import Symbol, complete
from dynproto.descriptor._collections import DescriptorSequence
from dynproto.descriptor._constants import (
    EDITION_2023,
    LABEL_REPEATED,
    MAX_NESTING,
    TOO_DEEPLY_NESTED,
)
from dynproto.descriptor._descriptors import (
    Descriptor,
    EnumDescriptor,
    EnumValueDescriptor,
    FileDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
)
from dynproto.descriptor._fault import Fault, printable
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.features import EXPANDED, PACKED, Features, inherit
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import (
    ElementRecord,
    EnumOptions,
    EnumRecord,
    ExtensionRangeOptions,
    FieldOptions,
    FieldRecord,
    FileOptions,
    MessageOptions,
    MessageRecord,
    OneofOptions,
    OneofRecord,
    Options,
    ServiceRecord,
)
from dynproto.descriptor._tables import Draft

MAX_NAME_LENGTH = 65535
_MAX_PACKAGE_LENGTH = 511
_MAX_PACKAGE_PARTS = 101
_NOTHING: DescriptorSequence[Any] = DescriptorSequence()


def is_name(name: str) -> bool:
    """Whether a descriptor may have this name. Unlike in source, a digit may come first."""
    return name.isascii() and (name.isidentifier() or (name != "" and f"_{name}".isidentifier()))


class OptionHolder(NamedTuple):
    """A record that has options, their kind, and the full name of the element that it is in."""

    record: ElementRecord
    kind: type[Options]
    element: str

    def fault(self, reason: str, *option: str) -> Fault:
        return Fault(reason, self.element, self.record, " ".join(("option", *option)))


class Declarations:
    """Everything that one file declares, in flat lists for the passes that follow."""

    def __init__(self, file: FileDescriptor, draft: Draft) -> None:
        self.file = file
        self.messages: list[Descriptor] = []
        self.enums: list[EnumDescriptor] = []
        self.extensions: list[FieldDescriptor] = []
        self.symbols: dict[str, Symbol] = {}
        self.draft = draft
        self._class_for = file.pool._policy.class_for
        record = file._record
        prefix = f"{file.package}." if file.package else ""
        self._claim_package()
        complete(
            file,
            _message_types=self._messages(record.message_type, prefix, None, file._features, 1),
            _enum_types=self._enums(record.enum_type, prefix, None, file._features),
            _services=[self._service(each, prefix, i) for i, each in enumerate(record.service)],
            _extensions=self._extensions(record.extension, prefix, None, file._features),
        )
        self._check_against_other_files()
        draft.symbols.update(self.symbols)

    def option_holders(self) -> Iterator[OptionHolder]:
        if self.file._record.options is not None:
            yield OptionHolder(self.file._record, FileOptions, "")
        for name, symbol in self.symbols.items():
            if symbol._record.options is not None:
                yield OptionHolder(symbol._record, symbol._OPTIONS, name)
        for message in self.messages:
            for record in message._record.extension_range:
                if record.options is not None:
                    yield OptionHolder(record, ExtensionRangeOptions, message.full_name)

    def _claim_package(self) -> None:
        file = self.file
        parts = file.package.split(".") if file.package else []
        reason = ""
        if len(file.package) > _MAX_PACKAGE_LENGTH:
            reason = f"the package name is longer than {_MAX_PACKAGE_LENGTH} characters"
        elif len(parts) > _MAX_PACKAGE_PARTS:
            reason = f"the package name has more than {_MAX_PACKAGE_PARTS} parts"
        elif not all(map(is_name, parts)):
            reason = f"{file.package!r} is not a valid package name"
        if reason:
            raise Fault(reason, "", file._record, "package")
        for count in range(1, len(parts) + 1):
            package = ".".join(parts[:count])
            if taken := self.draft.find_symbol(package):
                reason = f"this package is already {_describe(taken)}"
                raise Fault(reason, package, file._record, "package", other_file=taken.file.name)
            if not self.draft.find_package(package):
                self.draft.packages[package] = file

    def _claim(self, symbols: Sequence[Symbol]) -> None:
        claimed = self.symbols
        for symbol in symbols:
            name = symbol.name
            if not (name.isidentifier() and name.isascii()) and not is_name(name):
                raise symbol._fault(f"{name!r} is not a valid {symbol._KIND} name")
            first = claimed.setdefault(symbol.full_name, symbol)
            if first is not symbol:
                raise _redefinition(symbol, first)

    def _check_against_other_files(self) -> None:
        draft, names = self.draft, self.symbols.keys()
        tables = (draft.symbols, draft.packages, draft.published.symbols, draft.published.packages)
        if all(names.isdisjoint(table.keys()) for table in tables):
            return
        for name, symbol in self.symbols.items():
            if first := draft.find_symbol(name):
                raise _redefinition(symbol, first)
            if user := draft.find_package(name):
                reason = f"this name is already a package in {printable(user.name)}"
                raise symbol._fault(reason, other_file=user.name)

    def _messages(
        self,
        records: Sequence[MessageRecord],
        prefix: str,
        parent: Descriptor | None,
        inherited: Features,
        depth: int,
    ) -> Sequence[Descriptor]:
        if not records:
            return _NOTHING
        messages = []
        for index, record in enumerate(records):
            options = read(MessageOptions, record.options)
            message = self._class_for(Descriptor)(
                record.name,
                prefix + record.name,
                self.file,
                parent,
                index,
                record,
                inherit(inherited, options),
                bool(options.map_entry),
                bool(options.message_set_wire_format),
            )
            if depth > MAX_NESTING:
                raise message._fault(TOO_DEEPLY_NESTED)
            self._claim((message,))
            self.messages.append(message)
            self._members(message, depth)
            messages.append(message)
        return DescriptorSequence(messages)

    def _members(self, message: Descriptor, depth: int) -> None:
        record, features, prefix = message._record, message._features, f"{message.full_name}."
        oneofs = self._oneofs(record.oneof_decl, prefix, message)
        fields = self._fields(record.field, prefix, None, features, oneofs, is_extension=False)
        if oneofs:
            members: list[list[FieldDescriptor]] = [[] for _ in oneofs]
            for field in fields:
                if field.containing_oneof:
                    members[field.containing_oneof.index].append(field)
            for oneof in oneofs:
                complete(oneof, fields=self._class_for(DescriptorSequence)(members[oneof.index]))
        complete(
            message,
            oneofs=oneofs,
            fields=fields,
            enum_types=self._enums(record.enum_type, prefix, message, features),
            extensions=self._extensions(record.extension, prefix, message, features),
            nested_types=self._messages(record.nested_type, prefix, message, features, depth + 1),
        )

    def _oneofs(
        self, records: Sequence[OneofRecord], prefix: str, message: Descriptor
    ) -> Sequence[OneofDescriptor]:
        if not records:
            return _NOTHING
        oneofs = []
        for index, record in enumerate(records):
            features = inherit(message._features, read(OneofOptions, record.options))
            name = record.name
            oneofs.append(
                self._class_for(OneofDescriptor)(
                    name, prefix + name, self.file, message, index, record, features
                )
            )
        self._claim(oneofs)
        return DescriptorSequence(oneofs)

    def _extensions(
        self,
        records: Sequence[FieldRecord],
        prefix: str,
        scope: Descriptor | None,
        inherited: Features,
    ) -> Sequence[FieldDescriptor]:
        if not records:
            return _NOTHING
        extensions = self._fields(records, prefix, scope, inherited, (), is_extension=True)
        self.extensions += extensions
        return extensions

    def _fields(
        self,
        records: Sequence[FieldRecord],
        prefix: str,
        scope: Descriptor | None,
        inherited: Features,
        oneofs: Sequence[OneofDescriptor],
        *,
        is_extension: bool,
    ) -> Sequence[FieldDescriptor]:
        fields, field_class = [], self._class_for(FieldDescriptor)
        for index, record in enumerate(records):
            name, oneof, features = record.name, None, inherited
            if record.oneof_index is not None:
                if not 0 <= record.oneof_index < len(oneofs):
                    reason = f"there is no oneof with index {record.oneof_index} for this field"
                    raise Fault(reason, prefix + name, record, "type")
                oneof = oneofs[record.oneof_index]
                features = oneof._features
            if record.options:
                features = self._field_features(features, read(FieldOptions, record.options))
            field = field_class(
                name,
                prefix + name,
                self.file,
                index,
                record.number,
                is_extension,
                record.label == LABEL_REPEATED,
                scope,
                oneof,
                record,
                features,
            )
            fields.append(field)
        self._claim(fields)
        return DescriptorSequence(fields)

    def _field_features(self, inherited: Features, options: FieldOptions) -> Features:
        if options.packed is None or self.file._edition >= EDITION_2023:
            return inherit(inherited, options)
        return inherited._replace(repeated_field_encoding=PACKED if options.packed else EXPANDED)

    def _enums(
        self,
        records: Sequence[EnumRecord],
        prefix: str,
        parent: Descriptor | None,
        inherited: Features,
    ) -> Sequence[EnumDescriptor]:
        if not records:
            return _NOTHING
        file = self.file
        enums, value_class = [], self._class_for(EnumValueDescriptor)
        for index, record in enumerate(records):
            features = inherit(inherited, read(EnumOptions, record.options))
            name = record.name
            enum = self._class_for(EnumDescriptor)(
                name, prefix + name, file, parent, index, record, features
            )
            values = [
                value_class(each.name, prefix + each.name, file, enum, i, each.number, each)
                for i, each in enumerate(record.value)
            ]
            complete(enum, values=DescriptorSequence(values))
            self._claim((enum, *values))
            enums.append(enum)
        self.enums += enums
        return DescriptorSequence(enums)

    def _service(self, record: ServiceRecord, prefix: str, index: int) -> ServiceDescriptor:
        service = self._class_for(ServiceDescriptor)(
            record.name, prefix + record.name, self.file, index, record
        )
        methods = [
            self._class_for(MethodDescriptor)(
                method.name,
                f"{service.full_name}.{method.name}",
                self.file,
                service,
                position,
                bool(method.client_streaming),
                bool(method.server_streaming),
                method,
            )
            for position, method in enumerate(record.method)
        ]
        complete(service, methods=DescriptorSequence(methods))
        self._claim((service, *methods))
        return service


def _describe(symbol: Symbol) -> str:
    return f"defined as {symbol._kind_with_article} in {printable(symbol.file.name)}"


def _redefinition(symbol: Symbol, first: Symbol) -> Fault:
    reason = f"this name is already {_describe(first)}"
    if isinstance(symbol, EnumValueDescriptor) and getattr(first, "type", None) is not symbol.type:
        reason += "; enum values share the scope around their enum"
    return symbol._fault(reason, other_file=first.file.name)
