"""Rows as a page that folds with no script, and as plain text. Both are bounded."""

from collections import deque
from collections.abc import Iterator
from html import escape
from itertools import islice
from typing import Any, NamedTuple

from dynproto import DynamicMessage, FieldDescriptor
from dynproto._support.quoting import printable
from dynproto.tools._messages import serialize
from dynproto.tools._viewing import rows
from dynproto.tools._viewing.rows import LONGEST_TEXT, Row
from dynproto.tools._viewing.values import cut

_MOST_HTML_ROWS, _MOST_PLAIN_ROWS = 300, 60
_MOST_UNDER_ONE, _DEEPEST = 50, 16
_LONGEST_NAME = 120
_ROWS_SHOWN_OPEN = 20
_SMALL_BYTES, _SHORT_REPR = 200, 400
_STYLE = (
    "<style>.dynproto{font-family:monospace;line-height:1.4;text-align:left}"
    ".dynproto details>div,.dynproto details>details{margin-left:2ch}"
    ".dynproto div,.dynproto summary{white-space:pre-wrap;overflow-wrap:anywhere}"
    ".dynproto div{padding-left:1.8ch}.dynproto summary{cursor:pointer;display:list-item}"
    ".dynproto code{all:unset!important}.dynproto i{opacity:.6}</style>"
)


class _Shown(NamedTuple):
    row: Row
    inner: list["_Shown"]


def to_html(value: Any, field: FieldDescriptor | None = None) -> str:
    """`field` is that of a list or a map."""
    top = _chosen(_row(value, field), _MOST_HTML_ROWS)
    is_small = sum(1 for _ in _lines(top)) <= _ROWS_SHOWN_OPEN
    tree = _html(top, _DEEPEST if is_small else 1)
    return f'{_STYLE}<div class="dynproto">{tree}</div>'


def pretty(value: Any, printer: Any, field: FieldDescriptor | None = None) -> None:
    """Write to IPython's printer. What is inside another value gets one line."""
    if _is_small(value) and len(expression := repr(value)) <= _SHORT_REPR:
        printer.text(expression)
    elif len(printer.stack) > 1:
        printer.text(f"<{' '.join(filter(None, _cells(_row(value, field))))}>")
    else:
        printer.text("\n".join(_lines(_chosen(_row(value, field), _MOST_PLAIN_ROWS))))


def _is_small(value: Any) -> bool:
    return isinstance(value, DynamicMessage) and len(serialize(value)) <= _SMALL_BYTES


def _row(value: Any, field: FieldDescriptor | None) -> Row:
    if field is not None:
        return rows.of_container(value, field)
    if isinstance(value, DynamicMessage):
        return rows.of_message(value)
    if isinstance(value, list):
        return rows.of_differences(value)
    return rows.of_difference(value) if isinstance(value, tuple) else rows.of_element(value)


def _chosen(row: Row, room: int) -> _Shown:
    """Open the shallowest rows first, for as long as there is room."""
    top = _Shown(row, [])
    waiting = deque([(top, 0)])
    while waiting and room:
        shown, depth = waiting.popleft()
        most = min(room, _MOST_UNDER_ONE) if depth < _DEEPEST else 0
        shown.inner.extend(_Shown(each, []) for each in islice(shown.row.inner(), most))
        waiting += ((each, depth + 1) for each in shown.inner)
        room -= len(shown.inner)
    return top


def _cells(row: Row) -> tuple[str, str]:
    name = cut(printable(row.name[: _LONGEST_NAME + 1]), _LONGEST_NAME)
    return name, cut(printable(row.text[: LONGEST_TEXT + 1]), LONGEST_TEXT)


def _rest(shown: _Shown) -> str:
    left_out = shown.row.length - len(shown.inner)
    return f"… {left_out:,} more" if left_out else ""


def _lines(shown: _Shown, pad: str = "") -> Iterator[str]:
    name, text = _cells(shown.row)
    is_shut = shown.row.length and not shown.inner
    yield f"{pad}{name}  {text}".rstrip() + (" {…}" if is_shut else "")
    for each in shown.inner:
        yield from _lines(each, f"{pad}  ")
    if not is_shut and (rest := _rest(shown)):
        yield f"{pad}  {rest}"


def _html(shown: _Shown, open_levels: int) -> str:
    name, text = map(_as_text, _cells(shown.row))
    label = f"<b>{name}</b>  {text}"
    if not shown.inner:
        return f"<div>{label}{' <i>{…}</i>' if shown.row.length else ''}</div>"
    inner = "".join(_html(each, open_levels - 1) for each in shown.inner)
    if rest := _rest(shown):
        inner += f"<div><i>{rest}</i></div>"
    state = ' open="open"' if open_levels > 0 else ""
    return f"<details{state}><summary>{label}</summary>{inner}</details>"


def _as_text(text: str) -> str:
    """Jupyter typesets what is between dollar signs, except in code."""
    return f"<code>{escape(text)}</code>" if text else ""
