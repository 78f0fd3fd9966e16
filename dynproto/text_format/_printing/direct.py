"""The native twin writes text from a message's bytes, and builds no message on the way."""

from collections.abc import Callable
from typing import Any

from dynproto.text_format._printing.style import Style


def print_directly(
    message: Any, style: Style, write: Callable[[str], object] | None
) -> tuple[str, bool] | None:
    """Return the text that was not given to `write`, and whether anything was left out.

    None means that the engine has no faster way than `by_levels`, and that nothing was written.
    """
    return None
