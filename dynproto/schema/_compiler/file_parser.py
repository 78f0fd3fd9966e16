"""The grammar of a file's top level: syntax, package, imports and services."""

import re

from dynproto.descriptor._constants import (
    EDITION_2024,
    EDITION_NAMES,
    EDITION_PROTO2,
    EDITION_PROTO3,
    RELEASED_EDITIONS,
)
from dynproto.descriptor._serialized.records import FileRecord, MethodRecord, ServiceRecord
from dynproto.schema._compiler.comments import refuse_nested_comments
from dynproto.schema._compiler.cursor import Cursor, append
from dynproto.schema._compiler.option_parser import option_statement
from dynproto.schema._compiler.source import Source
from dynproto.schema._compiler.tree import Import, Tree
from dynproto.schema._compiler.type_parser import declaration

_EDITIONS = {
    "syntax": {"proto2": EDITION_PROTO2, "proto3": EDITION_PROTO3},
    "edition": {name: number for number, name in EDITION_NAMES.items()},
}
_ABSOLUTE_OR_ODD = re.compile(r"^[A-Za-z]:|[\\\0]|(?:^|/)\.{0,2}(?:/|\Z)")
# A NUL, or half of a UTF-16 pair that does not stand for an undecodable byte.
_NOT_TEXT = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


def parse_file(source: Source) -> Tree:
    if found := _NOT_TEXT.search(source.text):
        reason = f"{found[0]!r} cannot be in a .proto file; if this is UTF-16, save it as UTF-8"
        raise source.error(reason, found.start())
    refuse_nested_comments(source)
    cursor = Cursor(Tree(source))
    file = cursor.tree.file
    if cursor.tokens.token in _EDITIONS:
        _syntax(cursor, file)
    while keyword := cursor.tokens.token:
        if keyword == "package":
            _package(cursor, file)
        elif keyword == "import":
            _import(cursor, file)
        elif keyword == "service":
            append(file, "service", _service(cursor))
        elif keyword in _EDITIONS:
            raise cursor.error(f"`{keyword}` must be the file's first statement")
        elif not declaration(cursor, file, 0):
            raise cursor.unexpected("a top-level statement such as `message`")
    return cursor.tree


def _syntax(cursor: Cursor, file: FileRecord) -> None:
    cursor.keep_comment(file)
    cursor.mark(file, "name")
    keyword = cursor.tokens.advance()
    cursor.expect("=")
    place = cursor.tokens.start
    name = cursor.text("a string")
    if name not in _EDITIONS[keyword]:
        known = RELEASED_EDITIONS if keyword == "edition" else "proto2 and proto3"
        raise cursor.error(f"the {keyword} {name!r} is not supported; {known} are", place)
    cursor.expect(";")
    cursor.edition = _EDITIONS[keyword][name]
    if cursor.uses_editions:
        file.syntax, file.edition = "editions", cursor.edition
    elif cursor.edition == EDITION_PROTO3:
        file.syntax = name


def _package(cursor: Cursor, file: FileRecord) -> None:
    if file.package:
        raise cursor.error("a file has only one package")
    cursor.expect("package")
    cursor.mark(file, "package")
    file.package = cursor.dotted_name("a package name")
    cursor.expect(";")


def _import(cursor: Cursor, file: FileRecord) -> None:
    tokens, source = cursor.tokens, cursor.tree.source
    place = tokens.start
    cursor.expect("import")
    modifier = tokens.advance() if tokens.token in ("public", "weak", "option") else ""
    if modifier == "option" and cursor.edition < EDITION_2024:
        raise cursor.error("`import option` needs edition 2024", place)
    if modifier == "weak" and cursor.edition >= EDITION_2024:
        raise cursor.error("edition 2024 replaces `import weak` by `import option`", place)
    if modifier != "option" and file.option_dependency:
        raise cursor.error("`import option` must come after the other imports", place)
    name = cursor.text("a file name in quotes")
    if _ABSOLUTE_OR_ODD.search(name):
        reason = "must be a relative path with no '.' or '..' in it, and single forward slashes"
        raise cursor.error(f"the import {name!r} {reason}", place)
    cursor.expect(";")
    if modifier in ("public", "weak"):
        append(file, f"{modifier}_dependency", len(file.dependency))
    append(file, "option_dependency" if modifier == "option" else "dependency", name)
    cursor.tree.places[file, f"import {name}"] = place
    line, column = source.locate(place)
    cursor.tree.imports.append(Import(name, line, column, source.line_at(place)))


def _service(cursor: Cursor) -> ServiceRecord:
    service = ServiceRecord()
    cursor.keep_comment(service)
    cursor.expect("service")
    cursor.name_of(service, "a name for the service")
    for keyword in cursor.block(service):
        if keyword == "option":
            option_statement(cursor, service)
        elif not cursor.accept(";"):
            append(service, "method", _method(cursor))
    return service


def _method(cursor: Cursor) -> MethodRecord:
    method = MethodRecord()
    cursor.keep_comment(method)
    cursor.expect("rpc")
    cursor.name_of(method, "a name for the method")
    _method_type(cursor, method, "input_type", "client_streaming")
    cursor.expect("returns")
    _method_type(cursor, method, "output_type", "server_streaming")
    if cursor.tokens.token != "{":
        cursor.end_head(method, ";")
        return method
    # protoc gives a method with a body options, even empty ones.
    method.options = b""
    for _ in cursor.block(method):
        if not cursor.accept(";"):
            option_statement(cursor, method)
    return method


def _method_type(cursor: Cursor, method: MethodRecord, attribute: str, streaming: str) -> None:
    cursor.expect("(")
    if cursor.accept("stream"):
        setattr(method, streaming, 1)
    cursor.mark(method, attribute)
    setattr(method, attribute, cursor.message_name())
    cursor.expect(")")
