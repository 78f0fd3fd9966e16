"""Inputs that a target in fuzz_targets/ failed on, reduced, and others of their kinds."""

import pytest

import dynproto
from tests.support.wire import delimited, varint


def file_with_field(name, json_name):
    field = delimited(1, name), varint(3, 1), varint(4, 1), varint(5, 5), delimited(10, json_name)
    return delimited(1, "a.proto") + delimited(4, delimited(1, "A"), delimited(2, *field))


def test_a_second_copy_of_a_file_whose_names_are_not_text():
    with pytest.raises(dynproto.SchemaError, match="conflict"):
        dynproto.load(file_with_field("a", "longer"), file_with_field(b"\xfe", "a"))


def test_two_copies_of_a_file_beside_a_strange_descriptor_proto():
    strange = {"d.proto": "package google.protobuf; message FileDescriptorProto {}"}
    first, second = ({"z.proto": f"message A {{ optional {t} a = 1; }}"} for t in ("bool", "A"))
    with pytest.raises(dynproto.SchemaError, match="conflict"):
        dynproto.load(strange, first, second)


def test_two_copies_of_a_file_whose_own_name_is_not_text():
    copies = [delimited(1, b"\xdb.proto") + delimited(4, delimited(1, name)) for name in "AB"]
    with pytest.raises(dynproto.SchemaError, match="conflict"):
        dynproto.load(*copies)
