"""The functions that write a message as text."""

from typing import TYPE_CHECKING, Any, Protocol

from dynproto._support.limits import DEFAULT_DEPTH, with_headroom
from dynproto.descriptor import DescriptorPool
from dynproto.text_format._arguments import check_arguments
from dynproto.text_format._printing.printer import Printer

if TYPE_CHECKING:
    from dynproto.reflection import DynamicMessage


class _Writable(Protocol):
    def write(self, text: str, /) -> object: ...


def MessageToString(
    message: "DynamicMessage",
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    pointy_brackets: bool = False,
    use_index_order: bool = False,
    use_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    indent: int = 0,
    *,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
) -> str:
    """Return a message as text, `debug_redact` values included.

    An Any is expanded if `descriptor_pool`, by default the message's own, has its type.
    Messages nested deeper than `max_recursion_depth` raise EncodeError.
    """
    printer = Printer(
        as_utf8,
        as_one_line,
        use_short_repeated_primitives,
        pointy_brackets,
        use_index_order,
        use_field_number,
        descriptor_pool,
        indent,
        print_unknown_fields,
        force_colon,
        check_arguments(message, descriptor_pool, max_recursion_depth),
    )
    text = with_headroom(printer.render, message)
    return text[:-1] if as_one_line else text


def MessageToBytes(message: "DynamicMessage", **options: Any) -> bytes:
    """Return `MessageToString(message, **options)` as UTF-8."""
    return MessageToString(message, **options).encode()


def PrintMessage(
    message: "DynamicMessage",
    out: _Writable,
    indent: int = 0,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    pointy_brackets: bool = False,
    use_index_order: bool = False,
    use_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    *,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
) -> None:
    """Write a message to a text stream. With `as_one_line`, a space follows the last field."""
    text = MessageToString(
        message,
        as_utf8=as_utf8,
        as_one_line=as_one_line,
        use_short_repeated_primitives=use_short_repeated_primitives,
        pointy_brackets=pointy_brackets,
        use_index_order=use_index_order,
        use_field_number=use_field_number,
        descriptor_pool=descriptor_pool,
        indent=indent,
        print_unknown_fields=print_unknown_fields,
        force_colon=force_colon,
        max_recursion_depth=max_recursion_depth,
    )
    out.write(f"{text} " if as_one_line and text else text)
