"""What a scalar means. Its field decides; in a Value, the core schema of YAML 1.2 does."""

import re
from typing import Any

from dynproto.descriptor import FieldDescriptor
from dynproto.json_format._parsing.syntax import read_real
from dynproto.yaml_format._nodes import Node

_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLS = {
    spelling: value
    for value, words in ((True, "true yes on y"), (False, "false no off n"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_NAMED_REALS = {
    **dict.fromkeys((".nan", ".NaN", ".NAN"), "NaN"),
    **{
        f"{sign}.{word}": f"{sign.strip('+')}Infinity"
        for sign in ("", "+", "-")
        for word in ("inf", "Inf", "INF")
    },
}
# The bounds are far past every field's range, and keep int() quick.
_IN_ANOTHER_BASE = re.compile(r"[-+]?0(?:x[0-9a-fA-F]{1,300}|o[0-7]{1,400}|b[01]{1,1100})")
_GROUPED = re.compile(r"[-+]?[0-9][0-9a-fA-Fxo.]*+(?:_++[0-9a-fA-F.]++)++")
_PERHAPS_OCTAL = re.compile(r"[-+]?0++(?:[1-7][0-7]++)")
_CORE_NUMBER = re.compile(r"[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?")
_TEXT_TAGS = ("!", "!!str", "!!timestamp", "!!binary")


class ScalarError(Exception):
    """The reason quotes no input, since the field may be redacted."""


def is_null(node: Node) -> bool:
    return node.text in _NULLS and (node.tag == "!!null" or not (node.style or node.tag))


def of_field(node: Node, field: FieldDescriptor) -> Any:
    """Return the JSON value. What does not suit the field stays text, for JSON to refuse."""
    text = node.text
    if field.enum_type is not None and text in field.enum_type.values_by_name:
        return text
    if is_null(node):
        return None
    if field.enum_type is not None and text.upper() in field.enum_type.values_by_name:
        return text.upper()  # Envoy takes `codec_type: auto`.
    if node.tag == "!!binary" and field.type != field.TYPE_BYTES:
        raise ScalarError("!!binary is for a field of bytes")
    if field.cpp_type == field.CPPTYPE_STRING:
        return text
    if field.type == field.TYPE_BOOL:
        return _BOOLS.get(text, text)
    return text if _is_text(node) else _number(text)


def key_of(node: Node, field: FieldDescriptor) -> str:
    """Return a map's key as JSON spells it."""
    if field.type == field.TYPE_STRING or is_null(node):
        return node.text
    key = of_field(node, field)
    return str(key).lower() if isinstance(key, bool) else str(key)


def untyped(node: Node) -> Any:
    text = node.text
    if node.tag == "!!binary":
        raise ScalarError("!!binary is for a field of bytes")
    if _is_text(node):
        return text
    if is_null(node):
        return None
    if text in _BOOLS and (node.tag == "!!bool" or text.lower() in ("true", "false")):
        return _BOOLS[text]
    if text in _NAMED_REALS:
        raise ScalarError("a Value holds only finite numbers")
    if _CORE_NUMBER.fullmatch(text):
        return read_real(_number(text))
    if text.startswith(("0x", "0o")) and _IN_ANOTHER_BASE.fullmatch(text):
        return _number(text)
    if node.tag:
        raise ScalarError(f"the value does not suit its tag {node.tag}")
    return text


def _is_text(node: Node) -> bool:
    return node.tag in _TEXT_TAGS if node.tag else bool(node.style)


def _number(text: str) -> Any:
    """Respell what only YAML has. JSON takes decimal digits as text, and rounds them once."""
    if "_" in text and _GROUPED.fullmatch(text):
        text = text.replace("_", "")
    if _PERHAPS_OCTAL.fullmatch(text):
        raise ScalarError(
            "a number that starts with 0 is octal in YAML 1.1 and decimal in 1.2; "
            "drop the 0, write 0o for octal, or put it in quotes"
        )
    return int(text, 0) if _IN_ANOTHER_BASE.fullmatch(text) else _NAMED_REALS.get(text, text)
