"""Output depends on a message's content alone: not on its bytes, its history or the engine."""

import json
from random import Random

import pytest
from hypothesis import settings

import dynproto
from dynproto import json_format, text_format, tools
from tests.printing.samples import TYPES, encodings, pool
from tests.printing.ways import CHECKS, outcome
from tests.support import wire

PRINTERS = (json_format.MessageToJson, text_format.MessageToString, tools.to_python, str, repr)


@pytest.mark.parametrize("name", TYPES)
def test_both_ways_agree(name):
    cls, random = pool().message_class(name), Random(0)
    for data in encodings(name, settings().max_examples):
        for check in CHECKS:
            check(cls.FromString(data), random)


@pytest.mark.parametrize("name", TYPES)
def test_a_message_that_was_merged_prints_as_one_that_was_parsed(name):
    cls = pool().message_class(name)
    for data in encodings(name, settings().max_examples // 2, seed=1):
        merged = cls()
        merged.MergeFromString(data)
        merged.MergeFromString(data)
        for printer in PRINTERS[:-1]:
            assert outcome(printer, merged) == outcome(printer, cls.FromString(data * 2))


@pytest.mark.parametrize("name", TYPES)
def test_dicts_and_sorted_keys_are_those_of_the_json_module(name):
    cls = pool().message_class(name)
    for data in encodings(name, settings().max_examples // 2, seed=2):
        try:
            loaded = json.loads(json_format.MessageToJson(cls.FromString(data)))
        except json_format.SerializeToJsonError:
            continue
        assert repr(json_format.MessageToDict(cls.FromString(data))) == repr(loaded)
        for layout in ({"indent": None}, {"indent": 3, "ensure_ascii": False}):
            text = json_format.MessageToJson(cls.FromString(data), sort_keys=True, **layout)
            assert text == json.dumps(loaded, sort_keys=True, **layout)


@pytest.mark.parametrize("odd", ["a", '"', "'", "\\", "\x1f", "\x7f", "é", "Ā", "語", "😀"])
def test_a_character_at_every_place_of_a_string(odd):
    All, random = pool().message_class("three.All"), Random(0)
    texts = [f"{'x' * before}{odd}{'y' * after}" for before in range(18) for after in range(10)]
    texts += [f"{'x' * before}{odd * 3}" for before in (253, 254, 256, 1022, 16_383)]
    message = All(many_string=texts, many_bytes=[text.encode() for text in texts])
    assert json.loads(json_format.MessageToJson(message, ensure_ascii=False))["manyString"] == texts
    assert text_format.Parse(text_format.MessageToString(message), All()) == message
    for text in texts[-5:]:
        for check in CHECKS * 4:
            check(All(one_string=text, many_int32=range(20)), random)


def test_times_are_those_of_their_own_methods():
    Known, random = pool().message_class("three.Known"), Random(0)
    days = [*range(1500), *range(10_950, 11_100), *range(47_480, 47_560), 198_841, 198_842, -1]
    for day in days:
        nanos = random.randrange(1000) * random.choice((0, 1, 1000, 1_000_000))
        seconds = day * 86_400 + random.choice((0, 86_399, random.randrange(86_400)))
        wait = {"seconds": abs(seconds), "nanos": nanos}
        message = Known(time={"seconds": seconds, "nanos": nanos}, waits={"": wait})
        assert json_format.MessageToDict(message) == {
            "time": message.time.ToJsonString(),
            "waits": {"": message.waits[""].ToJsonString()},
        }


@pytest.mark.parametrize("number", [2**53, 2**53 + 1, 2**53 + 2, 2**62 + 2**9, 2**63 - 1])
def test_an_int64_is_unquoted_only_if_a_double_holds_it(number):
    values = {"one_int64": -number, "one_uint64": 2 * number}
    message = pool().message_class("three.All")(**values)
    printed = json_format.MessageToDict(message, False, True, unquote_int64_if_possible=True)
    assert printed == {key: n if float(n) == n else str(n) for key, n in values.items()}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (wire.varint(1, 9), {}),
        (wire.varint(2, 9) + wire.varint(2, 1), {"loose": ["ONE"]}),
        (wire.varint(2, 1) + wire.varint(2, 9), {"loose": ["ONE"]}),
        (wire.delimited(3, b"\x09"), {}),
        (wire.delimited(3, b"\x09\x01"), {"packed": ["ONE"]}),
        (wire.delimited(3, b"\x01\x09\x01"), {"packed": ["ONE", "ONE"]}),
        (wire.delimited(3, b"\x01") + wire.varint(3, 9), {"packed": ["ONE"]}),
        (wire.varint(1, 1) + wire.varint(4, 2) + wire.varint(1, 9), {"one": "ONE", "last": 2}),
    ],
)
def test_a_number_that_a_closed_enum_lacks_is_not_printed(data, expected):
    source = """
        syntax = "proto2";
        enum Closed { ONE = 1; }
        message M {
          optional Closed one = 1;
          repeated Closed loose = 2;
          repeated Closed packed = 3 [packed = true];
          optional int32 last = 4;
        }
    """
    M = dynproto.load({"closed.proto": source}).message_class("M")
    opened = M.FromString(data)
    opened.ListFields()
    for message in (M.FromString(data), opened, M.FromString(opened.SerializeToString())):
        assert json.loads(json_format.MessageToJson(message)) == expected
        assert json_format.MessageToDict(message) == expected
