"""Whether an Any is printed as the message that it holds, and under which name."""

from typing import Any

from dynproto._support.errors import DecodeError
from dynproto._support.limits import DEPTH_CEILING
from dynproto._support.quoting import escape_text
from dynproto.descriptor import Descriptor
from dynproto.descriptor._facts.redaction import may_hold_redacted
from dynproto.reflection._classes import GetMessageClass
from dynproto.reflection.well_known._any_payloads import is_rebuilt_exactly
from dynproto.text_format._parsing.literals import match_type_url
from dynproto.text_format._printing.style import Style


def expansion(holder: Descriptor, url: str | bytes, style: Style) -> tuple[Descriptor, str] | None:
    """Return the payload's type and its name in brackets, unless that could not be read back."""
    held = (style.pool or holder.file.pool).type_for_url(url)
    if held is None:
        return None
    if isinstance(url, str) and match_type_url(url):
        return held, f"[{url}]"
    # The raw bytes would show what is to be hidden.
    return (held, f"[{escape_text(url, style.as_utf8)}]") if style.for_display else None


def parse_payload(held: Descriptor, data: bytes, style: Style | None = None) -> Any:
    """Return None if the bytes are damaged, or are to be kept and would not be given back."""
    try:
        payload = GetMessageClass(held).FromString(data, max_recursion_depth=DEPTH_CEILING)
    except DecodeError:
        return None
    is_lossy = style is not None and style.keeps_unknown and not is_rebuilt_exactly(payload, data)
    return None if is_lossy else payload


def hides_damaged(held: Descriptor) -> bool:
    """Say whether the bytes of a payload that cannot be read might show a redacted value."""
    return may_hold_redacted(held, through_any=True)
