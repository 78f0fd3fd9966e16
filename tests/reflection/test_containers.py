from collections.abc import MutableMapping, MutableSequence

import numpy
import pytest

LIST_EDITS = [
    "x.append(4)", "x.extend(range(2))", "x.extend(x)", "x.insert(-1, 9)", "x.pop()", "x.pop(0)",
    "x.remove(1)", "x.reverse()", "x.sort()", "x.sort(key=abs, reverse=True)", "x.clear()",
    "x[1] = 7", "x[1:] = [5, 6, 7]", "x[::2] = [8, 9]", "del x[-1]", "del x[:2]", "x += [0]",
]  # fmt: skip
MAP_EDITS = [
    "x['c'] = 3", "x['a'] = 0", "del x['a']", "x.pop('b')", "x.pop('z', 0)", "x.popitem()",
    "x.clear()", "x.update({'b': 5}, c=6)", "x.setdefault('a', 9)", "x.setdefault('d', 9)",
]  # fmt: skip


def edited(message_class, name, plain, edit):
    """Edit a container deep in a parsed message, whose bytes must then be out of date."""
    data = message_class(many_sink=[{"sinks": {1: {name: plain}}}]).SerializeToString()
    message = message_class.FromString(data)
    container, plain = message.many_sink[0].sinks[1].GetField(name), plain.copy()
    exec(edit, {"x": container})
    exec(edit, {"x": plain})
    assert container == plain
    return message, message_class(many_sink=[{"sinks": {1: {name: plain}}}])


@pytest.mark.parametrize("edit", LIST_EDITS)
@pytest.mark.parametrize("name", ["many_int32", "packed_sint64", "packed_float"])
def test_a_repeated_field_is_edited_like_a_list(Three, name, edit):
    message, expected = edited(Three, name, [3, 1, -2], edit)
    assert message.SerializeToString() == expected.SerializeToString()


@pytest.mark.parametrize("edit", MAP_EDITS)
def test_a_map_is_edited_like_a_dict(Three, edit):
    message, expected = edited(Three, "counts", {"b": 2, "a": 1}, edit)
    assert message.SerializeToString() == expected.SerializeToString()


def test_the_abstract_types(Three):
    assert isinstance(Three().many_sink, MutableSequence)
    assert isinstance(Three().counts, MutableMapping)


def test_a_failed_extend_adds_nothing(Three):
    message = Three(many_int32=[1])
    with pytest.raises(ValueError, match="range"):
        message.many_int32.extend([2, 2**40])
    assert message.many_int32 == [1]


def test_append_copies_and_add_does_not(Three):
    message, item = Three(), Three(one_int32=1)
    message.many_sink.append(item)
    added = message.many_sink.add(one_int32=2)
    item.one_int32, added.one_int32 = 10, 20
    assert [each.one_int32 for each in message.many_sink] == [1, 20]


def test_indexing_a_map_adds_the_key_and_get_does_not(Three):
    message = Three()
    assert (message.counts.get("a"), "a" in message.counts) == (None, False)
    assert (message.counts["a"], message.sinks[1]) == (0, Three())
    assert message == Three(counts={"a": 0}, sinks={1: {}})


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("packed_float", "float32"),
        ("packed_double", "float64"),
        ("packed_sint32", "int32"),
        ("many_int64", "int64"),
        ("packed_fixed32", "uint32"),
        ("packed_uint64", "uint64"),
        ("packed_bool", "bool"),
    ],
)
def test_numpy_both_ways(Three, name, dtype):
    values = numpy.arange(600).astype(dtype)
    message = Three()
    assert numpy.asarray(message.GetField(name)).dtype == dtype
    message.GetField(name).extend(values[::2])
    array = numpy.asarray(Three.FromString(message.SerializeToString()).GetField(name))
    assert (array.dtype, array.tolist()) == (dtype, values[::2].tolist())


def test_numpy_values_are_checked(Three):
    message = Three()
    with pytest.raises(ValueError, match="range"):
        message.packed_int32.extend(numpy.array([1, 2**31]))
    with pytest.raises(TypeError, match="takes an int"):
        message.packed_int32.extend(numpy.array([1.5]))
    assert message == Three()
