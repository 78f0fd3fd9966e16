"""Columns whose paths only the messages can settle: filters, indexes, descents and `Any`."""

from collections.abc import Iterator
from typing import Any

from dynproto import Descriptor, FieldDescriptor, GetMessageClass
from dynproto._support.limits import DEPTH_CEILING
from dynproto.tools import Match, Path


class Search:
    """Finds a path's values for each element that `stem` names, or for the whole record.

    Each value is serialized in a `holder`, as its `source`, so that it takes the way and the type
    of any other column. With no `source`, the values are the holders.
    """

    def __init__(self, path: Path, stem: Path | None, *, is_single: bool) -> None:
        self._path, self._stem = path, stem
        self._level = len(stem.steps) if stem else 0
        steps = path.steps[self._level :]
        ends = list(path.ends)
        has_no_key = bool(steps) and steps[-1].key is None
        last = steps[-1].field if has_no_key else None
        # Where only the data names the last field, a list stands for its elements.
        may_spread = has_no_key and last is None and any(map(_is_element, ends))
        self.is_single = is_single or (all(step.is_definite for step in steps) and not may_spread)
        self._takes_containers = last is not None and last.is_repeated and not is_single
        end: Any = last if self._takes_containers else _one_type(ends, path.text)
        self.source = end if isinstance(end, FieldDescriptor) else None
        self.holder: Descriptor = end.containing_type if self.source else end
        self.is_in_list = bool(self.source and end.is_repeated and not self._takes_containers)
        self._class = GetMessageClass(self.holder)

    def cells(self, message: Any) -> list[list[Any]]:
        """Return the values of each element."""
        found = self._path.find(message)
        if not self._takes_containers:
            found = [each for match in found for each in match.each()]
        if self._stem is None:
            return [[match.value for match in found]]
        cells: dict[object, list[Any]] = {
            self._place(each): [] for each in self._stem.find(message)
        }
        for match in found:
            cells[self._place(match)].append(match.value)
        return list(cells.values())

    def held(self, cell: list[Any]) -> Iterator[bytes]:
        """Serialize a cell's values, or raise ValueError."""
        for value in cell:
            holder = value
            if self.source is not None:
                holder = self._class()
                holder.SetField(self.source, [value] if self.is_in_list else value)
            yield holder.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)

    def _place(self, match: Match) -> object:
        keys = []
        while match.parent is not None:
            keys.append(match.key)
            match = match.parent
        return tuple(keys[-self._level :])


def _is_element(end: object) -> bool:
    return isinstance(end, FieldDescriptor) and (
        end.is_repeated or end.containing_type.is_map_entry
    )


def _one_type(ends: list[Any], text: str) -> Any:
    def kind(end: Any) -> object:
        if not isinstance(end, FieldDescriptor):
            return end
        return end.message_type or end.enum_type or (end.cpp_type, end.type == end.TYPE_BYTES)

    kinds = set(map(kind, ends))
    if len(kinds) != 1 or None in kinds:
        raise ValueError(
            f"a column has one type, and the schema does not settle that of {text!r}; "
            "name its fields, and the type in an Any as in extra.(pkg.Type).size"
        )
    return ends[0]
