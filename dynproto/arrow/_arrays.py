"""Makes Arrow's arrays of the buffers that were built, and follows paths through them."""

from array import array
from bisect import bisect_right
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dynproto import Error, GetMessageClass, json_format
from dynproto._support.limits import DEPTH_CEILING
from dynproto.arrow import _unknown
from dynproto.arrow._columns import Buffers, Column, Kind, column_name
from dynproto.arrow._plan import Hop, Lookup, Plan, Route
from dynproto.arrow._types import Types
from dynproto.records import check_carried
from dynproto.tools import EVERY

_INT32, _INT64, _BINARY = pa.int32(), pa.int64(), pa.binary()
_from_buffers = pa.Array.from_buffers


def counting(count: int, first: int = 0) -> pa.Array:
    return pc.cumulative_sum(pa.repeat(1, count), start=first - 1)


def to_arrow(numbers: "array[int]") -> pa.Array:
    return pa.Array.from_buffers(_INT64, len(numbers), [None, pa.py_buffer(numbers)])


def from_arrow(numbers: pa.Array) -> "array[int]":
    result = array("q")
    result.frombytes(numbers.buffers()[1].slice(8 * numbers.offset, 8 * len(numbers)))
    return result


@lru_cache(maxsize=1024)
def _declared(enum: Any) -> tuple[pa.Array, pa.Array, bool]:
    numbers = list(dict.fromkeys(value.number for value in enum.values))
    names = [enum.values_by_number[number].name for number in numbers]
    return (
        pa.array(numbers, pa.int32()),
        pa.array(names, pa.string()),
        numbers == [*range(len(names))],
    )


class EnumNames:
    """An enum's dictionary. It only grows, as Arrow's files require of one batch after another."""

    def __init__(self, enum: Any) -> None:
        self._numbers, self._names, self._are_places = _declared(enum)

    def encode(self, numbers: pa.Array) -> pa.Array:
        if self._are_places:
            try:
                return pa.DictionaryArray.from_arrays(numbers, self._names)
            except pa.ArrowIndexError:
                self._are_places = False
        places = pc.index_in(numbers, self._numbers)
        if places.null_count > numbers.null_count:
            new = numbers.filter(places.is_null()).drop_null().unique()
            self._numbers = pa.concat_arrays([self._numbers, new])
            self._names = pa.concat_arrays([self._names, new.cast(pa.string())])
            places = pc.index_in(numbers, self._numbers)
        return pa.DictionaryArray.from_arrays(places, self._names, safe=False)


class Assembler:
    """The arrays of one batch. Records that prove bad are added to `reasons`."""

    def __init__(
        self,
        plan: Plan,
        types: list[Types],
        buffers: Buffers,
        is_canonical: bool,
        reasons: dict[int, str],
        enums: dict[Column, EnumNames],
    ) -> None:
        self._plan, self._options, self._types, self._buffers = plan, plan.options, types, buffers
        self._is_canonical, self._reasons, self._enums = is_canonical, reasons, enums
        self._found = _unknown.Found(buffers)
        filled = [each for each in plan.of_unknown if len(buffers[each.index][3])]
        self.has_unknown = bool(filled) and any(each.takes_all for each in filled)
        self._checked = set(plan.columns if filled else ())
        if filled and plan.is_row_whole:
            self._checked -= set(plan.row.walk())

    def fields(self) -> dict[str, pa.Array]:
        """Return the arrays of the records' own fields."""
        root = self._plan.root
        self._check(root)
        return {child.name: self._array(child) for child in root.children}

    def unknown_cells(self) -> pa.Array:
        row = self._plan.row
        if self.has_unknown:
            return self._found.cells(row)
        return pa.nulls(self._buffers[row.index][0], _BINARY)

    def only_values(self, lists: pa.Array, level: int, path: str) -> pa.Array:
        """Return the value of each list, or null. There is one list for each message of a level."""
        sizes, messages = lists.value_lengths(), self._plan.messages_at(level)
        for row in pc.indices_nonzero(pc.greater(sizes, 1)).to_pylist():
            reason = f"{path} has {sizes[row]} values, and its column holds one"
            self._reasons.setdefault(self._record_of(messages, row), reason)
        return lists.values.take(pc.if_else(pc.greater(sizes, 0), lists.offsets[:-1], None))

    def _check(self, column: Column) -> None:
        if column in self._checked:
            for row, reason in self._found.misread(column, self._plan.descriptor):
                self._reasons.setdefault(self._record_of(column, row), reason)

    def _array(self, column: Column) -> pa.Array:
        if self._checked:
            self._check(column)
        length, validity, offsets, values = self._buffers[column.index]
        types = self._types[column.index]
        if types.has_values:
            content = [validity, offsets, values] if types.has_offsets else [validity, values]
            found = _from_buffers(types.built, length, content)
            return found if types.is_final else self._final(column, types, found)
        children = list(map(self._array, column.children))
        if column.kind is Kind.STRUCT:
            return _from_buffers(types.final, length, [validity], -1, 0, children)
        if column.kind is Kind.MAP:
            keys = self._found.keys[column] = children[0]
            children = [_from_buffers(types.entries, len(keys), [None], 0, 0, children)]
        return _from_buffers(types.final, length, [None, offsets], 0, 0, children)

    def _final(self, column: Column, types: Types, built: pa.Array) -> pa.Array:
        if column.kind in (Kind.JSON, Kind.SERIALIZED):
            return self._reprinted(column, built)
        if types.enum is None:
            return built.cast(types.final)
        if column not in self._enums:
            self._enums[column] = EnumNames(types.enum)
        names = self._enums[column].encode(built)
        return names if isinstance(types.final, pa.DictionaryType) else names.dictionary_decode()

    def _record_of(self, column: Column, row: int) -> int:
        for above in self._plan.lists_above[column]:
            row = bisect_right(memoryview(self._buffers[above.index][2]).cast("i"), row) - 1
        return row

    def _reprinted(self, column: Column, payloads: pa.Array) -> pa.Array:
        source: Any = column.source
        is_json = column.kind is Kind.JSON
        if not is_json and self._is_canonical:
            return payloads
        parse, values = GetMessageClass(source.message_type).FromString, payloads.to_pylist()
        deep = {"max_recursion_depth": DEPTH_CEILING}
        for row, data in enumerate(values):
            try:
                if data is not None and is_json:
                    message = parse(data, **deep)
                    values[row] = json_format.MessageToJson(
                        message, indent=None, max_recursion_depth=DEPTH_CEILING
                    )
                    check_carried(message, "json", values[row])
                    if self._options.unknown != "drop":
                        self.has_unknown |= self._found.take_from(message, column, row)
                elif data is not None:
                    values[row] = parse(data, **deep).SerializePartialToString(**deep)
            except Error as error:
                values[row] = None
                reason = f"{source.full_name}: {error}"
                self._reasons.setdefault(self._record_of(column, row), reason)
        return pa.array(values, pa.string() if is_json else pa.binary())


