"""Inputs that a target in fuzz_targets/ failed on, reduced, and others of their kinds."""

import pytest

import dynproto
from dynproto import raw
from tests.differential.test_long_messages import tree_class
from tests.support.wire import delimited, fixed32, fixed64, group, varint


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


@pytest.mark.parametrize("number", [varint, fixed32, fixed64])
@pytest.mark.parametrize("payload", [b"\xe0" * 11, b"\x80\x00\x01"])
@pytest.mark.parametrize("wrap", [bytes, lambda content: group(2, content)])
def test_a_list_of_numbers_beside_a_payload_that_is_not_packed(number, payload, wrap):
    sample = wrap(delimited(1, payload) + number(1, 8) + number(1, 9))
    assert raw.infer(sample).FromString(sample).SerializeToString() == sample


@pytest.mark.parametrize("count", range(18))
def test_a_wide_message_with_an_emptied_slot_and_a_map_to_rewrite(count):
    """Some counts fill the slots exactly, which is when the emptied one is squeezed out."""
    numbers = b"".join(varint(20 + index, 1) for index in range(count))
    first, last = (delimited(8, varint(1, 5), varint(2, each)) for each in (0, 1))
    named = delimited(7, delimited(1, "a"), delimited(2))
    choice = varint(9, 1)
    data = named * 2 + first + last + delimited(10) + choice + numbers
    tree = tree_class(True).FromString(data)
    assert tree.SerializeToString() == named + last + choice + numbers
