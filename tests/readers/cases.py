"""Seeded inputs for the readers of JSON, dicts and text, sound and damaged, and their outcomes."""

import json
import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from google.protobuf import json_format as google_json
from google.protobuf import text_format as google_text

import dynproto
from dynproto import json_format, text_format
from tests.json_format.schemas import classes
from tests.json_format.test_against_google import SAMPLES
from tests.text_format import samples, schemas


def _words(text):
    return text.split()


NUMBERS = _words("""
    0 -0 1 -1 2 7 010 1.0 1.5 -0.0 1e2 1E+2 1e-2 1. .5 1e 0x1F 1f 3.4e38 3.4028235e38 3.5e38 1e999
    2147483647 2147483648 -2147483648 -2147483649 4294967295 4294967296 9223372036854775807
    9223372036854775808 -9223372036854775808 -9223372036854775809 18446744073709551615
    18446744073709551616 19999999999999999999 28446744073709551616 0.1234567890123456789 +3 --3
    123456789012345678901234567890 9007199254740993.0 16777217 1e-400 4.9e-324
""")
STRINGS = [
    *_words("a é YQ YQ= YQ== YWI YWJj Y Y=Q = -_+/ RED NaN 1s 2031-03-04T05:06:07Z true aB"),
    *_words(r"\n\t\/ \u00e9 \ud83d\ude00 \ud83d \ude00 \u12 \q \0 \101 \303\251 \377 \400 \x41 \\"),
    *["", "\t", "\0", "\ud800", "long " * 30, "é\\n" * 400, "QUJD" * 400],
]
VALUES = [
    *NUMBERS,
    *[f'"{content}"' for content in NUMBERS + STRINGS],
    *_words("true false null True t inf nan RED GLAD {} [] [1,2] [null] [{}] [[]] 'a'"),
    '"a" "b"',
]
MARKS = [*"{}[]<>:,;\"'\\#-. \n\r\0é", "", "", ""]
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[-+.\w]+|\S')


class Case(NamedTuple):
    reader: str
    type: str
    text: str
    options: dict
    before: bytes  # what the target holds


@cache
def _class(name):
    return schemas.ours(name) if name.startswith("t.") else classes(name)[0]


def _damaged(rng, text):
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        tokens = list(TOKEN.finditer(text))
        if not tokens:
            break
        values = [b for a, b in pairwise(tokens) if a[0] == ":"] or tokens
        start, end = rng.choice(tokens).span()
        kind = rng.randrange(8)
        if kind < 4:
            (start, end), new = rng.choice(values).span(), rng.choice(VALUES)
        elif kind < 6:
            new = rng.choice(tokens)[0]
        elif kind == 6:
            line = rng.choice(text.split("\n"))
            return text.replace(line, f"{line}\n{line}", 1)
        else:
            start = rng.randrange(len(text))
            end, new = start + rng.randrange(3), rng.choice(MARKS)
        text = text[:start] + new + text[end:]
    return text


def _json_case(rng, reader):
    if rng.random() < 0.5:
        name, text = rng.choice(SAMPLES)
        other = rng.choice([text for each, text in SAMPLES if each == name])
        before = google_json.Parse(other, classes(name)[1](), descriptor_pool=_google_pool(name))
    else:
        name = rng.choice(samples.TYPES)
        before = samples.random_message(rng, name)
        text = google_json.MessageToJson(
            samples.random_message(rng, name),
            preserving_proto_field_name=rng.random() < 0.3,
            indent=rng.choice([None, 2]),
            ensure_ascii=rng.random() < 0.5,
            descriptor_pool=schemas.pools()[1],
            always_print_fields_with_no_presence=rng.random() < 0.1,
        )
    options = {"ignore_unknown_fields": rng.random() < 0.4}
    return reader, name, text, options, before


def _google_pool(name):
    return classes(name)[1].DESCRIPTOR.file.pool


def _text_case(rng, reader):
    name = rng.choice(samples.TYPES)
    flags = ("as_utf8", "use_short_repeated_primitives", "pointy_brackets", "use_field_number")
    text = google_text.MessageToString(
        samples.random_message(rng, name),
        descriptor_pool=schemas.pools()[1],
        **{flag: rng.random() < 0.3 for flag in flags},
    )
    allowed = ("allow_unknown_field", "allow_unknown_extension", "allow_field_number")
    options = {each: rng.random() < 0.5 for each in allowed}
    return reader, name, text, options, samples.random_message(rng, name)


def random_case(rng, reader):
    """`reader` is a key of READERS."""
    make = _json_case if reader in ("json", "dict") else _text_case
    while True:
        try:
            reader, name, text, options, before = make(rng, reader)
            break
        except (google_json.Error, ValueError):
            continue  # Not every random Duration or Value has a JSON form.
    options["max_recursion_depth"] = rng.choice([100] * 12 + [0, 1, 2, 3])
    data = before.SerializePartialToString(deterministic=True) if rng.random() < 0.3 else b""
    return Case(reader, name, _damaged(rng, text), options, data)


def _parse_dict(text, message, **options):
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = text
    return json_format.ParseDict(value, message, **options)


READERS = {
    "json": json_format.Parse,
    "dict": _parse_dict,
    "text": text_format.Parse,
    "merged text": text_format.Merge,
}


def outcome(case):
    """Return the error's text or None, and the target's bytes afterwards."""
    message = _class(case.type).FromString(case.before)
    complaint = None
    try:
        READERS[case.reader](case.text, message, **case.options)
    except dynproto.Error as error:
        complaint = str(error)
        assert message == _class(case.type).FromString(case.before)
    return complaint, message.SerializePartialToString()


def outcomes(cases):
    return [outcome(case) for case in cases]
