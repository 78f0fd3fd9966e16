"""The public functions. Their options are those of `json_format`."""

from typing import TypeVar

from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto._support.unknown import OnReading, OnWriting, check_on_reading
from dynproto.descriptor import DescriptorPool
from dynproto.json_format import MessageToDict
from dynproto.json_format._errors import not_a_message
from dynproto.json_format._parsing.source import load
from dynproto.json_format._parsing.syntax import decode
from dynproto.reflection import DynamicMessage
from dynproto.yaml_format._printing import BlockStyle
from dynproto.yaml_format._reading import Document

_Message = TypeVar("_Message", bound=DynamicMessage)


def Parse(
    text: str | bytes | bytearray | memoryview,
    message: _Message,
    *,
    ignore_unknown_fields: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    max_recursion_depth: int = DEFAULT_DEPTH,
    unknown: OnReading = "refuse",
) -> _Message:
    """Merge one YAML document into the message, as `json_format.Parse` does JSON, and return it.

    The field decides what a scalar is, so `NO` and `1.10` may be strings. On ParseError, which has
    a line and a column, the message is unchanged. `records.read` takes several documents.
    """
    if not isinstance(message, DynamicMessage):
        raise not_a_message(message)
    document = Document(
        text, message.DESCRIPTOR, max_recursion_depth=max_recursion_depth, pool=descriptor_pool
    )
    document.merge_into(message, ignore_unknown_fields, check_on_reading(unknown))
    return message


def MessageToYaml(
    message: DynamicMessage,
    *,
    preserving_proto_field_name: bool = False,
    use_integers_for_enums: bool = False,
    always_print_fields_with_no_presence: bool = False,
    unquote_int64_if_possible: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    max_recursion_depth: int = DEFAULT_DEPTH,
    unknown: OnWriting = "drop",
) -> str:
    """Return a document from which any YAML parser makes what `json_format.MessageToDict` gives.

    The options are that function's, and so is SerializeToJsonError.
    """
    value = MessageToDict(
        message,
        always_print_fields_with_no_presence,
        preserving_proto_field_name,
        use_integers_for_enums,
        descriptor_pool,
        unquote_int64_if_possible=unquote_int64_if_possible,
        max_recursion_depth=max_recursion_depth,
        unknown=unknown,
    )
    return BlockStyle().lines(value) + "\n"


def from_json(text: str | bytes) -> str:
    """Return the YAML document that has the same value as a JSON text."""
    return BlockStyle().lines(load(decode(text), DEPTH_CEILING)) + "\n"
