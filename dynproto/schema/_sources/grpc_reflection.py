"""Asks a gRPC server for its schema, by server reflection."""

import time
import warnings
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from dynproto._support.errors import DecodeError, SchemaError
from dynproto.descriptor._fault import printable
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import NUMBERS, FileRecord, Record
from dynproto.schema._assembly.aliases import join_aliases
from dynproto.schema._sources.descriptor_shape import MAX_FILE_SIZE, payload
from dynproto.schema._sources.found_files import Found, Serialized, blaming, serialized
from dynproto.wire import (
    LENGTH_DELIMITED,
    VARINT,
    encode_record,
    encode_tag,
    encode_varint,
    read_records,
)

MAX_REPLY_TOTAL = 256 * 2**20
MAX_REQUESTS = 100_000

_METHODS = [
    f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
    for version in ("v1", "v1alpha")
]
# The field numbers of ServerReflectionRequest, then of ServerReflectionResponse.
_BY_FILE_NAME, _BY_SYMBOL, _BY_EXTENSION, _LIST_EXTENSIONS, _LIST_SERVICES = range(3, 8)
_FILES, _EXTENSION_NUMBERS, _SERVICES = range(4, 7)
_DEFAULT_PORTS = {"grpc": 80, "grpcs": 443}
_LONGEST_WAIT = 10**8


class _ExtensionNumbers(Record):
    numbers: Sequence[int] = ()


_ExtensionNumbers.SLOTS = {2: ("numbers", NUMBERS, Record)}


def is_address(text: str) -> bool:
    return text.lower().startswith(("grpc://", "grpcs://"))


def from_server(url: str, timeout: float) -> list[Found]:
    """Return the files of all the server's services, their imports and their extensions."""
    scheme, target = _target(url)
    origin = printable(url)
    with blaming(origin):
        grpc = _import_grpc()
        options = [("grpc.max_receive_message_length", MAX_FILE_SIZE)]
        if scheme == "grpcs":
            channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(), options)
        else:
            channel = grpc.insecure_channel(target, options)
        with channel:
            try:
                return [*_Survey(_Client(grpc, channel, timeout), origin).run()]
            except grpc.RpcError as error:
                raise SchemaError(_explain(error, scheme, timeout)) from None
            except DecodeError as error:
                raise SchemaError(f"the server's reply is malformed: {error}") from None


def _import_grpc() -> Any:
    try:
        return import_module("grpc")
    except ImportError:
        reason = "server reflection needs grpcio, which dynproto's `grpc` extra installs"
        raise SchemaError(reason) from None


def _target(url: str) -> tuple[str, str]:
    """Return the scheme, and a target that gRPC cannot take for another kind of address."""
    try:
        parts = urlsplit(url)
        port = _DEFAULT_PORTS[parts.scheme] if parts.port is None else parts.port
        host = parts.hostname
        is_plain = parts.path in ("", "/") and not (parts.query or "@" in parts.netloc)
    except ValueError:
        host, is_plain = None, False
    if not host or not is_plain:
        # The address is not repeated, since it may hold a password.
        raise SchemaError("a server's address is grpc://host:port or grpcs://host:port, no more")
    return parts.scheme, f"dns:///[{host}]:{port}" if ":" in host else f"dns:///{host}:{port}"


def _explain(error: Any, scheme: str, timeout: float) -> str:
    code, details = error.code().name, printable((error.details() or "")[:500])
    if code == "DEADLINE_EXCEEDED":
        return f"timed out after {timeout:g} seconds; raise timeout to wait longer"
    if code == "UNIMPLEMENTED":
        return "the server does not offer reflection, v1 or v1alpha"
    if code == "UNAVAILABLE":
        other = "with TLS, use grpcs://" if scheme == "grpc" else "without TLS, use grpc://"
        return f"cannot connect ({details}); for a server {other}"
    return f"reflection failed with {code}: {details}"


