"""Writing messages in any form and framing."""

import os
import re
from base64 import b64encode
from collections.abc import Callable
from contextlib import ExitStack
from copy import copy
from typing import Any, Protocol, Self

import dynproto
from dynproto import DynamicMessage, json_format, text_format
from dynproto._support.compressions import compressor
from dynproto._support.files import replacing
from dynproto._support.limits import DEFAULT_DEPTH, MAX_MESSAGE_SIZE, depth_limit
from dynproto._support.unknown import OnWriting, keeps_unknown
from dynproto.records._errors import too_large
from dynproto.records._framings import grpc_frames, lines, prefixed
from dynproto.records._pieces import SPELLINGS, WRITTEN, Format
from dynproto.records._readable import check_carried, json_dialect
from dynproto.records._source import check_stream, writing_all

_Write = Callable[[bytes], object]
_SPELLERS: dict[str, Callable[[bytes], bytes]] = {
    "hex": lambda data: data.hex().encode(),
    "base64": b64encode,
}
_NOT_A_COMMENT = re.compile(r"^[ \t]*[^#\s]", re.MULTILINE)


class Writable(Protocol):
    def write(self, data: bytes, /) -> int | None: ...


class _Speller:
    """Has the methods of a compressor. Base64 is made three bytes at a time."""

    def __init__(self, spelling: str) -> None:
        self._spell = _SPELLERS[spelling]
        self._held = b""

    def compress(self, data: bytes) -> bytes:
        data = self._held + data
        whole = len(data) - len(data) % 3
        self._held = data[whole:]
        return self._spell(data[:whole])

    def flush(self) -> bytes:
        return self._spell(self._held) + b"\n"


class Writer:
    """Writes in a Format, such as a Reader's. Use it in a `with` block, which ends the file.

    A path is replaced only if the block succeeds. A stream is left open, and after an error holds
    the whole records before it, or nothing. A message that JSON or text cannot carry raises
    EncodeError; `unknown="drop"` and `plain_nans` let go of unknown fields and of a NaN's bits.
    """

    def __init__(
        self,
        destination: str | os.PathLike[str] | Writable,
        format: Format,
        *,
        deterministic: bool = False,
        partial: bool = False,
        unknown: OnWriting = "keep",
        plain_nans: bool = False,
        max_recursion_depth: int = DEFAULT_DEPTH,
    ) -> None:
        if format.framing == "mcap":
            raise ValueError("MCAP is only read")
        is_written = format.framing in WRITTEN or format.form in WRITTEN
        if format.framing and is_written and format.framing != format.form:
            raise ValueError(f"the framing {format.framing!r} is not for {format.form}")
        if _NOT_A_COMMENT.search(format.header):
            raise ValueError("each line of the header must be a comment")
        grpc_frames.trailers_frame(format.trailers)
        if not isinstance(destination, str | os.PathLike):
            check_stream(destination, "write")
        self.count = 0
        self._destination, self._format = destination, format
        self._deterministic, self._is_partial = deterministic, partial
        self._keeps_unknown, self._plain_nans = keeps_unknown(unknown), plain_nans
        self._unknown: OnWriting = unknown
        self._depth = depth_limit(max_recursion_depth)
        self._framer = prefixed.FRAMERS.get(str(format.framing))
        self._closing = ExitStack()
        self._is_abandoned = False
        self._put: _Write | None = None

    def __enter__(self) -> Self:
        stream: Any = self._destination
        if isinstance(stream, str | os.PathLike):
            stream = self._closing.enter_context(replacing(stream))
        put: _Write = writing_all(stream)
        stored = self._format
        for name in filter(None, (stored.compression, stored.spelling, stored.spelt_compression)):
            put = self._through(_Speller(name) if name in SPELLINGS else compressor(name), put)
        self._put = put
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        put, self._put = self._put, None
        if kind is not None:
            self._is_abandoned = not self.count
            self._closing.__exit__(kind, error, traceback)
        elif put is not None:
            with self._closing:
                put(self._ending())

    def write(self, message: DynamicMessage | bytes) -> None:
        """Add a message. In a binary form, it may be one that is already serialized."""
        if self._put is None:
            raise ValueError("a Writer writes only inside its `with` block")
        stored = self._format
        if self.count and stored.framing is None:
            raise ValueError("a file with no framing holds one message")
        is_binary = stored.form == "binary"
        if isinstance(message, DynamicMessage):
            data = self._framed(self._serialized(message)) if is_binary else self._text(message)
        elif is_binary and isinstance(message, bytes | bytearray | memoryview):
            data = self._framed(bytes(message))
        else:
            raise TypeError(f"expected a dynproto message, got {type(message).__name__}")
        self._put(data if self.count else self._header() + data)
        self.count += 1

    def _through(self, layer: Any, put: _Write) -> _Write:
        self._closing.callback(lambda: self._is_abandoned or put(layer.flush()))
        return lambda data: put(layer.compress(data))

    def _serialized(self, message: DynamicMessage) -> bytes:
        if not self._keeps_unknown:
            message = copy(message)
            message.DiscardUnknownFields()
        encode = message.SerializePartialToString if self._is_partial else message.SerializeToString
        return encode(deterministic=self._deterministic, max_recursion_depth=self._depth)

    def _framed(self, data: bytes) -> bytes:
        framing = self._format.framing
        if len(data) > MAX_MESSAGE_SIZE:
            raise ValueError(f"record {self.count + 1}: {too_large(MAX_MESSAGE_SIZE)}")
        if self._framer is not None:
            return self._framer(data)
        if framing == "grpc":
            return grpc_frames.frame(data, self._format.frame_compression)
        return data if framing is None else _SPELLERS[framing](data) + b"\n"

    def _text(self, message: DynamicMessage) -> bytes:
        stored = self._format
        if stored.form == "text":
            text = text_format.MessageToString(
                message, unknown=self._unknown, max_recursion_depth=self._depth
            )
            check_carried(message, "text", text, plain_nans=self._plain_nans)
            return (lines.heading(self.count + 1) + text if stored.framing else text).encode()
        dialect = json_dialect(message.DESCRIPTOR)
        text = json_format.MessageToJson(
            message,
            preserving_proto_field_name=stored.proto_names,
            indent=stored.indent,
            sort_keys=self._deterministic,
            use_integers_for_enums=dialect.enums_as_numbers,
            ensure_ascii=False,
            unknown=self._unknown,
            max_recursion_depth=self._depth,
        )
        check_carried(message, stored.form, text, plain_nans=self._plain_nans)
        text = dialect.from_standard(text)
        if stored.form == "yaml":
            marker = lines.heading(self.count + 1, "yaml") if stored.framing else ""
            return (marker + dynproto.yaml_format.from_json(text)).encode()
        if not (stored.array and stored.framing):
            return f"{text}\n".encode()
        pad = " " * stored.indent if isinstance(stored.indent, int) else stored.indent or ""
        text = f"\n{text}".replace("\n", f"\n{pad}")
        return f"{',' if self.count else '['}{text}".encode()

    def _ending(self) -> bytes:
        stored = self._format
        if stored.framing == "json" and stored.array:
            return b"\n]\n" if self.count else b"[]\n"
        if stored.framing == "grpc" and stored.trailers:
            return grpc_frames.trailers_frame(stored.trailers)
        return b"" if self.count else self._header()

    def _header(self) -> bytes:
        header = self._format.header * (self._format.form in ("text", "yaml"))
        return header.removesuffix("\n").encode() + b"\n" if header else b""
