"""What a file of JSON, YAML or text needs beyond the formats themselves."""

import json
import re
import struct
from base64 import b64decode, b64encode
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from attrs import frozen

from dynproto import (
    DecodeError,
    Descriptor,
    DynamicMessage,
    EncodeError,
    FieldDescriptor,
    GetMessageClass,
)
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto._support.unknown import OnReading

_FLOATS = (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE)
_PLAIN_NAN = struct.pack(">Q", 0x7FF8 << 48)
_NAN = re.compile(r"[ \[]nan\b")
_ID_KEY = r'("(?:trace_?[iI]d|span_?[iI]d|parent_?[sS]pan_?[iI]d|profile_?[iI]d)"\s*:\s*)'
# In base64, an id of 8 or 16 bytes ends with padding, so it cannot be taken for hex.
_HEX_ID = re.compile(rb'%b"((?:[0-9a-fA-F]{2})+)"' % _ID_KEY.encode())
_BASE64_ID = re.compile(rf'{_ID_KEY}"([\w+/=]*)"')


class OddNanError(EncodeError):
    """A NaN has a sign or a payload, which JSON and text would lose."""

    __module__ = "dynproto.records"

    def __init__(self, field_name: str, form: str) -> None:
        self.reason = f"a NaN in {field_name} has a sign or payload, which {form} cannot hold"
        self.hint = "plain_nans=True writes it as a plain NaN"
        super().__init__(self.reason)
        self.args = field_name, form

    def __str__(self) -> str:
        return f"{self.reason}; {self.hint}"


@frozen
class JsonDialect:
    """How the JSON of a type differs from the standard mapping, by its own specification."""

    has_hex_ids: bool = False
    enums_as_numbers: bool = False

    def to_standard(self, text: bytes) -> bytes:
        """Respell JSON for `json_format`. Its length stays, but for ids of under four bytes."""
        return _HEX_ID.sub(_as_base64, text) if self.has_hex_ids else text

    def from_standard(self, text: str) -> str:
        """Respell what `json_format` printed."""
        if not self.has_hex_ids:
            return text
        return _BASE64_ID.sub(lambda found: f'{found[1]}"{b64decode(found[2]).hex()}"', text)


_STANDARD, _OPENTELEMETRY = JsonDialect(), JsonDialect(has_hex_ids=True, enums_as_numbers=True)


def json_dialect(descriptor: Descriptor) -> JsonDialect:
    """Return the dialect in which files of this type are read and written."""
    return _OPENTELEMETRY if descriptor.full_name.startswith("opentelemetry.proto.") else _STANDARD


class Parsed(NamedTuple):
    """A text's message. YAML, which is slow to parse, also has the `document` that it came from."""

    message: DynamicMessage
    document: Any = None


def parse_yaml(
    source: str | bytes,
    message_class: type[DynamicMessage],
    *,
    ignore_unknown: bool,
    max_recursion_depth: int,
    unknown: OnReading = "keep",
) -> Parsed:
    """Parse one document in the dialect of its type."""
    from dynproto.yaml_format._reading import Document  # noqa: PLC0415 - slow to import

    message, dialect = message_class(), json_dialect(message_class.DESCRIPTOR)
    document = Document(source, message.DESCRIPTOR, max_recursion_depth=max_recursion_depth)
    if dialect.has_hex_ids:
        document.value = json.loads(dialect.to_standard(json.dumps(document.value).encode()))
    document.merge_into(message, ignore_unknown, unknown)
    return Parsed(message, document)


def _as_base64(found: re.Match[bytes]) -> bytes:
    digits = b64encode(bytes.fromhex(found[2].decode()))
    return (b'%b"%b"' % (found[1], digits)).ljust(len(found[0]))


def check_carried(
    message: DynamicMessage, form: str, written: str | None = None, *, plain_nans: bool = False
) -> None:
    """Raise EncodeError if the message's "json", "yaml" or "text" would read back as another.

    `written`, which is that text, spares the search where it shows no risk.
    `plain_nans` accepts that a NaN loses its sign and payload.
    """
    if written is not None and not _may_hide_loss(written, form, message.DESCRIPTOR):
        return
    pending = [(message, 0)]
    while pending:
        holder, anys_above = pending.pop()
        fields, known_as = holder.ListFields(), holder.DESCRIPTOR.well_known_name
        if known_as == "Any" and anys_above < DEFAULT_DEPTH:
            pending += ((each, anys_above + 1) for each in _payload(holder))
        if form != "text" and known_as == "Value" and not fields:
            raise EncodeError("a Value has no kind, and its JSON would read back as null")
        if form != "text" and known_as == "FieldMask" and fields and list(fields[0][1]) == [""]:
            raise EncodeError("a FieldMask has an empty path, which JSON cannot hold")
        for field, held in fields:
            values = held.values() if field.is_map else held if field.is_repeated else [held]
            kind = field.map_value or field
            if kind.message_type is not None:
                pending += ((each, anys_above) for each in values)
            elif kind.type in _FLOATS and not plain_nans and any(map(_is_odd_nan, values)):
                raise OddNanError(field.full_name, form)
            elif form != "text" and _is_null_value(kind) and any(values):
                raise EncodeError(f"{field.full_name} is not 0, but its JSON would be null")


def _may_hide_loss(written: str, form: str, descriptor: Descriptor) -> bool:
    if form == "text":
        return "nan" in written and _NAN.search(written) is not None
    return "NaN" in written or "null" in written or ('""' in written and _has_mask(descriptor))


@lru_cache(maxsize=256)
def _has_mask(descriptor: Descriptor) -> bool:
    seen = {descriptor}
    pending = [descriptor]
    for holder in pending:
        inner = {field.message_type for field in holder.all_fields if field.message_type} - seen
        seen |= inner
        pending += inner
    return any(each.well_known_name in ("FieldMask", "Any") for each in seen)


def _is_odd_nan(value: object) -> bool:
    return value != value and struct.pack(">d", value) != _PLAIN_NAN


def _is_null_value(field: FieldDescriptor) -> bool:
    return field.enum_type is not None and field.enum_type.full_name == "google.protobuf.NullValue"


def _payload(any_: DynamicMessage) -> list[DynamicMessage]:
    descriptor = any_.DESCRIPTOR.file.pool.type_for_url(any_.GetField("type_url"))
    with suppress(DecodeError):
        parse = descriptor and GetMessageClass(descriptor).FromString
        return [parse(any_.GetField("value"), max_recursion_depth=DEPTH_CEILING)] if parse else []
    return []
