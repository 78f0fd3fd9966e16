"""A small type, and its streams built without the writer under test."""

import base64
import io
import struct

import pytest
from tfrecord.writer import TFRecordWriter

import dynproto
from dynproto import records
from tests.support.wire import delimited, raw_varint, varint

SOURCE = """
    syntax = "proto2";
    message Jar { optional int32 size = 1; optional string label = 2; }
    message Lid { optional string colour = 1; }
"""
POOL = dynproto.load({"jar.proto": SOURCE})
Jar = POOL.message_class("Jar")
JARS = [Jar(size=7, label="fig"), Jar(), Jar(label='é"}' * 50), Jar(size=9)]
PAYLOADS = [varint(1, 7) + delimited(2, "fig"), b"", delimited(2, 'é"}' * 50), varint(1, 9)]


def tfrecord(data):
    length = struct.pack("<Q", len(data))
    return length + TFRecordWriter.masked_crc(length) + data + TFRecordWriter.masked_crc(data)


def grpc(data, flag=0):
    return struct.pack(">BI", flag, len(data)) + data


PREFIXED = {
    "varint": lambda data: raw_varint(len(data)) + data,
    "fixed32-be": lambda data: struct.pack(">I", len(data)) + data,
    "fixed32-le": lambda data: struct.pack("<I", len(data)) + data,
    "grpc": grpc,
    "tfrecord": tfrecord,
}
BINARY = PREFIXED | {
    "base64": lambda data: base64.b64encode(data) + b"\n",
    "hex": lambda data: data.hex().encode() + b"\n",
}


def stream_of(framing, payloads=PAYLOADS):
    return b"".join(map(BINARY[framing], payloads))


def read(data, framing, message_class=Jar, **options):
    return list(records.read(message_class, io.BytesIO(data), framing, **options))


def written(messages, framing, **options):
    stream = io.BytesIO()
    records.write(stream, messages, framing, **options)
    return stream.getvalue()


def until_fault(data, framing, message_class=Jar):
    found = []
    with pytest.raises(records.RecordError) as caught:
        found.extend(records.read(message_class, io.BytesIO(data), framing))
    return found, caught.value


class Pipe:
    """Gives one piece at a read, and counts the reads."""

    def __init__(self, pieces):
        self.pieces, self.given = iter(pieces), 0

    def read(self, size):
        self.given += 1
        return next(self.pieces, b"")


def trickle(data):
    return Pipe(data[index : index + 1] for index in range(len(data)))
