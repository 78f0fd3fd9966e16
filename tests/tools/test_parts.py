"""`tools.Part`: a message as a tree, with the bytes of each part."""

import pytest

import dynproto
from dynproto import fuzz, raw, tools

POOL = dynproto.load(
    {
        "box.proto": """
syntax = "proto2";
import "google/protobuf/any.proto";
enum Side { LEFT = 1; RIGHT = 2; }
// Holds things.
message Box {
  // What it is
  // called.
  optional string name = 1;
  optional Box inner = 2;
  repeated sint64 counts = 3;
  repeated float weights = 4 [packed = true];
  repeated Side sides = 5 [packed = true];
  map<string, Box> named = 6;
  oneof lid { Box hinged = 7; int32 screws = 8; }
  repeated group Tag = 9 { optional int32 id = 1; }
  optional google.protobuf.Any extra = 10;
  optional Set set = 11;
  extensions 100 to 110;
}
message Set { option message_set_wire_format = true; extensions 4 to max; }
extend Set { optional Box item = 5; }
extend Box { optional int32 age = 100; }
"""
    }
)
Box = POOL.message_class("Box")


def below(part):
    for child in part.children:
        yield child
        yield from below(child)


def content(part):
    return b"".join(part.data[start:end] for start, end in part.spans)


def bytes_by_path(digits):
    data = bytes.fromhex(digits)
    return {
        part.path: content(part).hex() for part in below(tools.Part(Box.FromString(data), data))
    }


def test_each_part_has_a_path_that_finds_it_and_bytes_that_hold_it():
    mutator, seen = fuzz.Mutator(Box, seed=1, max_size=600), 0
    for _ in range(40):
        root = tools.Part(message := mutator.generate())
        assert sum(part.size for part in root.children) == root.size == message.ByteSize()
        for part in below(root):
            (found,) = tools.Path(Box, part.path).find(message)
            assert root.trail(found)[-1] is part
            if part.field and not part.name.startswith("["):
                holder = dynproto.GetMessageClass(part.field.containing_type)
                assert repr(holder.FromString(content(part)).GetField(part.field)) == repr(
                    part.value
                )
            seen += 1
    assert seen > 300


def test_only_the_bytes_that_count_belong_to_a_field():
    assert bytes_by_path("0a0161 0a0162") == {"name": "0a0162"}
    assert bytes_by_path("3a024001 4005 3a00") == {"hinged": "3a00"}
    assert bytes_by_path("0801 0a00") == {"name": "0a00", "1": "0801", "1[0]": "0801"}
    assert bytes_by_path("12030a0161 0a00 12024001") == {
        "name": "0a00",
        "inner": "12030a016112024001",
        "inner.name": "0a0161",
        "inner.screws": "4001",
    }
    entries = bytes_by_path("32030a0161 32070a016112024001")
    assert entries['named["a"]'] == "32070a016112024001"
    assert entries['named["a"].screws'] == "4001"


def test_an_element_is_found_in_packed_and_plain_records():
    found = bytes_by_path("1802 1a03ac0204 1806 22080000803f00000040 2a03010702")
    assert [found[f"counts[{index}]"] for index in range(4)] == ["1802", "ac02", "04", "1806"]
    assert (found["weights[1]"], found["sides[1]"]) == ("00000040", "02")


def test_the_payload_of_an_any_and_the_item_of_a_set_open():
    found = bytes_by_path("520b 0a05612f426f78 12024001" + "5a08 0b 1005 1a024002 0c")
    assert (found["extra.(Box).screws"], found["set.(item).screws"]) == ("4001", "4002")


def test_a_long_list_comes_in_pages():
    root = tools.Part(message := Box(weights=range(25_001)))
    trail = root.trail(*tools.Path(Box, "weights[20345]").find(message))
    assert [part.name for part in trail] == [
        *("Box", "weights", "[20000:25001]", "[20300:20400]", "[20345]")
    ]
    assert [len(part.children) for part in trail] == [1, 3, 51, 100, 0]
    assert [part.size for part in trail[2:]] == [20004, 400, 4]
    assert (trail[3].path, trail[4].path) == ("weights[20300:20400]", "weights[20345]")
    page = tools.Part(Box(named={str(key): {} for key in range(101)})).children[0].children[1]
    assert (page.path, page.summary, len(page.children)) == ("named", "1 key", 1)


def test_a_deep_part_has_its_bytes():
    inner = message = Box()
    for _ in range(500):
        inner = inner.inner
    inner.screws = 1
    last = tools.Part(message).trail(*tools.Path(Box, "..screws").find(message))[-1]
    assert content(last) == b"\x40\x01"


def test_a_part_is_described_by_its_schema():
    name, inner = tools.Part(Box(name="a\x1b\n" * 50, inner={"screws": 2})).children
    assert (name.declaration, name.comment) == ("optional string name = 1", "What it is called.")
    assert name.summary.isprintable()
    assert name.summary.endswith("… 150 characters")
    assert (inner.summary, inner.comment, inner.is_leaf) == ("screws=2", "Holds things.", False)


def test_an_inferred_type_goes_by_numbers():
    data = Box(inner={"name": "a name"}).SerializeToString()
    root = tools.Part(raw.infer(data, plain=True).FromString(data), data, by_numbers=True)
    assert [(each.path, each.summary) for each in below(root)] == [
        ("2", "1='a name'"),
        ("2.1", "'a name'"),
    ]


@pytest.mark.parametrize(
    ("payload", "kind"),
    [("é€😀 a".encode() * 40_000, str), (b"a" * 400_000 + b"\xff", bytes)],
    ids=["text", "text until its end"],
)
def test_a_long_payload_is_judged_by_all_of_it(payload, kind):
    data = dynproto.wire.encode_record(1, payload)
    (part,) = tools.Part(raw.infer(data, plain=True).FromString(data)).children
    assert type(part.value) is kind
