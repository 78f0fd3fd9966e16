"""Makes the calls, no faster than the server's rate, and judges what comes of each."""

from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from random import Random
from time import monotonic, sleep
from typing import Any, NamedTuple

import dynproto
from dynproto import DecodeError, DescriptorPool, MethodDescriptor, ServiceDescriptor
from dynproto.fuzz._running.answers import Answer, TargetLostError, spoken
from dynproto.fuzz._running.processes import Limits, Patience
from dynproto.fuzz._servers.sequences import Request, Step, Values, bounds_of, values_in
from dynproto.fuzz._servers.targets import Server

_FAULTS = ("UNKNOWN", "INTERNAL", "DATA_LOSS")
_LATE = "DEADLINE_EXCEEDED"
_SILENT = "a stream that stays open and silent"
# The packages of gRPC's own services.
_STANDARD = ("grpc.reflection.", "grpc.health.", "grpc.channelz.")
_MOST_REPLIES = 100
_MOST_REMEMBERED = 10_000
_RETRY_EVERY = 0.2
# How long to listen to a stream of replies that is known to stay open.
_LISTENING_SECONDS = 0.1


class Exchange(NamedTuple):
    """A call as it was sent. `blames_earlier` says that the server may have been ruined already."""

    step: Step
    answer: Answer
    reply_values: dict[str, Any]
    blames_earlier: bool = False
    request_values: Sequence[dict[str, Any]] = ()


class _Result(NamedTuple):
    code: str
    replies: list[Any]
    error: Any = None


@cache
def _health_check() -> MethodDescriptor:
    """Any answer to it shows that a server lives, even one that says it has no such method."""
    source = """syntax = "proto3"; package grpc.health.v1;
        message Nothing {} service Health { rpc Check(Nothing) returns (Nothing); }"""
    return dynproto.load({"health.proto": source}).FindMethodByName("grpc.health.v1.Health.Check")


