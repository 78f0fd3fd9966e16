"""walk, select, to_python, sizes and redact."""

import pytest

import dynproto
from dynproto import tools
from tests.support import corpus
from tests.support.wire import delimited, group, nested, varint


def test_walk_sees_through_maps_extensions_and_any(user):
    assert [(path, value) for path, field, value in tools.walk(user) if field.name == "id"] == [
        ("id", 1),
        ("friends[0].id", 2),
        ('by_tag["a.b"].id', 3),
        ("extra.(acme.User).id", 4),
        ("(acme.twin).id", 5),
    ]


def test_every_walked_path_selects_its_value(user):
    for path, _, value in tools.walk(user):
        assert tools.select(user, path) == [value]


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("friends[*].id", [2]),
        ("friends[-1].id", [2]),
        ("friends[7].id", []),
        ("by_tag[*].id", [3]),
        ('by_tag["absent"].id', []),
        ("extra.id", [4]),
        ("name", []),
    ],
)
def test_select_changes_nothing(user, path, values):
    before = user.SerializeToString()
    assert (tools.select(user, path), user.SerializeToString()) == (values, before)


def test_a_mistaken_path(user):
    with pytest.raises(KeyError, match="did you mean 'friends'"):
        tools.select(user, "freinds[0]")
    with pytest.raises(ValueError, match="column 8"):
        tools.select(user, "friends[0")


def test_to_python(User):
    user = User(id=2**60, photo=b"\xff", role="OWNER", by_tag={"k": {"scores": [0.5]}})
    expected = {"id": 2**60, "by_tag": {"k": {"scores": [0.5]}}, "photo": b"\xff", "role": 1}
    assert tools.to_python(user) == expected
    assert tools.to_python(user, enum_names=True)["role"] == "OWNER"


def test_sizes(user):
    user.friends[0].photo = bytes(1000)
    user.MergeFromString(varint(50, 1))
    sizes = tools.sizes(user)
    assert next(iter(sizes.items())) == ("friends[*].photo", 1003)
    assert (sizes["50"], sizes["extra.(acme.User).id"]) == (3, 2)
    assert sum(sizes.values()) == user.ByteSize()


@pytest.mark.parametrize("entry", corpus.entries("binary"))
def test_real_files_are_identified_and_their_sizes_add_up(entry):
    message_class, data = entry.classes()[0], entry.path.read_bytes()
    best = tools.identify(data, message_class.DESCRIPTOR.file.pool)[0]
    assert (best.descriptor.full_name, "a tie" in best.reason) == (entry.type, False)
    message = message_class.FromString(data)
    assert sum(tools.sizes(message).values()) == message.ByteSize()


@pytest.mark.parametrize(("options", "name"), [({}, "token"), ({"option": "acme.pii"}, "name")])
def test_redact(user, options, name):
    before = [(path, field.name) for path, field, _ in tools.walk(user)]
    after = [(path, field.name) for path, field, _ in tools.walk(tools.redact(user, **options))]
    assert after == [each for each in before if each[1] != name] != before
    assert [(path, field.name) for path, field, _ in tools.walk(user)] == before


def test_redact_clears_what_it_cannot_inspect(User):
    user = User(id=1, extra={"type_url": "x/no.Such", "value": b"secret"})
    user.MergeFromString(varint(50, 1))
    assert tools.redact(user) == User(id=1)
    with pytest.raises(KeyError, match=r"acme\.pii"):
        tools.redact(user, option="acme.pi")


def test_walk_lists_a_message_after_the_caller_has_changed_it(user):
    paths = []
    for path, _, value in tools.walk(user):
        paths.append(path)
        if path == "friends[0]":
            value.ClearField("token")
    assert paths[:4] == ["id", "friends[0]", "friends[0].id", 'by_tag["a.b"]']


def test_walk_and_sizes_go_to_the_depth_limit(User):
    user = User.FromString(nested(delimited, 4, 999, varint(3, 1)), max_recursion_depth=1000)
    assert [value for _, _, value in tools.walk(user)][999:] == [1]
    assert tools.sizes(user)["friends[*]." * 999 + "id"] == 2


