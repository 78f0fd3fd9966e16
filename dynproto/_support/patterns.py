"""Compiling a regular expression with RE2, which runs it in linear time."""

from importlib import import_module
from typing import Any


def compile_re2(pattern: bytes, *, captures: bool = True) -> Any:
    """Return RE2's pattern, which takes UTF-8. Raise ValueError if it has none."""
    try:
        re2 = import_module("re2")
    except ModuleNotFoundError:  # It has no wheels for free-threaded CPython.
        raise ValueError("patterns need the package google-re2") from None
    options = re2.Options()
    options.log_errors, options.never_capture = False, not captures
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(
            reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        ) from None
