"""The .pyi file that tells a type checker what a typed module's dynamic classes have."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dynproto.descriptor import (
    Descriptor,
    EnumDescriptor,
    EnumValueDescriptor,
    FieldDescriptor,
    FileDescriptor,
)
from dynproto.descriptor._base import Element, Symbol
from dynproto.reflection import DynamicMessage, GetMessageClass
from dynproto.reflection._fields.enums import EnumType
from dynproto.schema._export.python_names import docstring, free_name, is_spellable

_INDENT = "    "
_WIDTH = 100
# A schema may give a member the name of one that `int` or a helper class has.
_SETTINGS = [
    '# mypy: disable-error-code="assignment, override"',
    "# pyright: reportIncompatibleMethodOverride=false, reportIncompatibleVariableOverride=false",
    "# pyright: reportSelfClsParameterName=false",
    "# ruff: noqa",
]
# For a user who puts the package's own folder on the path.
_MAY_HAVE_NO_ROOT = "  # type: ignore[import-not-found, misc, unused-ignore]"
_SCALARS = {
    FieldDescriptor.CPPTYPE_DOUBLE: "float",
    FieldDescriptor.CPPTYPE_FLOAT: "float",
    FieldDescriptor.CPPTYPE_BOOL: "bool",
    FieldDescriptor.CPPTYPE_STRING: "str",
}
_HAS_METHODS = ("Any", "Duration", "FieldMask", "ListValue", "Struct", "Timestamp")
_ALSO_TAKES = {"Timestamp": "Datetime", "Duration": "Timedelta", "ListValue": "List"}
_MOST_LITERALS = 200

_Type = Descriptor | EnumDescriptor


class Module:
    """A file's place in the package, and what its module calls each thing that it defines."""

    def __init__(self, file: FileDescriptor, path: tuple[str, ...]) -> None:
        self.file = file
        self.path = path
        values = [value for enum in file._enum_types for value in enum.values]
        top: list[Symbol] = [*file._enum_types, *values, *file._message_types, *file._extensions]
        self.types = _types_in(file)
        taken = {"DESCRIPTOR", *(symbol.name for symbol in top)}

        def claim(wanted: str) -> str:
            taken.add(name := free_name(wanted, taken))
            return name

        self.names = {
            each: each.name
            if is_spellable(each.name) and each.name != "DESCRIPTOR"
            else claim(each.name)
            for each in top
        }
        # A nested type that is no attribute of its parent is declared apart, in the stub alone.
        self.apart = {
            each: claim(f"_{each.containing_type.name}_{each.name}")
            for each in self.types
            if each.containing_type and not _is_attribute(each.containing_type, each.name)
        }

    def spelling(self, target: _Type) -> str:
        if target.containing_type is None:
            return self.names[target]
        return self.apart.get(target) or f"{self.spelling(target.containing_type)}.{target.name}"


def _types_in(file: FileDescriptor) -> list[_Type]:
    types: list[_Type] = [*file._enum_types, *file._message_types]
    for each in types:
        if isinstance(each, Descriptor):
            types += [*each.enum_types, *each.nested_types]
    return types


def _is_attribute(message: Descriptor, name: str) -> bool:
    """Whether the class gives this member by name, which a method would prevent."""
    own = name in vars(GetMessageClass(message))
    return own and is_spellable(name) and name not in _MACHINERY


_MACHINERY = {"DESCRIPTOR", "_layout_", *dir(DynamicMessage)}


def stub_text(module: Module, modules: Mapping[FileDescriptor, Module]) -> str:
    return "".join(f"{line.rstrip()}\n" for line in _Stub(module, modules).lines())


class _Value(NamedTuple):
    """The type that reading gives, and the types that writing takes."""

    read: str
    written: str


