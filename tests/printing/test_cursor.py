"""The cursor gives what a parse would have stored, and leaves nothing behind."""

import gc
import weakref
from random import Random

import pytest

import dynproto
from dynproto import json_format, text_format, tools
from tests.printing.samples import pool
from tests.printing.ways import CHECKS
from tests.support.memory import traced
from tests.support.wire import delimited, group, varint

PRINTERS = [
    json_format.MessageToJson,
    json_format.MessageToDict,
    text_format.MessageToString,
    tools.to_python,
    str,
    repr,
]


def test_a_repeated_key_keeps_its_place_and_takes_its_last_value():
    keys = [f"a long shared prefix {number * 7 % 50}" for number in range(120)]
    data = b"".join(
        delimited(40, delimited(1, key), delimited(2, str(index))) for index, key in enumerate(keys)
    )
    converted = tools.to_python(pool().message_class("three.All").FromString(data))
    assert list(converted["map0"].items()) == list(
        {key: str(index) for index, key in enumerate(keys)}.items()
    )


@pytest.mark.parametrize("count", [5, 40, 600])
def test_large_levels_and_maps_are_put_in_order(count):
    random = Random(count)

    def word(stem):
        return stem + "".join(random.choices("ab\0é", k=random.randrange(14)))

    for stem in ("", "a long stem "):
        records = []
        for _ in range(count):
            number = random.getrandbits(random.choice((4, 20, 64)))
            records += [
                delimited(40, delimited(1, word(stem)), delimited(2, word(""))),
                delimited(42, varint(1, number)),
                varint(random.choice((3, 23, 24, 50, 52)), number),
                delimited(536870911, word("")),
            ]
        random.shuffle(records)
        for check in CHECKS * 3:
            check(pool().message_class("two.All").FromString(b"".join(records)), random)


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


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize("is_edited", [False, True])
def test_nothing_stays_attached_to_the_message(printer, is_edited):
    All = pool().message_class("three.All")
    data = delimited(17, delimited(37, delimited(14, "some text"), varint(3, 7)) * 500)
    printer(All.FromString(data))

    def kept():
        message = All.FromString(data)
        if is_edited:
            message.one_int32 = 1
        gc.collect()
        return traced(lambda: (bool(printer(message)), gc.collect())).kept

    assert min(kept(), kept()) < 2000


def test_a_pool_that_was_printed_from_is_freed():
    source = """enum E { X = 1; }
                message A { optional A a = 1; map<int32, A> m = 2; optional E e = 3; }"""
    own = dynproto.load({"a.proto": source})
    for printer in PRINTERS:
        printer(own.message_class("A")(a={"m": {1: {"e": 1}}}))
    watched = weakref.ref(own)
    del own
    gc.collect()
    assert watched() is None
