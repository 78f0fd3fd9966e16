"""Which comment leads a declaration, by protoc's rules."""

import re

from dynproto.schema._compiler.source import Source
from dynproto.text_format._parsing.tokenizer import comments_between

_MARGIN = re.compile(r"\n[ \t\r\v\f]*+\*?")
_COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*+|/\*(.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?""", re.DOTALL
)


def leading_comment(text: str, start: int, end: int) -> str:
    """Return the text of the comment that leads the token at `end`; the one before ends at `start`.

    That is a block comment or a run of line comments with no blank line after it, unless it is on
    the earlier token's line, which it then trails.
    """
    lines: list[str] = []
    following = end
    line_end = text.find("\n", start, end) if start else -1
    if start and line_end < 0:
        return ""
    for comment in reversed(comments_between(text, start, end)):
        if comment.start < line_end or text.count("\n", comment.end, following) > 1:
            break
        if comment.text.startswith("/*"):
            lines = lines or [_MARGIN.sub("\n", comment.text[2:-2])]
            break
        lines.append(f"{comment.text[2:]}\n")
        following = comment.start
    return "".join(reversed(lines))


def refuse_nested_comments(source: Source) -> None:
    if "/*" not in source.text:
        return
    for found in _COMMENT_OR_STRING.finditer(source.text):
        if found[1] is not None and (inner := found[0].find("/*", 2)) >= 0:
            raise source.error("a /* comment cannot hold another /*", found.start() + inner)
