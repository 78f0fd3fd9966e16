"""From the records of one type to the arrays of its columns."""

import warnings
from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Self

import pyarrow as pa
from attrs import evolve

from dynproto import DecodeError, Descriptor, GetMessageClass
from dynproto._support.limits import DEPTH_CEILING
from dynproto.arrow._arrays import Assembler, EnumNames, Levels
from dynproto.arrow._building import build
from dynproto.arrow._columns import TICKS_PER_SECOND, Column, Kind, column_name
from dynproto.arrow._options import Options
from dynproto.arrow._plan import Plan
from dynproto.arrow._searching import Search
from dynproto.arrow._types import types_of

_TOO_FINE = (
    "a time has digits below a microsecond, which Spark and warehouses cannot hold; "
    "time_unit='us' cuts them off"
)


class Spans(NamedTuple):
    """Records in one buffer. `versions` has for each the place of its type, among several."""

    data: bytes
    starts: "array[int]"
    ends: "array[int]"
    versions: pa.Array | None = None

    @classmethod
    def of(cls, payloads: Sequence[bytes]) -> Self:
        bounds = array("q", accumulate(map(len, payloads), initial=0))
        return cls(b"".join(payloads), bounds[:-1], bounds[1:])

    def payload(self, record: int) -> bytes:
        return self.data[self.starts[record] : self.ends[record]]


class Rows(NamedTuple):
    """`owners` has the record of each row, or is None if they are one to one.

    The rows of the records in `faults` are still there, and mean nothing.
    """

    columns: dict[str, pa.Array]
    owners: pa.Array | None
    faults: dict[int, DecodeError]


class Memory:
    """What one batch of a stream leaves for the next."""

    def __init__(self) -> None:
        self.enums: dict[Column, EnumNames] = {}
        self._warned: set[str] = set()

    def warn_once(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            warnings.warn(warning, stacklevel=2)


class Converter:
    """It does not change, so threads may share it. `build` does most of the work, with no GIL."""

    def __init__(
        self, descriptor: Descriptor, options: Options, only: Collection[str] | None = None
    ) -> None:
        self._plan = plan = Plan(descriptor, options, only)
        self._options = options
        self._class = GetMessageClass(descriptor)
        self._types = types_of(plan)
        self._of_values = {
            pick.search: _converter_of_values(pick.search, options)
            for pick in plan.picks.values()
            if pick.search
        }
        self.width = len(plan.columns) + len(plan.picks)
        self.schema = pa.schema(
            (name, array.type) for name, array in self.convert(Spans.of([])).columns.items()
        )

    def convert(self, spans: Spans, memory: Memory | None = None) -> Rows:
        return self.finish(spans, self.build(spans), memory or Memory())

    def build(self, spans: Spans) -> Any:
        plan, options = self._plan, self._options
        # Arrow's own pool keeps its pages, where each thread's malloc would fault them in anew.
        return build(
            plan.descriptor,
            plan.root,
            spans.data,
            spans.starts.tobytes(),
            spans.ends.tobytes(),
            options.max_recursion_depth,
            TICKS_PER_SECOND[options.unit],
            pa.allocate_buffer,
        )

    def finish(self, spans: Spans, built: Any, memory: Memory) -> Rows:
        buffers, faults, has_rounded, is_canonical = built
        plan, options = self._plan, self._options
        reasons = {record: self._reason(column) for record, column in faults.items()}
        assembler = Assembler(plan, self._types, buffers, is_canonical, reasons, memory.enums)
        levels = Levels(assembler.fields(), plan.rows)
        if options.unknown == "warn" and assembler.has_unknown:
            memory.warn_once("unknown fields are left out of the table, as unknown='warn' asks")
        if has_rounded and options.time_unit:
            memory.warn_once(f"times lose the digits below time_unit={options.time_unit!r}")
        elif has_rounded:
            reasons = dict.fromkeys(self._rounded(spans, 0, len(spans.starts)), _TOO_FINE) | reasons
        columns = {}
        for name, pick in plan.picks.items():
            if pick.search:
                found = self._searched(pick.search, spans, reasons, memory)
            elif pick.hops is None:
                found = assembler.unknown_cells()
            else:
                found = levels.follow(pick.level, pick.hops)
            if pick.lookup:
                found = levels.look_up(found, pick.lookup)
            if pick.only_value_of is not None:
                found = assembler.only_values(found, pick.level, pick.only_value_of)
            columns[name] = levels.spread(pick.level, found)
        errors = {at: self._error(spans.payload(at), reason) for at, reason in reasons.items()}
        return Rows(columns, levels.owners[0], errors)

    def _rounded(self, spans: Spans, start: int, stop: int) -> Iterator[int]:
        """The builder only says whether some time lost digits, so the records are halved."""
        part = Spans(spans.data, spans.starts[start:stop], spans.ends[start:stop])
        _, _, has_rounded, _ = self.build(part)
        if has_rounded and stop - start == 1:
            yield start
        elif has_rounded:
            yield from self._rounded(spans, start, (start + stop) // 2)
            yield from self._rounded(spans, (start + stop) // 2, stop)

    def _searched(
        self, search: Search, spans: Spans, reasons: dict[int, str], memory: Memory
    ) -> pa.Array:
        payloads: list[bytes] = []
        owners: list[int] = []
        bounds = [0]
        for record in range(len(spans.starts)):
            try:
                message = self._parse(spans.payload(record))
            except DecodeError:
                message = self._class()
            for cell in search.cells(message):
                try:
                    payloads += list(search.held(cell))
                except ValueError as error:
                    reasons.setdefault(record, str(error))
                owners += [record] * (len(payloads) - bounds[-1])
                bounds.append(len(payloads))
        columns, _, faults = self._of_values[search].convert(Spans.of(payloads), memory)
        for place, fault in faults.items():
            reasons.setdefault(owners[place], fault.reason)
        if search.source is not None:
            (values,) = columns.values()
            values = values.values if search.is_in_list else values
        elif columns:
            values = pa.StructArray.from_arrays(list(columns.values()), list(columns))
        else:
            values = pa.repeat(True, len(payloads))
        return pa.ListArray.from_arrays(pa.array(bounds, pa.int32()), values)

    def _parse(self, payload: bytes) -> Any:
        limit = self._options.max_recursion_depth
        return self._class.FromString(payload, max_recursion_depth=limit)

    def _reason(self, place: int) -> str:
        column = self._plan.columns[place]
        if column.source is None:
            return "the record is too large"
        if column.kind in (Kind.TIMESTAMP, Kind.DURATION):
            return (
                f"{column.source.full_name} is not a valid time, or is out of range for "
                f"time_unit={self._options.unit!r}"
            )
        return f"{column.source.full_name} is not valid UTF-8, which Arrow's strings must be"

    def _error(self, payload: bytes, reason: str) -> DecodeError:
        try:
            self._parse(payload)
        except DecodeError as error:
            return error
        return DecodeError(reason)


def _converter_of_values(search: Search, options: Options) -> Converter:
    own = evolve(
        options,
        columns=None if search.source is None else [column_name(search.source)],
        rows=None,
        unknown="drop" if search.source is None else options.unknown,
        max_recursion_depth=DEPTH_CEILING,
    )
    return Converter(search.holder, own)
