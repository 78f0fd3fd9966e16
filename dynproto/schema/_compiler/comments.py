"""Which comments lead and trail a declaration, by protoc's rules."""

import re

from dynproto.schema._compiler.source import Source
from dynproto.text_format._parsing.tokenizer import Comment, comments_between

_MARGIN = re.compile(r"\n[ \t\r\v\f]*+\*?")
_ONLY_LINES_ABOVE = re.compile(r"\n++((?: *+//[^\n]*+\n)++) *+")
_LINE_START = re.compile(r"^ *+//", re.MULTILINE)
_COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*+|/\*(.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?""", re.DOTALL
)


def leading_comment(text: str, start: int, end: int) -> str:
    """Return the text of the comment that leads the token at `end`; the one before ends at `start`.

    That is a block comment or a run of line comments with no blank line after it. The first comment
    on the earlier token's line leads nothing.
    """
    if usual := _ONLY_LINES_ABOVE.fullmatch(text, start, end):
        return _LINE_START.sub("", usual[1])
    comments = comments_between(text, start, end)
    if start and comments and text.find("\n", start, comments[0].start) < 0:
        del comments[0]
    run: list[Comment] = []
    following = end
    for comment in reversed(comments):
        is_block = comment.text.startswith("/*")
        if text.count("\n", comment.end, following) > 1 or (is_block and run):
            break
        run.append(comment)
        following = comment.start
        if is_block:
            break
    return "".join(map(_content, reversed(run)))


def trailing_comment(text: str, start: int, end: int) -> str:
    """Return the text of the comment that trails the token that ends at `start`.

    That is one on the token's line, or else one just below it that does not lead the next token.
    """
    comments = () if text.startswith("\n\n", start) else comments_between(text, start, end)
    if not comments:
        return ""
    first = comments[0]
    lines_down = text.count("\n", start, first.start)
    if lines_down == 0:
        is_between_tokens = len(comments) == 1 and "\n" not in text[first.end : end]
        return "" if is_between_tokens and end < len(text) else _content(first)
    run = [first]
    for comment in comments[1:] if first.text.startswith("//") else ():
        if comment.text.startswith("/*") or text.count("\n", run[-1].end, comment.start) > 1:
            break
        run.append(comment)
    is_last = len(run) == len(comments) and text.count("\n", run[-1].end, end) < 2
    leads = is_last and text[end : end + 1] not in ("}", "")
    return "" if lines_down > 1 or leads else "".join(map(_content, run))


def _content(comment: Comment) -> str:
    if comment.text.startswith("/*"):
        return _MARGIN.sub("\n", comment.text[2:-2])
    return f"{comment.text[2:]}\n"


def refuse_nested_comments(source: Source) -> None:
    if "/*" not in source.text:
        return
    for found in _COMMENT_OR_STRING.finditer(source.text):
        if found[1] is not None and (inner := found[0].find("/*", 2)) >= 0:
            raise source.error("a /* comment cannot hold another /*", found.start() + inner)
