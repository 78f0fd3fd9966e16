"""The forms in which a message is saved, and how to tell them apart."""

import base64
import re
from pathlib import PurePath

from dynproto import Descriptor, DynamicMessage, Error, GetMessageClass, json_format, text_format
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.records._streams import count_headings
from dynproto.wire import CONTROL_BYTE, is_well_formed

_EXTENSIONS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".txtpb", ".textpb", ".textproto", ".pbtxt", ".prototxt", ".asciipb"), "text"),
    **dict.fromkeys((".b64", ".base64"), "base64"),
    ".hex": "hex",
}
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"BZh": "compressed with bzip2",
    b"\xfd7zXZ\0": "compressed with xz",
    b"\xff\xfe": "UTF-16 text; save it as UTF-8",
    b"\xfe\xff": "UTF-16 text; save it as UTF-8",
    b"version https://git-lfs": "a Git LFS pointer, not the file that it stands for",
}
_HEAD = 4096
_START = rb"(?:\xef\xbb\xbf)?\s*+"
_EXTENSION_NAME = rb"\[\s*[A-Za-z_][\w./ -]*\]\s*[:{<]"
_JSON_START = re.compile(_START + rb"(?!" + _EXTENSION_NAME + rb")[{\[]")
_JSON_OBJECT_START = re.compile(_START + rb'\{\s*(?:\}|"[^"\n]+"\s*:)')
_TWO_JSON_LINES = re.compile(_START + rb"\{[^\n]*\}\s*\n\{")
_TEXT_START = re.compile(_START + rb"(?:#|[A-Za-z_]\w*+\s*+[:{<]|" + _EXTENSION_NAME + rb")")
_HEX = re.compile(_START + rb"(?:(?:0x|\\x)?+[0-9a-fA-F]{2}[\s,:]*+){2,}+")
_BASE64 = re.compile(_START + rb"(?:[\w+/-]{4}\r?\n?)++[\w+/-]{0,3}={0,2}\s*")
_HEX_SEPARATOR = re.compile(r"[\s,:]+|\\x|\b0[xX]")


def form_by_name(path: str) -> str | None:
    """Return the form that an extension promises. `.pb` and `.txt` are used for any of them."""
    return _EXTENSIONS.get(PurePath(path.lower().removesuffix(".gz")).suffix)


def json_or_text(data: bytes) -> str:
    return "json" if _JSON_START.match(data) else "text"


def written_form(data: bytes) -> str | None:
    """Return "json" or "text" if the data starts as that form does."""
    if CONTROL_BYTE.search(data, 0, _HEAD):
        return None
    return "json" if _JSON_START.match(data) else "text" if _TEXT_START.match(data) else None


def stream_form(head: bytes, *, is_written: bool) -> str:
    """Judge a stream by its start. A brace alone is not enough: it is also the length 123."""
    if is_written:
        return json_or_text(head)
    if _JSON_OBJECT_START.match(head) and not CONTROL_BYTE.search(head):
        return "json"
    return "text" if count_headings(head) else "binary"


def holds_many(data: bytes, form: str) -> bool:
    """Tell whether text or JSON is a stream of messages."""
    return bool(_TWO_JSON_LINES.match(data)) if form == "json" else count_headings(data) > 1


def form_by_content(data: bytes, descriptor: Descriptor | None) -> str:
    """A short text can also be well-formed binary. Then it is text if it parses as the type."""
    form = written_form(data)
    if form is None or not is_well_formed(data, 0, len(data)):
        return form or "binary"
    if descriptor is None:
        return "binary"
    try:
        parse_written(descriptor, data, form)
    except Error:
        return "binary"
    return form


def parse_written(
    descriptor: Descriptor,
    data: bytes,
    form: str,
    *,
    max_depth: int = DEFAULT_DEPTH,
    ignore_unknown: bool = False,
) -> DynamicMessage:
    message: DynamicMessage = GetMessageClass(descriptor)()
    if form == "json":
        return json_format.Parse(data, message, ignore_unknown, max_recursion_depth=max_depth)
    return text_format.Parse(
        data,
        message,
        allow_unknown_extension=ignore_unknown,
        allow_unknown_field=ignore_unknown,
        max_recursion_depth=max_depth,
    )


def foreign_format(data: bytes) -> str | None:
    """Describe data that starts with the signature of something other than a message."""
    return next((name for start, name in _SIGNATURES.items() if data.startswith(start)), None)


def spelling_of(data: bytes) -> str | None:
    """Return "hex" or "base64" if the data looks like bytes spelt out in that way."""
    return "hex" if _HEX.fullmatch(data) else "base64" if _BASE64.fullmatch(data) else None


def from_spelling(data: bytes, form: str) -> bytes:
    """Return the bytes that hex or base64 spells, or raise ValueError with what is wrong."""
    if foreign := foreign_format(data):
        raise ValueError(f"not {form}: it is {foreign}")
    text = data.decode("utf-8-sig", errors="replace")
    return _from_hex(text) if form == "hex" else _from_base64(text)


def _from_hex(text: str) -> bytes:
    groups = _HEX_SEPARATOR.split(text)
    for group in groups:
        if stray := re.search(r"[^0-9a-fA-F]", group):
            raise ValueError(f"not hex: {stray[0]!r} is not a hex digit")
        if len(group) % 2:
            ending = group if len(group) <= 16 else f"...{group[-16:]}"
            raise ValueError(f"not hex: {ending!r} has an odd number of digits")
    return bytes.fromhex("".join(groups))


def _from_base64(text: str) -> bytes:
    digits = "".join(text.split()).rstrip("=")
    if stray := re.search(r"[^\w+/-]", digits, re.ASCII):
        where = " before the end" if stray[0] == "=" else ""
        raise ValueError(f"not base64: it has {stray[0]!r}{where}")
    if len(digits) % 4 == 1:
        raise ValueError("not base64: its last group has only one character")
    return base64.urlsafe_b64decode(digits + "==")
