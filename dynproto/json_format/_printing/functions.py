"""The public functions that print. Their positional parameters are in Google's order."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from dynproto._support.limits import DEFAULT_DEPTH, depth_limit, with_headroom
from dynproto.json_format._errors import SerializeToJsonError, not_a_message
from dynproto.json_format._printing.printer import Printer
from dynproto.reflection._storage.store import MessageStore

if TYPE_CHECKING:
    from dynproto.descriptor import DescriptorPool
    from dynproto.reflection import DynamicMessage


def MessageToJson(
    message: DynamicMessage,
    preserving_proto_field_name: bool = False,
    indent: int | str | None = 2,
    sort_keys: bool = False,
    use_integers_for_enums: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    ensure_ascii: bool = True,
    always_print_fields_with_no_presence: bool = False,
    *,
    unquote_int64_if_possible: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> str:
    """Return the message as JSON text, or raise SerializeToJsonError.

    Unknown fields are left out. `indent`, `sort_keys` and `ensure_ascii` are as in `json.dumps`.
    The type of an Any is looked up in `descriptor_pool`, by default the message's own.
    """
    if not isinstance(message, MessageStore):
        raise not_a_message(message)
    printer = Printer(
        descriptor_pool,
        depth_limit(max_recursion_depth),
        preserving_proto_field_name,
        use_integers_for_enums,
        always_print_fields_with_no_presence,
        unquote_int64_if_possible,
    )
    if indent is not None and not isinstance(indent, str):
        indent = " " * indent
    if not sort_keys:
        return with_headroom(printer.print, message, indent, ensure_ascii)
    value = _loaded(with_headroom(printer.print, message, None, False))
    encoder = json.JSONEncoder(indent=indent, sort_keys=True, ensure_ascii=ensure_ascii)
    text: str = _through_json_module(encoder.encode, value)
    return text


def MessageToDict(
    message: DynamicMessage,
    always_print_fields_with_no_presence: bool = False,
    preserving_proto_field_name: bool = False,
    use_integers_for_enums: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    *,
    unquote_int64_if_possible: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> Any:
    """Return what `json.loads` makes of MessageToJson's text: a dict, but for well-known types."""
    text = MessageToJson(
        message,
        preserving_proto_field_name=preserving_proto_field_name,
        indent=None,
        use_integers_for_enums=use_integers_for_enums,
        descriptor_pool=descriptor_pool,
        always_print_fields_with_no_presence=always_print_fields_with_no_presence,
        unquote_int64_if_possible=unquote_int64_if_possible,
        max_recursion_depth=max_recursion_depth,
    )
    return _loaded(text)


def _loaded(text: str) -> Any:
    return _through_json_module(json.loads, text)


def _through_json_module(function: Any, argument: object) -> Any:
    try:
        return with_headroom(function, argument)
    except RecursionError:
        # From Python 3.12 on, the module's C code has a depth limit that cannot be raised.
        raise SerializeToJsonError("nesting depth exceeds what the json module allows") from None
