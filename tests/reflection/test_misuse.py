"""Programs that once crashed the native engine, or that the two engines answered differently."""

import copy
import inspect
import sys
import threading
from pathlib import Path

import pytest

import dynproto
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from tests.support import wire

SOURCE = """
    syntax = "proto2";
    message N {
      optional N c = 1; repeated N r = 2; optional int32 i = 3; repeated int32 n = 5;
      map<string, N> m = 7; optional group G = 9 { optional N c = 1; }
      enum Kind { PLAIN = 0; }
    }
    message B { optional string c = 1; }
    message H { optional B b = 1; }
"""
POOL = dynproto.load({"n.proto": SOURCE})
N, B, H = map(POOL.message_class, "NBH")
native_only = pytest.mark.skipif(
    dynproto.ENGINE != "native", reason="only the native engine is at risk"
)


def test_an_unbound_method_refuses_another_self():
    with pytest.raises(TypeError):
        N.SerializeToString(None)
    with pytest.raises(TypeError):
        type(N().r).add(N().n)


@pytest.mark.parametrize("own", [N(), N().r, N().n, N().m], ids=["message", "r", "n", "m"])
def test_every_public_method_refuses_another_self(own):
    members = [getattr(type(own), name) for name in dir(type(own)) if name[0] != "_"]
    methods = [each for each in members if inspect.isfunction(each) or is_compiled_method(each)]
    assert len(methods) > 10
    for method in methods:
        for other in (None, b"", N, N().r if isinstance(own, N) else N()):
            refusals = [refusal(method, other, *[0] * count) for count in range(3)]
            assert any("apply to" in text for text in refusals), method


def is_compiled_method(member):
    return isinstance(member, type(list.append))


def refusal(method, *arguments):
    with pytest.raises(TypeError) as caught:
        method(*arguments)
    return str(caught.value)


def test_signatures_show_the_limits():
    def default(method):
        return inspect.signature(method).parameters["max_recursion_depth"].default

    methods = N.FromString, N.ParseFromString, N.MergeFromString, N.SerializeToString
    assert {*map(default, methods), default(N.SerializePartialToString)} == {DEFAULT_DEPTH}
    assert default(N.ByteSize) == DEPTH_CEILING


def test_a_message_cannot_become_another_type():
    message = N(i=5, c={"i": 1})
    with pytest.raises(TypeError, match="another type"):
        message.__class__ = B
    assert message.__class__ is N


@native_only
def test_a_class_that_is_forced_on_a_message_reads_none_of_its_slots():
    message = N(i=5, c={"i": 1})
    vars(object)["__class__"].__set__(message, B)
    with pytest.raises(TypeError):
        _ = message.c
    assert H(b=message).SerializeToString() == wire.delimited(1, message.SerializeToString())


class Drifting:
    """An index that is one more each time."""

    def __init__(self):
        self.asked = 0

    def __index__(self):
        self.asked += 1
        return self.asked - 1


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        (lambda rows, x: rows.__delitem__(x), [1, 2]),
        (lambda rows, x: rows.__delitem__(slice(x, 1)), [1, 2]),
        (lambda rows, x: rows.__delitem__(slice(x, None, 2)), [1]),
        (lambda rows, x: rows.__setitem__(x, {"i": 9}), [9, 1, 2]),
        (lambda rows, x: rows.insert(x, {"i": 9}), [9, 0, 1, 2]),
        (lambda rows, x: rows.pop(x), [1, 2]),
    ],
)
def test_an_index_is_asked_once(edit, left):
    message, index = N(r=[{"i": i} for i in range(3)]), Drifting()
    held = list(message.r)
    edit(message.r, index)
    assert (index.asked, [row.i for row in message.r]) == (1, left)
    del message
    for row in held:
        row.i = 7


def test_the_index_of_a_bool_is_asked_once(Three):
    index = Drifting()
    assert (Three(one_bool=index).one_bool, index.asked) == (False, 1)


@pytest.mark.parametrize("name", ["n", "r"])
def test_slices_are_those_of_a_list(name):
    def wrap(numbers):
        return list(numbers) if name == "n" else [N(i=number) for number in numbers]

    bounds = (None, -9, -2, 0, 1, 3, 2**70)
    for part in [slice(a, b, step) for a in bounds for b in bounds for step in (None, 2, -1, -2)]:
        model = wrap(range(5))
        field = N(**{name: model}).GetField(name)
        assert field[part] == model[part]
        field[part] = model[part] = wrap(range(10, 10 + len(model[part]) + (part.step is None)))
        assert field == model
        del field[part], model[part]
        assert field == model
    for index in (5, -6, 2**70):
        with pytest.raises(IndexError):
            N(**{name: wrap(range(5))}).GetField(name)[index]


