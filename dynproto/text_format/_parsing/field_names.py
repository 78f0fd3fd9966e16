"""Reads what stands for a field when it is more than a plain name: numbers, extensions, URLs."""

from dynproto.descriptor import Descriptor, DescriptorPool
from dynproto.text_format._parsing import faults
from dynproto.text_format._parsing.literals import match_type_url, parse_integer
from dynproto.text_format._parsing.tokenizer import is_name, is_number
from dynproto.text_format._parsing.tokens import Tokens

_URL_MARKS = frozenset("-.~!$&()*+,;=/%:")


def read_name(tokens: Tokens, closer: int, opened: int) -> str:
    """Read a number, or brackets and what they hold, less blanks and comments.

    `closer` is the mark that ends the message, which began at `opened`.
    """
    token = tokens.token()
    if is_number(token) and token.isalnum():
        name = str(parse_integer(token))
    elif token == "[":
        name = _read_bracketed(tokens)
    else:
        raise faults.not_a_field(tokens, closer, opened)
    tokens.advance()
    return name


def type_at(tokens: Tokens, pool: DescriptorPool, url: str, start: int) -> Descriptor:
    """Return the type that the URL at `start` names."""
    found = match_type_url(url)
    descriptor = pool.type_for_url(found[1]) if found else None
    if descriptor is not None:
        return descriptor
    tokens.seek(start)
    if found is None:
        raise faults.expected("a type URL like type.googleapis.com/package.Type", url)
    raise faults.unknown_type(pool, found[1])


def _read_bracketed(tokens: Tokens) -> str:
    """Stop on the closing bracket."""
    parts = []
    tokens.advance()
    while is_name(token := tokens.token()) or is_number(token) or token in _URL_MARKS:
        parts.append(token)
        tokens.advance()
    if not parts:
        raise faults.expected("an extension's name or a type URL", token)
    if token != "]":
        raise faults.expected("']'", token)
    return f"[{''.join(parts)}]"
