from random import Random

import pytest

from dynproto.text_format import Merge, MessageToString, Parse, ParseError, ParseLines
from tests.text_format.schemas import ours

CLEAN = '# A note.\ntext: "a#b"\nchild {\n  i32: -1  # Another.\n}\n'


@pytest.fixture
def Old():
    return ours("t.Old")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "child: < i32: - 0x1 >; text: 'a' \"\\043b\",",
    ],
)
def test_text_as_people_save_it(Old, text):
    assert Parse(text, Old()) == Old(text="a#b", child={"i32": -1})


def test_lines(Old):
    assert ParseLines(CLEAN.splitlines(), Old()) == Parse(CLEAN, Old())


@pytest.mark.parametrize(
    ("text", "place", "reason"),
    [
        ("i32: 1\n  txet: 'a'", (2, 3), "did you mean 'text'"),
        ("hue: GREN", (1, 6), "did you mean 'GREEN'"),
        ("i32: 2147483648", (1, 6), "out of range"),
        ("i32 1", (1, 5), "expected ':'"),
        ("i32: 1 i32: 2", (1, 8), "already set"),
        ("number: 1 word: ''", (1, 11), "oneof"),
        ("child {\n", (2, 1), "close the message at 1:7"),
        ("text: 'a\n'", (1, 7), "not closed"),
        ("ints: [1,]", (1, 10), "trailing comma"),
        ("// note", (1, 1), "comments start with '#'"),
        ('{"i32": 1}', (1, 1), "looks like JSON"),
        ("text: '\ud800'", (1, 7), "surrogate"),
        ("i64: " + "9" * 100_000, (1, 6), "out of range"),
        ("any { [x/t.Odl] {} }", (1, 7), "did you mean 't.Old'"),
        ("i32: 1".encode("utf-16"), (1, 1), "UTF-16"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_fault_is_located_and_changes_nothing(Old, text, place, reason):
    message = Old(flag=True)
    with pytest.raises(ParseError, match=reason) as caught:
        Parse(text, message)
    assert ((caught.value.line, caught.value.column), message) == (place, Old(flag=True))


def test_merge_lets_a_later_value_win(Old):
    message = Merge("i32: 1 i32: 2 child { i32: 3 } ints: 5", Old(child={"flag": True}, ints=[4]))
    assert message == Old(i32=2, child={"i32": 3, "flag": True}, ints=[4, 5])


def test_a_huge_exponent_is_infinite(Old):
    assert Parse("f64: 1e" + "9" * 100_000, Old()).f64 == float("inf")


def test_escaped_backslashes_before_letters(Old):
    assert Parse(r'blob: "\\q\\\\777\\\n\?"', Old()).blob == b"\\q\\\\777\\\n?"
    assert Parse(r'blob: "\\q\001"', Old()).blob == b"\\q\1"


@pytest.mark.parametrize(
    "opening",
    ["child {", "gone {", "gone: [{", "by_id { value {", "any { [x/t.Old] {", "[t.twin] {"],
)
def test_depth_is_limited_by_every_route(Old, opening):
    with pytest.raises(ParseError, match="depth exceeds 100"):
        Parse(opening * 5000, Old(), allow_unknown_field=True)


def test_the_depth_limit_is_adjustable(Old):
    text = "child {" * 500 + "}" * 500
    message = Parse(text, Old(), max_recursion_depth=501)
    assert MessageToString(message, max_recursion_depth=501).count("child") == 500


def test_damaged_text_raises_only_parse_error(Old):
    random, refused = Random(0), 0
    valid = CLEAN + "hues: [RED, 1] f32: 1e3 Part { size: 1 } any { [x/t.Old] { blob: '\\x01' } }"
    for _ in range(500):
        at = random.randrange(len(valid))
        text = valid[:at] + random.choice("{}[]<>:'\"\\-.0x#\n\0é\ud800") + valid[at + 1 :]
        try:
            Parse(text, Old())
        except ParseError:
            refused += 1
    assert 200 < refused < 500
