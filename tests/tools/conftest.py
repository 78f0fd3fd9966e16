import pytest

import dynproto

SCHEMA = """
    syntax = "proto2";
    package acme;
    import "google/protobuf/any.proto";
    import "google/protobuf/descriptor.proto";
    extend google.protobuf.FieldOptions { optional bool pii = 50000; }
    enum Role { GUEST = 0; OWNER = 1; }
    message User {
      optional string name = 1 [(pii) = true];
      optional string token = 2 [debug_redact = true];
      optional int64 id = 3;
      repeated User friends = 4;
      map<string, User> by_tag = 5;
      optional google.protobuf.Any extra = 6;
      repeated double scores = 7 [packed = true];
      optional bytes photo = 8;
      optional Role role = 9;
      extensions 100 to 199;
    }
    extend User { optional User twin = 100; }
"""


@pytest.fixture(scope="session")
def User():
    return dynproto.load({"acme.proto": SCHEMA}).message_class("acme.User")


@pytest.fixture
def user(User):
    """A user with another behind each kind of indirection."""
    user = User(id=1, friends=[{"id": 2, "token": "t"}], by_tag={"a.b": {"id": 3, "name": "n"}})
    user.extra.Pack(User(id=4, token="t", name="n"))
    user.SetField(100, User(id=5, token="t"))
    return user
