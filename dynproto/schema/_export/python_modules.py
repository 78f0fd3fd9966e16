"""The data modules that `dynproto schema --to python` writes. They are a stored format."""

import keyword
import re
from collections.abc import Iterable

from dynproto._support.errors import SchemaError
from dynproto.schema._export.python_names import LONGEST_MODULE_NAME, bytes_literals, text_literal

FORMAT = 1

_DOCSTRING = '"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""'
_FORMAT_LINE = re.compile(rb"DYNPROTO_FORMAT = (\d{1,9})\s")
_HEAD = 1024
_WIDTH = 100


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
    lines = list(bytes_literals(serialized, 4))
    assignment = f"SERIALIZED = {lines[0]}"
    if len(lines) > 1 or len(assignment) > _WIDTH:
        assignment = "\n".join(["SERIALIZED = (", *(f"    {line}" for line in lines), ")"])
    return (
        f"{_DOCSTRING}\n\nDYNPROTO_FORMAT = {FORMAT}\nNAME = {text_literal(name)}\n{assignment}\n"
    )


def module_names(file_names: Iterable[str]) -> dict[str, str]:
    """Give each file an importable module name that no other has, in any letter case."""
    names = {}
    taken: set[str] = set()
    for file_name in sorted(file_names):
        stem = re.sub(r"\W", "_", file_name.removesuffix(".proto"), flags=re.ASCII)
        if not stem[:1].isalpha() or keyword.iskeyword(stem):
            stem = f"file_{stem}"
        name = stem = stem[:LONGEST_MODULE_NAME]
        count = 1
        while name.lower() in taken:
            count += 1
            name = f"{stem}_{count}"
        taken.add(name.lower())
        names[file_name] = name
    return names
