"""Schema files in the spellings that registries and Confluent's serializers use."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from typing import Any

import dynproto
from dynproto import DecodeError, Descriptor, FileDescriptor, records

_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
# Strings and comments are matched only to be passed over.
_ENTRY_OPTION = re.compile(
    r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|//.*|/\*(?s:.*?)(?:\*/|\Z)"""
    r"|\b(option\s+map_entry\s*=\s*true\s*;)"
)
_ENTRY_MARK = 536_870_911


def content_of(schema: Any) -> str | bytes:
    text: str = schema.schema_str or ""
    return b64decode(text) if text and _BASE64.fullmatch(text) else text


def load_file(content: str | bytes, imports: dict[str, str | bytes], name: str) -> FileDescriptor:
    """Load a schema into a pool of its own. `name` is for one that brings none.

    Confluent's registry prints a map as a message with `option map_entry`, which no source may
    have. Such a message is compiled with a mark in the option's place, and then given the option.
    """
    own = _proto_of(content).name if isinstance(content, bytes) else ""
    name = own if own and own not in imports else name
    sources = {**imports, name: content}
    marked = {
        key: _ENTRY_OPTION.sub(_mark, each) if isinstance(each, str) else each
        for key, each in sources.items()
    }
    pool = dynproto.load(marked)
    if marked != sources:
        pool = dynproto.load({file.name: _with_entries(file) for file in pool.files})
    return pool.FindFileByName(name)


def _mark(found: re.Match[str]) -> str:
    return f"reserved {_ENTRY_MARK};" if found[1] else found[0]


def _with_entries(file: FileDescriptor) -> bytes:
    proto = _proto_of(file.serialized_pb)
    for message in _messages(proto):
        ranges = [each.start for each in message.reserved_range]
        if ranges == [_ENTRY_MARK] and [each.name for each in message.field] == ["key", "value"]:
            message.ClearField("reserved_range")
            message.options.map_entry = True
    return bytes(proto.SerializeToString())


def spellings(file: FileDescriptor) -> list[str]:
    """Return what a file may be registered as. The first is what protoc puts in a Python module."""
    proto = _proto_of(file.serialized_pb)
    proto.ClearField("source_code_info")
    messages = list(_messages(proto))
    fields = [field for each in messages for field in each.field]
    for field in fields + [field for each in (proto, *messages) for field in each.extension]:
        head, *words = field.name.split("_")
        if field.json_name == head + "".join(word[:1].upper() + word[1:] for word in words):
            field.ClearField("json_name")
    forms = proto.SerializeToString(), file.serialized_pb
    return [b64encode(form).decode() for form in dict.fromkeys(forms)]


def _proto_of(data: bytes) -> Any:
    return dynproto.default_pool.message_class("google.protobuf.FileDescriptorProto").FromString(
        data
    )


def _messages(proto: Any) -> Iterator[Any]:
    waiting = list(proto.message_type)
    while waiting:
        yield (message := waiting.pop())
        waiting += message.nested_type


def own_descriptor(descriptor: Any) -> Descriptor:
    """Return one of our descriptors, or a copy of one of Google's."""
    if isinstance(descriptor, Descriptor):
        return descriptor
    return dynproto.load(descriptor).FindMessageTypeByName(descriptor.full_name)


def check_readable(data: bytes, writer: Descriptor, reader: Descriptor) -> None:
    """Refuse a message in which a field would have another value under the other version."""
    if name := records.misread_field(data, writer, reader):
        raise DecodeError(f"{name} would be misread, since the two versions declare it differently")


def type_at(file: FileDescriptor, indexes: Sequence[int]) -> Descriptor | None:
    """Writers count the types of map entries, except Java's when it normalizes or has only text."""
    for counts_entries in (True, False):
        found, types = None, list(file.message_types_by_name.values())
        for index in indexes:
            found = types[index] if index < len(types) else None
            nested = found.nested_types if found else ()
            types = [each for each in nested if counts_entries or not each.is_map_entry]
        if found is not None and not found.is_map_entry:
            return found
    return None


def indexes_of(descriptor: Descriptor) -> list[int]:
    indexes = []
    while (parent := descriptor.containing_type) is not None:
        indexes.append(list(parent.nested_types).index(descriptor))
        descriptor = parent
    return [list(descriptor.file.message_types_by_name).index(descriptor.name), *reversed(indexes)]
