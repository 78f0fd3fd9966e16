"""update and delete."""

import copy

import pytest

import dynproto
from dynproto import tools
from tests.support.wire import delimited, varint

FORM = """
    syntax = "proto3";
    import "google/protobuf/duration.proto";
    import "google/protobuf/struct.proto";
    message Part { int32 n = 1; }
    message Slot { oneof kind { Part part = 1; string text = 2; } }
    message Form {
      repeated Slot slots = 1; google.protobuf.Duration wait = 2; google.protobuf.Struct notes = 3;
      float gain = 4; bool on = 5; map<int32, bytes> blobs = 6;
    }
"""


@pytest.fixture(scope="module")
def Form():
    return dynproto.load({"form.proto": FORM}).message_class("Form")


def test_update_reaches_behind_every_indirection(user):
    assert tools.update(user, "..id", lambda old: old * 10) == 5
    assert tools.select(user, "..id") == [10, 20, 30, 40, 50]
    assert tools.update(user, "extra.friends", [{"id": 6}]) == 1
    assert tools.select(user, "extra.(acme.User).friends.id") == [6]


def test_update_makes_what_is_unset_but_no_element(User):
    user = User(friends=[{"id": 1}, {"id": 2}])
    assert tools.update(user, "friends[?id == 2].(acme.twin).name", "b") == 1
    assert tools.update(user, 'by_tag["x"].by_tag["y"].id', 3) == 1
    assert tools.update(user, 'by_tag["z"]', {"id": 4}) == 1
    assert tools.update(user, "friends[2].id", 9) == tools.update(user, "..photo", b"") == 0
    assert tools.update(user, 'by_tag["absent"].friends[0].id', 9) == 0
    assert tools.to_python(user) == {
        "friends": [{"id": 1}, {"id": 2, "(acme.twin)": {"name": "b"}}],
        "by_tag": {"x": {"by_tag": {"y": {"id": 3}}}, "z": {"id": 4}},
    }


def test_a_wildcard_does_not_displace_a_oneof_on_its_way(Form):
    form = Form(slots=[{"text": "kept"}, {"part": {}}])
    assert tools.update(form, "slots[*].part.n", 1) == 1
    assert form == Form(slots=[{"text": "kept"}, {"part": {"n": 1}}])
    assert tools.update(form, "slots[0].part.n", 2) == 1
    assert tools.select(form, "..n") == [2, 1]


def test_a_failed_update_changes_nothing(user):
    before = user.SerializeToString()
    with pytest.raises(TypeError):
        tools.update(user, "..id", lambda old: "one" if old == 1 else 0)
    with pytest.raises(ValueError, match="range"):
        tools.update(user, 'by_tag["new"].id', 2**70)
    assert user.SerializeToString() == before


def test_the_value_may_be_a_part_of_the_message(User):
    user = User(friends=[{"id": 1, "friends": [{"id": 2}]}, {"id": 3}])
    first = copy.copy(user.friends[0])
    tools.update(user, "..friends[*]", user.friends[0])
    assert list(user.friends) == [first, first]


@pytest.mark.parametrize(
    ("path", "text", "value"),
    [
        ("id", "-0x10", -16),
        ("id", "007", 7),
        ("name", ' "42" ', ' "42" '),
        ("role", "OWNER", 1),
        ("photo", r'"\377a"', b"\xffa"),
        ("photo", "é", "é".encode()),
        ("scores", "[1, 2.5]", [1, 2.5]),
        ("(acme.twin)", '{"id": "5"}', {"id": 5}),
        ("(acme.twin)", "id: 5 role: OWNER", {"id": 5, "role": 1}),
        ("(acme.twin)", "{ id: 5 }", {"id": 5}),
        ("friends", '[{id: 1}, {name: "b"}]', [{"id": 1}, {"name": "b"}]),
        ("by_tag", '{"k": {"id": 1}}', {"k": {"id": 1}}),
    ],
)
def test_text_is_read_by_the_type_of_the_field(User, path, text, value):
    user = User()
    assert tools.update(user, path, text, from_text=True) == 1
    assert tools.to_python(user) == {path: value}


def test_text_for_well_known_types_and_maps(Form):
    form = Form()
    for path, text in (
        ("wait", "1.5s"),
        ("notes", '{"a": [1]}'),
        ("on", "true"),
        ("blobs[7]", '"\\1"'),
    ):
        tools.update(form, path, text, from_text=True)
    assert form == Form(
        wait={"seconds": 1, "nanos": 500_000_000}, notes={"a": [1]}, on=True, blobs={7: b"\1"}
    )


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("gain", "1e60"),
        ("gain", "high"),
        ("on", "yes"),
        ("slots", "text: 'a'"),
        ("slots", "[] on: true"),
    ],
)
def test_text_that_is_no_value_of_the_field(Form, path, text):
    with pytest.raises(ValueError, match=path):
        tools.update(Form(), path, text, from_text=True)


def test_delete(User, user):
    assert tools.delete(user, "..token") == 3
    assert tools.select(user, "..token") == []
    assert tools.delete(user, "name") == tools.delete(user, "scores") == 0
    assert tools.delete(user, 'by_tag["a.b"]') == tools.delete(user, "extra.(*)") == 1
    assert (len(user.by_tag), user.extra.type_url) == (0, "")
    user = User(scores=range(6), friends=[{"id": 1, "friends": [{"id": 1}]}, {"id": 2}])
    assert tools.delete(user, "scores[0, 0, -1, ?@ == 2]") == 3
    assert tools.delete(user, "..[?id == 1]") == 2
    assert user == User(scores=[1, 3, 4], friends=[{"id": 2}])
    with pytest.raises(ValueError, match="whole message"):
        tools.delete(user, ".")


def test_unknown_fields_survive_unless_they_are_named(User):
    friend = varint(3, 1) + varint(50, 1) + varint(51, 2) + varint(51, 3)
    user = User.FromString(delimited(4, friend) + varint(50, 4))
    tools.update(user, "friends[0].id", 2)
    assert tools.delete(user, "..50") + tools.delete(user, "friends.51[0]") == 3
    assert user.SerializeToString() == delimited(4, varint(3, 2), varint(51, 3))
    with pytest.raises(ValueError, match="unknown field"):
        tools.update(user, "friends.51", 1)


def test_many_elements_go_at_once_and_the_others_stay_themselves(User):
    user = User(friends=[{"id": n} for n in range(100)], scores=range(100))
    held = user.friends[1]
    assert tools.delete(user, "friends[::2]") == tools.delete(user, "scores[1::2]") == 50
    held.id = -1
    assert tools.select(user, "friends.id") == [-1, *range(3, 100, 2)]
    assert user.scores == list(range(0, 100, 2))


def test_append(User, user):
    assert tools.append(user, "friends[*].scores", 1) == 1
    assert tools.append(user, 'by_tag["new"].friends', "id: 7", from_text=True) == 1
    assert tools.append(user, "extra.scores", 2) == 1
    assert tools.select(user, "..scores[*]") == [1, 2]
    assert tools.select(user, 'by_tag["new"].friends.id') == [7]
    for path in ("id", "by_tag", "friends[0]"):
        with pytest.raises(ValueError, match="not a list"):
            tools.append(user, path, 1)
