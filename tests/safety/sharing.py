"""Threads that share messages, classes and pools. It is a program, for `failures_of`."""

import contextlib
import copy
import gc
import pickle
import random
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import dynproto
from dynproto import DynamicMessage, json_format, text_format, tools
from tests.safety import apart
from tests.support.kitchen import SOURCES

THREADS = 4
VALUES = {
    "one_string": "é" * 300,
    "one_sink": {"one_sink": {"maybe": 1}, "many_string": ["a", "b"] * 9},
    "many_sink": [{"one_int32": number, "one_sink": {"word": "w"}} for number in range(30)],
    "packed_int32": list(range(40)),
    "counts": {"a": 1, "b": 2},
    "sinks": {1: {"maybe": 2}, 2: {}},
    "inner": {"number": 3},
}
SCHEMA = dynproto.load(SOURCES).FindFileByName("two.proto").serialized_pb
DATA = dynproto.load(SCHEMA).message_class("two.Sink")(**VALUES).SerializeToString()
# What a program gets for changing a message that another thread is using.
REFUSALS = (LookupError, RuntimeError, ValueError, dynproto.Error)


def parts_of(message):
    found = [message]
    for field, value in message.ListFields():
        if field.is_map:
            value = value.values()
        for each in value if field.is_repeated else [value]:
            if isinstance(each, DynamicMessage):
                found += parts_of(each)
    return found


def read(message):
    return (
        len(parts_of(message)),
        json_format.MessageToJson(message),
        text_format.MessageToString(message),
        message.SerializeToString(deterministic=True),
        message.ByteSize(),
        sum(message.packed_int32),
        copy.copy(message) == message,
    )


def store(shared, part):
    shared[random.randrange(len(shared))] = part


def change_values(values):
    values["many_sink"][:] = [{"word": "w" * 40}] * random.randrange(30)
    values["counts"] = {str(key): key for key in range(random.randrange(20))}


def extend_pool(message):
    number = random.randrange(110, 199)
    source = f'import "two.proto"; extend two.Sink {{ optional int32 x{number} = {number}; }}'
    (file,) = [
        each
        for each in dynproto.load({**SOURCES, f"{number}.proto": source}).files
        if each.name[0].isdigit()
    ]
    message.DESCRIPTOR.file.pool.AddSerializedFile(file.serialized_pb)


# Each takes two messages, the list that they came from, and a dict that all threads have.
STEPS = [
    lambda a, b, shared, values: store(shared, a.one_sink),
    lambda a, b, shared, values: store(shared, a.inner.one_sink),
    lambda a, b, shared, values: store(shared, a.many_sink[-1]),
    lambda a, b, shared, values: store(shared, a.many_sink.pop(0)),
    lambda a, b, shared, values: store(shared, a.many_sink.add(word="w")),
    lambda a, b, shared, values: store(shared, a.sinks[random.randrange(4)]),
    lambda a, b, shared, values: store(shared, type(a).FromString(DATA)),
    lambda a, b, shared, values: store(shared, type(a)(**values)),
    lambda a, b, shared, values: store(shared, type(a)(many_sink=[a.inner, b.inner])),
    lambda a, b, shared, values: store(shared, copy.copy(a)),
    lambda a, b, shared, values: store(shared, json_format.ParseDict(values, type(a)())),
    lambda a, b, shared, values: change_values(values),
    lambda a, b, shared, values: a.Swap(b),
    lambda a, b, shared, values: a.CopyFrom(b),
    lambda a, b, shared, values: a.MergeFrom(b.inner),
    lambda a, b, shared, values: a == b,
    lambda a, b, shared, values: a.ParseFromString(DATA),
    lambda a, b, shared, values: a.MergeFromString(DATA + b"\xc0\x3e\x01"),
    lambda a, b, shared, values: a.Clear(),
    lambda a, b, shared, values: a.ClearField(random.choice(list(VALUES))),
    lambda a, b, shared, values: a.DiscardUnknownFields(),
    lambda a, b, shared, values: setattr(a, "word", "w" * random.randrange(400)),
    lambda a, b, shared, values: setattr(a.leaf, "size", 3),
    lambda a, b, shared, values: a.Extensions[
        a.DESCRIPTOR.file.extensions_by_name["spare"]
    ].Clear(),
    lambda a, b, shared, values: a.packed_int32.extend(range(random.randrange(200))),
    lambda a, b, shared, values: a.packed_int32.clear(),
    lambda a, b, shared, values: (sum(a.packed_int32), 7 in a.packed_int32, a.packed_int32[1:]),
    lambda a, b, shared, values: a.many_string.insert(0, "s"),
    lambda a, b, shared, values: [a.many_sink.add(word="w").maybe for _ in range(20)],
    lambda a, b, shared, values: a.many_sink.reverse(),
    lambda a, b, shared, values: a.many_sink.__delitem__(slice(None, None, 2)),
    lambda a, b, shared, values: [each.one_sink.word for each in a.many_sink],
    lambda a, b, shared, values: a.counts.update({str(random.randrange(50)): 1}),
    lambda a, b, shared, values: (dict(a.counts), a.sinks.popitem()),
    lambda a, b, shared, values: weakref.finalize(a.inner, b.Clear),
    lambda a, b, shared, values: type(a).FromString(a.SerializePartialToString(True)),
    lambda a, b, shared, values: json_format.Parse(json_format.MessageToJson(a), type(a)()),
    lambda a, b, shared, values: text_format.Parse(text_format.MessageToString(a), type(a)()),
    lambda a, b, shared, values: (tools.sizes(a), list(tools.walk(a.inner)), a.IsInitialized()),
    lambda a, b, shared, values: pickle.dumps(a.inner),
    lambda a, b, shared, values: random.random() < 0.03 and gc.collect(),
    lambda a, b, shared, values: random.random() < 0.03 and extend_pool(a),
]


def together(work):
    start = Barrier(THREADS)

    def run(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(run, range(THREADS)))


def readers_agree():
    expected = read(dynproto.load(SCHEMA).message_class("two.Sink").FromString(DATA))
    pool = dynproto.load(SCHEMA)
    messages = together(lambda _: pool.message_class("two.Sink").FromString(DATA))
    for message in messages:
        assert together(lambda _, message=message: read(message)) == [expected] * THREADS


def writers_of_separate_parts_lose_nothing():
    sink = dynproto.load(SCHEMA).message_class("two.Sink")
    message = sink.FromString(DATA)

    def write(number):
        for count in range(100):
            message.many_sink[number].one_sink.many_int32.append(count)
            message.many_string.append("s")
            message.SerializeToString()

    together(write)
    written = sink.FromString(message.SerializeToString())
    assert len(written.many_string) == 100 * THREADS
    for element in written.many_sink[:THREADS]:
        assert element.one_sink.many_int32 == list(range(100))


def anything_at_once():
    sink = dynproto.load(SCHEMA).message_class("two.Sink")
    shared, values = [sink.FromString(DATA) for _ in range(4)], copy.deepcopy(VALUES)

    def work(_):
        for step in random.choices(STEPS, k=400):
            with contextlib.suppress(*REFUSALS):
                step(random.choice(shared), random.choice(shared), shared, values)

    together(work)
    for message in shared:
        assert sink.FromString(message.SerializeToString()).ByteSize() == message.ByteSize()


if __name__ == "__main__":
    sys.setswitchinterval(1e-5)
    random.seed(0)
    works = [globals()[name] for name in sys.argv[2:]]
    rounds = range(int(sys.argv[1]))
    apart.report((f"{work.__name__} {turn}", work) for turn in rounds for work in works)
