"""Interprets option statements: finds the field that each one names, and encodes its value."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from dynproto._support.errors import NotFoundError
from dynproto.descriptor import Descriptor, FieldDescriptor, FileDescriptor, default_pool
from dynproto.descriptor._fault import Fault, printable
from dynproto.descriptor._linking.declaring import Declarations
from dynproto.descriptor._linking.placeholders import placeholder_file
from dynproto.descriptor._linking.scopes import Scopes
from dynproto.descriptor._linking.tables import Draft
from dynproto.descriptor._serialized import records
from dynproto.schema._compiler.option_values import (
    BadValue,
    encode_message,
    encode_scalar,
    read_literal,
)
from dynproto.schema._compiler.tree import NamePart, OptionStatement, Tree

_OPTIONS_NAMES = {
    records.FileRecord: "FileOptions",
    records.MessageRecord: "MessageOptions",
    records.FieldRecord: "FieldOptions",
    records.OneofRecord: "OneofOptions",
    records.EnumRecord: "EnumOptions",
    records.EnumValueRecord: "EnumValueOptions",
    records.RangeRecord: "ExtensionRangeOptions",
    records.ServiceRecord: "ServiceOptions",
    records.MethodRecord: "MethodOptions",
}
_NEEDED_TO_LINK = frozenset(("features", "packed", "message_set_wire_format", "debug_redact"))

_Path = tuple[int, ...]


def interpret_options_for_linking(tree: Tree) -> None:
    """Set the standard options that decide how a file is linked and its messages are laid out."""
    interpreter = _Interpreter(tree, None)
    for record, statements in tree.options.items():
        needed = [
            each
            for each in statements
            if each.name[0].text in _NEEDED_TO_LINK and not any(part[1] for part in each.name)
        ]
        options_type = default_pool._options_type(_OPTIONS_NAMES[type(record)])
        record.options = interpreter.encode(record, needed, options_type, "")


def interpret_options(declared: Declarations, tree: Tree) -> None:
    """Set all options, in a file that is linked and published."""
    file = declared.file
    imports = list(_option_imports(file, declared.draft))
    interpreter = _Interpreter(tree, Scopes(file, declared.draft, imports), file)
    for record, kind, element in declared.option_holders():
        if statements := tree.options.get(record):
            options_type = file.pool._options_type(kind.__name__)
            record.options = interpreter.encode(record, statements, options_type, element)


def _option_imports(file: FileDescriptor, draft: Draft) -> Iterator[FileDescriptor]:
    for name in file._record.option_dependency:
        imported = draft.find_file(name)
        if imported is None and not file.pool._allow_unresolved:
            reason = f"missing import: {printable(name)}"
            raise Fault(reason, "", file._record, f"import {name}", missing_imports=[name])
        yield imported or placeholder_file(file.pool, name)


class _Interpreter:
    """Before linking there are no scopes and no file, and only standard options can be named."""

    def __init__(
        self, tree: Tree, scopes: Scopes | None, file: FileDescriptor | None = None
    ) -> None:
        self._tree = tree
        self._scopes = scopes
        self._file = file

    def encode(
        self,
        record: records.ElementRecord,
        statements: Sequence[OptionStatement],
        options_type: Descriptor,
        element: str,
    ) -> bytes:
        encoded = []
        already_set: set[_Path] = set()
        for statement in statements:
            try:
                fields = self._fields_named(statement, options_type, element)
                if fields:
                    encoded.append(self._encode_statement(statement, fields, already_set))
                    self._mark(record, fields, statement.offset)
            except BadValue as error:
                reason = f"option {statement.spelling}: {error.reason}"
                raise self._tree.source.error(reason, error.offset, element, error.hint) from None
        return b"".join(encoded)

    def _mark(self, record: records.Record, fields: list[FieldDescriptor], offset: int) -> None:
        """Note where an option stands, for validation's errors."""
        names = ("option", *(field.name for field in fields))
        for part in accumulate(names, "{} {}".format):
            self._tree.places.setdefault((record, part), offset)

    def _fields_named(
        self, statement: OptionStatement, message: Descriptor, element: str
    ) -> list[FieldDescriptor]:
        """Return the fields along an option's name; none if a missing import may define it."""
        fields: list[FieldDescriptor] = []
        offset = statement.offset
        for part in statement.name:
            if fields:
                message = _inner_type(fields[-1], offset)
            field = self._field_named(part, message, element, offset)
            target = (field.message_type or field.enum_type) if field else None
            if field is None or (target is not None and target.is_placeholder):
                return []
            fields.append(field)
        if statement.name[0].text == "uninterpreted_option":
            raise BadValue("this name is reserved", offset)
        if statement.name[0] == ("features", False) and fields[-1].file is self._file:
            raise BadValue("a feature cannot be used in the file that defines it", offset)
        return fields

    def _field_named(
        self, part: NamePart, message: Descriptor, element: str, offset: int
    ) -> FieldDescriptor | None:
        if not part.is_extension or self._scopes is None or self._file is None:
            try:
                return message.fields_by_name[part.text]
            except NotFoundError as error:
                raise BadValue(error.reason, offset, error.hint) from None
        # A file's options are looked up from inside its package.
        user = element or f"{self._file.package}."
        symbol = self._scopes.find(part.text, user)
        if symbol is None:
            if self._scopes.lacks_imports:
                return None
            reason, hint = self._scopes.why_not_found(part.text, user)
            raise BadValue(reason, offset, hint)
        if isinstance(symbol, FieldDescriptor) and symbol.containing_type is message:
            return symbol
        raise BadValue(f"{symbol.full_name} does not extend {message.full_name}", offset)

    def _encode_statement(
        self, statement: OptionStatement, fields: list[FieldDescriptor], already_set: set[_Path]
    ) -> bytes:
        *outer_fields, field = fields
        path = tuple(each.number for each in fields)
        if path in already_set and not field.is_repeated:
            raise BadValue("it is already set", statement.offset)
        already_set.update(path[:count] for count in range(1, len(path) + 1))
        if field.message_type is None:
            data = encode_scalar(field, statement.value)
        else:
            message = read_literal(field.message_type, statement.value, self._scopes)
            data = encode_message(field, message.SerializePartialToString())
            if not field.is_repeated:
                already_set.update(_paths_set_in(message, path))
        for outer in reversed(outer_fields):
            data = encode_message(outer, data)
        return data


def _inner_type(field: FieldDescriptor, offset: int) -> Descriptor:
    if field.message_type is None:
        raise BadValue(f"{field.name} is not a message, so it has no fields", offset)
    if field.is_repeated:
        raise BadValue(f"{field.name} is repeated, so set each one whole, in braces", offset)
    return field.message_type


def _paths_set_in(message: Any, path: _Path) -> Iterator[_Path]:
    for field, value in message.ListFields():
        yield (*path, field.number)
        if field.message_type is not None and not field.is_repeated:
            yield from _paths_set_in(value, (*path, field.number))
