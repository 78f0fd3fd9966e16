"""`str` of a message as upb writes it, which is not what Google's `text_format` writes."""

from typing import Any

from dynproto.dropin._backend import default_pool
from dynproto.dropin._google import SERIES
from dynproto.text_format._printing.style import Style
from dynproto.text_format._printing.writing import to_text

_ANY_DEPTH = 1 << 30
_STYLE = Style(
    limit=_ANY_DEPTH, upb_order=default_pool._policy.upb_order, has_bare_quotes=SERIES < (6, 31)
)


def debug_string(message: Any) -> str:
    return to_text(message, _STYLE)
