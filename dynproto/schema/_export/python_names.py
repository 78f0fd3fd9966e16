"""How a schema's names, bytes and comments are spelled in Python source."""

import keyword
import re
import textwrap
from collections.abc import Container, Iterator

_WIDTH = 100
# Quotes are escaped by number, which leaves a formatter nothing to prefer.
_SPELLINGS = [
    chr(byte) if 0x20 <= byte < 0x7F and byte not in b"\"'\\" else f"\\x{byte:02x}"
    for byte in range(256)
]
LONGEST_MODULE_NAME = 200


def bytes_literals(data: bytes, indent: int) -> Iterator[str]:
    """Yield ASCII literals that join up to `data`, each short enough for a line."""
    line, room = "", _WIDTH - indent - len('b""')
    for byte in data:
        spelling = _SPELLINGS[byte]
        if len(line) + len(spelling) > room:
            yield f'b"{line}"'
            line = ""
        line += spelling
    yield f'b"{line}"'


def text_literal(text: str) -> str:
    spelled = "".join(_SPELLINGS[ord(c)] if ord(c) < 256 else f"\\U{ord(c):08x}" for c in text)
    return f'"{spelled}"'


def docstring(comment: str) -> list[str]:
    """Return the lines of a docstring that says what a comment says, and can do nothing else."""
    lines = textwrap.dedent(comment.replace("\r\n", "\n")).strip().split("\n")
    text = "\n".join("".join(map(_in_docstring, line.rstrip())) for line in lines)
    # Type checkers and editors obey a line that looks like a comment, even inside a string.
    text = re.sub(r"(?m)^(\s*)#", r"\1\\x23", text).replace('"""', r"\"\"\"")
    if "\n" in text:
        return f'"""{text}\n"""'.split("\n")
    return [f'"""{text}{" " * text.endswith(chr(34))}"""'] if text else []


def _in_docstring(character: str) -> str:
    is_plain = character.isprintable() and character != "\\"
    return character if is_plain else character.encode("unicode_escape").decode()


def is_spellable(name: str) -> bool:
    """Whether a name can follow a dot or be a keyword argument, and mean nothing to Python."""
    return name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("__")


def free_name(wanted: str, taken: Container[str]) -> str:
    """Return the nearest name that can be spelled and is not taken: `class` becomes `class_`."""
    name = re.sub(r"\W", "_", wanted, flags=re.ASCII)
    if not name or name[0].isdigit() or name.startswith("__"):
        name = f"x{name}"
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name
