"""The public functions that print. Their positional parameters are in Google's order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto._support.recursion import run_steps
from dynproto._support.unknown import OnWriting, keeps_unknown
from dynproto.json_format._errors import not_a_message
from dynproto.json_format._printing.from_bytes import dicts_from_bytes, sorted_text, text_from_bytes
from dynproto.json_format._printing.from_values import print_from_values
from dynproto.json_format._printing.options import JsonOptions
from dynproto.json_format._printing.output import TextOutput, ValueOutput
from dynproto.reflection._core.store import MessageStore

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
    float_precision: int | None = None,
    max_recursion_depth: int = DEFAULT_DEPTH,
    unknown: OnWriting = "drop",
) -> str:
    """Return the message as JSON text, or raise SerializeToJsonError.

    With `unknown="keep"`, unknown fields are written in base64 under the key `(unknown)`.
    `indent`, `sort_keys` and `ensure_ascii` are as in `json.dumps`.
    The type of an Any is looked up in `descriptor_pool`, by default the message's own.
    `float_precision` rounds floats and doubles to so many digits.
    """
    if not isinstance(message, MessageStore):
        raise not_a_message(message)
    options = JsonOptions(
        depth_limit(max_recursion_depth),
        descriptor_pool,
        preserving_proto_field_name,
        use_integers_for_enums,
        always_print_fields_with_no_presence,
        unquote_int64_if_possible,
        float_precision,
        unknown != "drop" and keeps_unknown(unknown),
    )
    if indent is not None and not isinstance(indent, str):
        indent = " " * indent
    if sort_keys:
        return _sorted(_to_value(message, options), indent, ensure_ascii)
    return text_from_bytes(message, options, indent, ensure_ascii) or str(
        print_from_values(message, options, TextOutput(indent, ensure_ascii))
    )


def MessageToDict(
    message: DynamicMessage,
    always_print_fields_with_no_presence: bool = False,
    preserving_proto_field_name: bool = False,
    use_integers_for_enums: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    *,
    unquote_int64_if_possible: bool = False,
    float_precision: int | None = None,
    max_recursion_depth: int = DEFAULT_DEPTH,
    unknown: OnWriting = "drop",
) -> Any:
    """Return what `json.loads` makes of MessageToJson's text: a dict, but for well-known types."""
    if not isinstance(message, MessageStore):
        raise not_a_message(message)
    options = JsonOptions(
        depth_limit(max_recursion_depth),
        descriptor_pool,
        preserving_proto_field_name,
        use_integers_for_enums,
        always_print_fields_with_no_presence,
        unquote_int64_if_possible,
        float_precision,
        unknown != "drop" and keeps_unknown(unknown),
    )
    return _to_value(message, options)


def _to_value(message: DynamicMessage, options: JsonOptions) -> Any:
    printed = dicts_from_bytes(message, options)
    return print_from_values(message, options, ValueOutput()) if printed is None else printed[0]


def _sorted(value: Any, indent: str | None, ensure_ascii: bool) -> str:
    text = sorted_text(value, indent, ensure_ascii)
    if text is None:
        out = TextOutput(indent, ensure_ascii)
        run_steps(out.sorted(value))
        return out.result()
    return text
