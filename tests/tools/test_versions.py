"""Messages and records of several types, and of several versions of one."""

import pytest

import dynproto
from dynproto import tools
from dynproto.records import Record
from tests.support.wire import delimited, varint


def version(fields, name="Jar"):
    source = f'syntax = "proto3"; message {name} {{ {fields} }}'
    return dynproto.load({"jar.proto": source}).message_class(name)


Narrow = version("int32 size = 1;")
Wide = version("int64 volume = 1; string label = 2;")
Zigzag = version("sint32 size = 1;")
Lid = version("int32 size = 1;", "Lid")


def record(cls, data):
    return Record(data, 1, 0, descriptor=cls and cls.DESCRIPTOR)


def test_the_new_version_reads_both_unless_it_would_misread():
    assert tools.as_one_version(Narrow(size=1), Wide(volume=2)) == (Wide(volume=1), Wide(volume=2))
    old, new = tools.as_one_version(Wide(volume=2**32), Narrow(size=1))
    assert (old.volume, new.volume) == (2**32, 1)
    assert tools.as_one_version(Narrow(size=1), Zigzag(size=2)) is None
    assert tools.as_one_version(Narrow(size=1), Lid(size=1)) is None


def test_diff_does_not_cut_a_value_to_fit_the_left_version():
    assert tools.diff(Narrow(size=1), Wide(volume=2)) == [("size", "changed", 1, 2)]
    wide = Wide(volume=2**32 + 1)
    assert tools.diff(Narrow(size=1), wide) == [("volume", "changed", 1, 2**32 + 1)]


def test_diff_of_versions_that_misread_each_other_goes_by_their_values():
    assert tools.diff(Narrow(size=2), Zigzag(size=2)) == []
    left, right = Narrow(size=2), Zigzag(size=1)
    assert left.SerializeToString() == right.SerializeToString()
    ((path, kind, *sides),) = tools.diff(left, right)
    assert (path, kind, [side.size for side in sides]) == ("", "changed", [2, 1])


def test_the_sizes_of_versions_are_added_together():
    payloads = [record(Zigzag, varint(1, 1)), varint(1, 300), record(Wide, delimited(2, "fig"))]
    tree = tools.size_tree(Narrow, payloads)
    assert (tree.name, tree.total, tree.own_sizes()) == ("Jar", 10, {"label": 5, "size": 5})


def test_several_types_are_branches():
    found = [record(Lid, varint(1, 300)), record(Narrow, varint(1, 1)), record(Lid, varint(1, 1))]
    tree = tools.size_tree(None, found)
    assert (tree.total, tree.own_sizes()) == (
        7,
        {"(Lid).size": 5, "(Jar).size": 2, "(Jar)": 0, "(Lid)": 0},
    )
    with pytest.raises(TypeError, match="message_type is needed"):
        tools.size_tree(None, [record(None, b"")])