class _Client:
    """Sends batches of requests, all within one deadline."""

    def __init__(self, grpc: Any, channel: Any, timeout: float) -> None:
        self._grpc = grpc
        self._calls = [channel.stream_stream(method) for method in _METHODS]
        self._deadline = time.monotonic() + min(timeout, _LONGEST_WAIT)
        self._sent = 0
        self._received = 0

    def ask(self, requests: list[bytes]) -> list[bytes]:
        """Return one reply for each request. It is empty where the server has no answer."""
        self._sent += len(requests)
        if self._sent > MAX_REQUESTS:
            raise SchemaError(f"the server's schema takes more than {MAX_REQUESTS:,} requests")
        replies: list[bytes] = []
        while len(replies) < len(requests):
            try:
                self._stream(requests[len(replies) :], replies)
            except self._grpc.RpcError as error:
                code = error.code().name
                # Some servers end the stream, where others reply that they found nothing.
                if code == "NOT_FOUND":
                    replies.append(b"")
                elif code == "UNIMPLEMENTED" and len(self._calls) > 1:
                    del self._calls[0]
                else:
                    raise
        return replies

    def _stream(self, requests: list[bytes], replies: list[bytes]) -> None:
        call = self._calls[0](iter(requests), timeout=self._deadline - time.monotonic())
        try:
            for _ in requests:
                reply = next(call, None)
                if reply is None:
                    raise SchemaError("the server ended the call without replying")
                self._received += len(reply)
                if self._received > MAX_REPLY_TOTAL:
                    raise SchemaError(f"the server sent more than {MAX_REPLY_TOTAL >> 20} MiB")
                replies.append(reply)
        finally:
            call.cancel()


class _Survey:
    """Collects files until none of them mentions another that the server has."""

    def __init__(self, client: _Client, origin: str) -> None:
        self._client = client
        self._origin = origin
        self._files: dict[bytes, Serialized] = {}
        self._names: set[str] = set()

    def run(self) -> list[Serialized]:
        (listing,) = self._client.ask([encode_record(_LIST_SERVICES, b"*")])
        services = _payloads(listing, _SERVICES, 1, 1)
        replies = self._client.ask([encode_record(_BY_SYMBOL, name) for name in services])
        new = self._keep(replies)
        if not new:
            raise SchemaError("the server describes no services")
        for name, reply in zip(services, replies, strict=True):
            if not _payloads(reply, _FILES):
                service = name.decode(errors="replace")
                message = f"{self._origin} lists the service {service!r} but cannot describe it"
                warnings.warn(message, stacklevel=5)
        while new:
            requests = [*self._import_requests(new), *self._extension_requests(new)]
            new = self._keep(self._client.ask(requests))
        return join_aliases(list(self._files.values()))

    def _keep(self, replies: list[bytes]) -> list[Serialized]:
        sent = (data for reply in replies for data in _payloads(reply, _FILES, 1))
        new = [serialized(d, self._origin) for d in dict.fromkeys(sent) if d not in self._files]
        self._files.update({file.data: file for file in new})
        self._names.update(file.name for file in new)
        return new

    def _import_requests(self, files: list[Serialized]) -> Iterator[bytes]:
        for file in files:
            for name in (*file.imports, *file.option_imports):
                if name not in self._names:
                    self._names.add(name)
                    yield encode_record(_BY_FILE_NAME, name.encode(errors="surrogateescape"))

    def _extension_requests(self, files: list[Serialized]) -> Iterator[bytes]:
        types = [name for file in files for name in _extendable_types(file)]
        replies = self._client.ask([encode_record(_LIST_EXTENSIONS, name) for name in types])
        for name, reply in zip(types, replies, strict=True):
            listed = b"".join(_payloads(reply, _EXTENSION_NUMBERS))
            for number in read(_ExtensionNumbers, listed).numbers:
                extension = encode_record(1, name) + encode_tag(2, VARINT) + encode_varint(number)
                yield encode_record(_BY_EXTENSION, extension)


def _extendable_types(file: Serialized) -> Iterator[bytes]:
    # The custom options that matter come with the imports of the files that use them.
    if file.package == "google.protobuf":
        return
    waiting = [(file.package, message) for message in read(FileRecord, file.data).message_type]
    while waiting:
        scope, message = waiting.pop()
        name = f"{scope}.{message.name}" if scope else message.name
        waiting += [(name, nested) for nested in message.nested_type]
        if message.extension_range:
            yield name.encode(errors="surrogateescape")


def _payloads(data: bytes, *path: int) -> list[bytes]:
    """Return the length-delimited values at the end of a path of field numbers."""
    values = [data]
    for number in path:
        values = [
            payload(value, record)
            for value in values
            for record in read_records(value)
            if (record.number, record.wire_type) == (number, LENGTH_DELIMITED)
        ]
    return values
