"""The rules of JSON that the reader seldom needs, and the wording of what they refuse."""

from typing import Any

from dynproto import wire
from dynproto._support.limits import too_deep
from dynproto._support.suggestions import did_you_mean
from dynproto._support.unknown import UNKNOWN_KEY
from dynproto.descriptor._facts.redaction import may_hold_redacted
from dynproto.json_format._errors import ParseError, describe, expected
from dynproto.json_format._parsing.scalars import read_base64, read_scalar
from dynproto.json_format._parsing.tables import JsonField, JsonTable
from dynproto.reflection._core.layout import Layout

_HOLDERS = (dict, list, tuple)


def no_such_field(table: JsonTable, key: object) -> ParseError:
    name = table.layout.descriptor.full_name
    if not isinstance(key, str):
        return expected(f"the name of a field of {name}", key)
    if key == UNKNOWN_KEY:
        return _at_key(key, f'{name} has unknown fields; pass unknown="keep" or "drop" to read it')
    hint = did_you_mean(key, list(table.by_other_name if "_" in key else table.by_json_name))
    kind = "known extension" if key.startswith("[") else "field"
    return _at_key(key, f"{name} has no {kind} {describe(key)}{hint}")


def _at_key(key: object, reason: str) -> ParseError:
    error = ParseError(reason)
    error.bad_key = key
    return error


def read_unknown(value: object) -> bytes:
    records = read_base64(value)
    if not wire.is_well_formed(records):
        raise ParseError("expected whole fields of the binary format, in base64")
    return records


def discreet_field_error(error: ParseError, table: JsonTable, key: object) -> ParseError:
    """Return an error that tells nothing of the value at a key, if its field is redacted."""
    member = table.by_json_name.get(key) or table.by_other_name.get(key)  # type: ignore[call-overload]
    if member is None or not member.field.descriptor.is_redacted:
        return error
    return error.without_values("the value does not suit the field")


def discreet_syntax_error(error: ParseError, layout: Layout) -> ParseError:
    """The text is not understood, so any word of it could be a redacted field's value."""
    if error.wanted and may_hold_redacted(layout.descriptor, through_any=False):
        return error.without_values("")
    return error


def named_twice(member: JsonField, key: object) -> ParseError:
    return _at_key(key, f"the keys {member.json_name!r} and {key!r} name the same field")


def check_rival(member: JsonField, rival: JsonField, value: object, ignore_unknown: bool) -> None:
    """Refuse a second member of a oneof, unless its value is to be ignored."""
    if not member.field.is_enum or read_scalar(member, value, ignore_unknown) is not None:
        oneof: Any = member.oneof
        raise ParseError(
            f"expected one field of the oneof {oneof.full_name}, "
            f"got both {rival.field.name} and {member.field.name}"
        )


def check_depth(value: Any, room: int, limit: int) -> None:
    """Hold an unknown value to the depth limit, as if it were messages and lists of them."""
    waiting = [(value, room)] if isinstance(value, _HOLDERS) else []
    while waiting:
        holder, room = waiting.pop()
        is_list = not isinstance(holder, dict)
        if room < (0 if is_list else 1):
            raise ParseError(too_deep(limit))
        for item in holder.values() if isinstance(holder, dict) else holder:
            if isinstance(item, _HOLDERS):
                waiting.append((item, room if is_list and isinstance(item, dict) else room - 1))


def take_payload(held: JsonTable, members: dict[Any, Any], ignore_unknown: bool) -> object:
    """Take a well-known type out of an Any, which gives it the key "value"."""
    name = held.layout.descriptor.full_name
    if "value" not in members:
        raise ParseError(f'expected a "value" key in an Any that holds a {name}')
    value = members.pop("value")
    if members and not ignore_unknown:
        raise expected(f'only "@type" and "value" for a {name}', next(iter(members)))
    return value


def encode_text_type(layout: Layout, value: object) -> bytes:
    """Return the bytes of a Timestamp, a Duration or a FieldMask."""
    if not isinstance(value, str):
        raise expected(f"a {layout.descriptor.name} as a string", value)
    message: Any = layout.new_message()
    try:
        message.FromJsonString(value)
    except ValueError as error:
        raise ParseError(str(error)) from None
    data: bytes = message.SerializeToString()
    return data
