"""`serve`: listening, and the course of each call."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from threading import RLock
from typing import Any, Literal, Self

from attrs import Factory, define, field

from dynproto import DecodeError, DescriptorPool, GetMessageClass
from dynproto._support.grpc_channels import REFLECTION_METHODS, Headers, import_grpc
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.rpc._naming import check_pool, path_of, services_of
from dynproto.rpc._serving.answering import Answerer
from dynproto.rpc._serving.reflection import reflect
from dynproto.rpc._serving.replies import Rule, read_rules
from dynproto.rpc._status import RpcError, pairs, trailers_for

_MOST_CALLS_AT_ONCE = 256
_LAST_PORT = 65535


@define(eq=False)
class ServedCall:
    """A call to a stand-in, filled in as it goes on. `number` counts them from 1.

    `method` is as in "shop.Till/Total". `code` is None until the call ends, and then a name such
    as "OK". `metadata` has the client's headers, which `repr` leaves out.
    """

    number: int
    method: str
    metadata: Headers = field(repr=False)
    requests: list[Any] = Factory(list)
    replies: list[Any] = Factory(list)
    code: str | None = None

    @property
    def request(self) -> Any:
        """The first request, which for most methods is the only one, or None."""
        return self.requests[0] if self.requests else None


_Watcher = Callable[[ServedCall, Literal["request", "reply", "end"], Any], object]


def serve(
    pool: DescriptorPool,
    replies: Mapping[Any, Any] | Callable[[str, Any], Any] | str | os.PathLike[str] | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    seed: int = 0,
    record: bool = True,
    watch: _Watcher | None = None,
) -> "Server":
    """Start a stand-in for every service of a pool, with reflection and without TLS.

    `replies` maps "METHOD" or "METHOD where FILTER" to a message, a dict, a status, a file, a list
    of those, or a function of the request. It may also be a YAML or JSON file of such a mapping, or
    one function of the method's name and the request. A mistake in it raises RepliesError. Other
    replies are generated from `seed`. Port 0 is any that is free.

    `watch(call, event, value)` is told of each "request" and "reply", and of the "end", whose
    value is an RpcError or None. It is called by one thread at a time.
    """
    check_pool(pool)
    methods = [method for service in services_of(pool) for method in service.methods]
    if not methods:
        raise ValueError("the schema has no service with a method")
    if not re.fullmatch(r"[\w.-]+|\[?[\da-fA-F]*:[\da-fA-F.]*:[\da-fA-F:.]*\]?", host):
        raise ValueError("host must be a name or an IP address, with no port")
    if not 0 <= port <= _LAST_PORT:
        raise ValueError(f"port must be from 0 to {_LAST_PORT}, got {port}")
    if callable(replies):
        rules = [Rule(method, None, partial(replies, path_of(method))) for method in methods]
    else:
        rules = read_rules(pool, {} if replies is None else replies)
    answerers = {
        path_of(method): Answerer(method, [each for each in rules if each.method is method], seed)
        for method in methods
    }
    return Server(pool, answerers, host, port, record, watch)


class Server:
    """A running stand-in, which `serve` makes. Leaving a `with` block closes it.

    `address` is "grpc://host:port", for dynproto, and `target` is "host:port", for other clients.
    `calls` lists the calls in the order that they began, and may be cleared.
    """

    def __init__(
        self,
        pool: DescriptorPool,
        answerers: dict[str, Answerer],
        host: str,
        port: int,
        record: bool,
        watch: _Watcher | None,
    ) -> None:
        self.calls: list[ServedCall] = []
        self._pool, self._answerers, self._record, self._watch = pool, answerers, record, watch
        self._numbers, self._lock = count(1), RLock()
        self._grpc = grpc = import_grpc()
        self._threads = ThreadPoolExecutor(_MOST_CALLS_AT_ONCE, "dynproto-serve")
        router = type("Router", (grpc.GenericRpcHandler,), {"service": staticmethod(self._route)})
        # By default, gRPC would share a port that is in use, and get only some of the calls.
        options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_MESSAGE_SIZE)]
        self._server = grpc.server(
            self._threads, [router()], options=options, maximum_concurrent_rpcs=_MOST_CALLS_AT_ONCE
        )
        host = f"[{host.strip('[]')}]" if ":" in host else host
        try:
            self.port: int = self._server.add_insecure_port(f"{host}:{port}")
        except RuntimeError:
            reason = "the port is taken or forbidden, or the host is not this machine"
            raise OSError(f"cannot listen on {host}:{port}: {reason}") from None
        self.target = f"{host}:{self.port}"
        self.address = f"grpc://{self.target}"
        self._server.start()

    def close(self) -> None:
        """Cancel the calls that are under way, and free the port. `calls` stays."""
        self._server.stop(None).wait()
        self._threads.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _route(self, details: Any) -> Any:
        """On the wire, every kind of method is a stream each way."""
        if details.method in REFLECTION_METHODS:
            handle = partial(reflect, self._pool)
        else:
            handle = partial(self._handle, details.method.removeprefix("/"))
        return self._grpc.stream_stream_rpc_method_handler(handle)

    def _handle(self, name: str, payloads: Iterator[bytes], context: Any) -> Iterator[bytes]:
        with self._lock:
            call = ServedCall(next(self._numbers), name, pairs(context.invocation_metadata()))
            if self._record:
                self.calls.append(call)
        failure: RpcError | None = _cancelled()
        try:
            yield from self._converse(call, payloads, context)
            failure = None
        except RpcError as error:
            failure = error
        except Exception as error:
            logging.getLogger("dynproto.rpc").exception("the reply to %s failed", name)
            # Its text stays here, since it may quote what the client should not see.
            failure = RpcError("INTERNAL", 13, f"the reply raised {type(error).__name__}")
        finally:
            call.code = failure.code if failure else "OK"
            self._note(call, "end", failure)
        if failure:
            context.set_trailing_metadata(trailers_for(failure))
            context.set_code(self._grpc.StatusCode[failure.code])
            context.set_details(failure.message)

    def _converse(
        self, call: ServedCall, payloads: Iterable[bytes], context: Any
    ) -> Iterator[bytes]:
        if (answerer := self._answerers.get(call.method)) is None:
            raise RpcError("UNIMPLEMENTED", 12, "the schema has no such method")
        method = answerer.method

        def requests() -> Iterator[Any]:
            try:
                for request in map(GetMessageClass(method.input_type).FromString, payloads):
                    self._note(call, "request", request)
                    yield request
            except DecodeError as error:
                reason = f"the request is no {method.input_type.full_name}: {error}"
                raise RpcError("INTERNAL", 13, reason) from None
            except self._grpc.RpcError:
                raise _cancelled() from None
            if not context.is_active():
                raise _cancelled()

        # A client may wait for these before it sends anything.
        if method.client_streaming and context.is_active():
            context.send_initial_metadata(())
        for reply in answerer.answer(requests()):
            if isinstance(reply, RpcError):
                # Raising the rule's own would add to its traceback with each call.
                raise RpcError(
                    reply.code, reply.number, reply.message, reply.details, reply.trailers
                )
            self._note(call, "reply", GetMessageClass(method.output_type).FromString(reply))
            yield reply

    def _note(
        self, call: ServedCall, event: Literal["request", "reply", "end"], value: Any
    ) -> None:
        if self._record and event != "end":
            (call.requests if event == "request" else call.replies).append(value)
        if self._watch is not None:
            with self._lock:
                self._watch(call, event, value)


def _cancelled() -> RpcError:
    return RpcError("CANCELLED", 1, "the client left, or its deadline passed")