class _Stub:
    def __init__(self, module: Module, modules: Mapping[FileDescriptor, Module]) -> None:
        self._module = module
        self._modules = modules
        self._members = {name for each in module.types for name in _member_names(each)}
        self._taken = {*self._members, *module.names.values(), *module.apart.values()}
        # Each import statement, up to its `as`, and the name that follows.
        self._imports: dict[str, str] = {}

    def lines(self) -> list[str]:
        module = self._module
        body = [f"DESCRIPTOR: {self._static('File')}"]
        for symbol, name in module.names.items():
            body += self._declaration(symbol, name)
        for hidden, name in module.apart.items():
            body += self._declaration(hidden, name)
        from_root = f"from {'.' * len(module.path)}"
        imports = [
            f"{statement} as {name}" + _MAY_HAVE_NO_ROOT * statement.startswith(from_root)
            for statement, name in sorted(self._imports.items())
        ]
        return [*_SETTINGS, *_comments(module.file), "", *imports, "", *body]

    def _imported(self, statement: str, wanted: str) -> str:
        if statement not in self._imports:
            self._imports[statement] = free_name(wanted, self._taken)
            self._taken.add(self._imports[statement])
        return self._imports[statement]

    def _static(self, name: str) -> str:
        return f"{self._imported('import dynproto.typed.static', '_static')}.{name}"

    def _typing(self, name: str) -> str:
        return f"{self._imported('import typing', '_typing')}.{name}"

    def _builtin(self, name: str) -> str:
        is_hidden = name in self._taken
        return f"{self._imported('import builtins', '_builtins')}.{name}" if is_hidden else name

    def _reference(self, target: _Type) -> str:
        home = self._modules[target.file]
        spelling = home.spelling(target)
        if home is self._module and spelling.partition(".")[0] not in self._members:
            return spelling
        here, there = self._module.path[:-1], home.path[:-1]
        shared = 0
        while shared < min(len(here), len(there)) and here[shared] == there[shared]:
            shared += 1
        package = "." * (len(here) - shared + 1) + ".".join(there[shared:])
        module = self._imported(f"from {package} import {home.path[-1]}", f"_{home.path[-1]}")
        return f"{module}.{spelling}"

    def _declaration(self, symbol: Symbol, name: str) -> list[str]:
        if isinstance(symbol, Descriptor):
            return self._class(symbol, name, self._bases(symbol), self._message_body(symbol))
        if isinstance(symbol, EnumDescriptor):
            return self._class(symbol, name, self._static("Enum"), self._enum_body(symbol))
        if isinstance(symbol, EnumValueDescriptor):
            kind = f"{self._typing('Final')}[{self._reference(symbol.type)}]"
        elif isinstance(symbol, FieldDescriptor) and not symbol.is_extension:
            value = self._field(symbol)
            is_plain = value.read == value.written
            kind = value.read if is_plain else f"{self._static('Field')}[{', '.join(value)}]"
        else:
            kind = f"{self._typing('Final')}[{self._static('Extension')}]"
        return [f"{name}: {kind}", *_comments(symbol)]

    def _class(self, symbol: Symbol, name: str, bases: str, members: Iterator[str]) -> list[str]:
        body = [*_comments(symbol), *members] or ["..."]
        return ["", f"class {name}({bases}):", *(_INDENT + line for line in body), ""]

    def _bases(self, message: Descriptor) -> str:
        name = message.well_known_name
        bases = [f"{name}Methods", "Message"] if name in _HAS_METHODS else ["Message"]
        return ", ".join(map(self._static, bases))

    def _enum_body(self, enum: EnumDescriptor) -> Iterator[str]:
        for value in enum.values:
            if is_spellable(value.name) and not hasattr(EnumType, value.name):
                yield from self._declaration(value, value.name)

    def _message_body(self, message: Descriptor) -> Iterator[str]:
        members = _members(message)
        for name, member in members.items():
            if _is_attribute(message, name):
                yield from self._declaration(member, name)
        for name in _number_names(message):
            if name not in members and _is_attribute(message, name):
                yield f"{name}: {self._typing('Final')}[{self._builtin('int')}]"
        yield from self._constructor(message)

    def _constructor(self, message: Descriptor) -> Iterator[str]:
        fields = [field for field in message.fields if is_spellable(field.name)]
        first = free_name("self", message.fields_by_name)
        keywords = [f"{f.name}: {self._field(f).written} | None = ..." for f in fields]
        plain = _signature([first, "/", "*", *keywords] if keywords else [first, "/"])
        if len(fields) == len(message.fields) and not message.is_extendable:
            yield from plain
            return
        # `from` and "[an.extension]" can only come in `**{...}`, which alone can be taken to hold
        # a keyword that nobody writes.
        unknown, overload = self._static("Unknown"), f"@{self._typing('overload')}"
        unwritten = free_name("_from_a_mapping", message.fields_by_name)
        yield from (overload, *plain, overload)
        yield from _signature(["self", "/", "*", f"{unwritten}: {unknown}", f"**fields: {unknown}"])

    def _field(self, field: FieldDescriptor) -> _Value:
        if field.map_key and field.map_value:
            key, value = self._value(field.map_key).read, self._value(field.map_value)
            return _Value(
                f"{self._static('Map')}[{key}, {', '.join(value)}]",
                f"{self._typing('Mapping')}[{key}, {value.written}]",
            )
        value = self._value(field)
        if not field.is_repeated:
            return value
        container = self._static("RepeatedMessages" if field.message_type else "Repeated")
        return _Value(
            f"{container}[{', '.join(value)}]", f"{self._typing('Iterable')}[{value.written}]"
        )

    def _value(self, field: FieldDescriptor) -> _Value:
        message, enum = field.message_type, field.enum_type
        if message is not None and message.is_placeholder:
            return _Value(self._static("Unknown"), self._static("Unknown"))
        if message is not None:
            others = ["Dict", *filter(None, [_ALSO_TAKES.get(message.well_known_name)])]
            name = self._reference(message)
            return _Value(name, " | ".join([name, *map(self._static, others)]))
        if enum is not None and not enum.is_placeholder:
            return _Value(self._reference(enum), f"{self._builtin('int')} | {self._names(enum)}")
        is_bytes = field.type == field.TYPE_BYTES
        name = self._builtin("bytes" if is_bytes else _SCALARS.get(field.cpp_type, "int"))
        return _Value(name, name)

    def _names(self, enum: EnumDescriptor) -> str:
        if len(enum.values) > _MOST_LITERALS:
            return self._builtin("str")
        names = ", ".join(f'"{value.name}"' for value in enum.values)
        return f"{self._typing('Literal')}[{names}]"


def _members(message: Descriptor) -> dict[str, Symbol]:
    values = [value for enum in message.enum_types for value in enum.values]
    types: list[Symbol] = [*message.enum_types, *values, *message.nested_types]
    return {member.name: member for member in (*types, *message.extensions, *message.fields)}


def _number_names(message: Descriptor) -> list[str]:
    fields = (*message.fields, *message.extensions)
    return list(dict.fromkeys(f"{field.name.upper()}_FIELD_NUMBER" for field in fields))


def _member_names(scope: _Type) -> list[str]:
    if isinstance(scope, EnumDescriptor):
        return list(scope.values_by_name)
    return [*_members(scope), *_number_names(scope)]


def _comments(element: Element) -> list[str]:
    return docstring(
        "\n".join(filter(None, (element.leading_comments, element._trailing_comments)))
    )


def _signature(parameters: list[str]) -> list[str]:
    line = f"def __init__({', '.join(parameters)}) -> None: ..."
    if len(line) + len(_INDENT) <= _WIDTH:
        return [line]
    return ["def __init__(", *(f"{_INDENT}{each}," for each in parameters), ") -> None: ..."]
