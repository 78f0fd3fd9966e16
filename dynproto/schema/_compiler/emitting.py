"""The last stage: write the linked file as protoc does."""

from operator import itemgetter

from dynproto._support.errors import DecodeError
from dynproto.descriptor import (
    Descriptor,
    EnumDescriptor,
    FieldDescriptor,
    MethodDescriptor,
    _hooks,
)
from dynproto.descriptor._base import complete
from dynproto.descriptor._constants import TYPE_ENUM, TYPE_MESSAGE
from dynproto.descriptor._linking.declaring import Declarations, OptionHolder
from dynproto.descriptor._linking.tables import Draft
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FieldOptions, FileRecord, RangeRecord
from dynproto.descriptor._serialized.writer import write
from dynproto.schema._compiler.option_values import messages_in
from dynproto.schema._compiler.tree import Tree
from dynproto.wire import encode_record, encode_varint, read_records

_RETENTION_SOURCE = 2
_SYNTAX_PATH = (12,)


def emit(declared: Declarations, tree: Tree) -> None:
    """Bring the records to their final form, and give the file its `serialized_pb`."""
    for symbol in declared.symbols.values():
        symbol._record.line = tree.source.locate(tree.place_of(symbol._record, "name"))[0]
        if isinstance(symbol, FieldDescriptor):
            _spell_out_field(symbol)
        elif isinstance(symbol, MethodDescriptor):
            record = symbol._record
            record.input_type = _reference(symbol.input_type, record.input_type)
            record.output_type = _reference(symbol.output_type, record.output_type)
    _strip_source_options(declared)
    tree.file.source_code_info = _source_info(declared, tree) or None
    complete(declared.file, serialized_pb=write(tree.file))


def _spell_out_field(field: FieldDescriptor) -> None:
    record = field._record
    if record.json_name is None:
        record.json_name = field.json_name
    if record.extendee is not None:
        record.extendee = _reference(field.containing_type, record.extendee)
    target = field.message_type or field.enum_type
    if target is not None and record.type_name is not None:
        record.type_name = _reference(target, record.type_name)
        if record.type is None and not target.is_placeholder:
            record.type = TYPE_ENUM if field.enum_type else TYPE_MESSAGE


def _reference(target: Descriptor | EnumDescriptor, as_written: str) -> str:
    return as_written if target.is_placeholder else f".{target.full_name}"


def _strip_source_options(declared: Declarations) -> None:
    """Drop options with source retention, and put the rest in order of number."""
    pool = declared.file.pool
    # Stripping one field's options must not hide its retention from a later check.
    holders = [holder for holder in declared.option_holders() if holder.record.options]
    stripped: dict[tuple[type, bytes | None], bytes] = {}
    for holder in holders:
        if (key := (holder.kind, holder.record.options)) not in stripped:
            options_type = pool._options_type(holder.kind.__name__)
            stripped[key] = _stripped(holder, options_type, declared.draft)
    for record, kind, _ in holders:
        if isinstance(record, RangeRecord | FileRecord):
            record.source_options = record.options
        record.options = stripped[kind, record.options] or None


def _stripped(holder: OptionHolder, options_type: Descriptor, draft: Draft) -> bytes:
    data = holder.record.options or b""
    if not (draft.shadowed or draft.published.shadowed):
        return _rewritten(holder, options_type, data)
    # Where two options share a number, the pool may parse it as the other one.
    kept, rest = [], []
    for number, record in _split(data):
        if draft.is_contested(options_type, number):
            kept.append((number, record))
        else:
            rest.append(record)
    records = [*_split(_rewritten(holder, options_type, b"".join(rest))), *kept]
    return b"".join(record for _, record in sorted(records, key=itemgetter(0)))


def _split(data: bytes) -> list[tuple[int, bytes]]:
    return [(record.number, data[record.start : record.end]) for record in read_records(data)]


def _rewritten(holder: OptionHolder, options_type: Descriptor, data: bytes) -> bytes:
    try:
        options = _hooks.message_class(options_type).FromString(data)
    except DecodeError as error:
        raise holder.fault(f"its options are malformed: {error.reason}") from None
    if missing := options.FindInitializationErrors():
        raise holder.fault(f"its options lack required fields: {', '.join(missing)}")
    for message in messages_in(options):
        for field, _ in message.ListFields():
            if read(FieldOptions, field._record.options).retention == _RETENTION_SOURCE:
                message.ClearField(field)
    return bytes(options.SerializePartialToString())


def _source_info(declared: Declarations, tree: Tree) -> bytes:
    """Return a SourceCodeInfo with the comments. A span covers just the element's name."""
    locations = []
    for element in (declared.file, *declared.symbols.values()):
        record = element._record
        if record in tree.comments or record in tree.trailing_comments:
            line, column = tree.source.locate(tree.place_of(record, "name"))
            path = element._path
            span = (line - 1, column - 1, column - 1 + len(element.name if path else ""))
            location = _packed(1, path or _SYNTAX_PATH) + _packed(2, span)
            location += _comment(3, tree.comments.get(record))
            location += _comment(4, tree.trailing_comments.get(record))
            locations.append(encode_record(1, location))
    return b"".join(locations)


def _comment(number: int, text: str | None) -> bytes:
    if text is None:
        return b""
    valid = text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    return encode_record(number, valid.encode())


def _packed(number: int, values: tuple[int, ...]) -> bytes:
    is_short = max(values) < 0x80
    return encode_record(
        number, bytes(values) if is_short else b"".join(map(encode_varint, values))
    )
