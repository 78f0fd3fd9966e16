"""Holds the native printers to those that read values, and the cursor to a parse."""

from functools import partial

import dynproto
from dynproto import json_format, tools
from dynproto.json_format._printing.from_values import print_from_values
from dynproto.json_format._printing.options import JsonOptions
from dynproto.json_format._printing.output import TextOutput, ValueOutput
from dynproto.reflection._core.cursor import read_level
from dynproto.reflection._message import unknown_bytes
from dynproto.text_format._printing.from_values import Printer
from dynproto.text_format._printing.style import Style
from dynproto.text_format._printing.writing import stream
from dynproto.tools._to_python import convert_values

_LIMITS = (100, 100, 100, 100, 0, 1, 2, 3)
_TEXT_FLAGS = [
    *("as_utf8", "as_one_line", "use_short_repeated_primitives", "pointy_brackets"),
    *("use_index_order", "use_field_number", "print_unknown_fields", "force_colon"),
    *("for_display", "keeps_unknown", "shortens"),
]


def outcome(function, *arguments, **options):
    """Return text, so that order, types and NaNs are compared too."""
    try:
        return repr(function(*arguments, **options))
    except dynproto.Error as error:
        return f"{type(error).__name__}: {error}"


def spelt(value, level):
    if isinstance(value, dynproto.DynamicMessage):
        fields, unknown = level(value)
        return [(field.number, spelt(held, level)) for field, held in fields], unknown
    if isinstance(value, str | bytes | int | float):
        return repr(value)
    if hasattr(value, "items"):
        return [(key, spelt(held, level)) for key, held in value.items()]
    return [spelt(held, level) for held in value]


def check_cursor(message, random):
    read = spelt(message, read_level)
    assert read == spelt(message, lambda each: (each.ListFields(), unknown_bytes(each)))


def check_json(message, random):
    flags = ("proto_names", "enum_numbers", "without_presence", "unquote_int64", "keeps_unknown")
    options = JsonOptions(
        limit=random.choice(_LIMITS), **{name: random.random() < 0.4 for name in flags}
    )
    keywords = {
        "max_recursion_depth": options.limit,
        "preserving_proto_field_name": options.proto_names,
        "use_integers_for_enums": options.enum_numbers,
        "always_print_fields_with_no_presence": options.without_presence,
        "unquote_int64_if_possible": options.unquote_int64,
        "unknown": "keep" if options.keeps_unknown else "drop",
    }
    layout = {
        "indent": random.choice((None, "", "  ", " " * 40, "\t", "é")),
        "ensure_ascii": random.random() < 0.5,
    }
    from_values = partial(outcome, print_from_values, message, options)
    text = outcome(json_format.MessageToJson, message, **keywords, **layout)
    assert text == from_values(TextOutput(**layout))
    assert outcome(json_format.MessageToDict, message, **keywords) == from_values(ValueOutput())


def check_text(message, random):
    style = Style(
        **{name: random.random() < 0.4 for name in _TEXT_FLAGS},
        indent=random.choice((0, 0, 3, 50)),
        limit=random.choice(_LIMITS),
        shown_depth=random.choice((0, 0, 0, 1, 2)),
    )
    if random.random() < 0.2:
        order, is_bare = random.choice(("signed", "unsigned")), random.random() < 0.5
        style = Style(upb_order=order, has_bare_quotes=is_bare)

    def streamed():
        pieces = []
        was_cut = stream(message, style, pieces.append)
        return "".join(pieces), was_cut

    def from_values():
        printer = Printer(style)
        return "".join(printer.message(message)), printer.was_cut

    assert outcome(streamed) == outcome(from_values)


def check_python(message, random):
    enum_names = random.random() < 0.5
    converted = tools.to_python(message, enum_names=enum_names)
    assert repr(converted) == repr(convert_values(message, enum_names))


CHECKS = (check_json, check_text, check_python, check_cursor)
