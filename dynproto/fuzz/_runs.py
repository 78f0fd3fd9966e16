"""`run`, `run_server` and `replay`: each sets up its target, and hands it to the one loop."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from dynproto import DescriptorPool
from dynproto.fuzz._constraints.messages import RulesOption
from dynproto.fuzz._generation.bounds import DEFAULT_MAX_DEPTH
from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._generation.message_classes import is_message, serialize
from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._guidance.learning import Learner
from dynproto.fuzz._guidance.words import Word, checked_words
from dynproto.fuzz._mutation.mutator import sized_engine
from dynproto.fuzz._mutation.repair import RepairOption
from dynproto.fuzz._running.campaign import Campaign, replay_case
from dynproto.fuzz._running.commands import Command, Launcher
from dynproto.fuzz._running.corpus import expect_folders, stored_inputs
from dynproto.fuzz._running.findings import (
    Finding,
    Saver,
    from_text,
    read_record,
    save_input,
    to_text,
)
from dynproto.fuzz._running.functions import Function
from dynproto.fuzz._running.processes import MEMORY_MIB, SECONDS_AN_INPUT, Limits
from dynproto.fuzz._running.programs import Program
from dynproto.fuzz._running.reports import Report
from dynproto.fuzz._running.workers import Workers
from dynproto.fuzz._servers.calling import Caller
from dynproto.fuzz._servers.proposing import Proposer, RequestOptions
from dynproto.fuzz._servers.sequences import Request, Step, steps_from_record
from dynproto.fuzz._servers.services import Services
from dynproto.fuzz._servers.targets import Method, Server

AnyTarget: TypeAlias = Callable[[Any], object] | Command | Method
_Path: TypeAlias = str | os.PathLike[str]


def run(
    message_type: type[Any],
    target: AnyTarget,
    seeds: Iterable[Any] = (),
    runs: int | None = 10_000,
    seed: int = 0,
    *,
    seconds: float | None = None,
    jobs: int | None = None,
    rejects: Iterable[type[BaseException]] = (),
    words: Iterable[Word] = (),
    timeout: float = SECONDS_AN_INPUT,
    memory_limit: int = MEMORY_MIB,
    corpus: _Path | None = None,
    output: _Path | None = None,
    progress: Callable[[Report], object] | None = None,
    max_size: int | None = None,
    max_depth: int = DEFAULT_MAX_DEPTH,
    values: Mapping[str, Iterable[Any]] | None = None,
    repair: RepairOption | None = None,
    rules: RulesOption = "obey",
) -> Report:
    """Fuzz a function, a Command or a Method until `runs` or `seconds` are spent.

    A function runs in other processes, and its branches and comparisons guide the run. It returns
    False, or raises one of `rejects`, to reject an input; any other exception, a crash, `timeout`
    seconds or `memory_limit` MiB is a finding. `words` are tried in any field that can hold them.
    Inputs worth keeping go to the folder `corpus`, and findings to `output`, as they come.
    Ctrl-C ends the run, and the report is still returned.
    """
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, got {jobs}")
    expect_folders(corpus, output)
    plan, limits, words = Plan(message_type), Limits(timeout, memory_limit), checked_words(words)
    known, choices = plan.types.seed_bytes(seeds), RandomChoices(seed)
    fuzz = partial(
        Campaign, runs=runs, seconds=seconds, progress=progress, expects_acceptance=rules != "break"
    )
    if isinstance(target, Method):
        options = RequestOptions(words, max_size, max_depth, rules, corpus, values, repair)
        with closing(Caller(target.server, limits, choices.generator)) as caller:
            proposer = Proposer({target.descriptor: (message_type, known)}, choices, options)
            return fuzz(Services(caller, proposer.plans, proposer, output)).run()
    known = list(dict.fromkeys([*known, *stored_inputs(corpus, plan)]))
    engine = sized_engine(
        message_type,
        choices,
        known,
        max_size=max_size,
        max_depth=max_depth,
        rules=rules,
        values=values,
        repair=repair,
    )
    with closing(_runner(target, rejects, engine.plan, limits, jobs)) as runner:
        saver = None if output is None else Saver(output, limits, runner.replay_arguments())
        keep = None if corpus is None else partial(save_input, corpus)
        program = Program(engine.plan, runner, saver)
        program.teach(Learner(engine, choices, [words, *runner.vocabularies], keep), known)
        return fuzz(program).run()


def _runner(
    target: Any,
    rejects: Iterable[type[BaseException]],
    plan: Plan,
    limits: Limits,
    jobs: int | None,
) -> Workers | Launcher:
    cores = os.cpu_count() or 1
    if isinstance(target, Command):
        return Launcher(target, limits, jobs or cores)
    # One core is left to propose inputs.
    return Workers(Function(target, rejects, plan), limits, jobs or max(1, cores - 1))


def run_server(
    server: str | Server,
    pool: DescriptorPool | None = None,
    *,
    methods: Iterable[str] = (),
    seeds: Iterable[Any] = (),
    runs: int | None = 10_000,
    seconds: float | None = None,
    seed: int = 0,
    rate: float | None = None,
    words: Iterable[Word] = (),
    timeout: float = SECONDS_AN_INPUT,
    corpus: _Path | None = None,
    output: _Path | None = None,
    progress: Callable[[Report], object] | None = None,
    max_size: int | None = None,
    max_depth: int = DEFAULT_MAX_DEPTH,
    rules: RulesOption = "obey",
) -> Report:
    """Fuzz a gRPC server with sequences of calls, which pass on values from earlier replies.

    `server` is an address on this machine, or a Server, whose `pool` and `rate` these replace.
    `methods` names methods or services; by default all but reflection and health are called. `runs`
    counts calls, and each of `seeds` goes to the methods that take it. The rest is as for `run`.
    """
    server = _as_server(server)._with(pool, rate)
    expect_folders(corpus, output)
    options = RequestOptions(checked_words(words), max_size, max_depth, rules, corpus)
    choices = RandomChoices(seed)
    with closing(Caller(server, Limits(timeout), choices.generator)) as caller:
        proposer = Proposer.of(caller.methods(methods), seeds, choices, options)
        return Campaign(
            Services(caller, proposer.plans, proposer, output),
            runs=runs,
            seconds=seconds,
            progress=progress,
            expects_acceptance=rules != "break",
        ).run()


def _as_server(server: str | Server) -> Server:
    return server if isinstance(server, Server) else Server(server)


def replay(
    message: Any,
    target: AnyTarget | Server | str,
    *,
    message_type: type[Any] | None = None,
    shrink: bool = False,
    rejects: Iterable[type[BaseException]] = (),
    timeout: float | None = None,
    memory_limit: int | None = None,
) -> Finding | None:
    """Run a target on a message or a saved finding's file, and return the finding if there is one.

    A file needs the `message_type` that a function or Command takes, and brings the limits that it
    was found with. A server's needs only the Server or its address. With `shrink`, the result is
    the smallest found that fails for the same cause.
    """
    if isinstance(message, str | os.PathLike):
        record = read_record(Path(message))
    elif is_message(message):
        record, message_type = (
            {"inputs": [to_text(serialize(message))]},
            message_type or type(message),
        )
    else:
        raise TypeError(f"expected a message or a finding's file, got {type(message).__name__}")
    limits = Limits(
        timeout or record.get("timeout", SECONDS_AN_INPUT),
        memory_limit or record.get("memory_limit", MEMORY_MIB),
    )
    inputs = tuple(map(from_text, record.get("inputs", ())))
    if isinstance(target, str | Server | Method):
        return _replay_calls(record, inputs, target, message_type, limits, shrink=shrink)
    if message_type is None or not inputs:
        needed = "its message_type" if inputs else "a server"
        raise ValueError(f"replaying {os.fspath(message)} needs {needed}")
    plan = Plan(message_type)
    if record.get("type", name := plan.root.descriptor.full_name) != name:
        raise ValueError(f"{os.fspath(message)} is a finding for {record['type']}, not {name}")
    with closing(_runner(target, rejects, plan, limits, 1)) as runner:
        return replay_case(
            Program(plan, runner), tuple(plan.types.seed_bytes(inputs)), shrink=shrink
        )


def _replay_calls(
    record: dict[str, Any],
    inputs: tuple[bytes, ...],
    target: str | Server | Method,
    message_type: type[Any] | None,
    limits: Limits,
    *,
    shrink: bool,
) -> Finding | None:
    if inputs and not isinstance(target, Method):
        raise ValueError("that message names no method, so its target must be a fuzz.Method")
    server = target.server if isinstance(target, Method) else _as_server(target)
    with closing(Caller(server, limits, None)) as caller:
        written = filter(None, (record.get("calls"), record.get("as_found")))
        cases = [steps_from_record(calls, caller.method) for calls in written]
        plans = {}
        if isinstance(target, Method):
            cases += [(Step(target.descriptor, (Request(data),)),) for data in inputs]
            plans[target.descriptor] = Plan(message_type or target.request_class)
        caller.is_wary = record.get("cause", "hang").endswith(("hang", "died"))
        findings = (replay_case(Services(caller, plans), each, shrink=shrink) for each in cases)
        return next(filter(None, findings), None)
