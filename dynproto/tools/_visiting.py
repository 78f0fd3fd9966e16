"""The loop of `walk`, on a stack of its own. It is compiled."""

from __future__ import annotations

from typing import Any

from dynproto import FieldDescriptor
from dynproto.tools._messages import open_any
from dynproto.tools._paths import field_name, payload_name, subscript
from dynproto.tools._types import is_any, value_field

_DONE = object()
_SUBSCRIPTS_KEPT = 64


class _Facts:
    def __init__(self, field: FieldDescriptor) -> None:
        content = value_field(field).message_type
        self.name = field_name(field)
        self.is_map = field.is_map
        self.is_list = field.is_repeated and not field.is_map
        self.holds_messages = content is not None
        self.holds_anys = content is not None and is_any(content)


class _Level:
    """A message that is being visited. `items` iterates over its current list or map."""

    any: Any
    field: Any
    items: Any
    fields: list[tuple[FieldDescriptor, Any]]
    prefix: str
    field_path: str
    facts: _Facts
    anys: int
    place: int
    index: int


class Visits:
    """A message is listed only after it has been yielded, so the caller may change it first."""

    def __init__(self, message: Any) -> None:
        self._levels: list[_Level] = []
        self._facts: dict[FieldDescriptor, _Facts] = {}
        self._subscripts: list[str] = []
        self._entering, self._entering_path, self._entering_anys = message, "", 0
        self._entering_is_any = is_any(message.DESCRIPTOR)

    def __iter__(self) -> Visits:
        return self

    def __next__(self) -> Any:
        return self._next()

    def _enter(self) -> int:
        level = _Level.__new__(_Level)
        message, self._entering = self._entering, None
        level.any = message if self._entering_is_any else None
        level.prefix = self._entering_path + "." if self._entering_path else ""
        level.anys, level.place, level.items = self._entering_anys, 0, None
        level.fields = message.ListFields()
        self._levels.append(level)
        return 0

    def _next(self) -> Any:
        while True:
            if self._entering is not None:
                self._enter()
            if not self._levels:
                raise StopIteration
            level = self._levels[-1]
            if level.items is not None:
                value: Any = next(level.items, _DONE)
                if value is _DONE:
                    level.items = None
                elif level.facts.is_map:
                    return self._visit(level, level.field_path + subscript(value[0]), value[1])
                else:
                    level.index += 1
                    return self._visit(
                        level, level.field_path + self._subscript(level.index), value
                    )
            if level.place < len(level.fields):
                level.field, value = level.fields[level.place]
                level.place += 1
                facts = self._facts.get(level.field)
                if facts is None:
                    facts = self._facts[level.field] = _Facts(level.field)
                level.facts, path = facts, level.prefix + facts.name
                if not (facts.is_list or facts.is_map):
                    return self._visit(level, path, value)
                level.items = iter(value.items() if facts.is_map else value)
                level.field_path, level.index = path, -1
                continue
            self._levels.pop()
            payload = None if level.any is None else open_any(level.any, level.anys)
            if payload is not None:
                self._entering, self._entering_anys = payload, level.anys + 1
                self._entering_path = level.prefix + payload_name(payload.DESCRIPTOR)
                self._entering_is_any = is_any(payload.DESCRIPTOR)

    def _visit(self, level: _Level, path: str, value: Any) -> Any:
        facts = level.facts
        if facts.holds_messages:
            self._entering, self._entering_path, self._entering_anys = value, path, level.anys
            self._entering_is_any = facts.holds_anys
        return path, level.field, value

    def _subscript(self, index: int) -> str:
        if index == len(self._subscripts) < _SUBSCRIPTS_KEPT:
            self._subscripts.append(f"[{index}]")
        return self._subscripts[index] if index < len(self._subscripts) else f"[{index}]"
