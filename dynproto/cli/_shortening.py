"""Cutting rendered output down for a reader: its long values, and what lies below a depth."""

import json
import re

from dynproto._support.limits import LIST_START, LONG_LIST, LONG_STRING, STRING_START

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_ELEMENT = re.compile(rf"(\s*+)({_STRING}|[\w.+-]++),?")
_LIST_OR_STRING = re.compile(
    rf"\[((?:\s*+(?:{_STRING}|[\w.+-]++),?){{{LONG_LIST + 1},}}+)(?=\s*+\])|{_STRING}(:)?"
)
_BRACE_OR_STRING = re.compile(rf"[{{}}]|{_STRING}")
_ELIDED = "\0"  # JSON has none of its own.
_ELIDED_RUN = re.compile(rf"{_ELIDED}(?:,\s*{_ELIDED})*")


def shorten_json(text: str) -> str:
    """Cut the long strings, and the long lists of scalars."""
    return _LIST_OR_STRING.sub(_shortened, text)


def _shortened(match: re.Match[str]) -> str:
    if match[1] is None:
        return match[0] if match[2] else _short_string(match[0])
    kept, count = [], 0
    for count, element in enumerate(_ELEMENT.finditer(match[1]), 1):
        if count <= LIST_START:
            kept.append(f"{element[1]}{_short_string(element[2])},")
    return f'[{"".join(kept)}{element[1]}"... {count - LIST_START} more"'


def _short_string(literal: str) -> str:
    if len(literal) <= LONG_STRING or len(value := json.loads(literal)) <= LONG_STRING:
        return literal
    cut = f"{value[:STRING_START]}... {len(value) - STRING_START} more characters"
    return json.dumps(cut, ensure_ascii=False)


def cut_json(text: str, depth: int) -> str:
    """Show `depth` levels of objects, with a string in place of those below."""
    pieces, level, start = [], 0, 0
    for token in _BRACE_OR_STRING.finditer(text):
        mark = text[token.start()]
        if mark == "{" and (level := level + 1) == depth + 1:
            pieces.append(text[start : token.start()])
        elif mark == "}" and (level := level - 1) == depth:
            pieces.append(_ELIDED)
            start = token.end()
    return _ELIDED_RUN.sub(_stand_in, "".join([*pieces, text[start:]]))


def _stand_in(run: re.Match[str]) -> str:
    count = run[0].count(_ELIDED)
    return '"{...}"' if count == 1 else f'"{count} x {{...}}"'


def cut_text(text: str, depth: int) -> str:
    """Show `depth` levels of text that is indented by two spaces a level."""
    pad = "  " * (depth - 1)
    return re.sub(rf"(?m)^({pad}\S+ \{{).*\n(?:{pad} .*\n)++{pad}\}}$", r"\1 ... }", text)
