"""The native engine writes text from a message's bytes, and builds no message on the way."""

from collections.abc import Callable
from typing import Any

from dynproto.text_format._printing.style import Style


def text_from_bytes(
    message: Any, style: Style, write: Callable[[str], object] | None
) -> tuple[str, bool] | None:
    """Return the text that was not given to `write`, and whether anything was left out.

    None means that it is left to `from_values`, and that nothing was written.
    """
    return None
