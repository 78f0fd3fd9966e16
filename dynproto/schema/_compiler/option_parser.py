"""The grammar of option statements and of the values in them."""

import math

from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.descriptor._serialized.records import ElementRecord
from dynproto.schema._compiler.cursor import Cursor, string_value
from dynproto.schema._compiler.tree import MessageLiteral, NamePart, OptionStatement, OptionValue
from dynproto.text_format._parsing.literals import parse_float, parse_integer
from dynproto.text_format._parsing.tokenizer import is_name, is_number, is_string


def option_statement(cursor: Cursor, owner: ElementRecord) -> None:
    cursor.expect("option")
    option(cursor, owner)
    cursor.expect(";")


def option_list(cursor: Cursor, owner: ElementRecord) -> None:
    """Parse `[a = 1, b = 2]`, if it is there."""
    if cursor.accept("["):
        option(cursor, owner)
        while cursor.accept(","):
            option(cursor, owner)
        cursor.expect("]")


def option(cursor: Cursor, owner: ElementRecord) -> None:
    offset = cursor.tokens.start
    name = [_name_part(cursor)]
    while cursor.accept("."):
        if len(name) == DEFAULT_DEPTH:
            raise cursor.error(f"an option's name has more than {DEFAULT_DEPTH} parts", offset)
        name.append(_name_part(cursor))
    cursor.expect("=")
    cursor.tree.options.setdefault(owner, []).append(OptionStatement(name, _value(cursor), offset))


def last_option_named(cursor: Cursor, owner: ElementRecord, name: str) -> OptionStatement | None:
    statements = reversed(cursor.tree.options.get(owner, ()))
    return next((each for each in statements if each.name == [(name, False)]), None)


def number_value(token: str) -> int | float:
    """Return an int if the token is an integer of at most 64 bits, and otherwise a float."""
    if token.isdigit() and token[0] != "0":
        return int(token) if len(token) <= 20 and int(token) < 2**64 else float(token)
    if not token.isdigit() and not token.startswith(("0x", "0X")):
        return parse_float(token)
    number = parse_integer(token)
    if number >= 2**64:
        raise ValueError("this integer is out of range; it needs more than 64 bits")
    return number


def _name_part(cursor: Cursor) -> NamePart:
    if not cursor.accept("("):
        return NamePart(cursor.name("an option's name"), False)
    name = cursor.reference("an extension's name")
    cursor.expect(")")
    return NamePart(name, True)


def _value(cursor: Cursor) -> OptionValue:
    tokens = cursor.tokens
    offset = tokens.start
    if cursor.accept("-"):
        return _negative_value(cursor, offset)
    if tokens.token == "{":
        return OptionValue("message", _message_literal(cursor), offset)
    if is_name(tokens.token):
        return OptionValue("name", tokens.advance(), offset)
    if is_number(tokens.token):
        number = cursor.literal(number_value)
        return OptionValue("integer" if isinstance(number, int) else "float", number, offset)
    return OptionValue("string", cursor.string("an option's value"), offset)


def _negative_value(cursor: Cursor, offset: int) -> OptionValue:
    if cursor.accept("inf"):
        return OptionValue("float", -math.inf, offset)
    if cursor.accept("nan"):
        return OptionValue("float", math.nan, offset)
    if not is_number(cursor.tokens.token):
        raise cursor.unexpected("a number, inf or nan")
    number = cursor.literal(number_value)
    if isinstance(number, int) and number <= 2**63:
        return OptionValue("negative integer", -number, offset)
    return OptionValue("float", -float(number), offset)


def _message_literal(cursor: Cursor) -> MessageLiteral:
    """Collect what is between the braces, without comments, for the text format's parser."""
    tokens = cursor.tokens
    opening = tokens.start
    cursor.expect("{")
    pieces: list[str] = []
    offsets = []
    length = depth = 0
    while tokens.token != "}" or depth:
        token = tokens.token
        if token in ("", "/*", '"', "'"):
            raise (
                cursor.unexpected("'}'")
                if token
                else cursor.error("this { is never closed", opening)
            )
        depth += (token == "{") - (token == "}")
        gap = " " if tokens.start > tokens.previous_end else ""
        offsets.append((length + len(gap), tokens.start))
        pieces.append(gap + _checked_token(cursor))
        length += len(pieces[-1])
    offsets.append((length, tokens.start))
    tokens.advance()
    return MessageLiteral("".join(pieces), offsets)


def _checked_token(cursor: Cursor) -> str:
    """Take a token by the rules of .proto files, spelled as the text format's stricter ones ask."""
    token = cursor.tokens.token
    if is_string(token):
        value = cursor.literal(string_value)
        if token.isascii() and "\\" not in token:
            return token
        return '"' + "".join(f"\\{byte:03o}" for byte in value) + '"'
    if is_number(token):
        cursor.literal(number_value)
        return token
    return cursor.tokens.advance()
