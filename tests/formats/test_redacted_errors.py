"""Neither an error nor a damaged Any shows the value of a `debug_redact` field."""

import traceback

import pytest

import dynproto
from dynproto import json_format, text_format

SOURCE = """
    syntax = "proto3";
    import "google/protobuf/any.proto";
    import "google/protobuf/timestamp.proto";
    enum Kind { NONE = 0; }
    message Inner { int32 pin = 1; }
    message Safe {
      bytes key = 1 [debug_redact = true];
      int32 pin = 2 [debug_redact = true];
      Kind kind = 3 [debug_redact = true];
      map<string, int32> codes = 4 [debug_redact = true];
      Inner inner = 5 [debug_redact = true];
      google.protobuf.Timestamp born = 6 [debug_redact = true];
      int32 size = 7;
    }
    message Room { Safe safe = 1; google.protobuf.Any extra = 2; }
"""
POOL = dynproto.load({"safe.proto": SOURCE})
Safe, Room = POOL.message_class("Safe"), POOL.message_class("Room")


def shown_by(parse, text):
    with pytest.raises(dynproto.Error) as caught:
        parse(text, Room())
    return "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "member",
    [
        '"key": "hush!"',
        '"pin": "hush"',
        '"kind": "hush"',
        '"codes": {"hush": "x"}',
        '"codes": {"hush": 1, "hush": 2}',
        '"inner": {"pin": "hush"}',
        '"born": "hush"',
        '"key": hush',
    ],
)
def test_json_errors(member):
    shown = shown_by(json_format.Parse, f'{{"safe": {{{member}}}}}')
    assert "debug_redact" in shown
    assert "hush" not in shown


@pytest.mark.parametrize(
    "field", ["key: hush", "pin: 'hush'", "kind: hush", "inner { pin: hush }", "key: 'a'hush'"]
)
def test_text_errors(field):
    shown = shown_by(text_format.Parse, f"safe {{ {field} }}")
    assert "debug_redact" in shown
    assert "hush" not in shown


def test_other_values_are_quoted():
    assert "'big'" in shown_by(json_format.Parse, '{"safe": {"pin": 1, "size": "big"}}')
    assert "'big'" in shown_by(text_format.Parse, "safe { pin: 1 size: big }")


@pytest.mark.parametrize("show", [str, repr])
@pytest.mark.parametrize("name", ["Safe", "Room", "Inner"])
def test_a_damaged_any(show, name):
    room = Room(extra={"type_url": f"type.googleapis.com/{name}", "value": b"\x0a\x04hush\xff"})
    assert ("hush" in show(room)) == (name == "Inner")
