"""How text is to be written, and the few fixed wordings in it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dynproto._support.errors import EncodeError
from dynproto._support.limits import DEFAULT_DEPTH, too_deep

# Streamed text is handed over once a line starts past this size, or a long line reaches it.
PIECE_SIZE = 1 << 16
REDACTED = "[REDACTED]"

Formatter = Callable[[Any, int, bool], str | None]


class Style(NamedTuple):
    """The first options are those of `MessageToString`.

    With `for_display`, `debug_redact` values are hidden and what is too deep becomes "...".
    With `keeps_unknown`, unknown fields are written so that they read back. With `shortens`, long
    lists and strings are cut.
    The messages that stand at `shown_depth`, if it is not 0, are printed without content.
    """

    as_utf8: bool = True
    as_one_line: bool = False
    use_short_repeated_primitives: bool = False
    pointy_brackets: bool = False
    use_index_order: bool = False
    use_field_number: bool = False
    pool: Any = None
    indent: int = 0
    print_unknown_fields: bool = False
    force_colon: bool = False
    limit: int = DEFAULT_DEPTH
    message_formatter: Formatter | None = None
    float_format: str | None = None
    double_format: str | None = None
    for_display: bool = False
    keeps_unknown: bool = False
    shortens: bool = False
    shown_depth: int = 0

    @property
    def line_end(self) -> str:
        return " " if self.as_one_line else "\n"

    @property
    def step(self) -> str:
        return "" if self.as_one_line else "  "

    @property
    def brackets(self) -> str:
        return "<>" if self.pointy_brackets else "{}"

    def stop(self, pad: str) -> str:
        """Return the line that stands for what is too deep, or refuse it."""
        if not self.for_display:
            raise EncodeError(too_deep(self.limit))
        return f"{pad}...{self.line_end}"

    def cut_line(self, pad: str, count: int, what: str) -> str:
        return f"{pad}# ... {count} more {what}{self.line_end}"

    def folded_line(self, pad: str, name: str, count: int) -> str:
        """Return the line that stands for one or more messages whose content is not shown."""
        colon, opener, closer = ":" * self.force_colon, self.brackets[0], self.brackets[1]
        remark = f"  # {count} of these" if count > 1 else ""
        return f"{pad}{name}{colon} {opener} ... {closer}{remark}{self.line_end}"
