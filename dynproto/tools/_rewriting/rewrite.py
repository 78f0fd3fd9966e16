"""`rewrite`: the choice of a form, and the check that the result reads back."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, AnyStr, Literal, NamedTuple

from dynproto import Descriptor, DynamicMessage, EncodeError, Error, json_format, text_format
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.records._readable import Parsed, parse_yaml
from dynproto.tools._diff.comparing import diff
from dynproto.tools._messages import require_message
from dynproto.tools._rewriting.binary import binary_splices
from dynproto.tools._rewriting.changes import Intent
from dynproto.tools._rewriting.json_text import json_splices, parse_json
from dynproto.tools._rewriting.splices import Splice, spliced
from dynproto.tools._rewriting.text import parse_text, text_splices
from dynproto.tools._select import Path, as_path

_BOM = "\ufeff"
_JSON_OBJECT = re.compile(r"\ufeff?\s*\{")
_OTHER_JSON = re.compile(r'\ufeff?\s*(?:["\[]|(?:[-\d][\w.+-]*|true|false|null)\s*\Z)')


class _WrittenForm(NamedTuple):
    """`edit` takes a text, a function that parses such, the edited message and the Intent."""

    parse: Callable[..., Parsed]
    edit: Callable[[str, Callable[[str], Parsed], DynamicMessage, Intent], str]


def _in_one_pass(
    parse: Callable[..., DynamicMessage], splices: Callable[..., list[Splice]]
) -> _WrittenForm:
    return _WrittenForm(
        lambda *arguments, **options: Parsed(parse(*arguments, **options)),
        lambda text, read, *wanted: spliced(text, splices(text, read(text).message, *wanted)),
    )


def _edit_yaml(*arguments: Any) -> str:
    from dynproto.tools._rewriting.yaml_text import editing  # noqa: PLC0415 - slow to import

    return editing.edit_yaml(*arguments)


_WRITTEN_FORMS = {
    "text": _in_one_pass(parse_text, text_splices),
    "json": _in_one_pass(parse_json, json_splices),
    "yaml": _WrittenForm(parse_yaml, _edit_yaml),
}


def rewrite(
    original: AnyStr,
    edited: DynamicMessage,
    *,
    form: Literal["binary", "text", "json", "yaml"] | None = None,
    write_zeros: bool = False,
    deleted: str | Path | None = None,
    ignore_unknown: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> AnyStr:
    """Return `original`, changed only where its message differs from `edited`.

    Bytes are binary and a str is text format or JSON or, if it reads only as that, YAML, unless
    `form` says otherwise. With `write_zeros`, a field that became zero, and so unset, is written as
    zero instead of removed. `deleted` is a path that was deleted, to tell which of several equal
    elements it was.
    The result is parsed again, and EncodeError is raised if it is not the edited message.
    """
    require_message(edited)
    if not isinstance(original, bytes | str):
        raise TypeError(f"the original is bytes or a str, not {type(original).__name__}")
    if form not in (None, "binary", *_WRITTEN_FORMS):
        raise ValueError(f"form must be one of 'binary', 'text', 'json', 'yaml'; got {form!r}")
    if isinstance(original, bytes) and form in (None, "binary"):
        return _rewrite_binary(original, edited, max_recursion_depth)
    if form == "binary":
        raise TypeError("binary is given as bytes, not as a str")
    text = original.decode() if isinstance(original, bytes) else original
    options = {"ignore_unknown": ignore_unknown, "max_recursion_depth": max_recursion_depth}
    body = text.removeprefix(_BOM)
    ends_lines_by_cr = "\r" in body and "\n" not in body
    body = body.replace("\r", "\n") if ends_lines_by_cr else body
    form, parse = read_written(body, type(edited), form, options)
    if (old := parse(body).message) == edited:
        return original
    intent = Intent(
        write_zeros=write_zeros,
        ignore_unknown=ignore_unknown,
        deleted=_deleted_indexes(old, deleted),
    )
    body = _WRITTEN_FORMS[form].edit(body, parse, edited, intent)
    body = body.replace("\n", "\r") if ends_lines_by_cr else body
    _check(lambda each: parse(each).message, body, edited)
    result = _BOM + body if text.startswith(_BOM) else body
    return result.encode() if isinstance(original, bytes) else result


def _rewrite_binary(original: bytes, edited: DynamicMessage, depth: int) -> bytes:
    def parse(data: bytes) -> DynamicMessage:
        return type(edited).FromString(data, max_recursion_depth=depth)

    old = parse(original)
    if old == edited:
        return original
    result = spliced(original, binary_splices(original, old, edited))
    _check(parse, result, edited)
    return result


def _deleted_indexes(old: DynamicMessage, path: str | Path | None) -> dict[Any, set[Any]]:
    lists: dict[tuple[Any, Any], set[Any]] = defaultdict(set)
    for place in () if path is None else as_path(old, path).find(old):
        if place.field and place.field.is_repeated and place.key is not None:
            lists[place.parent, place.field].add(place.key)
    return {
        (field, len(holder.value.GetField(field))): each for (holder, field), each in lists.items()
    }


def read_written(
    text: str, message_class: type[DynamicMessage], form: Any, options: dict[str, Any]
) -> tuple[Any, Callable[[str], Parsed]]:
    """Return a text's form, and its parser, which remembers the last text that it was given.

    If no form suits, raise the later fault.
    """
    faults = []
    for each in [form] if form else [_form_of(text, message_class.DESCRIPTOR), "yaml"]:
        parse = lru_cache(maxsize=1)(
            partial(_WRITTEN_FORMS[each].parse, message_class=message_class, **options)
        )
        try:
            parse(text)
            return each, parse
        except (json_format.ParseError, text_format.ParseError) as error:
            faults.append(error)
    # JSON's fault has no line if it is one of a field, and then the text is surely JSON.
    raise max(faults, key=lambda fault: fault.line or len(text))


def _form_of(text: str, descriptor: Descriptor) -> str:
    """Only a well-known type's JSON may be other than an object."""
    has_own_json = descriptor.well_known_name not in ("", "Any")
    is_json = _JSON_OBJECT.match(text) or (has_own_json and _OTHER_JSON.match(text))
    return "json" if is_json else "text"


def _check(
    parse: Callable[[AnyStr], DynamicMessage], result: AnyStr, edited: DynamicMessage
) -> None:
    try:
        reread = parse(result)
    except Error as error:
        raise EncodeError(f"the result of the edit would not read back: {error}") from error
    # The payload of an Any that is written out has the same fields, but perhaps other bytes.
    if reread != edited and (differences := diff(reread, edited)):
        raise EncodeError(f"the edit would not read back as it was made, at {differences[0].path}")
