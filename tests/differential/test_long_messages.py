"""Long messages, whose lists stay offsets and whose flaws are marked, act alike on both engines."""

import copy
from functools import cache
from random import Random

import pytest
from hypothesis import settings

import dynproto
from tests.support import wire

WIDE = " ".join(f"optional int32 w{number} = {number};" for number in range(20, 100))
SOURCE = """
    syntax = "proto2";
    enum Colour { RED = 0; BLUE = 1; }
    message Tree {
      optional Tree child = 1; repeated Tree rows = 2; optional int32 size = 3;
      optional string name = 4; repeated int32 marks = 5 [packed = true]; repeated string tags = 6;
      map<string, Tree> named = 7; map<int32, Colour> colours = 8;
      oneof either { int32 left = 9; Tree right = 10; }
      repeated group Pair = 11 { required int32 size = 3; }
      optional int32 last = 300;
      extensions 12 to 15, 100 to 199;
      %s
    }
    extend Tree { optional int32 far = 150; repeated Tree more = 13; optional Tree beside = 120; }
"""
ROUNDS = max(settings().max_examples // 5, 10)


@cache
def tree_class(is_wide):
    return dynproto.load({"tree.proto": SOURCE % (WIDE * is_wide)}).message_class("Tree")


def tree_bytes(random, depth, flaw_rate):
    """Return a Tree, in which each choice that could make it not canonical does so at that rate."""

    def flawed():
        return random.random() < flaw_rate

    def below():
        return tree_bytes(random, depth - 1, flaw_rate) if depth else b""

    def some(most):
        return range(random.choice((0, 0, 1, 2, most if depth else 2)))

    def entry(number, key, value):
        parts = [key, value]
        odd = ([value, key], [key], [value], [*parts, value], [*parts, wire.varint(5, 1)])
        return wire.delimited(number, *(random.choice(odd) if flawed() else parts))

    def number():
        value = wire.raw_varint(random.randrange(100))
        return bytes([value[0] | 0x80, 0]) if flawed() else value

    def key(index):
        return 0 if flawed() else index

    records = [
        *[wire.delimited(1, below()) for _ in range(random.randrange(2) + flawed())],
        *[wire.delimited(2, below()) for _ in some(12)],
        wire.tag(3, 0) + number(),
        *[wire.delimited(4, b"n" * random.choice((1, 20, 300)))][: random.randrange(2)],
        *([wire.varint(5, 7)] * 2 if flawed() else [wire.packed(5, 1, 300)]),
        *[wire.delimited(6, b"tag" * 5) for _ in some(20)],
        *[
            entry(7, wire.delimited(1, b"k%d" % key(index)), wire.delimited(2, below()))
            for index in some(5)
        ],
        *[entry(8, wire.varint(1, key(i)), wire.varint(2, 1 + flawed())) for i in some(70)],
        *random.sample([wire.varint(9, 1), wire.delimited(10)], random.randrange(2) + flawed()),
        *[wire.group(11, *[wire.varint(3, 1)] * (not flawed())) for _ in some(70)],
        *[wire.delimited(13, wire.varint(3, 1)) for _ in some(70)],
        *[wire.varint(field, 1) for field in (30, 90, 150, 300, 400) if random.random() < 0.1],
    ]
    while flawed():
        records.insert(random.randrange(len(records)), records.pop(random.randrange(len(records))))
    return b"".join(records)


def descend(random, message):
    """Go down through temporaries, so that only the result is held."""
    for _ in range(random.randrange(4)):
        way = random.randrange(5)
        if way < 3 and message.rows:
            message = message.rows[random.randrange(len(message.rows))]
        elif way == 3 and message.named:
            message = message.named[random.choice(list(message.named))]
        else:
            message = message.child
    return message


def read_through(message):
    return sum(1 + read_through(row) + len(row.tags) for row in message.rows)


def grow(message, turn):
    """Add enough rows for the earlier ones to become bytes, and change them afterwards."""
    held = []
    for number in range(36):
        row = message.rows.add()
        STEPS[(number + turn) % 9](row, number)
        row.pair.add().MergeFromString(
            wire.varint(3, 1) * (number % 7) + wire.varint(400, turn % 2)
        )
        row.named.update({"b": {}, "a": {"name": "é"}})
        if number % 5 == turn % 5:
            held.append((row.child.child, row.marks, row.named["a"]))
    for unset, marks, value in held:
        unset.size = value.size = 1
        marks.append(2)
    message.rows[turn - 12].named["b"].size = 3


STEPS = [
    lambda m, i: setattr(m, "size", i),
    lambda m, i: setattr(m, "left", i),
    lambda m, i: m.right.SetInParent(),
    lambda m, i: m.SetField(150, i),
    lambda m, i: m.GetField(120).size,
    lambda m, i: m.tags.append("new"),
    lambda m, i: m.colours.update({i: 0}),
    lambda m, i: m.rows.add(size=i).size,
    lambda m, i: m.rows.insert(i, {"size": i}),
    lambda m, i: m.rows.pop(i).size,
    lambda m, i: m.rows.__delitem__(slice(i, i + 2)),
    lambda m, i: m.rows.__delitem__(slice(i, None, -3)),
    lambda m, i: m.rows.__setitem__(slice(i, i + 1), [{}, {"size": 1}]),
    lambda m, i: m.rows.__setitem__(i, {"name": "set"}),
    lambda m, i: m.rows.reverse(),
    lambda m, i: m.rows[i].Swap(m.rows[0]),
    lambda m, i: m.rows[i].ParseFromString(b""),
    lambda m, i: m.rows[i].CopyFrom(m.child),
    lambda m, i: m.child.MergeFrom(m.rows[i]),
    lambda m, i: [row.size for row in reversed(m.rows)],
    lambda m, i: [pair.size for pair in m.pair[i::2]],
    lambda m, i: setattr(m.pair[i], "size", 5),
    lambda m, i: read_through(m),
    lambda m, i: read_through(m),
    grow,
    lambda m, i: copy.deepcopy(m).SerializePartialToString() == m.SerializePartialToString(),
    lambda m, i: type(m).FromString(m.SerializePartialToString(deterministic=True)) == m,
    lambda m, i: (m.IsInitialized(), m.WhichOneof("either"), len(dynproto.UnknownFieldSet(m))),
]


def outputs(message):
    try:
        checked = message.SerializeToString()
    except dynproto.EncodeError as error:
        checked = error.missing
    return checked, [message.SerializePartialToString(deterministic=flag) for flag in (False, True)]


def edit(seed, is_wide, flaw_rate):
    random = Random(seed)
    root = tree_class(is_wide).FromString(tree_bytes(random, 2, flaw_rate))
    transcript, held = [outputs(root)], [root]
    for _ in range(random.choice((2, 8, 30))):
        message = descend(random, random.choice((root, root, random.choice(held))))
        if random.random() < 0.3:
            held.append(message)
            continue
        try:
            transcript.append(random.choice(STEPS)(message, random.randrange(-3, 8)))
        except (IndexError, ValueError) as error:
            transcript.append(repr(error))
    return [*transcript, *map(outputs, held)]


@pytest.mark.parametrize("flaw_rate", [0, 0.002, 0.1])
@pytest.mark.parametrize("is_wide", [False, True], ids=["narrow", "wide"])
def test_edits_among_flaws(on_both_engines, is_wide, flaw_rate):
    sizes = [
        len(on_both_engines(edit, seed, is_wide, flaw_rate)[0][1][0]) for seed in range(ROUNDS)
    ]
    assert max(sizes) > 4000
