"""The limit of 100 messages holds by every route, and RecursionError never comes out."""

import json

import pytest

from dynproto.json_format import (
    MessageToDict,
    MessageToJson,
    Parse,
    ParseDict,
    ParseError,
    SerializeToJsonError,
)
from tests.json_format.schemas import classes

ANY = '{"@type": "/google.protobuf.Any", "value": '
# The type, the text around each step and at the centre, and the messages in a step and the centre.
ROUTES = {
    "field": ("three.Sink", '{"oneSink": ', "{}", "}", 1, 1),
    "list": ("three.Sink", '{"manySink": [', '{"manyInt32": [1]}', "]}", 1, 1),
    "map": ("three.Sink", '{"sinks": {"1": ', "{}", "}}", 1, 1),
    "extension": ("two.Sink", '{"[two.spare]": ', "{}", "}", 1, 1),
    "Any": ("google.protobuf.Any", ANY, "{}", "}", 1, 1),
    "Any in a message": ("j.Known", '{"any": {"@type": "/j.Known", ', '"any": {}', "}}", 2, 2),
    "Struct": ("google.protobuf.Value", '{"a": ', "{}", "}", 2, 2),
    "ListValue": ("google.protobuf.Value", "[", "[]", "]", 2, 2),
}
routes = pytest.mark.parametrize("route", ROUTES)


def nested(route, messages):
    """Return a class, and a text that nests at least so many messages."""
    name, before, centre, after, each, last = ROUTES[route]
    steps = -((last - messages) // each)
    if route == "Any in a message":
        text = "{" + before[1:] * steps + centre + "}" * steps + "}"
    else:
        text = before * steps + centre + after * steps
    return classes(name)[0], text


@routes
def test_the_limit_is_100_messages(route):
    Type, text = nested(route, 100)
    assert MessageToJson(Parse(text, Type()), indent=None) == text
    Type, text = nested(route, 101)
    with pytest.raises(ParseError, match="depth exceeds 100"):
        Parse(text, Type())
    with pytest.raises(ParseError, match="depth exceeds 100"):
        ParseDict(json.loads(text), Type())
    deep = Parse(text, Type(), max_recursion_depth=102)
    assert MessageToDict(deep, max_recursion_depth=102) == json.loads(text)
    with pytest.raises(SerializeToJsonError, match="depth exceeds 100") as caught:
        MessageToJson(deep)
    assert len(str(caught.value)) < 500


@routes
def test_a_raised_limit_outruns_pythons_own(route):
    Type, text = nested(route, 1000)
    message = Parse(text, Type(), max_recursion_depth=10**6)
    assert MessageToJson(message, indent=None, max_recursion_depth=10**6) == text


@routes
def test_far_too_deep(route):
    Type, text = nested(route, 20_000)
    for limit in (100, 10**6):
        with pytest.raises(ParseError, match="depth"):
            Parse(text, Type(), max_recursion_depth=limit)


@pytest.mark.parametrize(("before", "after"), [("[", "]"), ('{"a": ', "}"), ('[{"a": ', "}]")])
def test_skipped_values_count(Sink, before, after):
    def parse(levels):
        return Parse(f'{{"gone": {before * levels}1{after * levels}}}', Sink(), True)

    assert parse(99) == Sink()
    for levels in (101, 5000):
        with pytest.raises(ParseError, match="depth"):
            parse(levels)


@pytest.mark.parametrize("key", ["struct", "value", "gone"])
def test_a_dict_that_holds_itself(Known, key):
    values = {}
    values[key] = values
    with pytest.raises(ParseError, match="depth"):
        ParseDict(values, Known(), ignore_unknown_fields=True)


def test_printing_a_very_deep_message(Sink):
    root = message = Sink()
    for _ in range(3000):
        message = message.many_sink.add()
    with pytest.raises(SerializeToJsonError, match="depth"):
        MessageToJson(root, max_recursion_depth=10**6)
