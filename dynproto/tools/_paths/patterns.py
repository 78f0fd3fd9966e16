"""The regular expressions of filters, which RE2 runs in linear time."""

import re
from collections.abc import Callable
from importlib import import_module

# A dot, or something in which a dot is only a dot.
_DOT = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*+\]?|(\.)", re.DOTALL)
_DOT_TAKES_ALL = re.compile(r"\(\?[a-zA-Z]*s")


def compile_pattern(pattern: str, *, is_whole: bool) -> Callable[[str], bool]:
    """Return a test of a string, or of a part of it. ValueError is for a bad pattern."""
    try:
        re2 = import_module("re2")
    except ModuleNotFoundError:  # It has no wheels for free-threaded CPython.
        raise ValueError("patterns need the package google-re2") from None
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    if not _DOT_TAKES_ALL.search(pattern):  # The RFC's dot takes neither kind of line end.
        pattern = _DOT.sub(lambda found: r"[^\r\n]" if found[1] else found[0], pattern)
    try:
        compiled = re2.compile(_encoded(pattern), options)
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(
            reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        ) from None
    finds = compiled.fullmatch if is_whole else compiled.search
    return lambda text: finds(_encoded(text)) is not None


def _encoded(text: str) -> bytes:
    """A byte that is not UTF-8 stands for a character of its own."""
    return text.encode(errors="surrogatepass")
