"""The grammar of messages, enums and `extend` blocks."""

from dynproto.descriptor._constants import (
    EDITION_2024,
    MAX_INT32,
    MAX_NESTING,
    TOO_DEEPLY_NESTED,
    TYPE_GROUP,
    VISIBILITY_EXPORT,
    VISIBILITY_LOCAL,
)
from dynproto.descriptor._serialized.records import (
    EnumRecord,
    EnumValueRecord,
    FieldRecord,
    FileRecord,
    MessageRecord,
    OneofRecord,
    RangeRecord,
    TypeRecord,
)
from dynproto.schema._compiler.cursor import Cursor, append
from dynproto.schema._compiler.field_parser import field_head
from dynproto.schema._compiler.option_parser import (
    last_option_named,
    option_list,
    option_statement,
)
from dynproto.text_format._parsing.tokenizer import is_name, is_string
from dynproto.wire import MAX_FIELD_NUMBER

_VISIBILITIES = {"local": VISIBILITY_LOCAL, "export": VISIBILITY_EXPORT}
# What `max` stands for in a message is known only once its options have been read.
_MAX_PENDING = -1

Scope = FileRecord | MessageRecord


def declaration(cursor: Cursor, scope: Scope, depth: int) -> bool:
    """Parse what a file and a message can both hold; return False if that is not what follows."""
    tokens = cursor.tokens
    keyword, visibility = tokens.token, 0
    if cursor.edition >= EDITION_2024 and keyword in _VISIBILITIES:
        keyword, visibility = tokens.peek(), _VISIBILITIES[keyword]
        if keyword not in ("message", "enum"):
            raise cursor.error(f"`{tokens.token}` can only come before `message` or `enum`")
    if keyword == "message":
        message = MessageRecord()
        _type_head(cursor, message, visibility)
        _add_message(scope, message)
        _message_body(cursor, message, depth + 1)
    elif keyword == "enum":
        enum = EnumRecord()
        _type_head(cursor, enum, visibility)
        append(scope, "enum_type", enum)
        _enum_body(cursor, enum)
    elif keyword == "extend":
        _extend(cursor, scope, depth)
    elif keyword == "option":
        option_statement(cursor, scope)
    else:
        return cursor.accept(";")
    return True


def _type_head(cursor: Cursor, record: TypeRecord, visibility: int) -> None:
    cursor.keep_comment(record)
    if visibility:
        record.visibility = visibility
        cursor.tokens.advance()
    cursor.name_of(record, f"a name for the {cursor.tokens.advance()}")


def _add_message(scope: Scope, message: MessageRecord) -> None:
    append(scope, "message_type" if isinstance(scope, FileRecord) else "nested_type", message)


def _message_body(cursor: Cursor, message: MessageRecord, depth: int) -> None:
    if depth > MAX_NESTING:
        raise cursor.error(TOO_DEEPLY_NESTED)
    for keyword in cursor.block(message):
        if keyword == "oneof":
            _oneof(cursor, message, depth)
        elif keyword == "extensions":
            _extension_ranges(cursor, message)
        elif keyword == "reserved":
            _reserved(cursor, message)
        elif not declaration(cursor, message, depth):
            append(message, "field", _field(cursor, FieldRecord(), message, depth))
    if explicit := last_option_named(cursor, message, "map_entry"):
        raise cursor.error("do not set map_entry; declare a map<key, value>", explicit.offset)
    wire_format = last_option_named(cursor, message, "message_set_wire_format")
    is_message_set = wire_format is not None and wire_format.value.content == "true"
    for span in (*message.extension_range, *message.reserved_range):
        if span.end == _MAX_PENDING:
            span.end = MAX_INT32 if is_message_set else MAX_FIELD_NUMBER + 1
    _add_synthetic_oneofs(cursor, message)


def _field(cursor: Cursor, field: FieldRecord, scope: Scope, depth: int) -> FieldRecord:
    companion = field_head(cursor, field)
    if companion is not None:
        _add_message(scope, companion)
    if companion is not None and field.type == TYPE_GROUP:
        _message_body(cursor, companion, depth + 1)
    else:
        cursor.end_head(field, ";")
    return field


