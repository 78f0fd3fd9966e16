"""The native engine does each usual job itself: the Python that runs does not grow with input."""

import io
import sys
from collections import Counter

import pytest

import dynproto
from dynproto import json_format, records, text_format, tools
from tests.support.wire import delimited, varint

pytestmark = pytest.mark.skipif(dynproto.ENGINE != "native", reason="it is all Python")

SOURCE = """
    syntax = "proto3";
    import "google/protobuf/duration.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    enum Tone { COLD = 0; WARM = 1; }
    message Lamp {
      int32 watts = 1; string name = 2; bytes seal = 3; Tone tone = 4; float gain = 5;
      double price = 6; sint64 drift = 7; bool lit = 8; repeated uint64 hours = 9;
      map<string, int32> parts = 10; oneof place { string room = 11; Lamp stand = 12; }
    }
    message Note {
      google.protobuf.Timestamp at = 1; google.protobuf.Duration took = 2;
      google.protobuf.Struct extra = 3; google.protobuf.Int32Value count = 4;
    }
    message Shop { repeated Lamp lamps = 1; repeated Note notes = 2; }
"""
POOL = dynproto.load({"shop.proto": SOURCE})
Shop, Lamp = POOL.message_class("Shop"), POOL.message_class("Lamp")
LAMP = {
    "watts": -40,
    "name": 'é "x"\n',
    "seal": b"\xff\0",
    "tone": 1,
    "gain": 0.1,
    "price": 1e100,
    "drift": -(2**40),
    "lit": True,
    "hours": [1, 2**40],
    "parts": {"b": 1, "a": 2},
    "stand": {"room": "hall"},
}
NOTE = {"at": "2031-03-04T05:06:07.5Z", "took": "3s", "extra": {"a": [1, None]}, "count": 3}


class Inputs:
    def __init__(self, size):
        self.values = [LAMP] * size
        self.plain = {"a": [{"b": 1.5, "c": "d", "e": None}] * size}
        shop = json_format.ParseDict({"notes": [NOTE] * size}, Shop(lamps=self.values))
        self.data = shop.SerializeToString()
        self.shuffled = delimited(1, varint(8, 1), varint(1, 2), varint(1, 3)) * size
        self.newer = self.data + delimited(1, varint(99, 1)) * size
        self.json = json_format.MessageToJson(shop)
        self.dicts = json_format.MessageToDict(shop)
        self.text = text_format.MessageToString(shop)
        self.payloads = [Lamp(**LAMP).SerializeToString()] * size
        self.stream = io.BytesIO()
        records.write(self.stream, self.payloads)

    def parsed(self):
        return Shop.FromString(self.data)

    def edited(self):
        shop = self.parsed()
        for lamp in shop.lamps:
            lamp.watts += lamp.hours[0]
            lamp.parts["c"] = 3
        return shop


def to_table(given):
    pytest.importorskip("pyarrow")
    return dynproto.arrow.decode(Lamp, given.payloads, columns=["watts", "name", "hours", "parts"])


JOBS = {
    "edit": lambda given: given.edited().SerializeToString(),
    "construct": lambda given: Shop(lamps=given.values).SerializeToString(),
    "copy and merge": lambda given: given.edited().MergeFrom(given.edited()),
    "compare": lambda given: given.edited() == given.edited(),
    "rewrite": lambda given: Shop.FromString(given.shuffled).SerializeToString(),
    "to JSON": lambda given: json_format.MessageToJson(given.parsed()),
    "edited to JSON": lambda given: json_format.MessageToJson(given.edited()),
    "shuffled to JSON": lambda given: json_format.MessageToJson(Shop.FromString(given.shuffled)),
    "to sorted JSON": lambda given: json_format.MessageToJson(given.parsed(), sort_keys=True),
    "to whole JSON": lambda given: json_format.MessageToJson(
        Shop.FromString(given.newer), always_print_fields_with_no_presence=True, unknown="keep"
    ),
    "to dicts": lambda given: json_format.MessageToDict(given.parsed()),
    "to Python": lambda given: tools.to_python(given.parsed(), enum_names=True),
    "to text": lambda given: text_format.MessageToString(given.parsed(), unknown="keep"),
    "to str": lambda given: str(given.parsed()),
    "to a listing": lambda given: text_format.write_listing(given.parsed(), io.StringIO()),
    "from JSON": lambda given: json_format.Parse(given.json, Shop()),
    "from dicts": lambda given: json_format.ParseDict(given.dicts, Shop()),
    "from text": lambda given: text_format.Parse(given.text, Shop()),
    "to a Struct": lambda given: Shop().notes.add().extra.update(given.plain),
    "sizes": lambda given: tools.sizes(given.parsed()),
    "walk": lambda given: list(tools.walk(Shop.FromString(given.shuffled))),
    "read_delimited": lambda given: list(
        dynproto.read_delimited(Lamp, io.BytesIO(given.stream.getvalue()))
    ),
    "to a table": to_table,
}


def python_calls(job, given):
    calls = Counter()

    def count(frame, event, argument):
        if event == "call" and "dynproto" in frame.f_code.co_filename:
            calls[frame.f_code.co_name] += 1

    sys.setprofile(count)
    try:
        job(given)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("job", JOBS)
def test_no_python_runs_for_each_value(job):
    few, many = Inputs(2), Inputs(40)
    JOBS[job](few)
    assert python_calls(JOBS[job], many) - python_calls(JOBS[job], few) == {}
