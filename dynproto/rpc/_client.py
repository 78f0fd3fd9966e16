"""The client: a connection, a schema, and calls by name."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from threading import Lock
from typing import Any, Self

import dynproto
from dynproto import (
    DescriptorPool,
    GetMessageClass,
    MethodDescriptor,
    ServiceDescriptor,
)
from dynproto._support.grpc_channels import (
    LONGEST_WAIT,
    CannotConnectError,
    Connection,
    Headers,
    Metadata,
    ServerOptions,
    checked_headers,
    import_grpc,
    is_channel,
)
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.rpc._calls import Call, is_one_message, message_bytes, wrong_count
from dynproto.rpc._describing import describe_method, describe_services
from dynproto.rpc._naming import check_pool, find, find_method, path_of, services_of
from dynproto.rpc._status import RpcError, failure_of

_PathLike = str | os.PathLike[str]


class Client:
    """Calls a server at an address, or over a `grpc.Channel` that stays the caller's.

    Without a `pool`, the schema comes by reflection when it is first needed, within `timeout`
    seconds. `metadata` goes with every request. Threads may share a client.
    """

    __module__ = "dynproto.rpc"

    def __init__(
        self,
        server: Any,
        pool: DescriptorPool | None = None,
        *,
        metadata: Metadata | None = (),
        ca_file: _PathLike | None = None,
        cert_file: _PathLike | None = None,
        key_file: _PathLike | None = None,
        authority: str | None = None,
        timeout: float = 10.0,
    ) -> None:
        if not isinstance(server, str) and not is_channel(server):
            raise TypeError(f"expected an address or a grpc.Channel, got {type(server).__name__}")
        if pool is not None:
            check_pool(pool)
        options = ServerOptions(metadata, ca_file, cert_file, key_file, authority)
        try:
            self._connection = Connection(server, options, MAX_MESSAGE_SIZE)
        except CannotConnectError as error:
            raise ValueError(str(error)) from None
        self._pool = pool
        self._timeout = timeout
        self._lock = Lock()
        self._methods: dict[str, MethodDescriptor] = {}

    @property
    def pool(self) -> DescriptorPool:
        """The schema. If it came by reflection, the server is asked for a type that it lacks."""
        with self._lock:
            if self._pool is None:
                self._expect_open()
                # Servers often lack the files of their custom options, which no call needs.
                self._pool = dynproto.load(
                    self._connection,
                    timeout=self._timeout,
                    allow_unresolved=True,
                    skip_invalid=True,
                )
            return self._pool

    @property
    def services(self) -> list[ServiceDescriptor]:
        """Those that the server lists, or all those of the pool that was given, by name."""
        services, listed = services_of(self.pool), self._connection.services
        return [each for each in services if listed is None or each.full_name in listed]

    def find(self, name: str) -> ServiceDescriptor | MethodDescriptor:
        """Return a service or a method. "shop.Till/Total" may be shortened while it is unique."""
        return find(self.pool, name)

    def method(self, name: str | MethodDescriptor) -> MethodDescriptor:
        """Return a method, by a name as `find` takes it, or raise KeyError."""
        if isinstance(name, MethodDescriptor):
            return name
        if not isinstance(name, str):
            raise TypeError(f"a method is given by name or descriptor, got {type(name).__name__}")
        if name not in self._methods:
            self._methods[name] = find_method(self.pool, name)
        return self._methods[name]

    def describe(self, name: str | None = None) -> str:
        """Outline all the services, or one, or a method with the types that it takes and gives."""
        found = None if name is None else self.find(name)
        if isinstance(found, MethodDescriptor):
            return describe_method(found)
        return describe_services(self.services if found is None else [found])

    def call(
        self,
        method: str | MethodDescriptor,
        request: Any = None,
        *,
        metadata: Metadata | None = (),
        timeout: float | None = None,
    ) -> Any:
        """Return the reply, or a `Call` that yields them if the server streams.

        A request is a message, a dict or bytes, or an iterable of those if the client streams.
        `timeout` is the call's deadline in seconds. A status other than OK raises RpcError.
        """
        found = self.method(method)
        if found.server_streaming:
            return self.start(found, request, metadata=metadata, timeout=timeout)
        if found.client_streaming:
            with self.start(found, request, metadata=metadata, timeout=timeout) as call:
                (reply,) = call
            return reply
        # This kind is the most common, and needs no thread.
        options = self._options(metadata, timeout)
        data = message_bytes(found.input_type, request)
        try:
            reply = self._connection.channel.unary_unary(f"/{path_of(found)}")(data, **options)
        except import_grpc().RpcError as error:
            raise self._failure(options["metadata"], error) from None
        if reply is None:
            raise wrong_count(0)
        return GetMessageClass(found.output_type).FromString(reply)

    def start(
        self,
        method: str | MethodDescriptor,
        request: Any = None,
        *,
        metadata: Metadata | None = (),
        timeout: float | None = None,
    ) -> Call:
        """Begin a call of any kind, to cancel it or to read the server's metadata."""
        found = self.method(method)
        options = self._options(metadata, timeout)
        requests: Iterable[Any] = [request]
        if found.client_streaming and not is_one_message(request):
            requests = () if request is None else request
        channel, path = self._connection.channel, f"/{path_of(found)}"

        def begin(payloads: Iterator[bytes]) -> Any:
            if found.client_streaming:
                return channel.stream_stream(path)(payloads, **options)
            return channel.unary_stream(path)(next(payloads), **options)

        return Call(found, requests, begin, partial(self._failure, options["metadata"]))

    def close(self) -> None:
        """Close the channel, unless it is the caller's. The pool stays usable."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _options(self, metadata: Metadata | None, timeout: float | None) -> dict[str, Any]:
        self._expect_open()
        if timeout is not None and not timeout > 0:
            raise ValueError(f"timeout must be a positive number of seconds, got {timeout}")
        own = checked_headers(metadata)
        names = {name for name, _ in own}
        usual = (header for header in self._connection.options.headers if header[0] not in names)
        return {"metadata": (*usual, *own), "timeout": timeout and min(timeout, LONGEST_WAIT)}

    def _expect_open(self) -> None:
        if self._connection.is_closed:
            raise ValueError("the client is closed")

    def _failure(self, sent: Headers, call: Any) -> RpcError:
        return failure_of(call, self._connection, self._pool or dynproto.default_pool, sent)
