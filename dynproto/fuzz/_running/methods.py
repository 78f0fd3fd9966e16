"""A gRPC method as a target. Its server is apart already, so the calls are made from here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from time import monotonic, sleep
from typing import Any

import dynproto
from dynproto import DecodeError, DescriptorPool, GetMessageClass
from dynproto.fuzz._running.answers import Answer, gist
from dynproto.fuzz._running.processes import Limits
from dynproto.fuzz._running.targets import Runner, TargetLostError

_FAULTS = ("UNKNOWN", "INTERNAL", "DATA_LOSS")
# No input will get past these.
_SHUT_OUT = ("UNAVAILABLE", "UNAUTHENTICATED", "UNIMPLEMENTED")
_MOST_REPLIES = 100
_RETRY_EVERY = 0.2


class Method:
    """A gRPC method to fuzz, at most `rate` times a second. The rest is as for `rpc.Client`.

    UNKNOWN, INTERNAL, DATA_LOSS, a missed deadline and a server that dies are findings, and any
    other failure rejects the input. A dead server gets `restart_wait` seconds to come back.
    """

    __module__ = "dynproto.fuzz"

    def __init__(
        self,
        address: str,
        name: str,
        pool: DescriptorPool | None = None,
        *,
        rate: float = 100,
        restart_wait: float = 10,
        **connection: Any,
    ) -> None:
        if not rate > 0:
            raise ValueError(f"rate must be positive, got {rate}")
        self.address, self.rate, self.restart_wait = address, rate, restart_wait
        self._connection = connection
        with closing(dynproto.rpc.Client(address, pool, **connection)) as client:
            self.descriptor, self._pool = client.method(name), client.pool

    @property
    def request_class(self) -> type[Any]:
        return GetMessageClass(self.descriptor.input_type)

    def _connect(self) -> Any:
        return dynproto.rpc.Client(self.address, self._pool, **self._connection)

    def _arguments(self) -> list[str]:
        """Metadata is left out, since it is often secret."""
        return ["--address", self.address, "--method", self.descriptor.full_name]

    @contextmanager
    def _running(
        self, parse: Callable[[bytes], Any], limits: Limits, jobs: int
    ) -> Iterator[Runner]:
        with closing(_Caller(self, limits.seconds)) as caller:
            yield caller


class _Caller:
    def __init__(self, method: Method, seconds: float) -> None:
        self._method, self._seconds = method, seconds
        self._client = method._connect()
        self._next_call = 0.0
        self._is_dead = False
        # An input that the server has lived through, by which to tell whether it is there.
        self._harmless: bytes | None = None

    def start(self, inputs: Sequence[bytes]) -> Iterator[Answer]:
        return map(self._answer, inputs)

    def close(self) -> None:
        self._client.close()

    def _answer(self, data: bytes) -> Answer:
        if self._is_dead:
            self._await_restart()
        try:
            error = self._call(data)
        except DecodeError as damage:
            return Answer("status", "a reply that cannot be read", str(damage))
        if error is not None and error.code in _SHUT_OUT and self._harmless is None:
            raise error
        if error is None:
            self._harmless = data
            return Answer("accepted")
        if error.code == "DEADLINE_EXCEEDED":
            return Answer("hang", "hang", str(error))
        if error.code == "UNAVAILABLE" and not self._is_there():
            self._is_dead = True
            return Answer("crash", "the server died", str(error))
        self._harmless = data if self._harmless is None else self._harmless
        # The cause is printed and saved, so it has the words in which secrets are hidden.
        cause = f"{error.code}: {gist(error.args[2], data)}".rstrip(": ")
        return Answer("status" if error.code in _FAULTS else "rejected", cause, str(error))

    def _call(self, data: bytes) -> Any:
        """Return the call's error, or None."""
        sleep(max(0.0, self._next_call - monotonic()))
        self._next_call = monotonic() + 1 / self._method.rate
        descriptor = self._method.descriptor
        request = [data] if descriptor.client_streaming else data
        try:
            call = self._client.start(descriptor.full_name, request, timeout=self._seconds)
            # A stream of replies may have no end.
            if sum(1 for _ in zip(range(_MOST_REPLIES), call, strict=False)) == _MOST_REPLIES:
                call.cancel()
        except dynproto.rpc.RpcError as error:
            return error
        return None

    def _is_there(self) -> bool:
        error = self._call(self._harmless or b"")
        return error is None or error.code != "UNAVAILABLE"

    def _await_restart(self) -> None:
        deadline = monotonic() + self._method.restart_wait
        while monotonic() < deadline:
            sleep(_RETRY_EVERY)
            # A channel that has failed waits ever longer before it tries again.
            self._client.close()
            self._client = self._method._connect()
            if self._is_there():
                self._is_dead = False
                return
        raise TargetLostError
