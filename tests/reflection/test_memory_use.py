"""Memory follows the schema and what is held, not their squares or what was once read."""

import copy
import gc
import weakref

import pytest

import dynproto
from tests.support import wire
from tests.support.memory import traced

native_only = pytest.mark.skipif(dynproto.ENGINE != "native", reason="the pure engine is eager")
SOURCE = """
    syntax = "proto2";
    message N {
      optional N c = 1; repeated N r = 2; optional int32 i = 3; optional string s = 4;
      repeated int32 n = 5; map<string, N> m = 7; optional bytes b = 8; extensions 100 to max;
    }
"""
FileProto = dynproto.default_pool.message_class("google.protobuf.FileDescriptorProto")


def load_n():
    return dynproto.load({"n.proto": SOURCE}).message_class("N")


def long_list(N):
    return N(r=[{"i": i, "c": {"s": "name"}} for i in range(100)])


HUNG = {
    "message": lambda N: N(),
    "parsed": lambda N: N.FromString(b"\x18\x01"),
    "tree": lambda N: N(c=N(r=[N()]), m={"k": {"n": [1]}}),
    "read": lambda N: (message := long_list(N), message.r[3].c.s)[0],
    "copy": lambda N: copy.deepcopy(N(i=1)),
    "in a list": lambda N: [N(), {"key": N()}] * 2,
    "child": lambda N: N(c={"i": 1}).c,
    "unset child": lambda N: N().c,
    "popped": lambda N: long_list(N).r.pop(),
    "container": lambda N: N(r=[{}]).r,
    "map": lambda N: N(m={"k": {}}).m,
    "iterator": lambda N: iter(long_list(N).r),
    "short iterator": lambda N: iter(N(r=[{}]).r),
    "view": lambda N: N(m={"k": {"c": {}}}).m.values(),
    "method": lambda N: N().Clear,
    "subclass": lambda N: type("Sub", (N,), {})(c={"i": 1}),
}


@pytest.mark.parametrize("make", HUNG.values(), ids=HUNG)
def test_a_pool_is_freed_whatever_hangs_on_its_classes(make):
    N = load_n()
    N.HUNG = make(N)
    alive = weakref.ref(N.DESCRIPTOR.file.pool)
    del N
    gc.collect()
    assert alive() is None


def chain(N, depth, step):
    nodes = [N()]
    for _ in range(depth):
        nodes.append(step(nodes[-1]))
    nodes[-1].i = 1
    return nodes


def with_map_that_grew(N):
    root, value = chain(N, 1, lambda node: node.m["k"])
    gc.collect()
    root.m["later"].i = 1
    return root, value


SHARED = {
    "child": lambda N: chain(N, 1, lambda node: node.c),
    "every level": lambda N: chain(N, 200, lambda node: node.c),
    "elements": lambda N: chain(N, 3, lambda node: node.r.add()),
    "map values": lambda N: chain(N, 3, lambda node: node.m["k"]),
    "map that grew": with_map_that_grew,
    "containers": lambda N: (message := N(r=[{}]), message.r, message.n, message.m),
    "weak child": lambda N: (message := N(c={}), weakref.ref(message.c)),
    "iterator": lambda N: (message := long_list(N), iter(message.r), message.r[3]),
    "deep": lambda N: chain(N, 5000, lambda node: node.c)[0],
    "deep lists": lambda N: chain(N, 200, lambda node: node.r.add())[0],
    "deep maps": lambda N: chain(N, 200, lambda node: node.m["k"])[0],
}


@pytest.mark.parametrize("make", SHARED.values(), ids=SHARED)
def test_shared_and_deep_nodes_let_a_pool_go_by_the_second_collection(make):
    N = load_n()
    N.HUNG = make(N)
    alive = weakref.ref(N.DESCRIPTOR.file.pool)
    del N
    gc.collect()
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("step", [lambda n: n.c, lambda n: n.r.add(), lambda n: n.m["k"]])
@pytest.mark.parametrize("is_on_class", [False, True])
def test_a_shared_node_that_is_held_outlives_every_collection(step, is_on_class):
    N = load_n()
    cycle = chain(N, 3, step)
    cycle.append(cycle)
    N.HUNG = cycle if is_on_class else None
    held, weak = cycle[2], weakref.ref(cycle[2])
    gc.collect()
    cycle[1].m["later"].i = 1
    del N, cycle
    gc.collect()
    gc.collect()
    held.Clear()
    held.c.i = 5
    assert weak() is held
    assert held.SerializeToString() == wire.delimited(1, wire.varint(3, 5))
    assert not is_on_class or type(held).HUNG[2] is held


def test_a_held_child_keeps_the_class_that_its_parent_hangs_on():
    N = load_n()
    N.HUNG = N(c={"r": [{"i": 4}]})
    held = N.HUNG.c.r[0]
    del N
    gc.collect()
    held.c.i = 5
    assert type(held).HUNG.SerializeToString() == wire.delimited(
        1, wire.delimited(2, wire.delimited(1, wire.varint(3, 5)), wire.varint(3, 4))
    )


