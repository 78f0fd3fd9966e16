"""Prints each sample in every readable form, and what comes of reading that back."""

import json
import re
from functools import partial

import backend
from google import protobuf
from google.protobuf import json_format, text_format


def outcome(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except Exception as error:  # noqa: BLE001 - the error is the result
        return type(error)


def shown(message):
    """upb lists extensions in the order that they were set, and in 5.26 fields as declared."""
    text = str(message)
    is_open = re.search(r"(?m)^ *\[", text) or protobuf.__version__ < "5.27"
    return sorted(text.splitlines()) if is_open else text


def read_back(parse, text, message):
    if isinstance(text, type):
        return None
    copy = outcome(parse, text, type(message)())
    return copy if isinstance(copy, type) else (backend.is_equal(copy, message), shown(copy))


def has_maps(message):
    return "key:" in str(message) or "type_url" in str(message)


JSON_OPTIONS = [
    {},
    {"preserving_proto_field_name": True, "use_integers_for_enums": True},
    {"always_print_fields_with_no_presence": True},
    {"float_precision": 3},
    {"float_precision": None},
    {"unquote_int64_if_possible": True},
]
TEXT_OPTIONS = [
    {},
    {"as_utf8": False, "as_one_line": True},
    {"use_short_repeated_primitives": True, "pointy_brackets": True, "indent": 3},
    {"use_index_order": True, "force_colon": True, "print_unknown_fields": True},
    {"use_field_number": True},
    {"float_format": ".2g"},
    {"message_formatter": lambda message, indent, as_one_line: "x: 1" if indent > 2 else None},
]

for message in backend.samples():
    print("str", repr(shown(message)), str(message) == repr(message))
    for options in JSON_OPTIONS:
        text = outcome(json_format.MessageToJson, message, sort_keys=has_maps(message), **options)
        plain = outcome(json_format.MessageToDict, message, **options)
        print("json", options, repr(text), json.dumps(plain, sort_keys=True, default=str))
        print("json back", repr(read_back(json_format.Parse, text, message)))
        print("dict back", repr(read_back(json_format.ParseDict, plain, message)))
    for options in TEXT_OPTIONS:
        text = outcome(text_format.MessageToString, message, **options)
        parse = partial(text_format.Parse, allow_field_number=True)
        print("text", list(options), repr(text))
        print("text back", repr(read_back(parse, text, message)))
