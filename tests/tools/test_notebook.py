"""What IPython's own formatter makes of messages, descriptors and differences."""

import pickle
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from IPython.core.formatters import DisplayFormatter

import dynproto
from dynproto import tools

POOL = dynproto.load(
    {
        "user.proto": """
syntax = "proto3";
import "google/protobuf/any.proto";
enum Role { GUEST = 0; OWNER = 1; }
message User {
  string name = 1; // <b>Not</b> a key.
  string secret = 2 [debug_redact = true];
  map<string, string> keys = 3 [debug_redact = true];
  User boss = 4;
  repeated User friends = 5;
  map<string, int32> scores = 6;
  google.protobuf.Any extra = 7;
  Role role = 8;
  repeated float marks = 9;
  User twin = 10 [debug_redact = true];
}
service Users { rpc Get(User) returns (stream User); }
"""
    }
)
User = POOL.message_class("User")
LONG = "x" * 300
FORMATTER = DisplayFormatter()


def shown(value):
    forms = FORMATTER.format(value)[0]
    return forms["text/plain"], forms["text/html"]


def page(html):
    return ElementTree.fromstring(html.partition("</style>")[2])


def packed(payload):
    return {"type_url": "a/User", "value": payload}


def test_a_message_is_a_tree_and_a_small_one_keeps_its_repr():
    user = User(name=LONG, role="OWNER", marks=[0.1], friends=[{"role": 1}] * 20, scores={"a": 1})
    plain, html = shown(user)
    lines = plain.splitlines()
    assert lines[1].endswith("xx'… 300 characters")
    assert lines[2:5] == ["  friends  20 items", "    [0]  role=OWNER", "      role  OWNER"]
    assert lines[-5:] == [
        *("    … 12 more", "  scores  1 key", '    ["a"]  1', "  role  OWNER", "  marks  [0.1]")
    ]
    assert [each.get("open") for each in page(html).iter("details")][:2] == ["open", None]
    assert shown(User(name="a"))[0] == "User(name='a')"
    assert FORMATTER.format([user])[0]["text/plain"].count("\n") == 0


def nested(depth):
    user = inner = User()
    for _ in range(depth):
        inner = inner.boss
    inner.name = "a"
    return user


@pytest.mark.parametrize(
    "make",
    [
        lambda: User(name=LONG * 1000, marks=range(50_000), scores={LONG * 100: 1}),
        lambda: User(friends=[{"friends": [{"friends": [{"name": LONG}] * 16}] * 16}] * 16),
        lambda: User.FromString(b"\xa0\x06\x01" * 10_000),
        lambda: nested(300),
        lambda: User(friends=[{"name": LONG}] * 1000).friends,
        lambda: User(scores=dict.fromkeys(map(str, range(2000)), 1)).scores,
        lambda: tools.diff(User(), User(scores=dict.fromkeys(map(str, range(2000)), 1))),
        lambda: tools.diff(User(name=LONG * 100), User.FromString(b"\xa0\x06\x01" * 10_000)),
        lambda: dynproto.default_pool.FindFileByName("google/protobuf/descriptor.proto"),
    ],
)
def test_both_forms_are_bounded(make):
    plain, html = shown(make())
    assert 30 < len(plain) < 10_000
    assert len(html) < 70_000


@pytest.mark.parametrize("padding", ["", LONG], ids=["small", "large"])
@pytest.mark.parametrize(
    "fields",
    [
        {"secret": "hush"},
        {"keys": {"hush": "hush"}},
        {"twin": {"name": "hush"}},
        {"friends": [{"secret": "hush"}]},
        {"extra": packed(b"\x12\x04hush")},
        {"extra": packed(b"\x12\x04hush\xff")},
        {"extra": packed(User(extra=packed(b"\x12\x04hush")).SerializeToString())},
    ],
)
def test_redacted_fields_are_hidden(fields, padding):
    user, blank = User(name=padding, **fields), User(extra=packed(b""), twin={})
    changes = [tools.diff(User(), user), tools.diff(user, blank)]
    for value in (user, *changes, *changes[0], *changes[1]):
        assert "hush" not in "".join(shown(value))
    assert "hush" not in FORMATTER.format([user, changes[1][:]])[0]["text/plain"]
    assert all("REDACTED" in form for value in (user, *changes) for form in shown(value))


def test_values_stay_text():
    text = "</code><script>a</script>&amp;\x1b[2J\x9b\u202e"
    user = User(name=text, scores={text: 1}, boss={"name": LONG})
    for value in (user, tools.diff(User(), user), User.DESCRIPTOR):
        plain, html = shown(value)
        assert {each.tag for each in page(html).iter()} <= {
            *("div", "details", "summary", "b", "i", "code")
        }
        assert (plain + html).replace("\n", "").isprintable()
    assert repr(text) in "".join(page(shown(user)[1]).itertext())


def test_a_descriptor_opens_to_its_members_but_not_into_itself():
    assert shown(User.DESCRIPTOR)[0].splitlines()[:2] == [
        "message User",
        "  string name = 1  // <b>Not</b> a key.",
    ]
    assert "\n  User boss = 4\n  repeated User friends = 5\n" in shown(User.DESCRIPTOR)[0]
    assert shown(User.DESCRIPTOR.fields_by_name["role"])[0].splitlines() == [
        *("Role role = 8", "  GUEST = 0", "  OWNER = 1")
    ]
    assert "rpc Get(User) returns (stream User)" in shown(User.DESCRIPTOR.file)[0]


def test_differences_are_rows_and_still_a_list_of_tuples():
    found = tools.diff(User(name="a", marks=[0.1]), User(name="b", role=1, boss={"name": "c"}))
    assert shown(found)[0].splitlines() == [
        "4 differences",
        "  ~ name  'a' → 'b'",
        "  + boss  name='c'",
        "    name  'c'",
        "  ~ role  GUEST → OWNER",
        "  - marks[0]  0.1",
    ]
    assert found[:1] == [("name", "changed", "a", "b")]
    assert pickle.loads(pickle.dumps(found)) == found
    assert b"user.proto" not in pickle.dumps(found[0])


def test_the_drop_ins_messages_gain_nothing():
    code = """
import dynproto.dropin; dynproto.dropin.install()
from google.protobuf.timestamp_pb2 import Timestamp
assert isinstance(Timestamp(), dynproto.DynamicMessage)
print([name for name in dir(Timestamp()) if name.startswith("_repr")])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
