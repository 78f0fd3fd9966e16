"""A part as a row of the tree, and as the details beside it.

All that comes from the input goes into a Text, which takes it as it is and not as markup.
"""

import click
from rich.text import Text

from dynproto import tools
from dynproto.cli._browser.messages import Opened
from dynproto.cli._display import bar
from dynproto.cli._output import escape_controls

_BAR_WIDTH = 10
_BYTES_A_LINE, _BYTES_SHOWN = 8, 512
_LONGEST_VALUE = 2000
_STYLES: dict[type, str] = {str: "green", bytes: "yellow"}
_AS_ASCII = bytes(byte if 0x20 <= byte < 0x7F else ord(".") for byte in range(256))


def label(part: tools.Part) -> Text:
    style = _STYLES.get(type(part.value), "cyan") if part.is_leaf else "dim"
    return Text.assemble((part.name, "bold"), "  ", (part.summary, style))


def gauge(size: int, total: int) -> Text:
    share = size / total if total else 0
    return Text.assemble((f" {_short(size):>8} ", "dim"), (bar(share, _BAR_WIDTH), "cyan"))


def _short(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} B"


def details(part: tools.Part, opened: Opened, remarks: list[str]) -> Text:
    root = opened.root
    is_long = isinstance(part.value, str) and "…" in part.summary
    value = _cut(part.value) if is_long else part.summary
    share = f", {part.size / root.size:.1%} of the message" if root.size else ""
    where = "by offset in the input" if opened.offset is not None else "by offset in the message"
    sections = [
        ("Path", part.path or root.name),
        ("Notes", click.unstyle("\n".join(remarks)) if part is root else ""),
        ("Field", part.declaration),
        ("Comment", part.comment),
        ("Value", value if part.is_leaf else ""),
        ("Size", f"{part.size:,} B{share}"),
        (f"Bytes, {where}", _dump(part.data, part.spans, opened.offset or 0)),
    ]
    if part is root and (damaged := opened.damaged):
        rest = _dump(damaged.data, [(root.size, len(damaged.data))], damaged.start or 0)
        sections.insert(-1, ("Bytes at the fault", rest))
    shown = (
        Text.assemble((f"{title}\n", "bold magenta"), escape_controls(content))
        for title, content in sections
        if content
    )
    return Text("\n\n").join(shown)


def _cut(text: str) -> str:
    more = len(text) - _LONGEST_VALUE
    return text if more <= 0 else f"{text[:_LONGEST_VALUE]}… {more:,} more characters"


def _dump(data: bytes, spans: list[tuple[int, int]], offset: int) -> str:
    lines, room = [], _BYTES_SHOWN
    for start, end in spans:
        stop = min(end, start + room)
        room -= stop - start
        for at in range(start, stop, _BYTES_A_LINE):
            run = data[at : min(at + _BYTES_A_LINE, stop)]
            digits = run.hex(" ").ljust(3 * _BYTES_A_LINE)
            lines.append(f"{offset + at:08x}  {digits} {run.translate(_AS_ASCII).decode()}")
    if (more := sum(end - start for start, end in spans) - _BYTES_SHOWN) > 0:
        lines.append(f"… {more:,} more")
    return "\n".join(lines)
