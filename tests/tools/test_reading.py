"""walk, select, to_python, sizes and redact."""

import pytest

from dynproto import tools
from tests.support import corpus
from tests.support.wire import varint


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
