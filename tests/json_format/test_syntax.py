import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynproto
from dynproto.json_format import MessageToDict, MessageToJson, Parse, ParseError
from dynproto.json_format._parsing.source import load
from dynproto.json_format._parsing.syntax import read_json
from tests.json_format.schemas import classes
from tests.json_format.test_against_google import SAMPLES


@pytest.mark.parametrize(
    ("text", "line", "column", "reason"),
    [
        ("", 1, 1, "expected a value, got the end of the text"),
        ('{\r\n  "a": 1,\r\n}', 2, 9, "no trailing comma before '}'"),
        ("[1, ]", 1, 3, "no trailing comma before ']'"),
        ('{"a": 1\n "b": 2}', 2, 2, "expected ',' or '}'"),
        ('{"a" 1}', 1, 6, "expected ':', got '1'"),
        ("{a: 1}", 1, 2, "expected a key in double quotes, got 'a'"),
        ("{'a': 1}", 1, 2, "JSON strings take double quotes"),
        ("{“a”: 1}", 1, 2, "straight double quotes"),
        ("// note\n{}", 1, 1, "JSON has no comments"),
        ('{"a": NaN}', 1, 7, "write it in double quotes"),
        ('{"a": -Infinity}', 1, 7, "write it in double quotes"),
        ('{"a": True}', 1, 7, "JSON spells it true"),
        ("[01]", 1, 2, "expected a value, got '01'"),
        ("[1.]", 1, 2, "expected a value, got '1.'"),
        ("[1e]", 1, 2, "expected a value, got '1e'"),
        ("[\u0661]", 1, 2, "expected a value"),
        ("[nullx]", 1, 2, "expected a value, got 'nullx'"),
        ("{}\n{}", 2, 1, "expected the end of the text"),
        ("{}    \0", 1, 7, "expected the end of the text"),
        ('{"é": 1, "\\u00e9": 2}', 1, 10, "duplicate key 'é'"),
        ('["abc', 1, 2, "no closing"),
        ('["abc\\', 1, 2, "no closing"),
        ('["a\nb"]', 1, 4, r"control character '\n'"),
        (r'["C:\data"]', 1, 5, "expected an escape"),
        (r'["\u12"]', 1, 3, "four hex digits"),
        (r'["\ud800"]', 1, 2, "unpaired surrogate"),
        (r'["\ud800\u0041"]', 1, 2, "unpaired surrogate"),
        (r'{"\udc00": 1}', 1, 2, "unpaired surrogate"),
        ('["\ud800"]', 1, 2, "unpaired surrogate"),
        ("{}".encode("utf-16"), 1, 1, "UTF-16"),
        ("{}".encode("utf-16-le"), 1, 2, "UTF-16"),
        ("{}".encode("utf-16-be"), 1, 1, "UTF-16"),
        ('{\n"é": 1}'.encode("cp1252"), 2, 2, "expected UTF-8 text, got the byte 0xe9"),
    ],
)
def test_errors_give_the_place_and_the_cause(Sink, text, line, column, reason):
    with pytest.raises(ParseError) as caught:
        Parse(text, Sink(), ignore_unknown_fields=True)
    assert (caught.value.line, caught.value.column) == (line, column)
    assert str(caught.value).startswith(f"line {line}, column {column}: ")
    assert reason in str(caught.value)


@pytest.mark.parametrize(
    "convert", [str, str.encode, lambda text: memoryview(bytearray(text.encode()))]
)
def test_byte_order_mark_and_crlf(Sink, convert):
    text = '\ufeff{\r\n\t"oneString": "é\ufeff"\r\n}'
    assert Parse(convert(text), Sink()).one_string == "é\ufeff"


json_values = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
    max_leaves=12,
)


@given(json_values, st.booleans(), st.sampled_from([None, 0, 3]))
def test_agrees_with_the_json_module(value, ensure_ascii, indent):
    text = json.dumps(value, ensure_ascii=ensure_ascii, indent=indent)
    message = Parse(text, classes("google.protobuf.Value")[0]())
    assert MessageToJson(message, ensure_ascii=ensure_ascii, indent=indent) == text
    assert MessageToDict(message) == value


def outcome(read, text):
    try:
        return json.dumps(read(text, 100))
    except ParseError as error:
        return str(error)


def test_damaged_text_raises_only_our_error_and_the_same_on_both_engines():
    source = random.Random(1)
    pieces = [*'{}[]",:\\-.e0 \0é', "", "null", "\\u", "\\ud83d", "1e999", "true", "[]", "{}"]
    for _ in range(600):
        name, text = source.choice(SAMPLES)
        at = source.randrange(len(text))
        text = text[:at] + source.choice(pieces) + text[at + source.randrange(4) :]
        assert outcome(load, text) == outcome(read_json, text)
        message = classes(name)[0]()
        try:
            Parse(text, message)
        except dynproto.Error:
            assert not message.ListFields()
