"""Watches Python code run: the branches that it takes, and the values that it compares."""

import dis
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, NamedTuple
from zlib import crc32

from dynproto.fuzz._guidance import value_stack
from dynproto.fuzz._guidance.operands import Reader, reader_for
from dynproto.fuzz._guidance.traces import Comparison, Trace, feature

# Their branches say nothing of the input, or depend on caches and clocks.
_MACHINERY = frozenset(
    """dynproto google.protobuf abc asyncio codecs collections concurrent contextlib encodings enum
    functools genericpath importlib inspect linecache logging os pathlib posixpath ntpath queue
    random re selectors tempfile threading traceback typing warnings weakref _collections_abc
    _weakrefset _frozen_importlib _frozen_importlib_external zipimport""".split()  # noqa: SIM905
)
# For one input. They keep a long loop from costing more than a short one.
_MOST_HITS = 32
_MOST_COMPARISONS = 400
_MOST_EVENTS = 200_000


class _Site(NamedTuple):
    """An instruction that starts a line or a branch, compares, or reads a field.

    Its `number` is the same in every process.
    """

    number: int
    line: tuple[str, int]
    is_branch: bool
    read: Reader | None
    operand_count: int
    top: int
    field: str


def _sites_of(code: CodeType, fields: frozenset[str]) -> dict[int, _Site]:
    instructions = list(dis.get_instructions(code))
    tops = value_stack.stack_tops(code, instructions) if value_stack.is_readable() else {}
    name = f"{code.co_filename}:{code.co_firstlineno}:{code.co_qualname}"
    base = crc32(name.encode(errors="replace")) << 20
    sites, line, starts_branch = {}, 0, False
    for step in instructions:
        own_line = (step.positions and step.positions.lineno) or line
        read, count = (step.offset in tops and reader_for(step, code.co_names)) or (None, 0)
        is_branch = starts_branch or step.is_jump_target
        field = step.argval if step.opname == "LOAD_ATTR" and step.argval in fields else ""
        if is_branch or read or field or own_line != line:
            place, top = (code.co_filename, own_line), tops.get(step.offset, 0)
            sites[step.offset] = _Site(
                base + step.offset, place, is_branch, read, count, top, field
            )
        # Nothing up to RESUME is reported.
        is_start = step.opname == "RESUME"
        line, starts_branch = 0 if is_start else own_line, is_start or step.opcode in dis.hasjrel
    return sites


def _is_watched(frame: FrameType) -> bool:
    first, _, rest = str(frame.f_globals.get("__name__")).partition(".")
    if frame.f_code.co_name == "<module>":
        return False
    return _MACHINERY.isdisjoint((first, f"{first}.{rest.partition('.')[0]}"))


