"""The functions that write a message as text. Their positional parameters are in Google's order."""

from operator import index
from typing import TYPE_CHECKING, Any, Protocol, SupportsFloat

from dynproto._support.floats import round_to_float32
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto._support.unknown import OnWriting, keeps_unknown
from dynproto.descriptor import DescriptorPool, FieldDescriptor
from dynproto.text_format._arguments import check_arguments
from dynproto.text_format._printing.from_values import Printer
from dynproto.text_format._printing.style import Formatter, Style
from dynproto.text_format._printing.writing import stream, to_text, write_gathered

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
    message_formatter: Formatter | None = None,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
    *,
    float_format: str | None = None,
    double_format: str | None = None,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
    unknown: OnWriting = "drop",
) -> str:
    """Return a message as text, `debug_redact` values included.

    An Any is expanded if `descriptor_pool`, by default the message's own, has its type.
    `message_formatter(message, indent, as_one_line)` returns the text that stands for a message's
    fields, or None for the usual. `float_format` and `double_format` are as in `format`.
    Messages nested deeper than `max_recursion_depth` raise EncodeError.
    `unknown="keep"` writes unknown fields by number, in a form that `Parse` can read back.
    """
    style = Style(
        as_utf8=as_utf8,
        as_one_line=as_one_line,
        use_short_repeated_primitives=use_short_repeated_primitives,
        pointy_brackets=pointy_brackets,
        use_index_order=use_index_order,
        use_field_number=use_field_number,
        pool=descriptor_pool,
        indent=indent,
        print_unknown_fields=print_unknown_fields,
        force_colon=force_colon,
        limit=check_arguments(message, descriptor_pool, max_recursion_depth),
        message_formatter=message_formatter,
        float_format=float_format,
        double_format=double_format,
        keeps_unknown=unknown != "drop" and keeps_unknown(unknown),
    )
    text = to_text(message, style)
    return text.rstrip() if as_one_line else text


def MessageToBytes(
    message: "DynamicMessage",
    *,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    pointy_brackets: bool = False,
    use_index_order: bool = False,
    use_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    indent: int = 0,
    message_formatter: Formatter | None = None,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
    float_format: str | None = None,
    double_format: str | None = None,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
    unknown: OnWriting = "drop",
) -> bytes:
    """Return what `MessageToString` does, as UTF-8."""
    return MessageToString(
        message,
        as_utf8=as_utf8,
        as_one_line=as_one_line,
        use_short_repeated_primitives=use_short_repeated_primitives,
        pointy_brackets=pointy_brackets,
        use_index_order=use_index_order,
        use_field_number=use_field_number,
        descriptor_pool=descriptor_pool,
        indent=indent,
        message_formatter=message_formatter,
        print_unknown_fields=print_unknown_fields,
        force_colon=force_colon,
        float_format=float_format,
        double_format=double_format,
        max_recursion_depth=max_recursion_depth,
        unknown=unknown,
    ).encode()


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
    message_formatter: Formatter | None = None,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
    *,
    float_format: str | None = None,
    double_format: str | None = None,
    max_recursion_depth: int | None = DEFAULT_DEPTH,
    unknown: OnWriting = "drop",
) -> None:
    """Write a message to a text stream as the text is made, in pieces of bounded size.

    With `as_one_line`, a space follows the last field. After an error, a part may be written.
    """
    style = Style(
        as_utf8=as_utf8,
        as_one_line=as_one_line,
        use_short_repeated_primitives=use_short_repeated_primitives,
        pointy_brackets=pointy_brackets,
        use_index_order=use_index_order,
        use_field_number=use_field_number,
        pool=descriptor_pool,
        indent=indent,
        print_unknown_fields=print_unknown_fields,
        force_colon=force_colon,
        limit=check_arguments(message, descriptor_pool, max_recursion_depth),
        message_formatter=message_formatter,
        float_format=float_format,
        double_format=double_format,
        keeps_unknown=keeps_unknown(unknown),
    )
    stream(message, style, out.write)


def PrintField(
    field: FieldDescriptor,
    value: Any,
    out: _Writable,
    indent: int = 0,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    pointy_brackets: bool = False,
    use_index_order: bool = False,
    message_formatter: Formatter | None = None,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
    *,
    float_format: str | None = None,
    double_format: str | None = None,
) -> None:
    """Write one value with its field's name. For a list that is an element, for a map an entry."""
    style = Style(
        as_utf8=as_utf8,
        as_one_line=as_one_line,
        use_short_repeated_primitives=use_short_repeated_primitives,
        pointy_brackets=pointy_brackets,
        use_index_order=use_index_order,
        indent=indent,
        print_unknown_fields=print_unknown_fields,
        force_colon=force_colon,
        message_formatter=message_formatter,
        float_format=float_format,
        double_format=double_format,
    )
    write_gathered(Printer(style).field(field, _printable(field, value)), out.write)


def PrintFieldValue(
    field: FieldDescriptor,
    value: Any,
    out: _Writable,
    indent: int = 0,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    pointy_brackets: bool = False,
    use_index_order: bool = False,
    message_formatter: Formatter | None = None,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
    *,
    float_format: str | None = None,
    double_format: str | None = None,
) -> None:
    """Write one value as `PrintField` does, without the name and the end of the line."""
    style = Style(
        as_utf8=as_utf8,
        as_one_line=as_one_line,
        use_short_repeated_primitives=use_short_repeated_primitives,
        pointy_brackets=pointy_brackets,
        use_index_order=use_index_order,
        indent=indent,
        print_unknown_fields=print_unknown_fields,
        force_colon=force_colon,
        message_formatter=message_formatter,
        float_format=float_format,
        double_format=double_format,
    )
    write_gathered(Printer(style).value(field, _printable(field, value)), out.write)


def write_listing(
    message: "DynamicMessage",
    out: _Writable,
    *,
    as_one_line: bool = False,
    shorten: bool = False,
    depth: int | None = None,
    unknown: OnWriting = "keep",
) -> bool:
    """Write a message for a person to read, as `PrintMessage` does. Return whether any is left out.

    Unknown fields are shown by number. `shorten` cuts long lists and strings.
    `depth` is how many levels of fields are shown; messages below are `name { ... }`.
    """
    check_arguments(message, None, None)
    if depth is not None and index(depth) < 1:
        raise ValueError(f"depth must be at least 1, got {depth}")
    style = Style(
        as_one_line=as_one_line,
        limit=DEPTH_CEILING,
        keeps_unknown=keeps_unknown(unknown),
        shortens=shorten,
        shown_depth=min(depth or 0, DEPTH_CEILING + 1),
    )
    return stream(message, style, out.write)


def _printable(field: FieldDescriptor, value: Any) -> Any:
    """Return a caller's value as a message would hold it, or raise TypeError."""
    if not isinstance(field, FieldDescriptor):
        raise TypeError(f"expected a FieldDescriptor, got {type(field).__name__}")
    if field.message_type is not None:
        check_arguments(value, None, None)
        return value
    if field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
        if not isinstance(value, str | bytes):
            raise TypeError(f"{field.full_name} takes str or bytes, got {type(value).__name__}")
        is_bytes = field.type == FieldDescriptor.TYPE_BYTES
        return value.encode() if is_bytes and isinstance(value, str) else value
    if not isinstance(value, SupportsFloat):
        raise TypeError(f"{field.full_name} takes a number, got {type(value).__name__}")
    if field.cpp_type == FieldDescriptor.CPPTYPE_FLOAT:
        return round_to_float32(float(value))
    return float(value) if field.cpp_type == FieldDescriptor.CPPTYPE_DOUBLE else value
