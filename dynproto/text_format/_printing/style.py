"""How text is to be written, and the few fixed wordings in it."""

from collections.abc import Callable
from typing import Any

from dynproto._support.errors import EncodeError
from dynproto._support.limits import DEFAULT_DEPTH, too_deep

# Streamed text is handed over once a line starts past this size, or a long line reaches it.
PIECE_SIZE = 1 << 16

Formatter = Callable[[Any, int, bool], str | None]


class Style:
    """The first options are those of `MessageToString`.

    With `for_display`, `debug_redact` values are hidden and what is too deep becomes "...".
    With `keeps_unknown`, unknown fields are written so that they read back. With `shortens`, long
    lists and strings are cut.
    The messages that stand at `shown_depth`, if it is not 0, are printed without content.

    With an `upb_order`, it is `str` as upb writes it. Reals are `%g` with 15 digits or else 17 (6
    or 9 for a float), groups go by their fields' names, extensions come last, a map is in the
    reverse of that order and has its zeros, and an Any stays bytes. `has_bare_quotes` leaves the
    quotes and backslashes in bytes as they are.
    """

    def __init__(
        self,
        *,
        as_utf8: bool = True,
        as_one_line: bool = False,
        use_short_repeated_primitives: bool = False,
        pointy_brackets: bool = False,
        use_index_order: bool = False,
        use_field_number: bool = False,
        pool: Any = None,
        indent: int = 0,
        print_unknown_fields: bool = False,
        force_colon: bool = False,
        limit: int = DEFAULT_DEPTH,
        message_formatter: Formatter | None = None,
        float_format: str | None = None,
        double_format: str | None = None,
        for_display: bool = False,
        keeps_unknown: bool = False,
        shortens: bool = False,
        shown_depth: int = 0,
        upb_order: str | None = None,
        has_bare_quotes: bool = False,
    ) -> None:
        self.as_utf8 = as_utf8
        self.as_one_line = as_one_line
        self.use_short_repeated_primitives = use_short_repeated_primitives
        self.pointy_brackets = pointy_brackets
        self.use_index_order = use_index_order
        self.use_field_number = use_field_number
        self.pool = pool
        self.indent = indent
        self.print_unknown_fields = print_unknown_fields
        self.force_colon = force_colon
        self.limit = limit
        self.message_formatter = message_formatter
        self.float_format = float_format
        self.double_format = double_format
        self.for_display = for_display
        self.keeps_unknown = keeps_unknown
        self.shortens = shortens
        self.shown_depth = shown_depth
        self.upb_order = upb_order
        self.has_bare_quotes = has_bare_quotes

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

    def redacted_line(self, pad: str, name: str) -> str:
        return f"{pad}{name}: [REDACTED]{self.line_end}"

    def cut_line(self, pad: str, count: int, what: str) -> str:
        return f"{pad}# ... {count} more {what}{self.line_end}"

    def folded_line(self, pad: str, name: str, count: int) -> str:
        """Return the line that stands for one or more messages whose content is not shown."""
        colon, opener, closer = ":" * self.force_colon, self.brackets[0], self.brackets[1]
        remark = f"  # {count} of these" if count > 1 else ""
        return f"{pad}{name}{colon} {opener} ... {closer}{remark}{self.line_end}"