class Tracer:
    """One for a process. It takes the place of any debugger while it records.

    `fields` are the names of those that a target may read, and `lists` of those that are repeated.
    """

    def __init__(self, fields: frozenset[str], lists: frozenset[str]) -> None:
        self._fields, self._lists = fields, lists
        # By identity, since hashing code is slow. The code is kept so that its id stays its own.
        self._sites: dict[int, dict[int, _Site]] = {}
        self._codes: list[CodeType] = []
        self._lines_told: set[tuple[str, int]] = set()
        self._hooks = _Tracing(self) if sys.version_info < (3, 12) else _Monitoring(self)
        self._clear()

    def _clear(self) -> None:
        self._hits: dict[int, int] = {}
        self._branches: dict[int, int] = {}
        self._matches: dict[int, int] = {}
        self._comparisons: list[Comparison] = []
        self._lines: list[tuple[str, int]] = []
        self._previous, self._field = 0, ""

    @contextmanager
    def recording(self) -> Iterator[None]:
        self._clear()
        self._hooks.start()
        try:
            yield
        finally:
            self._hooks.stop()

    def trace(self) -> Trace:
        features = frozenset([feature(*each) for each in self._branches.copy().items()])
        return Trace(features, tuple(self._comparisons), tuple(self._lines))

    def sites(self, frame: FrameType) -> dict[int, _Site]:
        code = frame.f_code
        if id(code) not in self._sites:
            self._codes.append(code)
            self._sites[id(code)] = _sites_of(code, self._fields) if _is_watched(frame) else {}
        return self._sites[id(code)]

    def visit(self, site: _Site, frame: FrameType) -> bool:
        """Note that an instruction is about to run. Return whether that is still of interest."""
        number, branches = site.number, self._branches
        hits = self._hits[number] = self._hits.get(number, 0) + 1
        if hits > _MOST_HITS:
            return False
        if site.line not in self._lines_told:
            self._lines_told.add(site.line)
            self._lines.append(site.line)
        if site.is_branch:
            edge, self._previous = self._previous >> 1 ^ number, number
            branches[edge] = branches.get(edge, 0) + 1
        if site.field:
            self._field = site.field
            if site.field in self._lists and hits == 1:
                self._comparisons.append((number, "list", 1, 0, site.field))
        if site.read is not None:
            operands = value_stack.operands(frame, site.top, site.operand_count)
            for index, (relation, left, right) in enumerate(site.read(*operands)):
                if len(self._comparisons) < _MOST_COMPARISONS or hits == 1:
                    self._comparisons.append(
                        (hash((number, index, hits)), relation, left, right, self._field)
                    )
                # A match is progress even where no branch follows, as in `all([a == 1, b == 2])`.
                if left and type(left) is type(right) and left == right:
                    self._matches[number] = count = self._matches.get(number, 0) + 1
                    branches[hash((number, index, count)) >> 8] = 1
        return True


class _Tracing:
    """Python 3.11 reports every instruction of a frame, or none, so that is chosen line by line."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._events = 0

    def start(self) -> None:
        self._events = 0
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def stop(self) -> None:
        sys.settrace(None)
        threading.settrace(None)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        self._count()
        sites, visit = self._tracer.sites(frame), self._tracer.visit
        if not sites:
            return None

        def on_step(frame: FrameType, event: str, argument: Any) -> Any:
            if event == "line":
                self._count()
                frame.f_trace_opcodes = True
            elif event == "opcode" and (site := sites.get(frame.f_lasti)):
                frame.f_trace_opcodes = visit(site, frame)
            return None

        frame.f_trace_opcodes = True
        return on_step

    def _count(self) -> None:
        self._events += 1
        if self._events > _MOST_EVENTS:
            sys.settrace(None)


class _Monitoring:
    """Later Pythons stop reporting any instruction that is said to be of no interest."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._is_on = self._has_tired = False
        self._monitoring = monitoring = getattr(sys, "monitoring")  # noqa: B009 - not in 3.11
        self._tool = next(tool for tool in range(5, -1, -1) if monitoring.get_tool(tool) is None)
        monitoring.use_tool_id(self._tool, "dynproto.fuzz")
        monitoring.register_callback(self._tool, monitoring.events.PY_START, self._on_call)
        monitoring.register_callback(self._tool, monitoring.events.INSTRUCTION, self._on_step)
        monitoring.set_events(self._tool, monitoring.events.PY_START)

    def start(self) -> None:
        if self._has_tired:
            self._monitoring.restart_events()
        self._is_on, self._has_tired = True, False

    def stop(self) -> None:
        self._is_on = False

    def _on_call(self, code: CodeType, offset: int) -> Any:
        if self._tracer.sites(sys._getframe(1)):
            self._monitoring.set_local_events(self._tool, code, self._monitoring.events.INSTRUCTION)
        return self._monitoring.DISABLE

    def _on_step(self, code: CodeType, offset: int) -> Any:
        frame = sys._getframe(1)
        site = self._tracer.sites(frame).get(offset)
        if site is not None and self._is_on and self._tracer.visit(site, frame):
            return None
        self._has_tired |= site is not None
        return self._monitoring.DISABLE
