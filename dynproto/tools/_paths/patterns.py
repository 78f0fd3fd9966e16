"""The regular expressions of filters, which RE2 runs in linear time."""

import re
from collections.abc import Callable

from dynproto._support.patterns import compile_re2

# A dot, or something in which a dot is only a dot.
_DOT = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*+\]?|(\.)", re.DOTALL)
_DOT_TAKES_ALL = re.compile(r"\(\?[a-zA-Z]*s")


def compile_pattern(pattern: str, *, is_whole: bool) -> Callable[[str], bool]:
    """Return a test of a string, or of a part of it. ValueError is for a bad pattern."""
    if not _DOT_TAKES_ALL.search(pattern):  # The RFC's dot takes neither kind of line end.
        pattern = _DOT.sub(lambda found: r"[^\r\n]" if found[1] else found[0], pattern)
    compiled = compile_re2(_encoded(pattern), captures=False)
    finds = compiled.fullmatch if is_whole else compiled.search
    return lambda text: finds(_encoded(text)) is not None


def _encoded(text: str) -> bytes:
    """A byte that is not UTF-8 stands for a character of its own."""
    return text.encode(errors="surrogatepass")