def _oneof(cursor: Cursor, message: MessageRecord, depth: int) -> None:
    oneof = OneofRecord()
    cursor.keep_comment(oneof)
    cursor.expect("oneof")
    cursor.name_of(oneof, "a name for the oneof")
    append(message, "oneof_decl", oneof)
    for keyword in cursor.block(oneof):
        if keyword == "option":
            option_statement(cursor, oneof)
        else:
            field = FieldRecord()
            field.oneof_index = len(message.oneof_decl) - 1
            append(message, "field", _field(cursor, field, message, depth))


def _add_synthetic_oneofs(cursor: Cursor, message: MessageRecord) -> None:
    """Give each proto3 `optional` field the oneof by which older readers track its presence."""
    taken = {member.name for member in (*message.field, *message.oneof_decl)}
    for field in message.field:
        if field.proto3_optional:
            oneof = OneofRecord()
            oneof.name = "_" + field.name.removeprefix("_")
            while oneof.name in taken:
                oneof.name = f"X{oneof.name}"
            taken.add(oneof.name)
            cursor.tree.places[oneof, "name"] = cursor.tree.places[field, "name"]
            field.oneof_index = len(message.oneof_decl)
            append(message, "oneof_decl", oneof)


def _extend(cursor: Cursor, scope: Scope, depth: int) -> None:
    cursor.expect("extend")
    place = cursor.tokens.start
    extendee = cursor.message_name()
    if cursor.tokens.peek() == "}":
        raise cursor.error("an `extend` block needs at least one field")
    for _ in cursor.block():
        field = FieldRecord()
        field.extendee = extendee
        cursor.tree.places[field, "extendee"] = place
        append(scope, "extension", _field(cursor, field, scope, depth))


def _extension_ranges(cursor: Cursor, message: MessageRecord) -> None:
    cursor.expect("extensions")
    spans = _ranges(cursor, message)
    option_list(cursor, spans[0])
    cursor.expect(";")
    options = cursor.tree.options
    for span in spans:
        append(message, "extension_range", span)
        if spans[0] in options:
            options[span] = options[spans[0]]


def _reserved(cursor: Cursor, owner: TypeRecord) -> None:
    cursor.expect("reserved")
    token = cursor.tokens.token
    if is_name(token) or is_string(token):
        append(owner, "reserved_name", _reserved_name(cursor))
        while cursor.accept(","):
            append(owner, "reserved_name", _reserved_name(cursor))
    else:
        for span in _ranges(cursor, owner):
            append(owner, "reserved_range", span)
    cursor.expect(";")


def _reserved_name(cursor: Cursor) -> str:
    if cursor.uses_editions:
        return cursor.name("a reserved name, which editions write without quotes")
    return cursor.text("a reserved name, which proto2 and proto3 write in quotes")


def _ranges(cursor: Cursor, owner: TypeRecord) -> list[RangeRecord]:
    spans = [_range(cursor, isinstance(owner, EnumRecord))]
    while cursor.accept(","):
        spans.append(_range(cursor, isinstance(owner, EnumRecord)))
    return spans


def _range(cursor: Cursor, in_enum: bool) -> RangeRecord:
    span = RangeRecord()
    cursor.mark(span, "name")
    number, highest = (
        (cursor.signed_integer, MAX_INT32) if in_enum else (cursor.integer, MAX_INT32 - 1)
    )
    span.start = last = number("a number", highest)
    if cursor.accept("to"):
        if cursor.accept("max"):
            span.end = MAX_INT32 if in_enum else _MAX_PENDING
            return span
        last = number("a number or 'max'", highest)
    span.end = last if in_enum else last + 1
    return span


def _enum_body(cursor: Cursor, enum: EnumRecord) -> None:
    for keyword in cursor.block(enum):
        if keyword == "option":
            option_statement(cursor, enum)
        elif keyword == "reserved":
            _reserved(cursor, enum)
        elif not cursor.accept(";"):
            append(enum, "value", _enum_value(cursor))
    if alias := last_option_named(cursor, enum, "allow_alias"):
        has_aliases = len({value.number for value in enum.value}) < len(enum.value)
        if alias.value.content != "true" or not has_aliases:
            reason = "allow_alias must be true, and is only for an enum whose values share a number"
            raise cursor.error(reason, alias.offset)


def _enum_value(cursor: Cursor) -> EnumValueRecord:
    value = EnumValueRecord()
    cursor.keep_comment(value)
    cursor.name_of(value, "the name of an enum value")
    cursor.expect("=")
    cursor.mark(value, "number")
    value.number = cursor.signed_integer("an integer")
    option_list(cursor, value)
    cursor.end_head(value, ";")
    return value
