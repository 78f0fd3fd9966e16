"""What a message needs from modules above it. `dynproto` fills these in, to load on first use."""

from collections.abc import Callable
from typing import Any

to_str: Callable[[Any], str]
to_repr: Callable[[Any], str]
reduce_message: Callable[[Any], Any]
