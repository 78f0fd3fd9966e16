"""Asks a gRPC server for its schema, by server reflection."""

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from dynproto._support.errors import DecodeError, SchemaError, SchemaWarning
from dynproto._support.grpc_channels import (
    LONGEST_WAIT,
    REFLECTION_METHODS,
    CannotConnectError,
    Connection,
    Headers,
    ServerOptions,
    import_grpc,
    without_secrets,
)
from dynproto.descriptor._fault import printable
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import NUMBER, NUMBERS, TEXT, FileRecord, Record
from dynproto.schema._sources.descriptor_shape import MAX_FILE_SIZE, is_placeholder, payload
from dynproto.schema._sources.embedded.aliases import join_aliases
from dynproto.schema._sources.found_files import Found, Serialized, blaming, full_names, serialized
from dynproto.schema._sources.servers import node
from dynproto.schema._sources.used_types import outside_references, prefixes
from dynproto.wire import (
    LENGTH_DELIMITED,
    VARINT,
    encode_record,
    encode_tag,
    encode_varint,
    read_records,
)

# Of distinct content: some servers send a file's imports again with each file.
MAX_REPLY_TOTAL = 256 * 2**20
MAX_REQUESTS = 100_000

# The field numbers of ServerReflectionRequest, then of ServerReflectionResponse.
_BY_FILE_NAME, _BY_SYMBOL, _BY_EXTENSION, _LIST_EXTENSIONS, _LIST_SERVICES = range(3, 8)
_FILES, _EXTENSION_NUMBERS, _SERVICES, _ERROR = range(4, 8)
_LONGEST_MESSAGE = 500


class _ExtensionNumbers(Record):
    numbers: Sequence[int] = ()


class _ErrorResponse(Record):
    code = 0
    message = ""


_ExtensionNumbers.SLOTS = {2: ("numbers", NUMBERS, Record)}
_ErrorResponse.SLOTS = {1: ("code", NUMBER, Record), 2: ("message", TEXT, Record)}


