"""Gives the drop-in's messages to dynproto's own functions."""

import pickle

import backend
import pytest
from google.protobuf import message
from hypothesis import HealthCheck, given, settings

import dynproto
from dynproto import arrow, fuzz, json_format, text_format, tools

QUICK = settings(
    max_examples=15,
    database=None,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
two, three, _, known = backend.generated()

sink = two.Sink(word="a", many_sink=[{"number": 1}, {"number": 2}], sinks={1: {"maybe": 3}})
assert tools.select(sink, "many_sink[*].number") == [1, 2]
assert [each.path for each in tools.diff(two.Sink(word="a"), two.Sink(word="b"))] == ["word"]
assert sum(tools.sizes(sink).values()) == sink.ByteSize()
assert tools.to_python(sink)["sinks"] == {1: {"maybe": 3}}
assert tools.redact(known.Known(secret="hush", total={"value": 1})) == known.Known(
    total={"value": 1}
)
assert tools.check_compatibility(sink.DESCRIPTOR, sink.DESCRIPTOR) == []

table = arrow.decode(two.Sink, [sink.SerializeToString()])
assert table["word"].to_pylist() == ["a"]
assert two.Sink.FromString(arrow.encode(two.Sink, table)[0].as_py()) == sink

edited = two.Sink()
edited.CopyFrom(sink)
assert tools.update(edited, "many_sink[*].one_sink", {"word": "b"}) == 2
assert (
    tools.update(edited, "sinks[1]", {"word": "c"}) == tools.update(edited, "many_sink[0]", {}) == 1
)
assert tools.delete(edited, "word") == 1
assert edited == two.Sink(
    many_sink=[{}, {"number": 2, "one_sink": {"word": "b"}}], sinks={1: {"word": "c"}}
)

for sample in backend.samples():
    assert tools.diff(sample, pickle.loads(pickle.dumps(sample))) == []
    assert len(list(tools.walk(sample))) >= len(sample.ListFields())

for cls in (two.Sink, three.Sink, known.Known):
    mutator, mutated, seen = fuzz.Mutator(cls, seed=1), cls(), set()
    for _ in range(300):
        mutated = mutator.mutate(mutated)
        seen.add(mutated.SerializeToString())
    assert len(seen) > 100

    @QUICK
    @given(fuzz.messages(cls))
    def check(made, cls=cls):
        assert type(made) is cls


def target(given):
    assert type(given) is two.Sink
    assert len(given.many_sink) < 2


assert fuzz.minimize(sink, lambda each: len(each.many_sink) > 1) == two.Sink(many_sink=[{}, {}])
report = fuzz.run(two.Sink, target, seeds=[two.Sink(many_sink=[{"word": "a"}])], runs=500, seed=0)
assert report.findings[0].message == two.Sink(many_sink=[{}, {}])

# Both libraries' handlers catch the drop-in's errors, and dynproto's formats take its messages.
for kind in (dynproto.DecodeError, message.DecodeError):
    with pytest.raises(kind) as caught:
        two.Sink.FromString(b"\x28\x01\xff")
    assert caught.value.offset == 2
assert json_format.Parse(json_format.MessageToJson(sink), two.Sink()) == sink
assert text_format.Parse(text_format.MessageToString(sink), two.Sink()) == sink

# A pool from `load` keeps dynproto's own ways.
own = dynproto.load(two.DESCRIPTOR.serialized_pb).message_class("two.Sink")()
own.many_int32 = [1]
own.one_sink = sink
assert not isinstance(own, message.Message)
assert repr(own).startswith("Sink(")
assert own.one_sink == sink
print("all hold")