def nested_dicts(levels):
    values = {}
    for level in range(levels):
        values = ({"c": values}, {"r": [values]}, {"m": {"k": values}})[level % 3]
    return values


def test_deep_values_are_read_once_and_leave_the_recursion_limit_alone(monkeypatch):
    monkeypatch.delattr(sys, "setrecursionlimit")
    message = N(n=(i for i in range(3)), c=nested_dicts(600))
    assert message.n == [0, 1, 2]
    data = message.SerializeToString(max_recursion_depth=1000)
    twice = N.FromString(data, max_recursion_depth=1000)
    assert twice == message
    twice.MergeFromString(data, max_recursion_depth=1000)
    assert twice.n == [0, 1, 2] * 2


def test_a_dict_that_holds_itself_many_times_is_refused():
    values = {}
    values["r"] = [values] * 20
    with pytest.raises(ValueError, match="depth"):
        N(**values)


DEEP = wire.nested(wire.delimited, 1, 999, wire.varint(3, 1))
DEEP_JOBS = {
    "parse": lambda: N.FromString(DEEP, max_recursion_depth=1000),
    "parse groups": lambda: N.FromString(wire.nested(wire.group, 50, 999), max_recursion_depth=999),
    "open": lambda: N.FromString(DEEP * 2, max_recursion_depth=1000).c.i,
    "rewrite": lambda: N.FromString(
        wire.nested(wire.delimited, 1, 999, wire.varint(3, 1) * 2), max_recursion_depth=1000
    ).ByteSize(),
    "build": lambda: N(**nested_dicts(700)).ByteSize(),
    "copy": lambda: copy.deepcopy(N(**nested_dicts(700))),
    "compare": lambda: N(**nested_dicts(700)) == N(**nested_dicts(700)),
}


@pytest.mark.parametrize("kilobytes", [64, 512])
@pytest.mark.parametrize("job", DEEP_JOBS.values(), ids=DEEP_JOBS)
def test_depth_on_a_small_stack(job, kilobytes):
    outcomes = []

    def run():
        try:
            job()
            outcomes.append("done")
        except dynproto.Error as error:
            outcomes.append(str(error))

    usual = threading.stack_size(kilobytes * 1024)
    try:
        thread = threading.Thread(target=run)
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert outcomes[0] == "done" or "stack" in outcomes[0]


def test_a_deep_copy_of_a_container_is_a_container():
    message = N(r=[{"i": 1}], n=[1], m={"k": {"i": 2}})
    rows, numbers, named = map(copy.deepcopy, (message.r, message.n, message.m))
    rows.add(i=2)
    rows[0].i = named["k"].i = 9
    numbers.append(2)
    assert (rows, numbers, named) == ([N(i=9), N(i=2)], [1, 2], {"k": N(i=9)})
    assert message == N(r=[{"i": 1}], n=[1], m={"k": {"i": 2}})
    assert type(rows) is type(message.r)
    with pytest.raises(TypeError):
        numbers.append("text")


def test_an_enum_makes_a_union():
    assert (N.Kind | None, None | N.Kind, N.Kind | str) == (int | None, int | None, int | str)


def test_only_the_stores_touch_a_containers_items():
    folder = Path(dynproto.__file__).parent / "reflection"
    shared = [path for path in folder.rglob("*.py") if "_core" not in path.parts]
    assert len(shared) > 10
    assert [path.name for path in shared if "._items" in path.read_text()] == []


def test_a_class_may_be_given_its_own_constructor():
    Jar = dynproto.load({"j.proto": SOURCE}).message_class("N")
    assert Jar(i=1, c={"i": 2}, n=None) == Jar(c=Jar(i=2), i=1)
    with pytest.raises(TypeError):
        Jar(1)
    usual = Jar.__init__
    Jar.__init__ = lambda self, size, **values: usual(self, i=size, **values)
    assert (Jar(size=4).i, Jar(5, n=[1]).i) == (4, 5)
    Jar.__new__ = lambda cls, **values: "no message"
    assert Jar(i=1) == "no message"


def test_an_interrupted_merge_leaves_a_valid_message():
    data = N(i=2, r=[{"i": 3}] * 3, m={"k": {"n": [4]}}).SerializeToString()

    def interrupt(frame, event, _):
        nonlocal calls_left
        calls_left -= event == "call"
        if calls_left == 0:
            calls_left = -1
            raise KeyboardInterrupt

    for point in range(1, 200, 3):
        message, calls_left = N(i=1, c={"i": 1}), point
        try:
            sys.setprofile(interrupt)
            message.MergeFromString(data)
        except KeyboardInterrupt:
            pass
        finally:
            sys.setprofile(None)
        assert message.c.i == 1
        assert N.FromString(message.SerializeToString()) == message