def test_every_tool_opens_an_any_whose_type_is_not_imported(User):
    user = User(extra={"type_url": "x/google.protobuf.Duration", "value": varint(1, 5)})
    path = "extra.(google.protobuf.Duration).seconds"
    assert [each[0] for each in tools.walk(user)][-1] == path
    assert tools.select(user, path) == tools.select(user, "extra.seconds") == [5]
    assert (tools.sizes(user)[path], tools.redact(user)) == (2, user)


def test_a_field_is_redacted_by_the_value_of_an_enum_option():
    source = """
        syntax = "proto2"; import "google/protobuf/descriptor.proto";
        enum K { OPEN = 0; SECRET = 1 [debug_redact = true]; }
        extend google.protobuf.FieldOptions { optional K k = 50000; }
        message A { optional string a = 1 [(k) = SECRET]; optional string b = 2 [(k) = OPEN]; }
    """
    A = dynproto.load({"a.proto": source}).message_class("A")
    assert tools.redact(A(a="hush", b="hi")) == A(b="hi")
    assert "hush" not in str(A(a="hush"))


def test_a_message_set():
    source = """
        syntax = "proto2";
        message Set { option message_set_wire_format = true; extensions 4 to max; }
        message Part { optional int32 n = 1; }
        extend Set { optional Part first = 4; optional Part second = 5; }
    """
    pool = dynproto.load({"set.proto": source})
    Set = pool.message_class("Set")
    two_ids = group(1, varint(2, 4), varint(2, 5), delimited(3, varint(1, 7)))
    stranger = group(1, varint(2, 9), delimited(3, varint(1, 8)))
    message = Set.FromString(two_ids + stranger)
    assert tools.select(message, "..n") == tools.select(message, "(first).n") == [7]
    assert tools.size_tree(Set, [two_ids + stranger]).own_sizes() == {
        "(first)": 8,
        "(first).n": 2,
        "9": 8,
    }
    assert tools.identify(two_ids, pool)[0].descriptor is Set.DESCRIPTOR
    assert [each.path for each in tools.diff(message, Set())] == ["(first)", "9"]
    assert tools.delete(message, "9") == 1
    assert message == Set.FromString(two_ids)


def test_size_tree_takes_any_bytes(User):
    for data in (b"\x22\x02\xff\xff", b"\x2a\x01\x12", b"\x32\x03\x12\x05a", b"\x22"):
        assert tools.size_tree(User, [data]).total == len(data)
    assert tools.size_tree(User, [b"\x22\x02\xff\xff"]).own_sizes() == {"friends": 4}


def test_largest_names_elements_and_none_inside_another(User):
    inner = [{"name": name, "photo": bytes(size)} for name, size in (("a", 50), ("b", 900))]
    user = User(friends=[{"friends": inner}], by_tag={"k": {"token": "hush", "photo": bytes(99)}})
    assert tools.largest(user, 2) == [("friends[0].friends[1]", 906, "b"), ('by_tag["k"]', 107, "")]


def test_losses(User):
    losses = tools.Losses()
    odd_nan = delimited(7, bytes.fromhex("010000000000f8ff"))
    for _ in range(2):
        losses.add(
            User.FromString(delimited(4, varint(9, 7), varint(50, 1), delimited(3)) + odd_nan)
        )
    assert losses.unknown == {f"friends[*].{number}": 2 for number in (3, 9, 50)}
    assert losses.odd_nans == 2


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("start", ['syntax = "proto3"; import', 'edition = "2024"; import option'])
def test_redact_removes_a_field_whose_option_comes_from_a_missing_import(start, is_compiled):
    marks = """syntax = "proto2"; import "google/protobuf/descriptor.proto";
        enum K { SECRET = 1 [debug_redact = true]; }
        extend google.protobuf.FieldOptions { optional K k = 50000; }"""
    user = (
        start
        + """ "marks.proto";
        message A { string a = 1 [(k) = SECRET]; string b = 2; }"""
    )
    source = {"a.proto": user}
    if is_compiled:
        whole = dynproto.load(source | {"marks.proto": marks})
        source = delimited(1, whole.FindFileByName("a.proto").serialized_pb)
    A = dynproto.load(source, allow_unresolved=True).message_class("A")
    assert tools.redact(A(a="hush", b="hi")) == A(b="hi")
