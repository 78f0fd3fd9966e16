"""What an edit leaves of bytes that no encoder of ours would write."""

from operator import ne

import pytest

from dynproto import tools
from tests.support import corpus
from tests.support.wire import delimited, varint
from tests.tools.rewriting.test_text import appending, deleting, setting


def edited(Message, data, edit):
    message = Message.FromString(data)
    edit(message)
    return tools.rewrite(data, message)


def entry(key, value):
    return delimited(6, varint(2, value), delimited(1, key))


def packed_any(payload):
    return delimited(10, delimited(2, payload), delimited(1, "x/Model"))


NAME, ZERO, PADDED = delimited(1, "a"), varint(13, 0), bytes.fromhex("90 00 81 80 00")


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        (ZERO + PADDED + NAME, setting("name", "bc"), ZERO + PADDED + delimited(1, "bc")),
        (PADDED, setting("max_size", 2), PADDED[:2] + b"\2"),
        (varint(2, 1) + varint(2, 2), setting("max_size", 3), varint(2, 1) + varint(2, 3)),
        (varint(2, 1) + NAME + varint(2, 2), deleting("max_size"), NAME),
        (NAME + ZERO, setting("max_size", 1), NAME + varint(2, 1) + ZERO),
        (
            delimited(5, NAME) + ZERO + delimited(5, PADDED),
            setting("base.name", "b" * 200),
            delimited(5, delimited(1, "b" * 200)) + ZERO + delimited(5, PADDED),
        ),
        (b"\x2a\x83\0" + NAME, setting("base.name", "b"), b"\x2a\x83\0" + delimited(1, "b")),
        (
            varint(3, 1) + delimited(3, b"\2\3"),
            setting("dims[0]", 4),
            varint(3, 4) + delimited(3, b"\2\3"),
        ),
        (
            varint(3, 1) + delimited(3, b"\x82\0\3"),
            deleting("dims[2]"),
            varint(3, 1) + delimited(3, b"\x82\0"),
        ),
        (varint(3, 1) + delimited(3, b"\2"), deleting("dims[1]"), varint(3, 1)),
        (varint(3, 1) + NAME, appending("dims", 2), varint(3, 1) + varint(3, 2) + NAME),
        (entry("k", 1) + entry("k", 2), setting("limits.k", 0), entry("k", 1) + entry("k", 0)),
        (entry("k", 1) + entry("j", 2) + entry("k", 3), deleting("limits.k"), entry("j", 2)),
        (delimited(9, NAME) + delimited(8, "f"), deleting("file"), b""),
        (
            delimited(9, NAME) + delimited(8, "f") + delimited(9, b""),
            setting("inline.name", "b"),
            delimited(9, NAME) + delimited(8, "f") + delimited(9, delimited(1, "b")),
        ),
        (varint(99, 1) + NAME + varint(98, 2) + ZERO, deleting("98"), varint(99, 1) + NAME + ZERO),
        (
            packed_any(ZERO + NAME),
            setting("extra.name", "bc"),
            packed_any(ZERO + delimited(1, "bc")),
        ),
    ],
)
def test_the_other_bytes_stay(Model, before, edit, after):
    assert edited(Model, before, edit).hex() == after.hex()


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("0a03 010702 1807", setting("sides[1]", 1), "0a03 010701 1807"),
        ("1801 1807", setting("side", 2), "1802 1807"),
        ("13 1001 0801 14", setting("lid.n", 300), "13 1001 08ac02 14"),
        ("2209 0b 1a030a0161 1009 0c", setting("..name", "bc"), "220a 0b 1a040a026263 1009 0c"),
    ],
)
def test_closed_enums_groups_and_message_sets(pool, before, edit, after):
    assert edited(pool.message_class("Old"), bytes.fromhex(before), edit) == bytes.fromhex(after)


@pytest.mark.parametrize(
    "entry", [each for each in corpus.entries("binary") if "large" not in each.id]
)
def test_one_letter_of_a_real_file_is_one_byte(entry):
    Ours, Theirs = entry.classes()
    data = entry.path.read_bytes()
    message = Ours.FromString(data)
    texts = (
        each for each in tools.walk(message) if isinstance(each[2], str) and each[2][:1].isascii()
    )
    found = next((each for each in texts if each[2] and each[1].name != "type_url"), None)
    if found is None:
        pytest.skip("it has no text")
    tools.update(message, found[0], "~" + found[2][1:])
    result = tools.rewrite(data, message)
    assert (len(result), sum(map(ne, data, result))) == (len(data), 1)
    assert Theirs.FromString(result) == Theirs.FromString(message.SerializePartialToString())
