"""Writes JSON's values as YAML that versions 1.1 and 1.2 read alike."""

import re
from typing import Any

from dynproto._support.recursion import Nested, flatten

# No number, date or other special scalar of either version starts so, but for the words.
_PLAIN = re.compile(r"(?:[^\W\d]|[/(])(?:[^:#]|:(?! |\Z)|(?<! )#)*+(?<! )|[0-9]++(?:\.[0-9]++)?s")
_WORDS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
_NOT_PLAIN_IN_FLOW = re.compile(r"[][{},:?#]")
_UNDERSCORES = re.compile(r"_[\d_.]*")
_SPECIAL = "\0-\x1f\x7f-\xa0\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"
_NEEDS_ESCAPE = re.compile(f"[{_SPECIAL}]")
_ESCAPED = re.compile(f'["\\\\{_SPECIAL}]')
_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", '"': r"\"", "\\": r"\\"}
# Blanks at the end of a line would be lost to an editor, and at the start they set the indentation.
_UNFIT_FOR_A_BLOCK = re.compile(r"\A\s|[ \t]$|\n\n\Z", re.MULTILINE)
# Parsers look only 1024 characters ahead for the colon of a key, and some count bytes.
_LONGEST_SIMPLE_KEY = 250


def scalar(value: Any, *, quote: str = "", in_flow: bool = False) -> str:
    """Spell a scalar, or an empty list or mapping, on one line. `quote` is the mark to prefer."""
    if isinstance(value, str):
        has_escapes = _NEEDS_ESCAPE.search(value)
        if not (quote or has_escapes) and _may_be_plain(value, in_flow):
            return value
        if quote == "'" and not has_escapes:
            return "'" + value.replace("'", "''") + "'"
        return f'"{_ESCAPED.sub(_escape, value)}"'
    if isinstance(value, float):
        # Version 1.1 has no float without a point.
        digits = float.__repr__(value)
        return digits if "." in digits else digits.replace("e", ".0e")
    if isinstance(value, bool):
        return "true" if value else "false"
    return "null" if value is None else str(value)


def _may_be_plain(text: str, in_flow: bool) -> bool:
    if text.lower() in _WORDS or _UNDERSCORES.fullmatch(text):
        return False
    return bool(_PLAIN.fullmatch(text)) and not (in_flow and _NOT_PLAIN_IN_FLOW.search(text))


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}"


def literal_block(value: Any, indent: str) -> tuple[str, str] | None:
    """Return the header and the lines of a string as a block, or None if none can hold it."""
    if not isinstance(value, str) or not value or _UNFIT_FOR_A_BLOCK.search(value):
        return None
    if _NEEDS_ESCAPE.search(value.replace("\n", "").replace("\t", "")):
        return None
    lines = "\n".join(line and indent + line for line in value.removesuffix("\n").split("\n"))
    return "|" if value.endswith("\n") else "|-", lines


def is_filled(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def in_flow(value: Any) -> str:
    return "".join(flatten(_flow(value)))


def _flow(value: Any) -> "Nested[str]":
    if not is_filled(value):
        yield scalar(value, in_flow=True)
        return
    is_list = isinstance(value, list)
    for count, each in enumerate(value):
        yield ", " if count else "[" if is_list else "{"
        yield "" if is_list else flow_key(each)
        yield _flow(each if is_list else value[each])
    yield "]" if is_list else "}"


def flow_key(key: str) -> str:
    text = scalar(key, in_flow=True)
    return f"? {text}: " if len(text) > _LONGEST_SIMPLE_KEY else f"{text}: "


class BlockStyle:
    """`unit` indents a mapping under its key, and `list_unit` a list."""

    def __init__(self, unit: str = "  ", list_unit: str = "", *, has_blocks: bool = True) -> None:
        self.unit, self.list_unit, self._has_blocks = unit, list_unit, has_blocks

    def lines(self, value: Any) -> str:
        """Return a value's lines, with no line end after the last."""
        return "".join(flatten(self._lines(value, ""))) if is_filled(value) else scalar(value)

    def _lines(self, value: Any, indent: str) -> "Nested[str]":
        """The first line is indented already."""
        is_list, gap = isinstance(value, list), ""
        for each in value:
            if is_list:
                head, inner = "-", indent + "  "
            else:
                key, each = scalar(each), value[each]
                head = f"? {key}\n{indent}:" if len(key) > _LONGEST_SIMPLE_KEY else f"{key}:"
                inner = indent + (self.list_unit if isinstance(each, list) else self.unit)
            if is_filled(each):
                yield f"{gap}{head} " if is_list else f"{gap}{head}\n{inner}"
                yield self._lines(each, inner)
            else:
                has_lines = self._has_blocks and isinstance(each, str) and "\n" in each
                block = literal_block(each, inner) if has_lines else None
                yield f"{gap}{head} " + ("\n".join(block) if block else scalar(each))
            gap = "\n" + indent
