"""Reading a value as a person types it, by the type of the field that it is for."""

import json
import re
from math import isinf
from typing import Any

from dynproto import (
    Descriptor,
    DynamicMessage,
    FieldDescriptor,
    GetMessageClass,
    json_format,
    text_format,
)
from dynproto._support.floats import round_to_float32
from dynproto.records import json_dialect
from dynproto.tools._paths.steps import field_name
from dynproto.tools._types import type_name

_F = FieldDescriptor
_BOOLS = {"true": True, "false": False, "1": True, "0": False}
_INTEGER = re.compile(r"[+-]?(?:(0x[0-9a-f]+)|[0-9]+)", re.IGNORECASE)
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
# Their JSON is a string, whose quotes a shell would eat.
_WRITTEN_AS_STRINGS = ("Timestamp", "Duration", "FieldMask", "StringValue", "BytesValue")


def read_value(text: str, field: FieldDescriptor) -> Any:
    """Return one value of the field. A string is taken as it is, and so are unquoted bytes."""
    if field.message_type is not None:
        return read_message(text, field.message_type)
    if field.type == _F.TYPE_STRING:
        return text
    if field.type == _F.TYPE_BYTES:
        is_quoted = len(text) > 1 and text[0] == text[-1] == '"'
        return (
            _first(_by_text_format(text, field), field)
            if is_quoted
            else text.encode(errors="surrogateescape")
        )
    word = text.strip()
    if field.type == _F.TYPE_BOOL and word.lower() in _BOOLS:
        return _BOOLS[word.lower()]
    if field.integer_range is not None and (found := _INTEGER.fullmatch(word)):
        return int(word, 16 if found[1] else 10)
    if field.enum_type is not None:
        return word
    if field.type in (_F.TYPE_FLOAT, _F.TYPE_DOUBLE) and (real := _real(word, field)) is not None:
        return real
    raise ValueError(f"{field_name(field)} is {type_name(field)}, and {text!r} is not")


def _real(word: str, field: FieldDescriptor) -> float | None:
    try:
        real = float(word)
    except ValueError:
        return None
    overflows = isinf(round_to_float32(real) if field.type == _F.TYPE_FLOAT else real)
    return None if overflows and "inf" not in word.lower() else real


def read_message(text: str, descriptor: Descriptor) -> DynamicMessage:
    """Return the message that JSON or the text format spells. The text may have outer braces."""
    message: DynamicMessage = GetMessageClass(descriptor)()
    body, name = text.strip(), descriptor.well_known_name
    if name in ("", "Any"):
        is_json = bool(_JSON_OBJECT.match(body))
    else:
        is_json = _is_json(body) and not (name in _WRITTEN_AS_STRINGS and body[0] != '"')
        names = "|".join(field.name for field in descriptor.fields)
        if (
            not is_json
            and name in _WRITTEN_AS_STRINGS
            and not re.match(rf"\{{|(?:{names})\s*:", body)
        ):
            is_json, body = True, json.dumps(text)
    if is_json:
        return _by_json(body, message)
    if body.startswith("{") and body.endswith("}"):
        body = body[1:-1]
    return text_format.Parse(body, message, allow_field_number=True, unknown="keep")


def read_container(text: str, field: FieldDescriptor) -> Any:
    """Return the whole list or map that JSON or the text format spells."""
    if not text.lstrip().startswith(("[", "{") if field.is_map else "["):
        name = field_name(field)
        whole = '{"key": value}' if field.is_map else "[1, 2]"
        one = '["key"]' if field.is_map else "[0], or append it"
        raise ValueError(f"{name} takes all its values, as in {whole}; for one, name {name}{one}")
    # A string in JSON is base64 where it stands for bytes, but `read_value` takes it as text.
    if not _is_json(text) or field.type == _F.TYPE_BYTES:
        return _by_text_format(text, field)
    key = f"[{field.full_name}]" if field.is_extension else field.name
    holder = GetMessageClass(field.containing_type)()
    return _by_json(f'{{"{key}": {text}}}', holder).GetField(field)


def _by_json(text: str, message: DynamicMessage) -> DynamicMessage:
    standard = json_dialect(message.DESCRIPTOR).to_standard(text.encode(errors="surrogateescape"))
    return json_format.Parse(standard, message, unknown="keep")


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _by_text_format(text: str, field: FieldDescriptor) -> Any:
    holder = GetMessageClass(field.containing_type)()
    text_format.Parse(f"{field.number}: {text}", holder, allow_field_number=True)
    if any(each is not field for each, _ in holder.ListFields()):
        raise ValueError(f"{text!r} is more than a value for {field_name(field)}")
    return holder.GetField(field)


def _first(held: Any, field: FieldDescriptor) -> Any:
    return held[0] if field.is_repeated else held
