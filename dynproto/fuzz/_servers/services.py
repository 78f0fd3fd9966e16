"""A server under test, as the loop sees it: each input is one call of the sequence under way."""

import os
from collections.abc import Generator, Mapping, Sequence
from typing import Any

from dynproto import MethodDescriptor
from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._running.answers import Answer, Failure
from dynproto.fuzz._running.campaign import Check, Reach
from dynproto.fuzz._running.findings import Finding, Saver
from dynproto.fuzz._servers.calling import Caller
from dynproto.fuzz._servers.past import Past
from dynproto.fuzz._servers.proposing import Call, Proposer
from dynproto.fuzz._servers.sequences import Case, Step, bounds_of, method_name, record_of
from dynproto.fuzz._servers.shrinking import shrink

_LONGEST_STREAK = 100
_EITHER = "The last call has left it stuck, or else the one before."


class Services:
    """`plans` give the classes of some requests. Without a `proposer` it can only replay."""

    longest_streak = _LONGEST_STREAK

    def __init__(
        self,
        caller: Caller,
        plans: Mapping[MethodDescriptor, Plan],
        proposer: Proposer | None = None,
        output: str | os.PathLike[str] | None = None,
    ) -> None:
        self._caller, self._plans, self._proposer = caller, plans, proposer
        arguments = caller.server._replay_arguments()
        self._saver = None if output is None else Saver(output, caller.limits, arguments)
        self._sequence: Case = ()
        self._previous: Case = ()
        self._wholes: dict[str, Case] = {}
        self._accepting: set[MethodDescriptor] = set()
        self._names_methods = len(plans) != 1

    def propose(self, most: int) -> list[Call]:
        assert self._proposer is not None
        return [self._proposer.propose(self._caller.values)]

    def start(self, batch: Sequence[Call]) -> Generator[Answer]:
        assert self._proposer is not None
        (call,) = batch
        if call.starts_sequence:
            self._begin()
        step = self._proposer.lawful(call, self._caller.values.filled(call.step))
        self._sent, self._outcome = step, self._take(step, is_checked=call.is_seed)
        yield self._outcome.answer

    def _begin(self) -> None:
        self._previous, self._sequence = self._sequence or self._previous, ()
        self._caller.begin()

    def _take(self, step: Step, *, is_checked: bool) -> Failure:
        caller = self._caller
        is_known = caller.has_answered(step)
        exchange = caller.call(step)
        if len(caller.history) == 1:
            self._sequence = self._previous = ()  # The server has started anew.
        self._sequence = case = (*self._sequence, step)
        answer = exchange.answer
        if is_checked and not answer.is_finding:
            answer = caller.aftermath(step) or answer
        elif exchange.blames_earlier:
            # Whether this call or the one before has ruined the server shows only if it restarts.
            case = (*self._previous, step) if len(case) == 1 else case
            is_innocent = is_known or answer.kind == "crash"
            if len(case) > 1 and is_innocent:
                case = case[:-1]
            elif len(case) > 1:
                answer = answer._replace(details=f"{answer.details}\n{_EITHER}")
        if answer.is_finding and self._names_methods:
            answer = answer._replace(source=f"{case[-1].method.name}: {answer.source}")
        return Failure(case, answer, tuple(caller.history) if answer.is_finding else ())

    def learn(self, call: Call, answer: Answer) -> None:
        assert self._proposer is not None
        self._proposer.learn(call, self._sent, answer)
        if answer.kind == "accepted":
            self._accepting.add(call.step.method)

    def outcome(self, call: Call, answer: Answer) -> Failure:
        return self._outcome

    def attempt(self, case: Case) -> Failure:
        self._begin()
        self._previous = ()
        for at, step in enumerate(case, 1):
            is_checked = at == len(case) and self._caller.is_wary
            failure = self._take(self._caller.values.filled(step), is_checked=is_checked)
            # A sequence goes on after a fault that leaves the server running, as it did at first.
            if failure.answer.kind in ("hang", "crash"):
                break
        if self._proposer is not None:
            self._proposer.end_sequence()
        return failure

    def forget(self) -> None:
        """Only its owner can restart a server."""

    def shrink(self, check: Check) -> None:
        shrink(check, self._proposer.obeys if self._proposer else lambda method, data: True)

    def finding(self, failure: Failure, name: str) -> Finding:
        case, answer, past = failure
        calls, shown = [], []
        for step in case:
            requests = [self._message(step, request.data) for request in step.requests]
            title = method_name(step.method)
            calls.append((title, requests if step.method.client_streaming else requests[0]))
            root = bounds_of(step.method.input_type).root
            shown += [(title, root(request.data).message) for request in step.requests]
            shown += [] if step.requests else [(f"{title}, with no request", root().message)]
        last = case[-1].requests[-1].data if case[-1].requests else b""
        message = self._message(case[-1], last)
        finding = Finding(answer.kind, answer.cause, message, answer.details, calls=calls)
        if self._saver is None:
            return finding
        pool = self._caller.server.pool
        options = [] if pool is None else [self._saver.schema_option(pool)]
        # Only a fresh server can show that the calls are enough, so all that led to them is kept.
        if name not in self._wholes:
            self._wholes[name] = Past(past).whole(case)
        record = {"calls": list(record_of(case))}
        if len(self._wholes[name]) > len(case):
            record["as_found"] = list(record_of(self._wholes[name]))
        return self._saver.save(finding, name, record, shown[-1][1], shown, options)

    def _message(self, step: Step, data: bytes) -> Any:
        plan = self._plans.get(step.method) or bounds_of(step.method.input_type).plan
        return plan.types.parse(data)

    def reach(self, *, is_final: bool) -> Reach:
        assert self._proposer is not None
        makers = self._proposer.requests
        fields = list(dict.fromkeys(field for each in makers.values() for field in each.fields))
        covered = {field for each in makers.values() for field in each.learner.covered}
        return Reach(fields, covered, [method_name(m) for m in makers if m not in self._accepting])
