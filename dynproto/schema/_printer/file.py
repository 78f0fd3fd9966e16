"""Writes the statements of a file."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from dynproto.descriptor import (
    Descriptor,
    EnumDescriptor,
    FieldDescriptor,
    FileDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
    _constants,
)
from dynproto.descriptor._base import Element, Symbol
from dynproto.descriptor._names import json_name_of
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import EnumOptions
from dynproto.schema._printer.members import Member, in_source_order, is_group
from dynproto.schema._printer.options import OptionWriter, scalar
from dynproto.schema._printer.references import References
from dynproto.schema._printer.stripped import stripped_features
from dynproto.schema._printer.text import Page, Statement, indented, is_identifier, name, quoted
from dynproto.wire import MAX_FIELD_NUMBER

_UNSTABLE_NAMES = _constants.SCALAR_NAMES | {
    number: name for name, number in _constants.UNSTABLE_SCALAR_TYPES.items()
}
_SYNTAXES = {
    _constants.EDITION_PROTO2: 'syntax = "proto2";',
    _constants.EDITION_PROTO3: 'syntax = "proto3";',
    **{number: f'edition = "{name}";' for number, name in _constants.EDITION_NAMES.items()},
}
_VISIBILITIES = {_constants.VISIBILITY_LOCAL: "local ", _constants.VISIBILITY_EXPORT: "export "}
# The field numbers of FileDescriptorProto, which begin the paths of comments.
_PACKAGE, _IMPORT, _SYNTAX, _EDITION, _OPTION_IMPORT = 2, 3, 12, 14, 15


def print_file(file: FileDescriptor) -> str:
    return _Printer(file).run()


class _Printer:
    def __init__(self, file: FileDescriptor) -> None:
        self._file = file
        self._edition = file._record.edition if file._record.syntax == "editions" else None
        self._page = Page(file._record.source_code_info)
        self._references = References(file)
        self._options = OptionWriter(file.pool, self._references)
        self._stripped = stripped_features(file)

    def run(self) -> str:
        file, page = self._file, self._page
        syntax = _SYNTAXES[self._edition or file._edition]
        page.statement(syntax, (_EDITION,) if page.has_comments((_EDITION,)) else (_SYNTAX,))
        page.gap()
        if file.package:
            page.statement(f"package {name(file.package)};", (_PACKAGE,))
            page.gap()
        self._imports()
        self._option_statements(file)
        for enum in file._enum_types:
            self._enum(enum)
        self._members(in_source_order(file._message_types, (), file._extensions))
        for service in file._services:
            self._service(service)
        return page.text()

    def _imports(self) -> None:
        record = self._file._record
        modifiers = {
            **dict.fromkeys(record.weak_dependency, "weak "),
            **dict.fromkeys(record.public_dependency, "public "),
        }
        for path, index in {path: index for index, path in enumerate(record.dependency)}.items():
            self._page.statement(
                f"import {modifiers.get(index, '')}{quoted(path)};", (_IMPORT, index)
            )
        for path in self._file._unlisted_imports:
            self._page.statement(f"import {quoted(path)};")
        for index, path in enumerate(record.option_dependency):
            self._page.statement(f"import option {quoted(path)};", (_OPTION_IMPORT, index))
        self._page.gap()

    def _options_of(self, element: Element) -> list[str]:
        user = element.full_name if isinstance(element, Symbol) else self._file.package
        found = self._options.statements(element._OPTIONS.__name__, element._record.options, user)
        options = self._writable(found)
        if stripped := self._stripped.get(element):
            return [*(each for each in options if each != "features = {}"), *stripped]
        return options

    def _writable(self, statements: list[Statement]) -> list[str]:
        """Return the texts of the statements, except those that are written here as comments."""
        for statement in statements:
            if statement.is_remark:
                self._page.remark(statement.text)
        return [statement.text for statement in statements if not statement.is_remark]

    def _option_statements(self, element: Element) -> None:
        for option in self._options_of(element):
            self._page.statement(f"option {option};")
        self._page.gap()

    def _with_options(self, text: str, options: list[str]) -> str:
        if not options:
            return text
        line = f"{text} [{', '.join(options)}]"
        if len(line) < self._page.room and "\n" not in line:
            return line
        return f"{text} [\n" + ",\n".join(map(indented, options)) + "\n]"

    def _members(self, members: Iterable[Member]) -> None:
        for extendee, run in groupby(members, _extendee_of):
            first, *rest = run
            if extendee is None:
                for member in (first, *rest):
                    self._member(member)
                continue
            spelling = self._references.type_name(extendee, first.full_name, in_field=False)
            with self._page.block(f"extend {spelling}"):
                for member in (first, *rest):
                    self._member(member)

    def _member(self, member: Member) -> None:
        if isinstance(member, FieldDescriptor):
            self._field(member)
        elif isinstance(member, OneofDescriptor):
            with self._page.block(f"oneof {name(member.name)}", member._path):
                self._option_statements(member)
                for field in member.fields:
                    self._field(field)
        else:
            with self._page.block(_heading("message", member), member._path):
                self._message_body(member)

    def _message_body(self, message: Descriptor) -> None:
        self._option_statements(message)
        for enum in message.enum_types:
            self._enum(enum)
        self._members(in_source_order(message.nested_types, message.fields, message.extensions))
        self._page.gap()
        largest = _constants.MAX_INT32 - 1 if message.is_message_set else MAX_FIELD_NUMBER
        for span in message._record.extension_range:
            found = self._options.statements(
                "ExtensionRangeOptions", span.options, message.full_name
            )
            text = f"extensions {_span(span.start, span.end - 1, largest)}"
            self._page.statement(f"{self._with_options(text, self._writable(found))};")
        spans = [
            _span(each.start, each.end - 1, largest) for each in message._record.reserved_range
        ]
        self._reserved(spans, message._record.reserved_name)

    def _reserved(self, spans: list[str], names: Sequence[str]) -> None:
        if self._edition is None:
            spellings = [quoted(each) for each in names]
        else:
            spellings = [each for each in names if is_identifier(each)]
            for each in names:
                if not is_identifier(each):
                    self._page.remark(f"Also reserved: {quoted(each)}")
        for items in filter(None, (spans, spellings)):
            line = ", ".join(items)
            for each in [line] if len(f"reserved {line};") <= self._page.room else items:
                self._page.statement(f"reserved {each};")

    def _field(self, field: FieldDescriptor) -> None:
        options = [*self._pseudo_options(field), *self._options_of(field)]
        group = field.message_type if is_group(field) else None
        declared = (
            f"group {name(group.name)}" if group else f"{self._type(field)} {name(field.name)}"
        )
        text = self._with_options(f"{self._label(field)}{declared} = {field.number}", options)
        if group is None:
            self._page.statement(f"{text};", field._path)
            return
        with self._page.block(
            text, group._path if self._page.has_comments(group._path) else field._path
        ):
            self._message_body(group)

    def _pseudo_options(self, field: FieldDescriptor) -> list[str]:
        options = []
        declared = field._record.default_value
        if declared is not None and field._record.type_name:
            options.append(f"default = {name(declared)}")
        elif declared is not None:
            options.append(f"default = {scalar(field, field.default_value)}")
        if field.json_name != json_name_of(field.name) and not field.is_extension:
            options.append(f"json_name = {quoted(field._record.json_name or '')}")
        return options

    def _label(self, field: FieldDescriptor) -> str:
        if field.is_repeated:
            return "" if field.is_map else "repeated "
        if field._record.proto3_optional:
            return "optional "
        if self._file._edition != _constants.EDITION_PROTO2 or field.containing_oneof:
            return ""
        return "required " if field.is_required else "optional "

    def _type(self, field: FieldDescriptor) -> str:
        if (key := field.map_key) and (value := field.map_value):
            return f"map<{self._type(key)}, {self._type(value)}>"
        target = field.message_type or field.enum_type
        if target is None:
            is_unstable = self._edition == _constants.EDITION_UNSTABLE
            return (_UNSTABLE_NAMES if is_unstable else _constants.SCALAR_NAMES)[field.type]
        return self._references.type_name(target, field.full_name, in_field=True)

    def _enum(self, enum: EnumDescriptor) -> None:
        with self._page.block(_heading("enum", enum), enum._path):
            if len(enum.values_by_number) < len(enum.values) and not _allows_aliases(enum):
                self._page.statement("option allow_alias = true;")
            self._option_statements(enum)
            for value in enum.values:
                text = f"{name(value.name)} = {value.number}"
                self._page.statement(
                    f"{self._with_options(text, self._options_of(value))};", value._path
                )
            self._page.gap()
            spans = [
                _span(r.start, r.end, _constants.MAX_INT32) for r in enum._record.reserved_range
            ]
            self._reserved(spans, enum._record.reserved_name)

    def _service(self, service: ServiceDescriptor) -> None:
        with self._page.block(f"service {name(service.name)}", service._path):
            self._option_statements(service)
            for method in service.methods:
                self._method(method)

    def _method(self, method: MethodDescriptor) -> None:
        request, reply = (
            "stream " * streams + self._references.type_name(each, method.full_name, in_field=False)
            for streams, each in (
                (method.client_streaming, method.input_type),
                (method.server_streaming, method.output_type),
            )
        )
        text = f"rpc {name(method.name)}({request}) returns ({reply})"
        # Braces give a method options, even with nothing between them.
        if method.has_options:
            with self._page.block(text, method._path, spaced=False):
                self._option_statements(method)
        else:
            self._page.statement(f"{text};", method._path)


def _extendee_of(member: Member) -> Descriptor | None:
    is_extension = isinstance(member, FieldDescriptor) and member.is_extension
    return member.containing_type if is_extension else None


def _allows_aliases(enum: EnumDescriptor) -> bool:
    return read(EnumOptions, enum._record.options).allow_alias is not None


def _heading(keyword: str, element: Descriptor | EnumDescriptor) -> str:
    return f"{_VISIBILITIES.get(element._record.visibility, '')}{keyword} {name(element.name)}"


def _span(first: int, last: int, largest: int) -> str:
    # protobuf.js writes the end of a range one too low.
    if first >= last:
        return str(first)
    return f"{first} to {'max' if last == largest else last}"
