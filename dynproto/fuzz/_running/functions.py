"""A Python function as a target."""

import dis
import inspect
import re
import sys
import traceback
from collections.abc import Iterable
from contextlib import nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any

from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._guidance.tracing import Tracer
from dynproto.fuzz._running.answers import Answer, last_part, spoken

_PLACEHOLDER = re.compile(r"%[-#.\d]*[a-z]|\{[^{}]*\}")


def import_name(value: Any) -> str | None:
    """Return the MODULE:NAME or FILE.py:NAME by which the command finds a function or class."""
    module = sys.modules.get(getattr(value, "__module__", ""))
    name = getattr(value, "__qualname__", "<")
    if module is None or not name.replace(".", "").isidentifier() or inspect.ismethod(value):
        return None
    home = getattr(module, "__file__", None) if module.__name__ == "__main__" else module.__name__
    return home and f"{home}:{name}"


def checked_rejects(rejects: Any) -> tuple[type[BaseException], ...]:
    listed = (rejects,) if isinstance(rejects, type) else tuple(rejects)
    for each in listed:
        if not (isinstance(each, type) and issubclass(each, BaseException)):
            raise TypeError(f"rejects must be classes of exceptions, not {each!r}")
    return listed


class Function:
    def __init__(self, function: Any, rejects: Iterable[type[BaseException]], plan: Plan) -> None:
        if not callable(function):
            kind = type(function).__name__
            raise TypeError(f"a target is a function, a fuzz.Command or a fuzz.Method, not {kind}")
        self._function, self._rejects = function, checked_rejects(rejects)
        self._parse = plan.types.parse
        lists = frozenset(field.name for field in plan.fields if field.is_repeated)
        self._names = frozenset(field.name for field in plan.fields), lists

    def replay_arguments(self) -> list[str] | None:
        names = [import_name(each) for each in (self._function, *self._rejects)]
        flags = ["--function", *["--reject"] * len(self._rejects)]
        pairs = [(flag, name) for flag, name in zip(flags, names, strict=True) if name]
        return [part for pair in pairs for part in pair] if all(names) else None

    def judge(self, data: bytes, is_traced: bool) -> Answer:
        """Only for a process that does nothing else."""
        message = self._parse(data)
        try:
            with _tracer(*self._names).recording() if is_traced else nullcontext():
                result = finished(self._function(message))
        except self._rejects as error:
            answer = rejected(error, data)
        except BaseException as error:  # noqa: BLE001 - sys.exit in a library is a finding too
            answer = _raised(error, data)
        else:
            answer = returned(result, data)
        return answer._replace(trace=_tracer(*self._names).trace()) if is_traced else answer


_tracer = cache(Tracer)
# One loop serves all calls, since what a target keeps between them may be bound to it.
_event_loop = cache(lambda: import_module("asyncio").new_event_loop())


def finished(result: Any) -> Any:
    """Run the body of a target that is `async` or yields, which calling it has not done."""
    if inspect.isasyncgen(result):
        result = _drained(result)
    if inspect.isawaitable(result):
        return _event_loop().run_until_complete(result)
    if inspect.isgenerator(result):
        for _ in result:
            pass
    return result


async def _drained(items: Any) -> None:
    async for _ in items:
        pass


def rejected(error: BaseException, data: bytes) -> Answer:
    return spoken("rejected", type(error).__name__, str(error), data)


def returned(result: object, data: bytes) -> Answer:
    if result is False:
        return Answer("rejected")
    return spoken("accepted", "", result, data) if isinstance(result, str) else Answer("accepted")


def _raised(error: BaseException, data: bytes) -> Answer:
    details, name = last_part("".join(traceback.format_exception(error))), type(error).__name__
    if isinstance(error, MemoryError):
        return Answer("memory", "out of memory", details=details)
    # One `raise ... from` may wrap any number of bugs.
    if (cause := error.__cause__) is not None and cause.__traceback__ is not None:
        error, name = cause, f"{name} from {type(cause).__name__}"
    # Where the stack runs out is chance.
    if isinstance(error, RecursionError) or (last := error.__traceback__) is None:
        return Answer("exception", name, details=details)
    while last.tb_next is not None:
        last = last.tb_next
    code, text = last.tb_frame.f_code, str(error)
    source = f"{name} at {Path(code.co_filename).name}:{last.tb_lineno}"
    if own := [piece for piece in _spelt_out(code, last.tb_lasti) if piece in text]:
        return spoken("exception", source, " ".join(own), b"", details)
    return spoken("exception", source, text, data, details)


@cache
def _spelt_out(code: CodeType, offset: int) -> list[str]:
    """Return the text in the `raise` statement at an offset, if one is there.

    The rest of an error's text has come from variables, so perhaps from the input, in any disguise.
    """
    steps: list[Any] = [step for step in dis.get_instructions(code) if step.offset <= offset]
    if steps[-1].opname != "RAISE_VARARGS":
        return []
    inside = [
        step.argval
        for step in steps
        if step.opname == "LOAD_CONST" and type(step.argval) is str
        if (steps[-1].positions.lineno or 0) <= (step.positions.lineno or 0)
    ]
    pieces = (piece for constant in inside for piece in _PLACEHOLDER.split(constant))
    return [piece for piece in pieces if len(piece.strip()) > 1]
