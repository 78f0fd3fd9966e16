"""Depth, threads and memory, where a native engine could crash or hoard."""

import copy
import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import dynproto
from tests.differential.libraries import content
from tests.support.memory import traced

STEPS = {
    "child": lambda message: message.one_sink,
    "element": lambda message: message.many_sink.add(),
    "map value": lambda message: message.sinks[1],
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_very_deep_message_works_or_is_refused(Three, step):
    root = leaf = Three()
    for _ in range(30_000):
        leaf = step(leaf)
    leaf.far = 1
    twin = copy.deepcopy(root)
    assert twin == root
    assert root.IsInitialized()
    assert "..." in str(root)
    with pytest.raises(dynproto.EncodeError, match="depth"):
        root.SerializeToString(max_recursion_depth=10**6)
    alive = weakref.ref(leaf)
    del root, twin, leaf
    assert alive() is None


def test_a_dict_that_holds_itself_is_refused(Three):
    values = {}
    values["one_sink"] = values
    with pytest.raises(ValueError, match="depth"):
        Three(**values)


def test_a_child_outlives_its_parent(Three):
    parent = Three.FromString(Three(many_sink=[{"far": 1}]).SerializeToString())
    element, unset, numbers = parent.many_sink[0], parent.inner.inner, parent.many_int32
    del parent
    element.far += 1
    unset.far = 3
    numbers.append(4)
    assert (element.far, unset.far, numbers) == (2, 3, [4])


def test_a_users_subclass_is_collected(Three):
    class Noted(Three):
        pass

    message = Noted(one_sink={"far": 1})
    message.itself, child, alive = message, message.one_sink, weakref.ref(message)
    assert Three(one_sink=message).one_sink.one_sink.far == 1
    del message
    gc.collect()
    child.far = 2
    assert (alive(), child.far) == (None, 2)


def test_a_dropped_pool_is_freed():
    pool = dynproto.load(
        {"a.proto": 'syntax = "proto3"; message A { A a = 1; map<int32, A> m = 2; }'}
    )
    message = pool.message_class("A")(a={"m": {1: {}}})
    assert dynproto.json_format.MessageToDict(message) == {"a": {"m": {"1": {}}}}
    assert "key: 1" in str(message)
    alive = weakref.ref(pool)
    del pool, message
    gc.collect()
    assert alive() is None


def test_a_small_copy_does_not_keep_a_large_buffer(Three):
    data = Three(one_bytes=bytes(2**22), one_sink={"far": 1}).SerializeToString()

    def copy_twice():
        kept = Three(one_sink=Three.FromString(bytearray(data)).one_sink)
        kept.inner.CopyFrom(Three.FromString(bytearray(data)).one_sink)
        return kept

    kept, size, _ = traced(copy_twice)
    assert size < 2**20
    assert kept.inner == kept.one_sink


def test_threads_read_one_message(Three):
    item = {"one_string": "x" * 300, "packed_int32": list(range(300)), "sinks": {1: {"far": 2}}}
    data = Three(many_sink=[item] * 20).SerializeToString()
    expected, interval = content(Three.FromString(data)), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as threads:
            for _ in range(5):
                assert list(threads.map(content, [Three.FromString(data)] * 4)) == [expected] * 4
    finally:
        sys.setswitchinterval(interval)
