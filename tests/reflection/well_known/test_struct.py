from collections.abc import MutableMapping, MutableSequence

import pytest

from tests.json_format.schemas import classes

SAMPLE = {"n": 1, "s": "a", "t": True, "z": None, "l": [1.5, [], {}], "d": {"e": {"f": ()}}}


@pytest.fixture
def Known():
    return classes("j.Known")[0]


def test_the_same_message_as_in_google(Known):
    theirs = classes("j.Known")[1](struct=SAMPLE, list=[SAMPLE, 2])
    assert Known(struct=SAMPLE, list=[SAMPLE, 2]) == Known.FromString(theirs.SerializeToString())


def test_struct_reads_like_a_dict(Known):
    struct = Known(struct=SAMPLE).struct
    assert isinstance(struct, MutableMapping)
    assert list(struct) == list(struct.keys()) == list(SAMPLE)
    assert len(struct) == len(SAMPLE)
    assert struct.values()[:4] == [1.0, "a", True, None]
    assert struct.items()[1] == ("s", "a")
    assert struct["l"][0] == 1.5
    assert "n" in struct
    assert "fields" not in struct
    assert 1 not in struct


def test_comparing_with_python_values(Known):
    struct = Known(struct=SAMPLE).struct
    assert struct == SAMPLE
    assert struct["l"] == SAMPLE["l"]
    assert struct == Known(struct=SAMPLE).struct
    assert (struct != SAMPLE) is False
    for other in ({}, [], SAMPLE | {"n": 2}, {"n": object()}, 1):
        assert struct != other
    with pytest.raises(TypeError):
        hash(struct)


@pytest.mark.parametrize("kind", [KeyError, ValueError])
def test_a_missing_key_is_not_created(Known, kind):
    struct = Known(struct={"name": 1}).struct
    with pytest.raises(kind, match="did you mean"):
        struct["nme"]
    assert struct == {"name": 1}


def test_changing_a_struct(Known):
    message = Known()
    struct = message.struct
    struct["a"] = {"old": 1}
    struct["a"] = {"new": 2}
    struct.update({"b": 1, "c": 1})
    del struct["b"]
    struct.get_or_create_list("c").append(3)
    struct.get_or_create_list("c").append(4)
    struct.get_or_create_struct("d")
    struct["copy"] = struct["a"]
    struct["copy"]["new"] = 5
    assert message.struct == {"a": {"new": 2}, "c": [3, 4], "d": {}, "copy": {"new": 5}}


def test_changing_a_list(Known):
    message = Known()
    items = message.list
    items.extend(iter([1, 2, 3]))
    items[-1] = ["x"]
    del items[0]
    items.add_struct()["k"] = None
    items.add_list()
    assert isinstance(items, MutableSequence)
    assert message.list == [2, ["x"], {"k": None}, []]
    assert list(items.items()) == list(items) == items[:]
    assert len(items) == 4
    assert 2 in items
    assert "values" not in items


def test_a_source_that_overlaps_its_target(Known):
    message = Known(struct={"a": 1}, list=[1])
    message.struct["self"] = message.struct
    message.list.extend(message.list)
    assert message == Known(struct={"a": 1, "self": {"a": 1}}, list=[1, 1])


def test_assignment_replaces(Known):
    message = Known(struct={"a": 1}, list=[1])
    message.struct, message.list = {}, ("b",)
    assert message.HasField("struct")
    assert (message.struct, message.list) == ({}, ["b"])


def test_a_key_named_fields(Known):
    Value, _ = classes("google.protobuf.Value")
    assert Known(struct={"fields": {"a": 1}}).struct["fields"]["a"] == 1
    assert Known(struct={"fields": {"a": Value(number_value=1)}}).struct["a"] == 1


def test_a_refused_value_changes_nothing(Known):
    endless = []
    endless += [endless, endless]
    message = Known(struct={"a": 1})
    for bad, reason in [(b"x", "got bytes"), (endless, "holds itself"), (10**400, "range")]:
        with pytest.raises(ValueError, match=reason):
            message.struct.update({"a": 2, "b": [bad]})
        with pytest.raises(ValueError, match=reason):
            message.list.extend([1, bad])
    assert message == Known(struct={"a": 1})
