"""Choosing the replies of one method."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import count, islice
from threading import Lock
from typing import Any

from dynproto import GetMessageClass, MethodDescriptor
from dynproto.rpc import _hooks
from dynproto.rpc._serving.replies import Reply, Rule, replies_in
from dynproto.rpc._status import RpcError

_GENERATED_STREAM = 3
# A random message often has only a field or two, so the fullest of several is taken.
_CANDIDATES = 8


class Answerer:
    """Threads may share it."""

    def __init__(self, method: MethodDescriptor, rules: list[Rule], seed: int) -> None:
        self.method = method
        self._rules = rules
        self._turns = [count() for _ in rules]
        self._has_functions = any(callable(rule.replies) for rule in rules)
        self._seed = seed
        self._lock = Lock()

    def answer(self, requests: Iterable[Any]) -> Iterator[Reply]:
        method = self.method
        if method.client_streaming and method.server_streaming:
            for request in requests:
                yield from self._replies(self._fitting(request), request)
        elif method.client_streaming:
            fitting = {place for place, rule in enumerate(self._rules) if rule.where is None}
            kept = []
            for request in requests:
                fitting.update(self._fitting(request))
                if self._has_functions:
                    kept.append(request)
            yield from self._replies(sorted(fitting), kept)
        elif len(given := list(islice(requests, 2))) == 1:
            yield from self._replies(self._fitting(given[0]), given[0])
        else:
            yield RpcError("UNIMPLEMENTED", 12, f"{method.name} takes exactly one request")

    def _fitting(self, request: Any) -> Iterator[int]:
        for place, rule in enumerate(self._rules):
            if rule.where is None or rule.where(request):
                yield place

    def _replies(self, fitting: Iterable[int], asked: Any) -> Iterable[Reply]:
        method = self.method
        for place in fitting:
            replies = self._rules[place].replies
            if not callable(replies):
                if method.server_streaming:
                    return replies
                with self._lock:
                    return [replies[min(next(self._turns[place]), len(replies) - 1)]]
            if (given := replies(asked)) is None:
                continue
            made = replies_in(given, method.output_type)
            if method.server_streaming:
                return made
            if len(only := list(islice(made, 2))) != 1:
                raise ValueError(f"{method.name} gives exactly one reply")
            return only
        is_long = method.server_streaming and not method.client_streaming
        with self._lock:
            return [self._generated() for _ in range(_GENERATED_STREAM if is_long else 1)]

    @cached_property
    def _generate(self) -> Callable[[], Any]:
        return _hooks.generator(GetMessageClass(self.method.output_type), self._seed)

    def _generated(self) -> bytes:
        candidates = (self._generate() for _ in range(_CANDIDATES))
        fullest = max(candidates, key=lambda message: len(message.ListFields()))
        return bytes(fullest.SerializeToString(deterministic=True))
