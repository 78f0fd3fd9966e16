"""The names and refusals of JSON output, which both ways of writing it share."""

from collections.abc import Sequence
from typing import Any

from dynproto._support.errors import DecodeError
from dynproto._support.limits import depth_limit, too_deep
from dynproto.descriptor import DescriptorPool, FieldDescriptor
from dynproto.json_format._any_types import any_type
from dynproto.json_format._errors import SerializeToJsonError
from dynproto.json_format._names import extension_key, json_names
from dynproto.json_format._printing.options import JsonOptions
from dynproto.reflection._classes import GetMessageClass
from dynproto.reflection._core.layout import Layout, layout_of
from dynproto.reflection.well_known._any_payloads import is_rebuilt_exactly
from dynproto.reflection.well_known._field_mask import format_paths
from dynproto.reflection.well_known._time_text import format_duration, format_timestamp


class UnknownAnyTypeError(SerializeToJsonError, TypeError):
    """The pool lacks the type that an Any names. Google's library raises TypeError for this."""

    __module__ = "dynproto.json_format"


def keys_of(layout: Layout, field: FieldDescriptor) -> tuple[str, str]:
    """Return a field's key, and the one under `preserving_proto_field_name`."""
    if field.is_extension:
        return extension_key(field), extension_key(field)
    names = layout.format_tables.get("json keys")
    if names is None:
        names = layout.format_tables["json keys"] = json_names(layout.descriptor)
    return names[field.name], field.name


def is_null(field: FieldDescriptor) -> bool:
    return field.enum_type is not None and field.enum_type.full_name == "google.protobuf.NullValue"


def enum_name(field: FieldDescriptor, number: int) -> str | None:
    assert field.enum_type is not None
    member = field.enum_type.values_by_number.get(number)
    return None if member is None else member.json_name


def time_text(type_name: str, seconds: int, nanos: int) -> str:
    try:
        return (format_timestamp if type_name == "Timestamp" else format_duration)(seconds, nanos)
    except ValueError as error:
        raise SerializeToJsonError(str(error)) from None


def mask_text(paths: Sequence[str]) -> str:
    try:
        return format_paths(paths)
    except ValueError as error:
        raise SerializeToJsonError(str(error)) from None


def payload_layout(pool: DescriptorPool, url: str | bytes) -> Layout:
    try:
        return layout_of(any_type(pool, url))
    except ValueError as error:
        raise UnknownAnyTypeError(str(error)) from None


def payload_limit(limit: int) -> int:
    """In binary, a map's entry is a level too."""
    return depth_limit(2 * limit)


def parse_payload(held: Layout, data: bytes, limit: int) -> Any:
    payload_class = GetMessageClass(held.descriptor)
    try:
        return payload_class.FromString(data, max_recursion_depth=payload_limit(limit))
    except DecodeError as error:
        name = held.descriptor.full_name
        raise SerializeToJsonError(f"the Any does not hold a valid {name}: {error}") from None


def expanded_payload(
    options: JsonOptions, pool: DescriptorPool, url: str | bytes, data: bytes
) -> Any:
    """Return the message in an Any, or None if it is to be carried as bytes."""
    try:
        payload = parse_payload(payload_layout(pool, url), data, options.limit)
    except SerializeToJsonError:
        if options.keeps_unknown and isinstance(url, str):
            return None
        raise
    return None if options.keeps_unknown and not is_rebuilt_exactly(payload, data) else payload


def no_place_for_unknown(layout: Layout) -> SerializeToJsonError:
    return SerializeToJsonError(
        f"the {layout.descriptor.name} has unknown fields, and its JSON form has no place for "
        "them; write it as text, or drop them"
    )


def too_deep_error(limit: int) -> SerializeToJsonError:
    return SerializeToJsonError(too_deep(limit))


def invalid_text(what: str) -> SerializeToJsonError:
    return SerializeToJsonError(f"{what} is not valid UTF-8, which JSON must be")


def not_finite(number: float) -> SerializeToJsonError:
    return SerializeToJsonError(
        f"a Value cannot hold {number} in JSON: it would read back as a string"
    )
