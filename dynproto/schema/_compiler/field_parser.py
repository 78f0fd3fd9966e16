"""The grammar of a field, up to its end or to a group's body."""

from dynproto.descriptor._constants import (
    EDITION_PROTO2,
    EDITION_PROTO3,
    LABEL_OPTIONAL,
    LABEL_REPEATED,
    LABEL_REQUIRED,
    SCALAR_TYPES,
    TYPE_GROUP,
)
from dynproto.descriptor._names import map_entry_name_of
from dynproto.descriptor._serialized.records import FieldRecord, MessageOptions, MessageRecord
from dynproto.descriptor._serialized.writer import write
from dynproto.schema._compiler.cursor import Cursor
from dynproto.schema._compiler.default_parser import default_value
from dynproto.schema._compiler.option_parser import option

_LABELS = {"optional": LABEL_OPTIONAL, "required": LABEL_REQUIRED, "repeated": LABEL_REPEATED}


def field_head(cursor: Cursor, field: FieldRecord) -> MessageRecord | None:
    """Fill in a field. Return the type that it brings along: a map's entry or an empty group."""
    cursor.keep_comment(field)
    has_label = _label(cursor, field)
    cursor.mark(field, "type")
    map_parts = None
    if cursor.tokens.token == "map" and cursor.tokens.peek() == "<":
        map_parts = _map_type(cursor, field, has_label)
    elif not has_label and cursor.edition == EDITION_PROTO2 and field.oneof_index is None:
        raise cursor.unexpected("'optional', 'required' or 'repeated', which proto2 needs")
    elif cursor.accept("map"):
        field.type_name = "map"
    else:
        _type(cursor, field)
    cursor.name_of(field, "a field name")
    cursor.expect("=")
    cursor.mark(field, "number")
    field.number = cursor.integer("a field number")
    _options(cursor, field)
    if map_parts:
        return _map_entry(cursor, field, map_parts)
    return _group(cursor, field) if field.type == TYPE_GROUP else None


def _label(cursor: Cursor, field: FieldRecord) -> bool:
    label = _LABELS.get(cursor.tokens.token)
    field.label = label or LABEL_OPTIONAL
    if label is None:
        return False
    if field.oneof_index is not None:
        raise cursor.error("a field in a oneof takes no label")
    if cursor.uses_editions and label != LABEL_REPEATED:
        raise cursor.error(f"editions replace `{cursor.tokens.token}` by features.field_presence")
    if label == LABEL_OPTIONAL and cursor.edition == EDITION_PROTO3:
        field.proto3_optional = 1
    cursor.tokens.advance()
    return True


def _type(cursor: Cursor, field: FieldRecord) -> None:
    token = cursor.tokens.token
    if token in cursor.scalar_types:
        field.type = cursor.scalar_types[cursor.tokens.advance()]
    elif token in SCALAR_TYPES:
        raise cursor.error(f"this edition has no type {token}")
    elif token == "group":
        if cursor.uses_editions:
            raise cursor.error("editions replace groups by features.message_encoding = DELIMITED")
        cursor.tokens.advance()
        field.type = TYPE_GROUP
    else:
        field.type_name = cursor.reference("a type")


def _map_type(cursor: Cursor, field: FieldRecord, has_label: bool) -> list[FieldRecord]:
    if field.oneof_index is not None or field.extendee is not None:
        raise cursor.error("a map cannot be in a oneof or be an extension")
    if has_label:
        raise cursor.error("a map takes no label")
    field.label = LABEL_REPEATED
    cursor.expect("map")
    parts = []
    for number, (name, separator) in enumerate((("key", "<"), ("value", ",")), 1):
        cursor.expect(separator)
        part = FieldRecord()
        part.name, part.number, part.label = name, number, LABEL_OPTIONAL
        cursor.mark(part, "name")
        _type(cursor, part)
        parts.append(part)
    cursor.expect(">")
    return parts


def _options(cursor: Cursor, field: FieldRecord) -> None:
    if not cursor.accept("["):
        return
    while True:
        if cursor.tokens.token == "default":
            _start_attribute(cursor, field, "default_value")
            field.default_value = default_value(cursor, field.type)
        elif cursor.tokens.token == "json_name":
            _start_attribute(cursor, field, "json_name")
            field.json_name = cursor.text("a string")
        else:
            option(cursor, field)
        if not cursor.accept(","):
            break
    cursor.expect("]")


def _start_attribute(cursor: Cursor, field: FieldRecord, attribute: str) -> None:
    """Pass `name =` for what looks like an option but is an attribute of the field."""
    if getattr(field, attribute) is not None:
        raise cursor.error(f"{cursor.tokens.token} is already set")
    cursor.tokens.advance()
    cursor.expect("=")
    cursor.mark(field, attribute)


def _map_entry(cursor: Cursor, field: FieldRecord, parts: list[FieldRecord]) -> MessageRecord:
    tree = cursor.tree
    entry, options = MessageRecord(), MessageOptions()
    options.map_entry = 1
    entry.name = field.type_name = map_entry_name_of(field.name)
    entry.field, entry.options = parts, write(options)
    tree.places[entry, "name"] = tree.places[field, "name"]
    features = [each for each in tree.options.get(field, ()) if each.name[0] == ("features", False)]
    if features:
        tree.options.update(dict.fromkeys(parts, features))
    return entry


def _group(cursor: Cursor, field: FieldRecord) -> MessageRecord:
    tree = cursor.tree
    group = MessageRecord()
    group.name = field.type_name = field.name
    place = tree.places[group, "name"] = tree.places[field, "name"]
    if not group.name[0].isupper():
        raise cursor.error("a group's name must start with a capital letter", place)
    field.name = field.name.lower()
    if field in tree.comments:
        tree.comments[group] = tree.comments.pop(field)
    return group
