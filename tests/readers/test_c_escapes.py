import pytest

from dynproto._support.c_escapes import (
    DEFAULT_VALUE,
    GENERATED_CODE,
    PROTO_SOURCE,
    TEXT_FORMAT,
    unescape,
)

DIALECTS = (TEXT_FORMAT, PROTO_SOURCE, DEFAULT_VALUE, GENERATED_CODE)


# None is a refusal.
@pytest.mark.parametrize(
    ("body", "results"),
    [
        (rb"a\n\101\x41\\x\"", [b'a\nAA\\x"'] * 4),
        (rb"\?\xA\u00e9", [b"?\n\xc3\xa9"] * 4),
        (rb"\x041", [b"\x041", b"\x041", b"A", b"\x041"]),
        (rb"\x141", [b"\x141", b"\x141", None, b"\x141"]),
        (rb"\501", [None, b"A", None, b"A"]),
        (rb"\ud83d\ude00", [None, "😀".encode(), None, "😀".encode()]),
        (rb"\ud83d", [None, b"\xed\xa0\xbd", None, b"\xed\xa0\xbd"]),
        (rb"\e\#", [None, None, None, b"\x1b#"]),
        (rb"\U00110000", [None, None, None, b"U00110000"]),
        (b"a\\", [None, None, None, b"a"]),
    ],
)
def test_dialects(body, results):
    for dialect, result in zip(DIALECTS, results, strict=True):
        if result is None:
            with pytest.raises(ValueError, match=r"\\"):
                unescape(body, dialect)
        else:
            assert unescape(body, dialect) == result
