"""Turns descriptors that were saved as JSON, text format or base64 back into their bytes."""

import binascii
import re
from importlib import import_module
from typing import Any

from dynproto._support.errors import Error, SchemaError
from dynproto.descriptor import DescriptorPool, default_pool
from dynproto.schema._sources.descriptor_shape import MAX_FILE_SIZE
from dynproto.schema._sources.embedded import gzipped

_BOM = rb"(?:\xef\xbb\xbf)?"
_JSON_SET = re.compile(_BOM + rb'\s*+\{\s*+"file"\s*+:\s*+\[\s*+\{')
_JSON_FILE = re.compile(_BOM + rb'\s*+\{\s*+"name"\s*+:\s*+"[^"\n]*\.proto"')
_TEXT_SET = re.compile(_BOM + rb"(?:\s|#[^\n]*+)*+file\s*+:?\s*+[{<]\s*+name\s*+:")
_FILE_NAME = re.compile(rb'"name"\s*+:\s*+"[^"\n]{1,1024}\.proto"')
_CONTENTS = re.compile(rb'"(?:syntax|package|message_?[tT]ype|enum_?[tT]ype)"\s*+:')
_BASE64 = re.compile(_BOM + rb"\s*+([A-Za-z0-9+/\r\n]{8,}+)=*+\s*+\Z")
# A buf image has a field of its own in each file.
_SKIPPING = {
    "json_format": {"ignore_unknown_fields": True},
    "text_format": {"allow_unknown_field": True, "allow_unknown_extension": True},
}


def is_json_set(data: bytes) -> bool:
    return bool(_JSON_SET.match(data) and _FILE_NAME.search(data) and _CONTENTS.search(data))


def to_binary(data: bytes) -> bytes | None:
    """Return the bytes that `data` spells, or None if it is in none of these forms."""
    if data.startswith(gzipped.MAGIC):
        data = gzipped.Inflater(_is_written_set).inflate(data, 0) or b""
    if _JSON_SET.match(data):
        return _parse("json_format", "FileDescriptorSet", data)
    if _JSON_FILE.match(data):
        return _parse("json_format", "FileDescriptorProto", data)
    if _TEXT_SET.match(data):
        return _parse("text_format", "FileDescriptorSet", data)
    return from_base64(data)


def from_base64(data: bytes) -> bytes | None:
    spelt = _BASE64.match(data) if len(data) < 2 * MAX_FILE_SIZE else None
    try:
        return binascii.a2b_base64(spelt[1] + b"==") if spelt else None
    except binascii.Error:
        return None


def _is_written_set(head: bytes) -> bool:
    return bool(_JSON_SET.match(head) or _TEXT_SET.match(head))


def _parse(form: str, type_name: str, data: bytes) -> bytes:
    """Read twice if there are custom options, which only the files themselves can define."""
    message = _read(form, type_name, data, default_pool)
    if b'"[' not in data and form == "json_format":
        return bytes(message.SerializePartialToString())
    pool = DescriptorPool(allow_unresolved=True, strict=False)
    files = {file.name: file for file in getattr(message, "file", [message])}
    try:
        for file in _imports_first(files):
            pool.AddSerializedFile(file.SerializePartialToString())
    except SchemaError:  # Loading will meet the same fault, and say where it is.
        pool = default_pool
    if pool is not default_pool:
        message = _read(form, type_name, data, pool)
    return bytes(message.SerializePartialToString())


def _imports_first(files: dict[str, Any]) -> list[Any]:
    ordered, waiting = [], list(files.values())[::-1]
    while waiting:
        file = waiting[-1]
        is_new = files.pop(file.name, None) is not None
        unmet = [files[n] for n in (*file.dependency, *file.option_dependency) if n in files]
        if is_new and unmet:
            waiting += unmet
        else:
            ordered.append(waiting.pop())
    return ordered


def _read(form: str, type_name: str, data: bytes, pool: DescriptorPool) -> Any:
    descriptor = pool.type_for_url(f"google.protobuf.{type_name}")
    assert descriptor is not None
    message = descriptor.file.pool.message_class(descriptor.full_name)()
    try:
        return import_module(f"dynproto.{form}").Parse(data, message, **_SKIPPING[form])
    except Error as error:
        raise SchemaError(f"this is not a valid {type_name}: {error}") from None
