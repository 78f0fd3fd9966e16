"""Text that is written as it is made, and the form for a terminal."""

import io
from types import SimpleNamespace

import pytest

import dynproto
from dynproto.text_format import MessageToString, PrintMessage, write_listing
from tests.printing.samples import pool
from tests.support.memory import traced
from tests.support.wire import delimited, varint

LARGE = {
    "bytes": delimited(15, bytes(range(256)) * 2000),
    "text": delimited(14, "aé語😀\n" * 100_000),
    "not UTF-8": delimited(14, "語".encode() * 300_000, b"\xff"),
    "packed": delimited(21, bytes(range(1, 9)) * 20_000),
    "children": delimited(37, delimited(14, "x" * 100)) * 5000,
    "unknown": delimited(999, b"\xff" * 200_000),
}


def All():
    return pool().message_class("two.All")


@pytest.mark.parametrize("kind", LARGE)
@pytest.mark.parametrize("is_dense", [False, True])
def test_pieces_are_bounded(kind, is_dense):
    message, pieces = All().FromString(LARGE[kind]), []
    options = {"print_unknown_fields": True, "use_short_repeated_primitives": is_dense}
    PrintMessage(message, SimpleNamespace(write=pieces.append), as_one_line=is_dense, **options)
    text = MessageToString(message, as_one_line=is_dense, **options)
    assert "".join(pieces) == text + " " * is_dense
    assert len(pieces) > 2
    assert max(map(len, pieces)) < 1 << 18
    if kind in ("packed", "children") and not is_dense:
        assert {piece[-1] for piece in pieces} == {"\n"}


def test_a_large_value_needs_little_memory():
    message = All().FromString(delimited(15, bytes(4 << 20)))
    assert traced(lambda: PrintMessage(message, SimpleNamespace(write=len))).peak < 1 << 20


def test_the_stream_may_change_the_message_or_fail():
    message, pieces = All().FromString(LARGE["children"]), []
    expected = MessageToString(message)
    PrintMessage(
        message, SimpleNamespace(write=lambda text: (pieces.append(text), message.Clear()))
    )
    assert "".join(pieces) == expected
    closed = io.StringIO()
    closed.close()
    with pytest.raises(ValueError, match="closed"):
        PrintMessage(All().FromString(LARGE["children"]), closed)


def listed(message, **options):
    out = io.StringIO()
    return write_listing(message, out, **options), out.getvalue().splitlines()


def test_a_listing_shows_unknown_fields_by_number():
    message = All().FromString(varint(3, 1) + delimited(999, varint(1, 2)))
    assert listed(message) == (False, ["one_int32: 1", "999 {", "  1: 2", "}"])
    assert listed(message, unknown="drop") == (False, ["one_int32: 1"])
    assert listed(message, as_one_line=True) == (False, ["one_int32: 1 999 { 1: 2 } "])


def test_a_listing_cuts_what_is_long():
    assert not listed(All()(one_string="é" * 256, many_bool=[True] * 16), shorten=True)[0]
    message = All()(one_string="é" * 257, one_bytes=b"a" * 300, many_bool=[True] * 17)
    assert listed(message, shorten=True) == (
        True,
        [
            f'one_string: "{"é" * 32}"',
            "# ... 225 more characters",
            f'one_bytes: "{"a" * 32}"',
            "# ... 268 more bytes",
            *["many_bool: true"] * 8,
            "# ... 9 more many_bool",
        ],
    )


def test_a_listing_folds_what_is_deep():
    inner = {"one_int32": 1, "one_all": {}, "many_all": [{}] * 3, "map0": {"a": "", "b": ""}}
    message = All()(one_all=inner)
    assert listed(message, depth=1) == (True, ["one_all { ... }"])
    assert listed(message, depth=2)[1][1:-1] == [
        "  one_int32: 1",
        "  one_all { ... }",
        "  many_all { ... }  # 3 of these",
        "  map0 { ... }  # 2 of these",
    ]
    assert listed(message, depth=3) == listed(message)
    with pytest.raises(ValueError, match="at least 1"):
        listed(message, depth=0)


def test_a_map_does_not_hide_the_depth_of_its_values():
    message = All()(map2={1: {"one_all": {"one_int32": 5}}})
    assert listed(message, depth=2) == (True, ["map2 {", "  key: 1", "  value { ... }", "}"])


def test_a_listing_takes_the_deepest_message_that_parses():
    data = b""
    for _ in range(999):
        data = delimited(17, data)
    message = All().FromString(data, max_recursion_depth=1000)
    assert len(listed(message)[1]) == 2 * 999
    with pytest.raises(dynproto.EncodeError, match="depth"):
        PrintMessage(message, io.StringIO())