class Levels:
    """The messages at each step to the rows, and in `owners` every row's place among them.

    None stands for the places 0, 1, 2 and so on.
    """

    def __init__(self, fields: dict[str, pa.Array], rows: Route) -> None:
        self._levels: list[Any] = [fields]
        self.owners: list[Any] = [None]
        # Hundreds of columns may come from one map, and share all the work but the last step.
        self._known: dict[object, Any] = {}
        for source in rows:
            found = _field(self._levels[-1], column_name(source))
            if source.is_repeated:
                parents = pc.list_parent_indices(found)
                self.owners = [
                    parents if each is None else each.take(parents) for each in self.owners
                ]
                found = found.values
            self._levels.append(found)
            self.owners.append(None)

    def spread(self, level: int, values: pa.Array) -> pa.Array:
        """Give each row the value of its message at a level."""
        return values if self.owners[level] is None else values.take(self.owners[level])

    def follow(self, level: int, hops: tuple[Hop, ...]) -> pa.Array:
        if not level and len(hops) == 1 and hops[0].key is None:
            return self._levels[0][hops[0].name]
        return self._follow(self._levels[level], (level,), hops)

    def look_up(self, lists: pa.Array, lookup: Lookup) -> pa.Array:
        """As in any filter, an unset field compares as its default. What is unset is no value."""
        values, tested = lists.values, lookup.route[-1]
        is_kept = pc.equal(_field(values, tested.name), lookup.value)
        for hop in lookup.hops:
            values = _field(values, hop.name)
        is_kept = pc.and_(
            is_kept.fill_null(tested.default_value == lookup.value), values.is_valid()
        )
        counts = pa.concat_arrays([pa.array([0], _INT32), is_kept.cast(_INT32)])
        return pa.ListArray.from_arrays(
            pc.cumulative_sum(counts).take(lists.offsets), values.filter(is_kept)
        )

    def _follow(self, start: Any, trail: tuple[Any, ...], hops: tuple[Hop, ...]) -> pa.Array:
        """Lists on the way stay lists. `trail` names the place of `start`."""
        if not hops:
            return start
        (name, key), rest = hops[0], hops[1:]
        trail = (*trail, name)
        found = self._known.get(trail)
        if found is None:
            found = self._known[trail] = _field(start, name)
        if key is None and not rest:
            return found
        if not isinstance(found, pa.ListArray):
            return self._follow(found, trail, rest)
        inner = self._follow(found.values if key is None else found.items, trail, rest)
        if key is None or key is EVERY:
            mask = found.is_null() if found.null_count else None
            return pa.ListArray.from_arrays(found.offsets, inner, mask=mask)
        if (trail, None) not in self._known:
            self._known[trail, None] = _Entries(found)
        return inner.take(self._known[trail, None].places_of(key))


class _Entries:
    """The entries of a column of maps, sorted by key."""

    def __init__(self, maps: pa.Array) -> None:
        keys = maps.keys.dictionary_encode()
        self._count = len(maps)
        self._owners = pc.list_parent_indices(pa.ListArray.from_arrays(maps.offsets, maps.keys))
        self._codes = keys.dictionary
        self._order = pc.sort_indices(keys.indices)
        self._ends = pc.cumulative_sum(keys.indices.value_counts().field("counts"))

    def places_of(self, key: Any) -> pa.Array:
        """Return for each map the place of its entry with this key, or null."""
        code = self._codes.index(pa.scalar(key, self._codes.type)).as_py()
        if code < 0:
            return pa.nulls(self._count, _INT64)
        places = self._order[self._ends[code - 1].as_py() if code else 0 : self._ends[code].as_py()]
        if len(places) == self._count:
            return places
        return places.take(pc.index_in(counting(self._count), self._owners.take(places)))


def _field(holder: Any, name: str) -> pa.Array:
    if isinstance(holder, dict):
        return holder[name]
    return pc.struct_field(holder, [holder.type.get_field_index(name)])
