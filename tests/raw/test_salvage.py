"""Each diagnosis of damage, and what is still read."""

import base64

import pytest

import dynproto
from dynproto import raw
from tests.support.wire import delimited, group, nested, raw_varint, varint

SOURCE = """
    syntax = "proto2";
    message Jar {
      optional int32 size = 1; optional string label = 2; repeated Jar inner = 3;
      optional group Lid = 4 { optional int32 turns = 5; }
      extensions 100;
    }
    extend Jar { optional Jar spare = 100; }
"""
Jar = dynproto.load({"jar.proto": SOURCE}).message_class("Jar")
JAR = varint(1, 300) + delimited(2, "figs")


def test_sound_bytes():
    assert raw.salvage(bytearray(JAR), Jar) == raw.Salvage(Jar(size=300, label="figs"), JAR)
    assert raw.salvage(JAR) == raw.Salvage(None, JAR)


@pytest.mark.parametrize("message_type", [Jar, None])
@pytest.mark.parametrize(
    ("data", "readable", "cause"),
    [
        (JAR + b"\n", JAR, "trailing newline"),
        (JAR + b"\r\n", JAR, "trailing newline"),
        (JAR + bytes(7), JAR, "zero bytes"),
        (JAR[:-1], varint(1, 300), "cut off"),
        (JAR + b"\x08\x80", JAR, "cut off"),
        (JAR + "\ufffd".encode() * 3, JAR, "saved or sent as text"),
        (b"No such file, sorry!", b"", "text"),
        (b"\0\0\0\0\x09" + JAR, JAR, "gRPC"),
        (b"PK\x03\x04" + JAR, b"", "zip"),
        (b"version https://git-lfs.github.com/spec/v1", b"", "Git LFS"),
        (JAR + b"\x0f\x01", JAR, ""),
    ],
)
def test_causes(message_type, data, readable, cause):
    found = raw.salvage(data, message_type)
    assert isinstance(found.error, dynproto.DecodeError)
    assert found.readable == readable
    assert cause in found.cause if cause else not found.cause
    assert found.message == (message_type and Jar.FromString(readable))


@pytest.mark.parametrize(
    ("data", "form", "framing"),
    [
        (JAR.hex().encode(), "hex", None),
        (base64.b64encode(JAR), "base64", None),
        (b'{"size": 300}', "json", None),
        (b"size: 300", "text", None),
        ((raw_varint(len(JAR)) + JAR) * 3, None, "varint"),
        ((b"\0\0\0\0\x09" + JAR) * 2, None, "grpc"),
    ],
)
def test_sound_data_in_another_form(data, form, framing):
    found = raw.salvage(data, Jar)
    assert (found.form or found.framing) == (form or framing)


def test_a_cut_closes_every_open_message():
    data = delimited(3) + delimited(3, delimited(100, varint(1, 5), delimited(2, "yams")))
    found = raw.salvage(data[:-2], Jar)
    assert found.cause.endswith("in inner[1].(spare).label")
    assert found.readable == delimited(3) + delimited(3, delimited(100, varint(1, 5)))
    assert raw.salvage(data[:-2]).cause.endswith("in 3.100.2")
    assert raw.salvage(group(4, varint(5, 2), varint(5, 300))[:-2], Jar).message.lid.turns == 2


def test_every_prefix_gives_a_message():
    data = JAR + delimited(3, JAR, group(4, varint(5, 1)), delimited(3, JAR))
    sizes = [raw.salvage(data[:end], Jar).message.ByteSize() for end in range(len(data) + 1)]
    assert (sizes[len(JAR) + 1], sizes[-2], sizes[-1]) == (len(JAR), len(data) - 6, len(data))


def test_what_is_too_deep_is_left_out():
    found = raw.salvage(JAR + nested(delimited, 3, 5), Jar, max_recursion_depth=3)
    assert found.message == Jar.FromString(JAR + nested(delimited, 3, 3))
