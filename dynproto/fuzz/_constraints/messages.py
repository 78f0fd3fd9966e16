"""Applies a schema's rules to a whole message."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from dynproto import DynamicMessage
from dynproto.fuzz._constraints.fields import FieldRules, GroupRule
from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.places import Place
from dynproto.fuzz._generation.plan import Member, Plan, Shape

RulesOption: TypeAlias = Literal["obey", "break", "ignore"]
_Rule: TypeAlias = FieldRules | GroupRule

_TRIES = 25
_MOST_MESSAGES = 100_000


class _Rules(NamedTuple):
    """`hidden` are the fields whose children are not validated."""

    rules: list[_Rule]
    hidden: set[Member]


def _option(element: Any, name: str) -> Any:
    options = element.GetOptions().ListFields() if element.has_options else ()
    return next((value for field, value in options if field.full_name == name), None)


class Constraints:
    def __init__(self, plan: Plan, option: RulesOption) -> None:
        if option not in get_args(RulesOption):
            raise ValueError(f"rules must be 'obey', 'break' or 'ignore', not {option!r}")
        self._plan, self._breaks = plan, option == "break"
        self._by_shape: dict[Shape, _Rules] = {}
        self._field_rules = plan.root.descriptor.file.pool.type_for_url("buf.validate.FieldRules")
        shapes = [plan.root, *filter(None, (plan.member(field).shape for field in plan.fields))]
        may_have_rules = option != "ignore" and self._field_rules is not None
        self.are_in_force = may_have_rules and any(self._of(shape).rules for shape in shapes)
        if self._breaks and not self.are_in_force:
            raise ValueError(f"{plan.root.descriptor.full_name} has no protovalidate rule to break")

    def apply(self, root: Place, choices: Choices) -> bool:
        """Change the message so that it obeys them, or breaks just one. Return whether it does."""
        if not self.are_in_force:
            return True
        builder = Builder(self._plan, choices)
        if not self._mend(root, builder):
            return False
        return self._break_one(root, builder) if self._breaks else True

    def _mend(self, root: Place, builder: Builder) -> bool:
        for place in self._places(root):
            for rule in self._of(place.shape).rules:
                rule.mend(place, builder)
        return not self._broken(root)

    def _break_one(self, root: Place, builder: Builder) -> bool:
        sound = type(root.message)()
        sound.CopyFrom(root.message)
        for _ in range(_TRIES):
            rules = [(at, rule) for at in self._places(root) for rule in self._of(at.shape).rules]
            if not rules:
                break
            place, rule = builder.choices.pick(rules)
            rule.disturb(place, builder)
            if self._broken(root) == 1:
                return True
            root.message.CopyFrom(sound)
        return False

    def _broken(self, root: Place) -> int:
        return sum(
            rule.broken(at) for at in self._places(root) for rule in self._of(at.shape).rules
        )

    def _places(self, root: Place) -> Iterator[Place]:
        """A message's children are listed after it is yielded, so they may be added to."""
        waiting = [root]
        # Rules that require two children of a type's own kind would never end.
        for _ in range(_MOST_MESSAGES):
            if not waiting:
                return
            yield (place := waiting.pop())
            hidden = self._of(place.shape).hidden
            for child in place.children(self._plan):
                if not child.is_payload and child.spot and child.spot.member not in hidden:
                    waiting.append(child)

    def _of(self, shape: Shape) -> _Rules:
        if shape not in self._by_shape:
            self._by_shape[shape] = self._read(shape)
        return self._by_shape[shape]

    def _read(self, shape: Shape) -> _Rules:
        assert self._field_rules is not None
        descriptor = shape.descriptor
        groups = [
            (list(rule.fields), rule.required)
            for rule in getattr(_option(descriptor, "buf.validate.message"), "oneof", ())
        ]
        grouped = {name for names, _ in groups for name in names}
        groups += [
            ([field.name for field in oneof.fields], True)
            for oneof in descriptor.oneofs
            if getattr(_option(oneof, "buf.validate.oneof"), "required", False)
        ]
        by_name, own = {}, []
        for field in descriptor.fields:
            options = _option(field, "buf.validate.field")
            given = DynamicMessage(self._field_rules) if options is None else options
            rules = FieldRules(self._plan.member(field), given, skips_zero=field.name in grouped)
            by_name[field.name] = rules
            if options is not None:
                own.append(rules)
        together = [
            GroupRule([by_name[name] for name in names], is_required=is_required)
            for names, is_required in groups
            if names and by_name.keys() >= set(names)
        ]
        hidden = {rules.member for rules in own if rules.hides_children}
        return _Rules([*(rules for rules in own if rules.can_be_broken), *together], hidden)
