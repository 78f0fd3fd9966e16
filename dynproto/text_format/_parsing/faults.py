"""The wording of what the reader refuses."""

import re

from dynproto._support.errors import DecodeError, NotFoundError
from dynproto._support.limits import too_deep_parts
from dynproto._support.suggestions import did_you_mean
from dynproto.descriptor import DescriptorPool, FieldDescriptor
from dynproto.text_format._errors import ParseError
from dynproto.text_format._parsing.tables import TextField, TextTable
from dynproto.text_format._parsing.tokenizer import describe, is_name, locate
from dynproto.text_format._parsing.tokens import Tokens

# C++ starts its debug output with such a link, so that no program comes to depend on it.
_DEBUG_MARKER = re.compile(r"[\ufeff\s]*+(goo\.gle/\w{1,20})")


class _Advised(ValueError):
    """A fault with advice about the caller's arguments."""

    def __init__(self, reason: str, hint: str) -> None:
        super().__init__(reason)
        self.hint = hint


def placed(
    fault: Exception,
    tokens: Tokens,
    text: str,
    scalar: TextField | None,
    redacted: FieldDescriptor | None,
) -> ParseError:
    """Return the error for a fault at the current token, perhaps in the value of `scalar`.

    In or just after the value of a `redacted` field, it quotes nothing of the text.
    """
    if marker := _DEBUG_MARKER.match(text):
        return ParseError(
            f"{marker[1]} marks the debug output of C++, which may hide values and is not for "
            "reading back",
            *locate(text, marker.start(1)),
            hint="write the message with TextFormat::PrintToString, or delete the marker",
        )
    if redacted is not None and not isinstance(fault, _Advised | DecodeError):
        reason = f"in or after {redacted.full_name}: the text is not valid"
        return ParseError(
            f"{reason} (it is hidden, for debug_redact)", *tokens.locate(tokens.start)
        )
    place = f"in {scalar.field.descriptor.full_name}: " if scalar else ""
    reason = fault.reason if isinstance(fault, DecodeError) else str(fault)
    hint = fault.hint if isinstance(fault, _Advised | DecodeError) else ""
    return ParseError(f"{place}{reason}", *tokens.locate(tokens.start), hint=hint)


def too_deep(limit: int) -> ValueError:
    return _Advised(*too_deep_parts(limit))


def expected(what: str, token: str) -> ValueError:
    return ValueError(f"expected {what}, found {describe(token)}")


def not_a_field(tokens: Tokens, closer: int, opened: int) -> ValueError:
    """Refuse a token that stands where a field should. `opened` is where the message began."""
    token, following = tokens.token(), tokens.following()
    if token == "/" and following in ("/", "*"):
        return ValueError("expected a field name, found '/'; comments start with '#'")
    if closer > 0:
        line, column = tokens.locate(opened)
        return expected(
            f"a field name, or '{chr(closer)}' to close the message at {line}:{column}", token
        )
    if token == "{" and following.startswith('"'):
        return ValueError("expected a field name, found '{'; this looks like JSON")
    return expected("a field name", token)


def unknown_field(table: TextTable, name: str) -> ValueError:
    descriptor = table.layout.descriptor
    is_extension = name.startswith("[")
    noun = "extension" if is_extension else "field"
    reason = f"{descriptor.full_name} has no {noun} named {describe(name)}"
    if name in table.by_number:
        return _Advised(reason, "pass allow_field_number=True to name fields by number")
    if name.isdigit():
        return _Advised(reason, 'pass unknown="keep" to read it as an unknown field')
    if is_extension or is_name(name):
        reason += did_you_mean(name, [entry.name for entry in table.entries])
    return ValueError(reason)


def unknown_type(pool: DescriptorPool, name: str) -> ValueError:
    reason = f"the pool has no message type named {describe(name, longest=200)}"
    try:
        pool.FindMessageTypeByName(name)
    except NotFoundError as error:
        reason += f"; {error.hint}" if error.hint else ""
    return ValueError(reason)


def unknown_enum_name(entry: TextField, name: str) -> ValueError:
    enum = entry.field.descriptor.enum_type
    assert enum is not None
    hint = did_you_mean(name, enum.values_by_name)
    return ValueError(f"{enum.full_name} has no value named {describe(name)}{hint}")


def unknown_enum_number(entry: TextField, number: int) -> ValueError:
    enum = entry.field.descriptor.enum_type
    assert enum is not None
    return ValueError(f"{enum.full_name} is closed and has no value {number}")


def out_of_range(entry: TextField, literal: str) -> ValueError:
    allowed = entry.field.integer_range
    return ValueError(
        f"{describe(literal)} is out of range: expected {allowed[0]} to {allowed[-1]}"
    )


def already_set(entry: TextField, earlier: TextField) -> ValueError:
    descriptor = entry.field.descriptor
    if entry.field is earlier.field:
        return _Advised(
            f"{descriptor.full_name} is not repeated and is already set", "Merge allows that"
        )
    return ValueError(
        f"{descriptor.full_name} is given along with {earlier.name}, "
        f"another member of the oneof {entry.choice.name}"
    )
