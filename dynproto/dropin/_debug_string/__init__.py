"""`str` of a message as upb writes it, which is not what Google's `text_format` writes.

Reals are `%g` with 15 digits or else 17 (6 or 9 for a float), groups go by their fields' names,
extensions come last, an Any stays bytes, unknown fields are left out and nothing is redacted.
"""

from typing import Any

from dynproto.dropin._debug_string.by_levels import write_by_levels
from dynproto.dropin._debug_string.direct import write_directly


def debug_string(message: Any) -> str:
    text = write_directly(message)
    return write_by_levels(message) if text is None else text
