"""Streams of any framing, form and compression, and Kafka's header."""

import io
import warnings
from collections.abc import Iterator
from contextlib import suppress

import dynproto
from dynproto import records, wire

_FRAMINGS = [None, *(each for each in records.FRAMINGS if each != "mcap")]
_FORMS = [None, "binary", "hex", "base64", "json", "text"]
_Field = dynproto.default_pool.message_class("google.protobuf.Field")


class _Pieces:
    def __init__(self, data: bytes, size: int) -> None:
        self._stream, self._size = io.BytesIO(data), size

    def read(self, size: int) -> bytes:
        return self._stream.read(min(size, self._size))


def _payloads(data: bytes, framing: str, size: int) -> list[bytes | None]:
    found: list[bytes | None] = []
    try:
        found.extend(records.read(None, _Pieces(data, size), framing, compression=None))
    except records.RecordError:
        found.append(None)
    return found


def streams(data: bytes) -> None:
    """The first two bytes choose the framing and the form. What is read is written back alike."""
    framing, form = _FRAMINGS[sum(data[:1]) % len(_FRAMINGS)], _FORMS[sum(data[1:2]) % len(_FORMS)]
    data = data[2:]
    records.recognize(data)
    with suppress(dynproto.DecodeError):
        schema, indexes, _ = wire.read_confluent_header(data)
        again = wire.read_confluent_header(wire.encode_confluent_header(schema, indexes))
        assert again[:2] == (schema, indexes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", records.RecordWarning)
        if framing in ("varint", "fixed32-be", "fixed32-le", "tfrecord") and data[1:4] != b"\0\0\0":
            assert _payloads(data, framing, 13) == _payloads(data, framing, len(data))
        try:
            with records.Reader(
                io.BytesIO(data), framing, form=form, message_class=_Field
            ) as reader:
                messages = list(reader.messages(_Field))
            written = io.BytesIO()
            stored = reader.format
            with records.Writer(written, stored) as writer:
                for message in messages:
                    writer.write(message)
        except dynproto.Error:
            return
        written.seek(0)
        again_form = stored.spelling or stored.form
        with records.Reader(written, stored.framing, form=again_form) as reader:
            assert list(reader.messages(_Field)) == messages


def _seeds() -> Iterator[bytes]:
    fields = [_Field(name="fig", number=7), _Field(), _Field(options=[{"name": "{" * 130}])]
    for index, framing in enumerate(_FRAMINGS[1:], 1):
        extras = {
            "grpc": {"frame_compression": "gzip", "trailers": {"grpc-status": "0"}},
            "json": {"array": True, "indent": 2},
        }
        for options in (
            {},
            extras.get(str(framing), {}),
            *({"compression": name} for name in ("gzip", "zstd", "bz2", "xz")),
        ):
            stream = io.BytesIO()
            records.write(stream, fields, str(framing), **options)
            yield from (bytes([choice, 0]) + stream.getvalue() for choice in (0, index))
    yield b"\0\0" + b"0000  18 07 22 01 61  ...a\n*\n000a  18 01"
    yield b"\0\0" + rb"b'\x18\x07\"\x01a'"
    yield b"\0\3GAc=\nGAg=\n"
    yield b"\0\0\0\0\0\0\x2a\4\0\2\x18\7"


TARGETS = {"records": (streams, _seeds)}
