import pytest

import dynproto
from dynproto import DecodeError, EncodeError
from tests.differential.libraries import content
from tests.support import corpus
from tests.support.wire import delimited, fixed32, fixed64, group, nested, packed, tag, varint


@pytest.mark.parametrize("entry", corpus.entries("binary"))
def test_real_files_read_as_in_googles_library(entry):
    ours, theirs = entry.classes()
    data = entry.path.read_bytes()
    message, expected = ours.FromString(data), theirs.FromString(data)
    output = message.SerializeToString()
    assert content(message) == content(expected)
    assert message.SerializeToString() == output
    assert theirs.FromString(output) == expected
    assert output == data or not entry.canonical


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (varint(5, 4) + varint(5, 9), varint(5, 9)),
        (varint(5, 1) + varint(3, 2), varint(3, 2) + varint(5, 1)),
        (varint(999, 1) + varint(5, 2), varint(5, 2) + varint(999, 1)),
        (b"\xa8\x00\x81\x80\x00", varint(5, 1)),
        (varint(5, 2**32 - 1), varint(5, -1)),
        (varint(8, 7), varint(8, 1)),
        (packed(25, 1, 2), varint(25, 1) + varint(25, 2)),
        (varint(45, 1) + packed(45, 2) + packed(45), packed(45, 1, 2)),
        (
            delimited(17, varint(5, 1)) + delimited(17, varint(3, 2)),
            delimited(17, varint(3, 2), varint(5, 1)),
        ),
        (varint(71, 1) + delimited(72, "a"), delimited(72, "a")),
        (delimited(61), delimited(61, delimited(1), varint(2, 0))),
        (
            b"".join(delimited(61, delimited(1, "k"), varint(2, n)) for n in (1, 2)),
            delimited(61, delimited(1, "k"), varint(2, 2)),
        ),
    ],
)
def test_output_depends_on_content_alone(Two, given, written):
    read = Two.FromString(given)
    content(read)
    assert Two.FromString(given).SerializeToString() == read.SerializeToString() == written


@pytest.mark.parametrize(
    "data",
    [
        fixed32(2, 0x7FA00001),
        fixed64(1, 0xFFF4000000000001),
        delimited(9, b"\xff"),
        fixed32(5, 1),
        varint(16, 9),
        group(900, group(1, varint(2, 3))),
    ],
)
def test_odd_values_survive_merge_and_swap(Two, data):
    merged, swapped = Two(), Two()
    merged.MergeFrom(Two.FromString(data))
    merged.far = 1
    merged.ClearField("far")
    swapped.Swap(merged)
    assert swapped.SerializeToString() == data


def test_undeclared_values_of_a_closed_enum_are_kept(Box):
    box = Box.FromString(bytes.fromhex("0a03010902"))
    assert (box.gears, box.SerializeToString().hex()) == ([1, 2], "0a0201020809")


def test_maps_are_sorted_only_on_request(Three):
    entries = [delimited(61, delimited(1, key), varint(2, 1)) for key in "ba"]
    message = Three.FromString(delimited(17, *entries))
    assert message.SerializeToString() == delimited(17, *entries)
    assert message.SerializeToString(deterministic=True) == delimited(17, *entries[::-1])


def test_utf8_is_checked_where_the_schema_says(Two, Three, Edition):
    assert Two.FromString(delimited(9, b"\xff")).one_string == b"\xff"
    assert Edition.FromString(delimited(4, b"\xff")).lax == b"\xff"
    for message_class, number in ((Three, 9), (Edition, 5)):
        for text in (
            b"\xff",
            b"\xc0\x80",
            b"\xed\xa0\x80",
            b"\xf4\x90\x80\x80",
            b"12345678\xe2\x82",
        ):
            with pytest.raises(DecodeError, match="not valid UTF-8"):
                message_class.FromString(delimited(number, text))


def test_a_message_set(pool):
    item = group(1, varint(2, 1000), delimited(3, varint(1, 5)))
    bag = pool.message_class("two.Bag").FromString(item)
    assert bag.Extensions[pool.FindExtensionByName("two.Item.item")].size == 5
    assert bag.SerializeToString() == item


@pytest.mark.parametrize(
    ("fault", "reason", "path"),
    [
        (tag(9, 2) + b"\x05ab", "truncated", ".one_string"),
        (tag(5, 0) + b"\x80", "ends inside a varint", ".one_int32"),
        (tag(5, 0) + b"\x80" * 10 + b"\x01", "longer than 10", ".one_int32"),
        (tag(2, 5) + b"\0", "truncated", ".one_float"),
        (delimited(42, b"abc"), "whole number of packed", ".packed_float"),
        (b"\x00\x00", "field number 0", ""),
        (tag(5, 7), "wire type 7", ""),
        (tag(900, 3), "never closed", ""),
        (tag(900, 4), "matches no start", ""),
    ],
)
def test_a_fault_has_an_offset_and_a_path_and_changes_nothing(Three, fault, reason, path):
    data = delimited(37) + delimited(37, fault)
    message = Three(one_int32=1)
    for parse in (message.ParseFromString, message.MergeFromString, message.inner.ParseFromString):
        with pytest.raises(DecodeError, match=reason) as caught:
            parse(data)
        assert (caught.value.offset, caught.value.path) == (6, f"many_sink[1]{path}")
    assert message == Three(one_int32=1)


@pytest.mark.parametrize(("wrap", "number"), [(delimited, 17), (group, 900)])
def test_the_depth_limit(Three, wrap, number):
    assert Three.FromString(nested(wrap, number, 100)).SerializeToString() == nested(
        wrap, number, 100
    )
    for levels in (101, 5000):
        with pytest.raises(DecodeError, match="depth exceeds 100"):
            Three.FromString(nested(wrap, number, levels))
    data = nested(wrap, number, 900)
    deep = Three.FromString(data, max_recursion_depth=900)
    assert deep.SerializeToString(max_recursion_depth=900) == data


def test_a_map_entry_is_a_level(Three):
    data = delimited(62, varint(1, 0), delimited(2))
    message = Three.FromString(data, max_recursion_depth=2)
    with pytest.raises(DecodeError, match="depth"):
        Three.FromString(data, max_recursion_depth=1)
    with pytest.raises(EncodeError, match="depth"):
        message.SerializeToString(max_recursion_depth=1)


def test_a_buffer_is_copied(Three):
    buffer = bytearray(delimited(9, "before"))
    message = Three.FromString(memoryview(buffer))
    buffer[2:] = b"after!"
    assert message.one_string == "before"


def test_output_past_2_gib_is_refused(Three):
    if dynproto.ENGINE == "pure":
        pytest.skip("the pure engine would build all of it first")
    with pytest.raises(EncodeError, match="2 GiB"):
        Three(many_bytes=[bytes(2**20)] * 2048).SerializeToString()


def test_every_length_of_varint_and_of_short_text(Three):
    for number in {value for bits in range(65) for value in (2**bits - 1, 2**bits // 2)} - {0}:
        field = Three.ONE_UINT64_FIELD_NUMBER
        assert Three(one_uint64=number).SerializeToString() == varint(field, number)
    for size in range(1, 131):
        field, data = Three.ONE_BYTES_FIELD_NUMBER, bytes(range(size))
        assert Three(one_bytes=data).SerializeToString() == delimited(field, data)