class _RefusalError(Exception):
    """The server's status, which it gave in a reply or by ending the call."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code)
        self.code, self.message = code, message


class _Reply(NamedTuple):
    files: Sequence[bytes] = ()
    services: Sequence[bytes] = ()
    extension_numbers: Sequence[int] = ()
    refusal: _RefusalError | None = None


def from_server(server: Any, options: ServerOptions, timeout: float) -> list[Found]:
    """Return the schema of a server, given its address or a channel that stays open."""
    try:
        connection = Connection(server, options, MAX_FILE_SIZE)
    except CannotConnectError as error:
        raise SchemaError(str(error)) from None
    with closing(connection):
        return Reflection(connection, timeout).all_files()


class Reflection:
    def __init__(self, connection: Connection, timeout: float) -> None:
        self._connection = connection
        self._timeout = timeout
        self._origin = printable(connection.address or "the server")
        self._client = _Client(connection.channel, connection.options.headers)
        self._survey = _Survey(self._client, self._origin)

    def all_files(self) -> list[Found]:
        """Return the files of all the services, with their imports and extensions."""
        self._client.allow(self._timeout)
        with blaming(self._origin):
            try:
                services = self._client.list_services()
                files = self._survey.of_services(services)
            except _RefusalError as refusal:
                raise _explain(refusal, self._connection, self._timeout) from None
            except DecodeError as error:
                raise SchemaError(f"the server's reply is malformed: {error}") from None
        self._connection.services = [name.decode(errors="replace") for name in services]
        return [*files]

    def files_for(self, full_name: str) -> list[Found]:
        """Return the further files that a symbol needs, if the server can still be asked."""
        self._client.allow(self._timeout)
        try:
            return [] if self._connection.is_closed else [*self._survey.of_symbol(full_name)]
        except (_RefusalError, DecodeError, SchemaError, ValueError):  # The last: a closed channel.
            return []


def _explain(refusal: _RefusalError, connection: Connection, timeout: float) -> SchemaError:
    code, message = refusal.code, refusal.message
    hint = connection.advice(code, message, connection.options.headers)
    if code == "DEADLINE_EXCEEDED":
        hint = "raise timeout, or --connect-timeout, to wait longer"
        return SchemaError(f"timed out after {timeout:g} seconds", hint=hint)
    if code == "UNIMPLEMENTED":
        reason = "the server does not offer reflection, v1 or v1alpha"
        hint = "turn it on there, or give the schema's files instead"
        return SchemaError(reason + (f" ({message})" if message else ""), hint=hint)
    if code == "UNAVAILABLE":
        return SchemaError(f"cannot connect ({message})", hint=hint)
    return SchemaError(f"reflection failed with {code}: {message}", hint=hint)


class _Client:
    """Sends batches of requests, all within one deadline."""

    def __init__(self, channel: Any, headers: Headers) -> None:
        self._grpc = import_grpc()
        self._calls = [channel.stream_stream(method) for method in REFLECTION_METHODS]
        self._headers = headers
        self._deadline = 0.0
        self._sent = 0
        self._received = 0
        self._files: dict[bytes, bytes] = {}

    def allow(self, seconds: float) -> None:
        self._deadline = time.monotonic() + min(seconds, LONGEST_WAIT)

    def list_services(self) -> Sequence[bytes]:
        """This is the first request, so it settles the version of the protocol."""
        request, replies = encode_record(_LIST_SERVICES, b"*"), list[_Reply]()
        try:
            self._stream([request], replies)
        except _RefusalError as first:
            # Proxies answer UNAVAILABLE for a method that they have no route for.
            if first.code not in ("UNIMPLEMENTED", "UNAVAILABLE", "NOT_FOUND"):
                raise
            del self._calls[0]
            try:
                self._stream([request], replies)
            except _RefusalError as second:
                raise first if second.code == "UNIMPLEMENTED" else second from None
        if replies[0].refusal is not None:
            raise replies[0].refusal
        return replies[0].services

    def ask(self, requests: list[bytes]) -> list[_Reply]:
        """Return one reply for each request."""
        self._sent += len(requests)
        if self._sent > MAX_REQUESTS:
            raise SchemaError(f"the server's schema takes more than {MAX_REQUESTS:,} requests")
        replies: list[_Reply] = []
        while len(replies) < len(requests):
            try:
                self._stream(requests[len(replies) :], replies)
            except _RefusalError as refusal:
                # Some servers end the stream, where others reply that they have no answer.
                if refusal.code not in ("NOT_FOUND", "UNIMPLEMENTED"):
                    raise
                replies.append(_Reply(refusal=refusal))
        return replies

    def _stream(self, requests: list[bytes], replies: list[_Reply]) -> None:
        timeout = self._deadline - time.monotonic()
        call = self._calls[0](iter(requests), timeout=timeout, metadata=self._headers)
        try:
            for _ in requests:
                reply = next(call, None)
                if reply is None:
                    raise SchemaError("the server ended the call without replying")
                replies.append(self._read(reply))
        except self._grpc.RpcError as error:
            raise self._refusal(error.code().name, error.details() or "") from None
        finally:
            call.cancel()

    def _read(self, reply: bytes) -> _Reply:
        files = _payloads(reply, _FILES, 1)
        self._received += len(reply) - sum(len(file) for file in files if file in self._files)
        if self._received > MAX_REPLY_TOTAL:
            raise SchemaError(f"the server sent more than {MAX_REPLY_TOTAL >> 20} MiB")
        if errors := _payloads(reply, _ERROR):
            error = read(_ErrorResponse, b"".join(errors))
            codes = {code.value[0]: code.name for code in self._grpc.StatusCode}
            code = codes.get(error.code, f"code {error.code}")
            return _Reply(refusal=self._refusal(code, error.message))
        return _Reply(
            [self._files.setdefault(file, file) for file in files],
            _payloads(reply, _SERVICES, 1, 1),
            read(_ExtensionNumbers, b"".join(_payloads(reply, _EXTENSION_NUMBERS))).numbers,
        )

    def _refusal(self, code: str, message: str) -> _RefusalError:
        shown = without_secrets(message, self._headers)[:_LONGEST_MESSAGE]
        return _RefusalError(code, printable(shown))


class _Survey:
    """Collects files until none of them mentions another that the server has."""

    def __init__(self, client: _Client, origin: str) -> None:
        self._client = client
        self._origin = origin
        self._seen: set[bytes] = set()
        self._names: set[str] = set()
        self._symbols: set[str] = set()

    def of_services(self, services: Sequence[bytes]) -> list[Serialized]:
        replies = self._client.ask([encode_record(_BY_SYMBOL, name) for name in services])
        new = self._keep(replies)
        if not new:
            refusals = (reply.refusal for reply in replies if reply.refusal)
            raise next(refusals, SchemaError("the server describes no services"))
        for name, reply in zip(services, replies, strict=True):
            if not reply.files:
                service = name.decode(errors="replace")
                why = f" ({reply.refusal.message})" if reply.refusal else ""
                message = f"{self._origin} lists the service {service!r} but cannot describe it"
                warning: Any = SchemaWarning(message + why)
                # A command that needs the whole schema refuses it for this.
                warning.error, warning.is_omission = SchemaError(message + why), True
                warnings.warn(warning, stacklevel=7)
        return join_aliases(self._completed(new))

    def of_symbol(self, full_name: str) -> list[Serialized]:
        request = encode_record(_BY_SYMBOL, full_name.encode(errors="replace"))
        return self._completed(self._keep(self._client.ask([request])))

    def _completed(self, new: list[Serialized]) -> list[Serialized]:
        files = []
        while new:
            files += new
            requests = [*self._import_requests(new), *self._extension_requests(new)]
            new = self._keep(self._client.ask(requests))
        return files

    def _keep(self, replies: list[_Reply]) -> list[Serialized]:
        sent = dict.fromkeys(data for reply in replies for data in reply.files)
        new = [
            self._read(data) for data in sent if not (data in self._seen or is_placeholder(data))
        ]
        self._seen.update(sent)
        self._names.update(file.name for file in new)
        self._symbols.update(name for file in new for name in full_names(file))
        return new

    def _read(self, data: bytes) -> Serialized:
        file = serialized(data, self._origin)
        return file if file.imports else serialized(node.repaired(data), self._origin)

    def _import_requests(self, files: list[Serialized]) -> Iterator[bytes]:
        for file in files:
            for name in (*file.imports, *file.option_imports):
                if name not in self._names:
                    self._names.add(name)
                    yield encode_record(_BY_FILE_NAME, name.encode(errors="surrogateescape"))
            own = set(full_names(file))
            for meanings in () if file.imports else outside_references(file):
                if self._symbols.isdisjoint({p for name in meanings for p in prefixes(name)} - own):
                    for name in meanings:
                        yield encode_record(_BY_SYMBOL, name.encode(errors="surrogateescape"))

    def _extension_requests(self, files: list[Serialized]) -> Iterator[bytes]:
        types = [name for file in files for name in _extendable_types(file)]
        replies = self._client.ask([encode_record(_LIST_EXTENSIONS, name) for name in types])
        for name, reply in zip(types, replies, strict=True):
            for number in reply.extension_numbers:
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
