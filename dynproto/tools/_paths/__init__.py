"""The path language that every tool shares, which docs/tools.md describes."""

from dynproto.tools._paths.resolving import resolve_path
from dynproto.tools._paths.steps import (
    ANY_PAYLOAD,
    EVERY,
    Key,
    Step,
    Wildcard,
    field_name,
    find_field,
    join,
    payload_name,
    subscript,
)
from dynproto.tools._paths.syntax import parse_path

__all__ = [
    "ANY_PAYLOAD",
    "EVERY",
    "Key",
    "Step",
    "Wildcard",
    "field_name",
    "find_field",
    "join",
    "parse_path",
    "payload_name",
    "resolve_path",
    "subscript",
]