class Caller:
    """`history` has the calls since the server started, as far as it is known to have.

    Once it `is_wary`, the server is known to be one that an answered call can leave stuck or dying.
    """

    def __init__(self, server: Server, limits: Limits, random: Random | None) -> None:
        self.server, self.limits, self._random = server, limits, random or Random()
        self._client = server._connect()
        self._pool: DescriptorPool | None = None
        self._next_call = 0.0
        self.history: deque[Exchange] = deque(maxlen=_MOST_REMEMBERED)
        self.is_wary = False
        self._trouble = ""
        # A call of each method that was answered, by which to tell whether the server still does.
        self._harmless: dict[MethodDescriptor, Step] = {}
        self._answered: set[int] = set()
        self._called: set[MethodDescriptor] = set()
        self._ending: set[MethodDescriptor] = set()
        self._endless: set[MethodDescriptor] = set()
        self._faults: set[str] = set()
        self._suspect: Step | None = None
        self.begin()
        if (absent := self._absence()) is not None:
            self.close()
            raise absent

    def close(self) -> None:
        self._client.close()

    def method(self, name: str) -> MethodDescriptor:
        self._pool = self._client.pool
        return self._client.method(name)  # type: ignore[no-any-return]

    def methods(self, names: Iterable[str]) -> list[MethodDescriptor]:
        if isinstance(names, str):
            raise TypeError("methods must be a list of names, not a single one")
        self._pool = self._client.pool
        found = list(map(self._client.find, names)) or [
            each for each in self._client.services if not each.full_name.startswith(_STANDARD)
        ]
        lists = (each.methods if isinstance(each, ServiceDescriptor) else [each] for each in found)
        if not (methods := list(dict.fromkeys(method for each in lists for method in each))):
            raise ValueError("the schema has no method to call")
        return methods

    def begin(self) -> None:
        """Start a sequence."""
        self.values, self._sent = Values(self._random), b""

    def call(self, step: Step) -> Exchange:
        """Make a call whose links are filled in."""
        if self._trouble:
            self._await_restart()
        root = bounds_of(step.method.input_type).root
        sent = [values_in(root(request.data).message) for request in step.requests]
        self.history.append(exchange := self._exchange(step)._replace(request_values=sent))
        if exchange.answer.kind == "accepted":
            self.values.note(step.label, "request", next(iter(sent), {}))
            self.values.note(step.label, "reply", exchange.reply_values)
        return exchange

    def _exchange(self, step: Step) -> Exchange:
        self._sent += b"".join(request.data for request in step.requests)
        code, replies, error = result = self._patiently(step)
        if code in (_LATE, "UNAVAILABLE", *_FAULTS) and (ruin := self._ruin(step, result)):
            return ruin
        self._answered.add(hash(step[:2]))
        if error is not None:
            # The cause is printed and saved, so it has the words in which secrets are hidden.
            words = error.args[2] if isinstance(error, dynproto.rpc.RpcError) else ""
            is_fault = code in _FAULTS or isinstance(error, DecodeError)
            answer = spoken(
                "status" if is_fault else "rejected", code, words, self._sent, str(error)
            )
            self._harmless.setdefault(step.method, step)
            return Exchange(step, answer, {})
        self._harmless[step.method] = step
        return Exchange(step, Answer("accepted"), values_in(replies[0]) if replies else {})

    def aftermath(self, step: Step) -> Answer | None:
        """Return the finding if a call, though answered, has left the server stuck or dead."""
        if self._trouble or (code := self._probe(step.method)) not in (_LATE, "UNAVAILABLE"):
            return None
        if code == _LATE:
            return self._stuck(step, "Later calls hang.").answer
        return None if self._absence() is None else self._dead(step, "It died later.").answer

    def _patiently(self, step: Step) -> _Result:
        """A method's first call may load what it needs, so only a second one can be a hang."""
        method, seconds = step.method, self.limits.seconds
        if method not in self._called:
            self._called.add(method)
            started = monotonic()
            if self._may_be_endless(method):
                return self._send(step, seconds)
            result = self._send(step, Patience(seconds).longest)
            if result.code == _LATE or monotonic() - started <= seconds + 1 / self.server.rate:
                return result
            if result.code in _FAULTS or result.code == "UNAVAILABLE":
                return result
        return self._send(step, seconds)

    def _may_be_endless(self, method: MethodDescriptor) -> bool:
        return method.server_streaming and not (method.client_streaming or method in self._ending)

    def _ruin(self, step: Step, result: _Result) -> Exchange | None:
        details = str(result.error)
        if result.code == _LATE:
            if self._probe(step.method) == _LATE:
                return self._stuck(step, f"{details}\nLater calls hang too.")
            return Exchange(step, Answer("hang", "hang", details=details), {})
        # A connection that breaks may show as a fault.
        source = spoken("status", result.code, details, self._sent).cause
        if result.code != "UNAVAILABLE" and source in self._faults:
            return None
        if self._absence() is None:
            self._faults.add(source)
            return None
        # With advice on connecting, the error shows that the call never arrived.
        return self._dead(step, details)._replace(blames_earlier=bool(result.error.hint))

    def _stuck(self, step: Step, details: str) -> Exchange:
        self._trouble, self._suspect = "the server is stuck", step
        self.is_wary = True
        return Exchange(step, Answer("hang", "hang", details=details), {}, blames_earlier=True)

    def _dead(self, step: Step, details: str) -> Exchange:
        self._trouble, self._suspect = "the server died", step
        return Exchange(step, Answer("crash", "the server died", details=details), {})

    def has_answered(self, step: Step) -> bool:
        return hash(step[:2]) in self._answered

    def _probe(self, method: MethodDescriptor) -> str:
        """Repeat a call that was answered: to this method, if there has been one."""
        blank = Step(method, (Request(bounds_of(method.input_type).smallest),))
        step = self._harmless.get(method) or next(iter(self._harmless.values()), blank)
        return self._send(step, self.limits.seconds).code

    def _absence(self) -> Any:
        """Return the error that shows that no server is there, or None."""
        result = self._send(Step(_health_check(), (Request(b""),)), self.limits.seconds)
        return result.error if result.code == "UNAVAILABLE" else None

    def _send(self, step: Step, seconds: float) -> _Result:
        sleep(max(0.0, self._next_call - monotonic()))
        self._next_call = monotonic() + 1 / self.server.rate
        method, replies = step.method, []
        payloads = [request.data for request in step.requests]
        seconds = min(seconds, _LISTENING_SECONDS) if method in self._endless else seconds
        try:
            sent = payloads if method.client_streaming else payloads[0]
            with self._client.start(method, sent, timeout=seconds) as call:
                for reply in islice(call, _MOST_REPLIES):
                    replies.append(reply)  # Those before an error are kept.
        except DecodeError as error:
            return _Result("a reply that cannot be read", replies, error)
        except dynproto.rpc.RpcError as error:
            # A stream of replies that has never yet ended is one that is watched.
            if error.code != _LATE or not self._may_be_endless(method):
                return _Result(error.code, replies, error)
            self._endless.add(method)
            return _Result("OK", replies) if replies else _Result(_SILENT, [], "")
        if len(replies) < _MOST_REPLIES:
            self._ending.add(method)
            self._endless.discard(method)
        return _Result("OK", replies)

    def _await_restart(self) -> None:
        assert self._suspect is not None
        deadline = monotonic() + self.server.restart_wait
        while monotonic() < deadline:
            sleep(_RETRY_EVERY)
            # A channel that has failed waits ever longer before it tries again.
            self._client.close()
            self._client = self.server._connect(self._pool)
            is_stuck = self._trouble.endswith("stuck")
            if self._absence() is None and not (
                is_stuck and self._probe(self._suspect.method) == _LATE
            ):
                self._trouble = ""
                self.history.clear()
                self._called.clear()
                return
        raise TargetLostError(
            f"{self._trouble} and did not come back; run it under something that restarts it"
        )
