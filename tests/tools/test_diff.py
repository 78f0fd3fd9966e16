from random import Random

import pytest

from dynproto import tools
from tests.support.wire import varint


def brief(left, right, **options):
    return [(each.path, each.kind) for each in tools.diff(left, right, **options)]


def crowd(User, count):
    return User(friends=[{"id": n, "name": f"user {n}", "scores": [n / 3]} for n in range(count)])


def test_values_behind_every_indirection(User, user):
    other = User.FromString(user.SerializeToString() + varint(50, 1))
    other.by_tag["a.b"].id = 30
    other.extra.Pack(User(id=40, token="t", name="n"))
    other.GetField(100).ClearField("id")
    assert tools.diff(user, user) == []
    assert tools.diff(user, other) == [
        ('by_tag["a.b"].id', "changed", 3, 30),
        ("extra.(acme.User).id", "changed", 4, 40),
        ("(acme.twin).id", "removed", 5, None),
        ("50", "added", None, [1]),
    ]


@pytest.mark.parametrize("options", [{}, {"tolerance": 0.01}, {"ignore": ["friends[*].name"]}])
def test_lists_are_aligned(User, options):
    left, right = crowd(User, 105), crowd(User, 105)
    right.friends[70].id = -1
    del right.friends[3]
    right.friends.insert(50, {"id": 999})
    assert brief(left, right, **options) == [
        ("friends[3]", "removed"),
        ("friends[50]", "added"),
        ("friends[70].id", "changed"),
    ]


def test_many_scattered_deletions(User):
    left, right = crowd(User, 5000), crowd(User, 5000)
    gone = sorted(Random(0).sample(range(5000), 600))
    for index in reversed(gone):
        del right.friends[index]
    assert brief(left, right) == [(f"friends[{index}]", "removed") for index in gone]


def test_ignoring_paths(User):
    left, right = crowd(User, 3), crowd(User, 3)
    right.id = right.friends[0].id = right.friends[1].id = 9
    assert brief(left, right, ignore=["id", "friends[1]"]) == [("friends[0].id", "changed")]
    assert brief(left, right, ignore=["friends.id"]) == [("id", "added")]


def test_matching_by_a_key(User):
    left, right = crowd(User, 4), crowd(User, 4)
    right.friends[0].name = "renamed"
    right.friends.reverse()
    assert brief(left, right, keys={"friends": "id"}) == [("friends[0].name", "changed")]


def test_floats(User):
    left, right = User(scores=[1.0, float("nan"), 3.0]), User(scores=[1.001, float("nan"), 3.1])
    assert brief(left, right) == [("scores[0]", "changed"), ("scores[2]", "changed")]
    assert brief(left, right, tolerance=0.01) == [("scores[2]", "changed")]
