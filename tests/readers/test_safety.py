"""Other code runs during a parse, stacks are small, and schemas are large."""

import gc
import sys
import weakref
from collections.abc import Mapping
from contextlib import suppress

import pytest

import dynproto
from dynproto import json_format, text_format
from tests.json_format.schemas import classes
from tests.support.memory import traced

MEDDLING = {
    "read": lambda held: [str(each) for each in held["messages"]],
    "clear the message": lambda held: [each.Clear() for each in held["messages"]],
    "drop the parent": lambda held: held["messages"].clear(),
    "clear the input": lambda held: [each.clear() for each in held["inputs"]],
    "parse": lambda held: [json_format.Parse('{"manySink": [{}]}', m) for m in held["messages"]],
}


class Watched(Mapping):
    """An object that runs Python when it is read."""

    def __init__(self, content, action):
        self.content, self.action = content, action

    def __getitem__(self, key):
        self.action()
        return self.content[key]

    def __iter__(self):
        self.action()
        return iter(list(self.content))

    def __len__(self):
        return len(self.content)


def filled(Sink):
    inner = {"one_sink": {"many_int32": [9]}, "many_sink": [{}], "sinks": {1: {}}, "word": "w"}
    return Sink.FromString(Sink(one_sink=inner).SerializeToString())


@pytest.mark.parametrize("meddling", MEDDLING)
def test_meddling_at_each_call_of_a_mapping(meddling):
    Sink = classes("three.Sink")[0]
    for turn in range(1, 8):
        held, calls = {"messages": [filled(Sink)]}, iter(range(1, 100))

        def action(held=held, calls=calls, turn=turn):
            if next(calls) == turn:
                MEDDLING[meddling](held)

        items = [Watched({"oneString": "é" * 200}, action), {"oneInt32": 2}]
        entries = {"1": Watched({"manyInt32": [1]}, action), "2": {}}
        value = {"oneSink": Watched({"manyInt32": [3], "number": 1}, action)}
        value |= {"manySink": items, "sinks": entries}
        held["inputs"] = [value, items, entries]
        target = held["messages"][0].one_sink
        del items, entries
        if meddling == "clear the input":
            with suppress(RuntimeError):
                json_format.ParseDict(value, target)
        else:
            json_format.ParseDict(value, target)
            assert target.one_sink.many_int32 == [3]
            assert target.many_sink[-1].one_int32 == 2
        assert next(calls) == 8 or meddling == "clear the input"
        assert Sink.FromString(target.SerializeToString()) == target


@pytest.mark.parametrize("meddling", ["read", "clear the message", "drop the parent", "parse"])
@pytest.mark.parametrize(
    ("read", "text"),
    [
        (json_format.Parse, '{"oneSink": {"manyInt32": [3e0]}, "sinks": {"1.0": {}}, "far": 4}'),
        (text_format.Merge, "one_sink { many_int32: 0x3 } sinks { key: 01 } far: 4"),
    ],
    ids=["json", "text"],
)
def test_meddling_at_each_call_of_python(meddling, read, text):
    """The native engine calls Python for unusual values. The pure one is Python throughout."""
    Sink = classes("three.Sink")[0]
    read(text, filled(Sink))
    for turn in range(1, 25):
        held, calls = {"messages": [filled(Sink)]}, iter(range(1, 10**6))
        target = held["messages"][0].one_sink

        def profile(frame, event, argument, held=held, calls=calls, turn=turn):
            if event == "call" and next(calls) == turn:
                MEDDLING[meddling](held)

        sys.setprofile(profile)
        try:
            read(text, target)
        finally:
            sys.setprofile(None)
        assert (target.far, target.one_sink.many_int32[-1]) == (4, 3)


def read_all(Type, text, json_text):
    assert text_format.Parse(text, Type()) == json_format.Parse(json_text, Type()) != Type()


def memory_of(job):
    gc.collect()
    return traced(job).peak


def shared_enum(count):
    values = "".join(f"V{number} = {number};" for number in range(count))
    fields = "".join(f"optional E f{number} = {number};" for number in range(1, count))
    pool = dynproto.load(
        {"a.proto": f"syntax = 'proto3'; enum E {{{values}}} message M {{{fields}}}"}
    )
    M = pool.message_class("M")
    M(f1=1).SerializeToString()
    return lambda: read_all(M, "f1: V1", '{"f1": "V1"}')


def wide_oneof(count):
    fields = "".join(f"int32 f{number} = {number};" for number in range(1, count))
    pool = dynproto.load({"a.proto": f"syntax = 'proto3'; message M {{ oneof o {{{fields}}} }}"})
    M = pool.message_class("M")
    M(f1=1).SerializeToString()
    return lambda: read_all(M, "f1: 1", '{"f1": 1}')


@pytest.mark.parametrize("schema", [shared_enum, wide_oneof])
def test_tables_grow_with_the_schema(schema):
    schema(2)()
    assert memory_of(schema(800)) < 12 * memory_of(schema(100))


def test_extensions_that_join_one_by_one():
    pool = dynproto.load({"a.proto": "syntax = 'proto2'; message M { extensions 1 to max; }"})
    M = pool.message_class("M")
    File = dynproto.default_pool.message_class("google.protobuf.FileDescriptorProto")
    for number in range(1, 100):
        extension = {
            "name": f"x{number}",
            "number": number,
            "extendee": ".M",
            "type": 5,
            "label": 1,
        }
        file = File(name=f"{number}.proto", dependency=["a.proto"], extension=[extension])
        pool.AddSerializedFile(file.SerializeToString())
        read_all(M, f"[x{number}]: 7", f'{{"[x{number}]": 7}}')
        read_all(M, "[x1]: 7", '{"[x1]": 7}')


def test_a_pool_that_was_read_into_is_freed():
    source = "syntax = 'proto3'; enum E { A = 0; B = 1; } message M { E e = 1; M m = 2; }"
    pool = dynproto.load({"a.proto": source})
    read_all(pool.message_class("M"), "m { e: B }", '{"m": {"e": "B"}}')
    watched = weakref.ref(pool)
    del pool
    gc.collect()
    assert watched() is None
