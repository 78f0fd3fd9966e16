from collections import Counter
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


def replayed(left, differences):
    """Apply the differences of two lists of scalars to the left one."""
    result = dict(enumerate(left))
    added = []
    for path, kind, _, new in differences:
        index = int(path.partition("[")[2][:-1])
        if kind == "added":
            added.append((index, new))
        else:
            result[index] = new
    values = [value for value in result.values() if value is not None]
    for index, value in added:
        values.insert(index, value)
    return values


@pytest.mark.parametrize(
    ("kinds", "edits"),
    [(10**9, 300), (4, 300), (2, 1500)],
    ids=["unique values as anchors", "unique runs as anchors", "no anchors"],
)
def test_lists_too_far_apart_for_an_exact_search(User, kinds, edits):
    random = Random(kinds)
    left = [float(random.randrange(kinds)) for _ in range(12_000)]
    right = list(left)
    for _ in range(edits):
        del right[random.randrange(len(right))]
    differences = tools.diff(User(scores=left), User(scores=right))
    assert replayed(left, differences) == right
    assert edits <= len(differences) <= 1.5 * edits


def test_lists_that_share_nothing_are_compared_in_step(User):
    left, right = User(scores=range(3000)), User(scores=range(-3001, 0))
    assert Counter(each.kind for each in tools.diff(left, right)) == {"changed": 3000, "added": 1}


def test_values_overwritten_in_place_are_not_taken_for_shifts(User):
    left, right = User(scores=[0, 1] * 3 + [5]), User(scores=[1, 1] + [0, 1] * 2 + [6])
    assert brief(left, right) == [("scores[0]", "changed"), ("scores[6]", "changed")]


def test_many_changed_messages_are_paired_by_what_they_share(User):
    left, right = crowd(User, 60), crowd(User, 60)
    for friend in right.friends:
        friend.id += 1000
    del right.friends[0]
    changes = [(f"friends[{index}].id", "changed") for index in range(1, 60)]
    assert brief(left, right) == [("friends[0]", "removed"), *changes]


def test_mismatch():
    old = bytes(200_000)
    assert tools.mismatch(old, old) is None
    assert tools.mismatch(old, old[:70_000] + b"a\0b" + old[70_003:]) == (70_000, 70_003, 70_003, 2)
    assert tools.mismatch("one two", "one or two") == (4, 4, 7, None)
