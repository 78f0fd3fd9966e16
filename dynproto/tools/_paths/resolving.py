"""Checking a path against a schema, so that a mistake is an error and not an empty result."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from attrs import evolve

from dynproto import Descriptor, FieldDescriptor, default_pool
from dynproto._support.suggestions import did_you_mean
from dynproto.tools._paths.conditions import Binder, Ends
from dynproto.tools._paths.keys import checked_selector
from dynproto.tools._paths.steps import (
    ANY_PAYLOAD,
    EVERY,
    EVERY_FIELD,
    Condition,
    Selector,
    Step,
    field_name,
    find_field,
    subscript,
)
from dynproto.tools._paths.syntax import parse_path
from dynproto.tools._types import is_any, message_types, reachable_types, value_field

_Resolved: TypeAlias = tuple[list[Step], Ends]


def resolve_path(descriptor: Descriptor, path: str) -> tuple[Step, ...]:
    """Check a path against a message type and return its steps under their proper names.

    Every known list or map before the last step has a key: EVERY where none was written.
    """
    steps = parse_path(path)
    return Resolver(descriptor, f"path {path!r}").resolve([descriptor], steps)[0]


class Resolver:
    """Follows steps through every type that the data could have there.

    A step is a mistake only if it suits none of them.
    """

    def __init__(self, root: Descriptor, subject: str) -> None:
        self.root = root
        self._subject = subject

    def refuse(self, reason: str) -> ValueError:
        return ValueError(f"{self._subject}: {reason}")

    def _missing(self, reason: str) -> KeyError:
        return KeyError(f"{self._subject}: {reason}")

    def resolve(self, ends: Ends, steps: tuple[Step, ...]) -> tuple[tuple[Step, ...], Ends]:
        """Return the steps with their fields, and what they lead to from any of `ends`."""
        resolved: list[Step] = []
        is_certain = len(ends) == 1
        for count, step in enumerate(steps, 1):
            if not step.name:
                resolved.append(Step("", self._conditions(step, ends)))
                continue
            holders = types_of(ends)
            if not holders:
                name = resolved[-1].name if resolved else "@"
                raise self._missing(f"{name} is not a message, so it has no {step.name}")
            if is_certain and not step.descends and step.name != EVERY_FIELD:
                taken, ends = self._in_one(holders[0], step, is_last=count == len(steps))
                is_certain = all(each.name != ANY_PAYLOAD for each in taken)
            else:
                taken, ends = self._in_several(holders, step)
                is_certain = False
            resolved += taken
        return tuple(resolved), ends

    def bind(self, condition: Condition, ends: Ends) -> Condition:
        return evolve(condition, test=Binder(self, ends).test(condition.tree))

    def _in_one(self, holder: Descriptor, step: Step, *, is_last: bool) -> _Resolved:
        field = find_field(holder, step.name)
        if field is not None:
            key = self._key(step, [field], is_certain=True)
            if key is None and field.is_repeated and not is_last:
                key = EVERY
            return [Step(field_name(field), key, field)], [value_field(field)]
        if step.name.isdigit():
            return [step._replace(key=self._bound(step.selectors, [None]))], [None]
        if not is_any(holder):
            hint = did_you_mean(step.name, map(field_name, holder.all_fields))
            raise self._missing(f"{holder.full_name} has no field {step.name!r}{hint}")
        if step.name.startswith("("):
            return self._into_payload(step)
        taken, ends = self._in_several(self._payload_types(), step, "that an Any could hold")
        return [Step(ANY_PAYLOAD), *taken], ends

    def _into_payload(self, step: Step) -> _Resolved:
        name, pool = step.name[1:-1], self.root.file.pool
        ends: Ends
        if step.name == ANY_PAYLOAD:
            ends = self._payload_types()
        else:
            ends = [pool.type_for_url(name) or pool.FindMessageTypeByName(name)]
        return [step._replace(key=self._conditions(step, ends))], ends

    def _in_several(self, holders: list[Descriptor], step: Step, where: str = "there") -> _Resolved:
        if step.descends:
            holders = list(reachable_types(*holders))
        holds_any = any(map(is_any, holders))
        if holds_any:
            holders = list(dict.fromkeys([*holders, *self._payload_types()]))
        if step.name == EVERY_FIELD:
            fields = [field for holder in holders for field in holder.all_fields]
        else:
            fields = [field for holder in holders if (field := find_field(holder, step.name))]
        if not fields and step.name.isdigit():
            return [step._replace(key=self._bound(step.selectors, [None]))], [None]
        if not fields and holds_any and step.name.startswith("("):
            return self._into_payload(step)
        if not fields:
            names = {field_name(field) for holder in holders for field in holder.all_fields}
            hint = did_you_mean(step.name, sorted(names))
            raise self._missing(f"no type {where} has a field {step.name!r}{hint}")
        step = step._replace(key=self._key(step, fields, is_certain=False))
        proper_names = set(map(field_name, fields))
        if len(proper_names) == 1 and step.name.isidentifier():
            step = step._replace(name=proper_names.pop())
        return [step], list(map(value_field, fields))

    def _payload_types(self) -> list[Descriptor]:
        own = list(message_types(self.root.file.pool))
        names = {each.full_name for each in own}
        implied = (each for each in message_types(default_pool) if each.well_known_name)
        return own + [each for each in implied if each.full_name not in names]

    def _key(
        self, step: Step, fields: list[FieldDescriptor], *, is_certain: bool
    ) -> Selector | tuple[Selector, ...] | None:
        """Return the subscript, if one of the fields takes it, and as a known field needs it."""
        problems = []
        for field in fields:
            try:
                checked = [checked_selector(field, each, step.name) for each in step.selectors]
            except ValueError as error:
                problems.append(error)
                continue
            selectors = checked if is_certain else step.selectors
            return self._bound(selectors, list(map(value_field, fields)))
        raise self.refuse(str(problems[0]))

    def _conditions(self, step: Step, ends: Ends) -> Selector | tuple[Selector, ...] | None:
        if step.key is not None and not isinstance(step.key, Condition):
            raise self.refuse(f"a message takes a [?filter], but not {subscript(step.key)}")
        return self._bound(step.selectors, ends)

    def _bound(
        self, selectors: Iterable[Selector | None], ends: Ends
    ) -> Selector | tuple[Selector, ...] | None:
        bound = tuple(
            self.bind(each, ends) if isinstance(each, Condition) else each
            for each in selectors
            if each is not None
        )
        return bound if len(bound) > 1 else bound[0] if bound else None


def types_of(ends: Ends) -> list[Descriptor]:
    types = (end.message_type if isinstance(end, FieldDescriptor) else end for end in ends)
    return list(dict.fromkeys(each for each in types if each is not None))
