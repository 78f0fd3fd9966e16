"""Values worth trying anywhere: the user's words, a dictionary's, and a program's own strings."""

import os
import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

Word: TypeAlias = str | bytes | int | float

_ENTRY = re.compile(rb'(?:[^"=]*=\s*)?"((?:[^\\]|\\[\\"]|\\x[0-9a-fA-F]{2})*)"')
_ESCAPE = re.compile(rb"\\x(..)|\\(.)")
_PRINTABLE = re.compile(rb"(?<![ -~])[ -~]{2,64}(?![ -~])")
_IN_SOURCE = re.compile(rb"""(["'])([ -~]{1,64}?)\1|()([\w-]{2,64})""")
_ELF_64 = b"\x7fELF\x02\x01"
_X86_64 = b"\x3e\0"
# The register or the address that `cmp` or `xor` takes.
_PLACE = (
    rb"(?:[\xf0-\xff]|\x3c.|[\x38-\x3b\x3e\x3f]|\x7c..|[\x78-\x7f].|\xbc.{5}|[\x3d\xb8-\xbf].{4})"
)
# One of those or `mov`, with a printable constant of 8, 2, 4 or 1 bytes.
_OPERAND = re.compile(
    rb"(?s)[\x48\x49][\xb8-\xbf]([ -~]{5,8})|\x66\x81%b([ -~]{1,2})"
    rb"|(?:[\x35\x3d\xb8-\xbf]|\x81%b)([ -~]{4}|[ -~]{2,3}(?=\0))|[\x80\x83]%b([ -~])"
    % ((_PLACE,) * 3)
)
_FIRST_PIECE = re.compile(rb"[\w ./:-]{4}")
_MOST_PIECES = 5
_SECTION = struct.Struct("<I20xQQ")
_MOST_READ = 1 << 28


def checked_words(words: Iterable[Word]) -> list[Word]:
    if isinstance(words, str | bytes):
        raise TypeError("words must be a list, not a single one")
    # A set's order changes from one process to the next, which would defeat the seed.
    listed = sorted(words, key=repr) if isinstance(words, set | frozenset) else list(words)
    for word in listed:
        if type(word) not in (str, bytes, int, float):
            raise TypeError(f"a word is text, bytes or a number, not {type(word).__name__}")
    return listed


def read_dictionary(path: str | os.PathLike[str]) -> list[bytes]:
    r"""Return the words of a dictionary in the format of libFuzzer and AFL++.

    Each line is `"word"` or `name="word"`, with the escapes `\\`, `\"` and `\xFF`, or is blank or
    a `#` comment. Any other line raises ValueError.
    """
    words = []
    lines = Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    for number, line in enumerate(map(bytes.strip, lines), 1):
        if line and not line.startswith(b"#"):
            if (entry := _ENTRY.fullmatch(line)) is None:
                forms = r'"word" or name="word" in UTF-8, with the escapes \\, \" and \xFF'
                raise ValueError(f"{os.fspath(path)}:{number}: a dictionary's line is {forms}")
            words.append(_ESCAPE.sub(lambda at: at[2] or bytes((int(at[1], 16),)), entry[1]))
    return words


def program_content(path: str) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(_MOST_READ)
    return b""


def strings_in(program: bytes) -> list[bytes]:
    """Return the strings of an executable's data, or the quoted text and the words of a script."""
    if b"\0" not in program:
        return list(dict.fromkeys(each[2] or each[4] for each in _IN_SOURCE.finditer(program)))
    # The rest of an ELF file is code and symbols, which would drown the strings.
    data = _sections(program, b".rodata", b".data\0") or program
    return list(dict.fromkeys(_PRINTABLE.findall(data)))


def strings_in_code(program: bytes) -> list[bytes]:
    """Return the short strings that a compiler for x86 has turned into comparisons of numbers.

    Each is in pieces, which may overlap. Which of them belong together is a guess.
    """
    code = _sections(program, b".text\0") if program[18:20] == _X86_64 else b""
    pieces = [each[each.lastindex or 0] for each in _OPERAND.finditer(code)]
    words: dict[bytes, None] = {}
    for at, word in enumerate(pieces):
        if _FIRST_PIECE.match(word):
            later = pieces[at + 1 : at + _MOST_PIECES]
            words |= dict.fromkeys([word, *(w for each in later for w in _joined(word, each))])
            for piece in takewhile(_FIRST_PIECE.match, later):
                words[word := _joined(word, piece)[-1]] = None
    return list(words)


def _joined(start: bytes, end: bytes) -> tuple[bytes, bytes]:
    overlap = next(size for size in range(len(end) - 1, -1, -1) if start.endswith(end[:size]))
    return start + end, start + end[overlap:]


def _sections(program: bytes, *names: bytes) -> bytes:
    with suppress(struct.error, IndexError):
        if program.startswith(_ELF_64):
            start, size, count, names_at = struct.unpack_from("<40xQ10xHHH", program)
            table = [_SECTION.unpack_from(program, start + index * size) for index in range(count)]
            return b"\0".join(
                program[offset : offset + length]
                for name, offset, length in table
                if program.startswith(names, table[names_at][1] + name)
            )
    return b""