def test_late_extensions_take_linear_memory():
    N = load_n()
    pool = N.DESCRIPTOR.file.pool
    files = [
        FileProto(
            name=f"{number}.proto",
            dependency=["n.proto"],
            extension=[
                {"name": f"e{number}", "number": number, "extendee": ".N", "type": 5, "label": 1}
            ],
        ).SerializeToString()
        for number in range(1099, 99, -1)
    ]

    def add_and_parse():
        for number, file in zip(range(1099, 99, -1), files, strict=True):
            pool.AddSerializedFile(file)
            assert N.FromString(wire.varint(number, 7)).GetField(number) == 7

    assert traced(add_and_parse).kept < 8000 * len(files)


def wide_class(count, **traits):
    fields = [{"name": f"f{n}", "number": n, "label": 1, **traits} for n in range(1, count + 1)]
    wide = {"name": "Wide", "field": fields}
    if "oneof_index" in traits:
        wide["oneof_decl"] = [{"name": "choice"}]
    enum = {"name": "E", "value": [{"name": f"V{n}", "number": n} for n in range(count)]}
    pool = dynproto.DescriptorPool()
    pool.Add(FileProto(name="wide.proto", message_type=[wide], enum_type=[enum]))
    return pool


@pytest.mark.parametrize("traits", [{"type": 5, "oneof_index": 0}, {"type": 14, "type_name": ".E"}])
def test_wide_oneofs_and_shared_enums_take_linear_memory(traits):
    pool = wide_class(1000, **traits)
    data = wire.varint(900, 1) + wire.varint(7, 2)
    fields, size, _ = traced(lambda: pool.message_class("Wide").FromString(data).ListFields())
    assert [field.number for field, _ in fields] == ([7] if "oneof_index" in traits else [7, 900])
    assert size < 3000 * 1000


def test_a_wide_message_pays_for_the_fields_that_it_has():
    Wide = wide_class(500, type=5).message_class("Wide")
    Wide(f1=1).ByteSize()
    tries = [traced(lambda: [Wide(f400=1) for _ in range(100)]).kept for _ in range(2)]
    assert min(tries) < 500 * 100


@native_only
def test_one_pass_and_one_edit_leave_few_objects():
    N = load_n()
    old, new = (
        wire.delimited(2, wire.varint(3, i), wire.delimited(4, b"some text")) for i in (1, 2)
    )
    data = old * 10_000

    def work():
        message = N.FromString(data)
        assert sum(row.i + len(row.s) for row in message.r) == 100_000
        message.r[5000].i = 2
        del message.r[0]
        return message

    message, _, peak = traced(work)
    assert peak < 40 * 10_000
    assert message.SerializeToString() == old * 4999 + new + old * 4999


@native_only
def test_a_list_that_is_built_keeps_its_finished_elements_as_bytes():
    N = load_n()

    def work():
        message = N()
        for number in range(2000):
            row = message.r.add()
            row.c.c.s, row.m["k"].i = f"text {number}", number
        return message

    message, size, _ = traced(work)
    assert size < 300 * 2000
    assert [(row.c.c.s, row.m["k"].i) for row in message.r] == [
        (f"text {n}", n) for n in range(2000)
    ]


@native_only
def test_reading_a_scalar_of_a_small_message_makes_none_of_its_other_values():
    N = load_n()
    data = N(i=7, s="text " * 20, c={"i": 1}, r=[{}, {}]).SerializeToString()
    messages = [N.FromString(data) for _ in range(1000)]
    total, size, _ = traced(lambda: sum(message.i for message in messages))
    assert total == 7000
    assert size < 20 * 1000


def test_what_is_held_stays_part_of_its_element():
    N = load_n()
    message = long_list(N)
    child, unset, numbers = message.r[1].c, message.r[2].c.c, message.r[3].n
    keys, weak = message.r[4].m.keys(), weakref.ref(message.r[5])
    assert sum(row.i for row in message.r) == 4950
    child.i, unset.i = 7, 8
    numbers.append(9)
    message.r[4].m["k"].i = 1
    again = N.FromString(message.SerializeToString())
    assert (again.r[1].c.i, again.r[2].c.c.i, again.r[3].n, list(keys)) == (7, 8, [9], ["k"])
    assert weak() is message.r[5]


@native_only
def test_an_element_that_is_asked_for_often_is_kept():
    """Otherwise reading rows in turn, a column at a time, would open each again and again."""
    N = load_n()
    message = N(r=[{"s": "x" * 300}] * 9)
    for _ in range(3):
        texts = [row.s for row in message.r]
    assert all(row.s is text for row, text in zip(message.r, texts, strict=True))


def test_a_copy_shares_large_values_and_nothing_that_can_change():
    N = load_n()
    large, original = bytes(2**20), long_list(N)
    original.r[50].b = original.c.c.b = original.m["k"].b = large
    original.c.n.extend(range(5000))
    original.MergeFromString(wire.varint(99, 1))
    data = original.SerializeToString()
    twin, size, _ = traced(lambda: copy.deepcopy(original))
    assert size < len(large) // 4
    assert twin.r[50].b is twin.c.c.b is twin.m["k"].b is large
    assert (twin.SerializeToString(), twin) == (data, original)
    twin.r[50].i = twin.r[1].c.i = twin.m["k"].i = twin.c.n[0] = 7
    twin.DiscardUnknownFields()
    assert original.SerializeToString() == data
