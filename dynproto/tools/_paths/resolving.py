"""Checking a path against a schema, so that a mistake is an error and not an empty result."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import TypeAlias

from attrs import evolve

from dynproto import Descriptor, FieldDescriptor, default_pool
from dynproto._support.suggestions import did_you_mean
from dynproto.tools._paths.conditions import Binder, Ends
from dynproto.tools._paths.following import names_elements
from dynproto.tools._paths.keys import checked_selector, has_names_for_keys
from dynproto.tools._paths.steps import (
    ANY_PAYLOAD,
    EVERY,
    EVERY_FIELD,
    Condition,
    Selector,
    Step,
    field_name,
    find_field,
    members,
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
        pending = deque(steps)
        while pending:
            step, holders = _as_members(pending.popleft()), types_of(ends)
            if not step.name:
                resolved.append(Step("", self._conditions(step, ends)))
                continue
            step = self._regrouped(step, pending, holders, is_certain=is_certain)
            # The step before may have named whole lists and maps, whose elements `*` then names.
            is_whole = names_elements(step) and resolved and resolved[-1].key is None
            elements = [end for end in ends if is_whole and _is_element(end)]
            if not (holders or elements):
                name = resolved[-1].name if resolved else "@"
                raise self._missing(f"{name} is not a message, so it has no {step.name}")
            if is_certain and not step.descends and step.name != EVERY_FIELD:
                stays_whole = not pending or names_elements(_as_members(pending[0]))
                taken, ends = self._in_one(holders[0], step, stays_whole=stays_whole)
                is_certain = all(each.name != ANY_PAYLOAD for each in taken)
            else:
                taken, ends = self._in_several(holders, step, elements=elements)
                is_certain = False
            resolved += taken
        return tuple(resolved), ends

    def _regrouped(
        self, step: Step, pending: deque[Step], holders: list[Descriptor], *, is_certain: bool
    ) -> Step:
        """Give a step the subscript that its field calls for: `m.key` has one, `a['b']` none."""
        if step.key is None and pending and not (pending[0].name or pending[0].descends):
            step = step._replace(key=pending.popleft().key)
        following = pending[0] if pending and step.key is None else None
        may_split = _names_members(step) and not step.name.isdigit()
        if not may_split and (following is None or following.descends):
            return step
        fields = self._candidates(holders, step, opens_any=not is_certain)
        fields = fields or self._candidates(holders, step, opens_any=True)
        if following is None:
            is_payload = not fields and step.name.startswith("(")
            if is_payload or any(each.message_type and not each.is_repeated for each in fields):
                # Where the data may have a map in that place, the names may be its keys.
                among = step.selectors if any(map(has_names_for_keys, fields)) else ()
                pending.appendleft(Step(EVERY_FIELD, among=among) if among else Step("", step.key))
                return step._replace(key=None)
        elif fields and following.name == EVERY_FIELD and all(each.is_repeated for each in fields):
            return step._replace(key=_take_name(pending, EVERY))
        elif fields and all(map(_maps_names_to_scalars, fields)):
            return step._replace(key=_take_name(pending, following.name))
        return step

    def _candidates(
        self, holders: list[Descriptor], step: Step, *, opens_any: bool
    ) -> list[FieldDescriptor]:
        holders = self._reached(holders, step) if opens_any or step.descends else holders
        return _named(holders, step)

    def _reached(self, holders: list[Descriptor], step: Step) -> list[Descriptor]:
        """Return the types in which a step may look."""
        if step.descends:
            holders = list(reachable_types(*holders))
        if any(map(is_any, holders)):
            holders = list(dict.fromkeys([*holders, *self._payload_types()]))
        return holders

    def bind(self, condition: Condition, ends: Ends) -> Condition:
        return evolve(condition, test=Binder(self, ends).test(condition.tree))

    def _in_one(self, holder: Descriptor, step: Step, *, stays_whole: bool) -> _Resolved:
        field = find_field(holder, step.name)
        if field is not None:
            key = self._key(step, [field], is_certain=True)
            if key is None and field.is_repeated and not stays_whole:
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

    def _in_several(
        self, holders: list[Descriptor], step: Step, where: str = "there", *, elements: Ends = ()
    ) -> _Resolved:
        holders = self._reached(holders, step)
        holds_any = any(map(is_any, holders))
        fields = _named(holders, step)
        held = [each for each in elements if isinstance(each, FieldDescriptor)]
        if step.among and EVERY not in step.among:
            maps = [each for each in holders if step.descends and each.is_map_entry]
            held = [each for each in held if each.containing_type.is_map_entry]
            held += [
                each.fields[1] for each in maps if each.fields[0].type == each.fields[0].TYPE_STRING
            ]
        fields += held
        for name in () if held else step.among:
            if isinstance(name, str) and not _named(holders, step._replace(among=(name,))):
                raise self._no_field(holders, name, where)
        if not fields and step.name.isdigit():
            return [step._replace(key=self._bound(step.selectors, [None]))], [None]
        if not fields and holds_any and step.name.startswith("("):
            return self._into_payload(step)
        if not fields:
            raise self._no_field(holders, step.name, where)
        step = step._replace(key=self._key(step, fields, is_certain=False))
        proper_names = set(map(field_name, fields))
        if len(proper_names) == 1 and step.name.isidentifier():
            step = step._replace(name=proper_names.pop())
        return [step], list(map(value_field, fields))

    def _no_field(self, holders: list[Descriptor], name: str, where: str) -> KeyError:
        names = {field_name(field) for holder in holders for field in holder.all_fields}
        hint = did_you_mean(name, sorted(names))
        return self._missing(f"no type {where} has a field {name!r}{hint}")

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
            raise self.refuse(
                f"a message takes names or one [?filter], but not {subscript(step.key)}"
            )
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


def _names_members(step: Step) -> bool:
    return step.key is not None and all(
        isinstance(each, str) or each is EVERY for each in step.selectors
    )


def _as_members(step: Step) -> Step:
    """Turn a subscript that follows no name into the fields that it names."""
    if step.name:
        return step
    if not _names_members(step):
        return step._replace(name=EVERY_FIELD) if step.descends else step
    if step.key is EVERY:
        return Step(EVERY_FIELD, descends=step.descends)
    if isinstance(step.key, str) and step.key.isidentifier() and not step.descends:
        return Step(step.key)
    return Step(EVERY_FIELD, descends=step.descends, among=step.selectors)


def _take_name(pending: deque[Step], key: Selector) -> Selector:
    """The next step's name has become a subscript, so its own subscript follows no name."""
    if (rest := pending.popleft().key) is not None:
        pending.appendleft(Step("", rest))
    return key


def _named(holders: list[Descriptor], step: Step) -> list[FieldDescriptor]:
    if step.name != EVERY_FIELD:
        return [field for holder in holders if (field := find_field(holder, step.name))]
    if not step.among:
        return [field for holder in holders for field in holder.all_fields]
    return [field for holder in holders for field in members(holder, step.among)]


def _is_element(end: FieldDescriptor | Descriptor | None) -> bool:
    return isinstance(end, FieldDescriptor) and (
        end.is_repeated or end.containing_type.is_map_entry
    )


def _maps_names_to_scalars(field: FieldDescriptor) -> bool:
    return has_names_for_keys(field) and value_field(field).message_type is None


def types_of(ends: Ends) -> list[Descriptor]:
    types = (end.message_type if isinstance(end, FieldDescriptor) else end for end in ends)
    return list(dict.fromkeys(each for each in types if each is not None))
