"""The wording of what the parser refuses. It adds the position to these."""

from dynproto._support.suggestions import did_you_mean
from dynproto.descriptor import Descriptor, DescriptorPool
from dynproto.text_format._parsing.tokenizer import describe, is_name, locate
from dynproto.text_format._tables import TextField, TextTable


def expected(what: str, token: str) -> ValueError:
    return ValueError(f"expected {what}, found {describe(token)}")


def not_a_field(token: str, following: str, closer: str, text: str, opened: int) -> ValueError:
    """Refuse a token that stands where a field should. `opened` is where the message began."""
    if token == "/" and following in ("/", "*"):
        return ValueError("expected a field name, found '/'; comments start with '#'")
    if closer:
        line, column = locate(text, opened)
        return expected(
            f"a field name, or '{closer}' to close the message at {line}:{column}", token
        )
    if token == "{" and following.startswith('"'):
        return ValueError("expected a field name, found '{'; this looks like JSON")
    return expected("a field name", token)


def unknown_field(table: TextTable, name: str) -> ValueError:
    descriptor = table.layout.descriptor
    is_extension = name.startswith("[")
    if name in table.by_number:
        hint = "; pass allow_field_number=True to name fields by number"
    elif is_extension or is_name(name):
        hint = did_you_mean(name, [entry.name for entry in table.by_slot])
    else:
        hint = ""
    noun = "extension" if is_extension else "field"
    return ValueError(f"{descriptor.full_name} has no {noun} named {describe(name)}{hint}")


def unknown_type(pool: DescriptorPool, name: str) -> ValueError:
    symbols = pool._tables.symbols.copy()
    known = [each for each, symbol in symbols.items() if isinstance(symbol, Descriptor)]
    shown = describe(name, longest=200)
    return ValueError(f"the pool has no message type named {shown}{did_you_mean(name, known)}")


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
    return ValueError(
        f"{describe(literal)} is out of range: expected {entry.lowest} to {entry.highest}"
    )


def already_set(entry: TextField, earlier: TextField) -> ValueError:
    descriptor = entry.field.descriptor
    if entry.field is earlier.field:
        return ValueError(
            f"{descriptor.full_name} is not repeated and is already set; Merge allows that"
        )
    return ValueError(
        f"{descriptor.full_name} is given along with {earlier.name}, "
        f"another member of the oneof {entry.choice.name}"
    )
