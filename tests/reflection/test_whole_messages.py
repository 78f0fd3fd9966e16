"""MergeFrom, CopyFrom, Swap, IsInitialized and equality."""

import copy

import pytest

import dynproto
from tests.support import kitchen
from tests.support.oracle import both_pools, compile_with_protoc, google_class
from tests.support.wire import delimited, varint


def reparsed(message):
    return type(message).FromString(message.SerializePartialToString())


either_state = pytest.mark.parametrize("state", [reparsed, lambda message: message])


@either_state
def test_merge(Three, state):
    target = Three(one_int32=1, one_sink={"one_bool": True}, many_int32=[1], sinks={1: {"far": 1}})
    source = Three(one_string="a", one_sink={"far": 2}, many_int32=[2], sinks={1: {"maybe": 0}})
    target, source = state(target), state(source)
    target.MergeFrom(source)
    source.one_sink.far = 3
    assert target == Three(
        one_int32=1,
        one_string="a",
        one_sink={"one_bool": True, "far": 2},
        many_int32=[1, 2],
        sinks={1: {"maybe": 0}},
    )


def test_a_zero_that_is_written_out_overwrites_as_bytes_but_not_as_a_message(Three):
    target = Three(one_int32=1)
    target.MergeFrom(Three.FromString(varint(5, 0)))
    assert target.one_int32 == 1
    target.MergeFromString(varint(5, 0))
    assert target.one_int32 == 0


@pytest.mark.parametrize("name", ["packed_int32", "many_int32", "many_string", "many_sink"])
def test_merging_long_lists_many_times(Three, name):
    items = [{"many_string": str(n), "many_sink": {"far": n}}.get(name, n) for n in range(300)]
    source, target = reparsed(Three(**{name: items})), Three()
    for _ in range(8):
        target.MergeFrom(source)
    assert target.SerializeToString() == Three(**{name: items * 8}).SerializeToString()


@either_state
def test_a_source_that_overlaps_its_target_acts_as_a_copy(Three, state):
    message = state(Three(many_int32=[1], one_sink={"many_int32": [2]}))
    message.one_sink.MergeFrom(message)
    assert message.one_sink == Three(many_int32=[2, 1], one_sink={"many_int32": [2]})
    message.CopyFrom(message.one_sink.one_sink)
    message.MergeFrom(message)
    assert message == Three(many_int32=[2, 2])


def test_copying_from_an_unset_child(Lamp):
    lamp = Lamp()
    bulb = type(lamp.bulb)(watts=3)
    bulb.CopyFrom(lamp.bulb)
    assert (bulb.ListFields(), lamp.HasField("bulb")) == ([], False)


def test_messages_of_other_pools_and_of_google_are_taken_by_their_bytes(Three):
    ours, theirs = both_pools(compile_with_protoc(kitchen.SOURCES))
    for other in (ours.message_class("three.Sink"), google_class(theirs, "three.Sink")):
        message, source = Three(), other(one_int32=4)
        message.MergeFrom(source)
        assert message == source
        message.many_sink.append(source)
        message.one_sink = source
        assert message == Three(
            one_int32=4, many_sink=[{"one_int32": 4}], one_sink={"one_int32": 4}
        )
        with pytest.raises(TypeError, match="same pool"):
            message.Swap(source)
    with pytest.raises(TypeError, match=r"takes a three\.Sink, not two\.Sink"):
        Three().CopyFrom(ours.message_class("two.Sink")())


@either_state
def test_held_children_follow_their_content_in_a_swap(Two, state):
    left, right = state(Two(one_sink={"far": 1}, many_int32=[2])), Two.FromString(varint(999, 3))
    child, numbers, unset = left.one_sink, left.many_int32, left.pack
    left.Swap(right)
    child.far = 4
    numbers.append(5)
    unset.size = 6
    assert (
        right.SerializeToString() == Two(one_sink={"far": 4}, many_int32=[2, 5]).SerializeToString()
    )
    assert left.SerializeToString() == Two(pack={"size": 6}).SerializeToString() + varint(999, 3)


def test_a_swap_shows_in_the_ancestors(Three):
    left, right = (reparsed(Three(many_sink=[{"far": n}])) for n in (1, 2))
    left.many_sink[0].Swap(right.many_sink[0])
    assert [reparsed(each).many_sink[0].far for each in (left, right)] == [2, 1]
    with pytest.raises(ValueError, match="ancestor or descendant"):
        left.Swap(left.many_sink[0])


@either_state
def test_required_fields_are_checked_through_maps_and_extensions(pool, Box, state):
    box = Box(seal={"code": 1}, seals={"k": {"code": 1}})
    box.Extensions[pool.FindExtensionByName("y.spare")].code = 1
    box, errors = state(box), []
    missing = ["seal.lot", 'seals["k"].lot', "(y.spare).lot"]
    assert (box.IsInitialized(errors), errors) == (False, missing)
    with pytest.raises(dynproto.EncodeError) as caught:
        box.SerializeToString()
    assert caught.value.missing == missing


def test_clearing_a_required_field_of_a_parsed_message(Strict):
    message = reparsed(Strict(id=1, parts=[{"id": 2, "parts": [{"id": 3}]}]))
    assert message.IsInitialized()
    message.parts[0].parts[0].ClearField("id")
    assert message.FindInitializationErrors() == ["parts[0].parts[0].id"]
    assert not Strict(id=1, parts=[{"id": 2}, {}]).IsInitialized()


def test_more_fields_than_a_word_has_bits():
    fields = "".join(f"required int32 f{n} = {n};" for n in range(1, 71))
    source = f'syntax = "proto2"; message Wide {{ {fields} }}'
    Wide = dynproto.load({"wide.proto": source}).message_class("Wide")
    records = [varint(n, n) for n in range(1, 71)]
    for index in range(69):
        before, after = records[:index], records[index + 2 :]
        lacking = Wide.FromString(b"".join([*before, records[index + 1], *after]))
        assert lacking.FindInitializationErrors() == [f"f{index + 1}"]
        for middle in ([index + 1, index], [index, index, index + 1]):
            data = b"".join([*before, *(records[each] for each in middle), *after])
            assert Wide.FromString(data).SerializeToString() == b"".join(records)


def test_equality(Three):
    assert Three(counts={"a": 1, "b": 2}) == Three(counts={"b": 2, "a": 1})
    assert Three(one_sink={}) != Three()
    assert Three.FromString(varint(999, 1)) != Three.FromString(varint(999, 2))
    assert Three.FromString(varint(5, 1) + varint(3, 2)) == Three(one_int32=1, one_int64=2)
    assert Three() != "text"


def test_discarding_unknown_fields_at_every_level(Three):
    message = Three.FromString(delimited(37, varint(999, 1)) + varint(998, 2))
    copied = copy.deepcopy(message)
    message.DiscardUnknownFields()
    assert message.SerializeToString() == delimited(37)
    assert [tuple(each) for each in dynproto.UnknownFieldSet(copied)] == [(998, 0, 2)]
