"""The cursor gives what a parse would have stored."""

import pytest
from hypothesis import settings

import dynproto
from dynproto import tools
from dynproto.reflection._message import unknown_bytes
from dynproto.reflection._storage.cursor import read_level
from dynproto.tools._to_python import convert_by_levels
from tests.printing.samples import TYPES, encodings, pool
from tests.support.wire import delimited, group, varint


def spelt(value, level):
    """Spell out everything, so that order, types and NaNs are compared too."""
    if isinstance(value, dynproto.DynamicMessage):
        fields, unknown = level(value)
        return [(field.number, spelt(held, level)) for field, held in fields], unknown
    if hasattr(value, "items"):
        return [(key, spelt(held, level)) for key, held in value.items()]
    if isinstance(value, str | bytes | int | float):
        return repr(value)
    return [spelt(held, level) for held in value]


def stored(message):
    return message.ListFields(), unknown_bytes(message)


def check(cls, data):
    assert spelt(cls.FromString(data), read_level) == spelt(cls.FromString(data), stored)


@pytest.mark.parametrize("name", TYPES)
def test_any_encoding(name):
    cls = pool().message_class(name)
    for data in encodings(name, settings().max_examples):
        check(cls, data)
        for enum_names in (False, True):
            converted = tools.to_python(cls.FromString(data), enum_names=enum_names)
            assert repr(converted) == repr(convert_by_levels(cls.FromString(data), enum_names))


def test_a_repeated_key_keeps_its_place_and_takes_its_last_value():
    keys = [f"a long shared prefix {number * 7 % 50}" for number in range(120)]
    data = b"".join(
        delimited(40, delimited(1, key), delimited(2, str(index))) for index, key in enumerate(keys)
    )
    converted = tools.to_python(pool().message_class("three.All").FromString(data))
    assert list(converted["map0"].items()) == list(
        {key: str(index) for index, key in enumerate(keys)}.items()
    )


def test_a_rival_cuts_off_the_earlier_parts_of_a_message():
    first, second, third = (delimited(53, varint(number, 1)) for number in (3, 4, 5))
    message = pool().message_class("three.All").FromString(first + varint(50, 1) + second + third)
    assert tools.to_python(message) == {"pick_all": {"one_int64": 1, "one_uint32": 1}}


def test_the_first_half_of_each_kind_wins_in_a_message_set():
    item = group(1, delimited(3, varint(1, 8)), varint(2, 1000), varint(2, 4), delimited(3))
    message = pool().message_class("two.Bag").FromString(item)
    assert tools.to_python(message) == {"(two.bag_need)": {"code": 8}}


def test_bytes_are_read_as_of_their_parse():
    head = 'syntax = "proto2"; import "a.proto"; '
    late = dynproto.load({"a.proto": "message A { optional A a = 1; extensions 2 to max; }"})
    A = late.message_class("A")
    early = A.FromString(delimited(1, delimited(2, b"\xff")))
    assert tools.to_python(early) == {"a": {}}
    extensions = "".join(f"optional A b{number} = {number};" for number in range(2, 300))
    both = dynproto.load(late, {"b.proto": f"{head} extend A {{ {extensions} }}"})
    late.AddSerializedFile(both.FindFileByName("b.proto").serialized_pb)
    assert tools.to_python(A.FromString(delimited(1, delimited(299)))) == {"a": {"(b299)": {}}}
    assert tools.to_python(early) == {"a": {}}
    early.a.a.SetInParent()
    assert tools.to_python(early) == {"a": {"a": {}}}
