import pytest

from dynproto.text_format._parsing.literals import parse_float, parse_integer, unescape
from dynproto.text_format._parsing.tokenizer import Tokenizer, describe, locate, source_line


def tokens(text, **options):
    return list(iter(Tokenizer(text, **options).advance, ""))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.b_1:-1.5e-3f", ["a", ".", "b_1", ":", "-", "1.5e-3f"]),
        ("[.5,0x1F]", ["[", ".5", ",", "0x1F", "]"]),
        (r""" "a\"#" 'b\\' c""", [r'"a\"#"', r"'b\\'", "c"]),
        ("\ufeffa # b\r\n\v\fc#", ["a", "c"]),
        ('"open\nx', ['"', "open", "x"]),
        ('"open\\\n"', ['"', "open", "\\", '"']),
        ("a // b", ["a", "/", "/", "b"]),
    ],
)
def test_text_tokens(text, expected):
    assert tokens(text) == expected


def test_proto_comments_are_skipped_and_kept():
    tokenizer = Tokenizer("a // one /*\n /* two\n // */ b # /* open", proto_comments=True)
    assert tokenizer.peek() == "b"
    assert tokenizer.accept("a")
    assert [comment.text for comment in tokenizer.comments()] == ["// one /*", "/* two\n // */"]
    assert [tokenizer.advance(), tokenizer.advance()] == ["b", "#"]
    assert "never closed" in describe(tokenizer.token)


def test_positions_leave_out_the_byte_order_mark_and_line_ending():
    text = "\ufeffab\r\n cd\r\n"
    assert [locate(text, text.index(letter)) for letter in "ad"] == [(1, 1), (2, 3)]
    assert [source_line(text, text.index(letter)) for letter in "ad"] == ["ab", " cd"]


@pytest.mark.parametrize(
    ("token", "value"), [("0", 0), ("017", 15), ("0X1f", 31), ("90", 90), ("0" * 9000 + "7", 7)]
)
def test_integers(token, value):
    assert parse_integer(token) == value


@pytest.mark.parametrize(
    "token", ["08", "0x", "1_0", "1.0", "\u0663", "", "9" * 9000], ids=describe
)
def test_bad_integers(token):
    with pytest.raises(ValueError, match="integer"):
        parse_integer(token)


@pytest.mark.parametrize("token", ["01.5", "1e", "1_0.0", "1..", "0x1", "inf", "."])
def test_bad_floats(token):
    with pytest.raises(ValueError, match="decimal"):
        parse_float(token)


@pytest.mark.parametrize(
    ("token", "value"),
    [
        (r'"é\n\0\101\x41\\n"', b"\xc3\xa9\n\0AA\\n"),
        (r'"\?\x4\7\\u\u00e9\U0001F600"', b"?\x04\x07\\u" + "é😀".encode()),
        (r'"\1011\x414"', b"A1A4"),
    ],
)
def test_escapes(token, value):
    assert unescape(token) == value


@pytest.mark.parametrize(
    "token", [r'"\q"', r'"\x"', r'"\u12"', r'"\U00110000"', r'"\ud83d"', r'"\ud83d\ude00"']
)
def test_bad_escapes_are_named(token):
    with pytest.raises(ValueError, match=r"^\\"):
        unescape(token)


def test_proto_files_may_use_surrogate_pairs():
    assert unescape(r'"\ud83d\ude00"', surrogates=True) == "😀".encode()
