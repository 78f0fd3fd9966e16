"""The data modules that `dynproto schema --to python` writes. They are a stored format."""

import keyword
import re
from collections.abc import Iterable, Iterator

from dynproto._support.errors import SchemaError

FORMAT = 1

_DOCSTRING = '"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""'
_FORMAT_LINE = re.compile(rb"DYNPROTO_FORMAT = (\d{1,9})\s")
_HEAD = 1024
_WIDTH = 100
_LITERAL_WIDTH = _WIDTH - len('    b""')
_LONGEST_MODULE_NAME = 200
# Quotes are escaped by number, which leaves a formatter nothing to prefer.
_SPELLINGS = [
    chr(byte) if 0x20 <= byte < 0x7F and byte not in b"\"'\\" else f"\\x{byte:02x}"
    for byte in range(256)
]


def check_format(code: bytes) -> None:
    """Refuse the text of a data module in a format that this version does not know."""
    if line := _FORMAT_LINE.search(code, 0, _HEAD):
        expect_format(int(line[1]))


def expect_format(version: object) -> None:
    if version != FORMAT:
        raise SchemaError(
            f"the module has format {version!r}, and this version of dynproto reads format {FORMAT}"
        )


def module_text(name: str, serialized: bytes) -> str:
    """Return a module that holds one serialized file. It is ASCII, and only assigns literals."""
    lines = [f'b"{line}"' for line in _wrapped(serialized)]
    assignment = f"SERIALIZED = {lines[0]}"
    if len(lines) > 1 or len(assignment) > _WIDTH:
        assignment = "\n".join(["SERIALIZED = (", *(f"    {line}" for line in lines), ")"])
    spelled = "".join(_SPELLINGS[ord(c)] if ord(c) < 256 else f"\\U{ord(c):08x}" for c in name)
    return f'{_DOCSTRING}\n\nDYNPROTO_FORMAT = {FORMAT}\nNAME = "{spelled}"\n{assignment}\n'


def _wrapped(data: bytes) -> Iterator[str]:
    line = ""
    for byte in data:
        spelling = _SPELLINGS[byte]
        if len(line) + len(spelling) > _LITERAL_WIDTH:
            yield line
            line = ""
        line += spelling
    yield line


def module_names(file_names: Iterable[str]) -> dict[str, str]:
    """Give each file an importable module name that no other has, in any letter case."""
    names = {}
    taken: set[str] = set()
    for file_name in sorted(file_names):
        stem = re.sub(r"\W", "_", file_name.removesuffix(".proto"), flags=re.ASCII)
        if not stem[:1].isalpha() or keyword.iskeyword(stem):
            stem = f"file_{stem}"
        name = stem = stem[:_LONGEST_MODULE_NAME]
        count = 1
        while name.lower() in taken:
            count += 1
            name = f"{stem}_{count}"
        taken.add(name.lower())
        names[file_name] = name
    return names
