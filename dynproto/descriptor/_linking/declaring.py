# cython: nonecheck=True
"""The linker's first pass: make a descriptor for each record, and claim its full name."""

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
from dynproto.descriptor._linking.features import CLOSED, Features, inherit, with_packing
from dynproto.descriptor._linking.tables import Draft
from dynproto.descriptor._serialized import records as _records
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import (
    EnumOptions,
    ExtensionRangeOptions,
    FieldOptions,
    FileOptions,
    MessageOptions,
    OneofOptions,
    Options,
    ServiceRecord,
)
from dynproto.descriptor._stored import thawed

MAX_NAME_LENGTH = 65535
_LABEL_REPEATED, _MAX_NAME_LENGTH = LABEL_REPEATED, MAX_NAME_LENGTH
_MAX_PACKAGE_LENGTH = 511
_MAX_PACKAGE_PARTS = 101
_NOTHING: DescriptorSequence[Any] = DescriptorSequence()


def is_name(name: str) -> bool:
    """Whether a descriptor may have this name. Unlike in source, a digit may come first."""
    return name.isascii() and (name.isidentifier() or (name != "" and f"_{name}".isidentifier()))


class OptionHolder(NamedTuple):
    """A record that has options, their kind, and the full name of the element that it is in."""

    record: _records.ElementRecord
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
        self._symbols_with_options: list[Symbol] = []
        self._is_placeholder = file.is_placeholder
        self._class_for = class_for = file.pool._policy.class_for
        self._message_class = thawed(class_for(Descriptor))
        self._oneof_class = thawed(class_for(OneofDescriptor))
        self._field_class = thawed(class_for(FieldDescriptor))
        self._enum_class = thawed(class_for(EnumDescriptor))
        self._value_class = thawed(class_for(EnumValueDescriptor))
        self._members_class = class_for(DescriptorSequence)
        record = file._record
        prefix = f"{file.package}." if file.package else ""
        if not file.is_placeholder:
            self._claim_package()
        complete(
            file,
            _message_types=self._messages(record.message_type, prefix, None, 1),
            _enum_types=self._enums(record.enum_type, prefix, None, file._features),
            _services=[self._service(each, prefix, i) for i, each in enumerate(record.service)],
            _extensions=self._fields(record.extension, prefix, None, file._features, None),
        )
        self._check_against_other_files()
        draft.symbols.update(self.symbols)

    def option_holders(self) -> list[OptionHolder]:
        holders = []
        if self.file._record.options is not None:
            holders.append(OptionHolder(self.file._record, FileOptions, ""))
        for symbol in self._symbols_with_options:
            holders.append(OptionHolder(symbol._record, symbol._OPTIONS, symbol.full_name))
        for message in self.messages:
            for record in message._record.extension_range:
                if record.options is not None:
                    holders.append(OptionHolder(record, ExtensionRangeOptions, message.full_name))
        return holders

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
        package = ""
        for part in parts:
            package = f"{package}.{part}" if package else part
            if package in self.draft.published.packages:
                continue
            if taken := self.draft.find_symbol(package):
                reason = f"this package is already {_describe(taken)}"
                raise Fault(reason, package, file._record, "package", other_file=taken.file.name)
            self.draft.packages.setdefault(package, file)

    def _new(self, descriptor_class: Any, record: _records.ElementRecord, prefix: str) -> Any:
        """Return a descriptor that has its names. The caller gives it all else."""
        symbol = descriptor_class.__new__(descriptor_class)
        symbol.name = record.name
        symbol.full_name = prefix + record.name
        symbol.file = self.file
        return symbol

    def _claim(self, symbol: Any, record: _records.ElementRecord, full_name: str) -> None:
        name = record.name
        if not (name.isidentifier() and name.isascii()) and not is_name(name):
            raise symbol._fault(f"{name!r} is not a valid {symbol._KIND} name")
        if len(full_name) > _MAX_NAME_LENGTH:
            raise Fault(f"a full name is longer than {MAX_NAME_LENGTH} characters", "", record)
        first = self.symbols.setdefault(full_name, symbol)
        if first is not symbol:
            raise _redefinition(symbol, first)
        if record.options is not None:
            self._symbols_with_options.append(symbol)

    def _check_against_other_files(self) -> None:
        draft, published, names = self.draft, self.draft.published, self.symbols.keys()
        for table in (draft.symbols, draft.packages, published.symbols, published.packages):
            if not names.isdisjoint(table.keys()):
                self._refuse_clash()

    def _refuse_clash(self) -> None:
        draft = self.draft
        for name, symbol in self.symbols.items():
            if first := draft.find_symbol(name):
                raise _redefinition(symbol, first)
            if user := draft.find_package(name):
                reason = f"this name is already a package in {printable(user.name)}"
                raise symbol._fault(reason, other_file=user.name)

    def _messages(self, records: Any, prefix: str, parent: Any, depth: int) -> Any:
        if not records:
            return _NOTHING
        inherited = self.file._features if parent is None else parent._features
        messages = []
        for index, record in enumerate(records):
            message = self._new(self._message_class, record, prefix)
            message.containing_type = parent
            message._index = index
            message._record = record
            message._features = inherited
            message.is_map_entry = message.is_message_set = False
            message.is_placeholder = self._is_placeholder
            if record.options:
                options = read(MessageOptions, record.options)
                message._features = inherit(inherited, options)
                message.is_map_entry = bool(options.map_entry)
                message.is_message_set = bool(options.message_set_wire_format)
            if depth > MAX_NESTING:
                raise message._fault(TOO_DEEPLY_NESTED)
            self._claim(message, record, message.full_name)
            self.messages.append(message)
            self._members(message, depth)
            messages.append(message)
        return DescriptorSequence(messages)

    def _members(self, message: Any, depth: int) -> None:
        record, features, prefix = message._record, message._features, f"{message.full_name}."
        oneofs = self._oneofs(record.oneof_decl, prefix, message)
        message.oneofs = DescriptorSequence(oneofs) if oneofs else _NOTHING
        message.fields = self._fields(record.field, prefix, None, features, oneofs)
        for oneof in oneofs:
            oneof.fields = self._members_class(oneof.fields)
        message.enum_types = self._enums(record.enum_type, prefix, message, features)
        message.extensions = self._fields(record.extension, prefix, message, features, None)
        message.nested_types = self._messages(record.nested_type, prefix, message, depth + 1)

    def _oneofs(self, records: Any, prefix: str, message: Any) -> list[Any]:
        oneofs = []
        for index, record in enumerate(records):
            oneof = self._new(self._oneof_class, record, prefix)
            oneof.containing_type = message
            oneof.index = index
            oneof._record = record
            oneof._features = message._features
            if record.options:
                oneof._features = inherit(message._features, read(OneofOptions, record.options))
            oneof.fields = []
            self._claim(oneof, record, oneof.full_name)
            oneofs.append(oneof)
        return oneofs

    def _fields(
        self, records: Any, prefix: str, scope: Any, inherited: Features, oneofs: list[Any] | None
    ) -> Any:
        """Declare a message's fields, given its oneofs, or else the extensions in a scope."""
        if not records:
            return _NOTHING
        fields = []
        for index, record in enumerate(records):
            field = self._new(self._field_class, record, prefix)
            field.index = index
            field.number = record.number
            field.is_extension = oneofs is None
            field.is_repeated = record.label == _LABEL_REPEATED
            field.extension_scope = scope
            field.containing_oneof = None
            field._record = record
            field._features = inherited
            if record.oneof_index is not None:
                if oneofs is None or not 0 <= record.oneof_index < len(oneofs):
                    reason = f"there is no oneof with index {record.oneof_index} for this field"
                    raise field._fault(reason, "type")
                oneof = oneofs[record.oneof_index]
                oneof.fields.append(field)
                field.containing_oneof = oneof
                field._features = oneof._features
            if record.options:
                options = read(FieldOptions, record.options)
                field._features = self._field_features(field._features, options)
            self._claim(field, record, field.full_name)
            fields.append(field)
        if oneofs is None:
            self.extensions += fields
            return DescriptorSequence(fields)
        return self._members_class(fields)

    def _field_features(self, inherited: Features, options: FieldOptions) -> Features:
        if options.packed is None or self.file._edition >= EDITION_2023:
            return inherit(inherited, options)
        return with_packing(inherited, bool(options.packed))

    def _enums(self, records: Any, prefix: str, parent: Any, inherited: Features) -> Any:
        if not records:
            return _NOTHING
        enums = []
        for index, record in enumerate(records):
            enum = self._new(self._enum_class, record, prefix)
            enum.containing_type = parent
            enum._index = index
            enum._record = record
            enum._features = inherited
            if record.options:
                enum._features = inherit(inherited, read(EnumOptions, record.options))
            enum.is_closed = enum._features.enum_type == CLOSED
            enum.is_placeholder = self._is_placeholder
            self._claim(enum, record, enum.full_name)
            enum.values = self._values(record.value, prefix, enum)
            enums.append(enum)
        self.enums += enums
        return DescriptorSequence(enums)

    def _values(self, records: Any, prefix: str, enum: Any) -> Any:
        values = []
        for index, record in enumerate(records):
            value = self._new(self._value_class, record, prefix)
            value.type = enum
            value.index = index
            value.number = record.number
            value._record = record
            self._claim(value, record, value.full_name)
            values.append(value)
        return self._members_class(values)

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
        for symbol in (service, *methods):
            self._claim(symbol, symbol._record, symbol.full_name)
        return service


def _describe(symbol: Symbol) -> str:
    return f"defined as {symbol._kind_with_article} in {printable(symbol.file.name)}"


def _redefinition(symbol: Symbol, first: Symbol) -> Fault:
    reason = f"this name is already {_describe(first)}"
    if isinstance(symbol, EnumValueDescriptor) and getattr(first, "type", None) is not symbol.type:
        reason += "; enum values share the scope around their enum"
    return symbol._fault(reason, other_file=first.file.name)
