"""Applies a schema's rules to a whole message."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from dynproto import DynamicMessage, tools
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.fuzz._constraints.expressions import ExpressionRule, expressions_in
from dynproto.fuzz._constraints.fields import FieldRules, GroupRule, describe
from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.places import Place, Spot
from dynproto.fuzz._generation.plan import Member, Plan, Shape
from dynproto.tools._validating import EvaluationError, RuleError, Violation, violations

RulesOption: TypeAlias = Literal["obey", "break", "ignore"]
_Rule: TypeAlias = FieldRules | GroupRule

_TRIES = 25
# For each rule in CEL that is broken.
_GUESSES = 150
_MOST_MESSAGES = 100_000
_LOWER_LIMITS = ("len", "len_bytes", "min_len", "min_bytes", "min_items", "min_pairs")
_UPPER_LIMITS = ("max_len", "max_bytes", "max_items", "max_pairs")
# An element takes several bytes, and so may a character.
_BYTES_A_UNIT = 4
_LARGEST_ROOM = 1 << 24


class NothingToBreakError(RuleError):
    pass


class _Rules(NamedTuple):
    """`hidden` are the fields whose children are not validated."""

    rules: list[_Rule]
    expressions: list[ExpressionRule]
    hidden: set[Member]


def _option(element: Any, name: str) -> Any:
    options = element.GetOptions().ListFields() if element.has_options else ()
    return next((value for field, value in options if field.full_name == name), None)


class Constraints:
    """`room` is a size in bytes that lets a message reach the lengths that the rules name."""

    def __init__(self, plan: Plan, option: RulesOption) -> None:
        if option not in get_args(RulesOption):
            raise ValueError(f"rules must be 'obey', 'break' or 'ignore', not {option!r}")
        self._plan, self._breaks = plan, option == "break"
        self.room = 0
        self._by_shape: dict[Shape, _Rules] = {}
        self._field_rules = plan.root.descriptor.file.pool.type_for_url("buf.validate.FieldRules")
        shapes = [plan.root, *filter(None, (plan.member(field).shape for field in plan.fields))]
        may_have_rules = option != "ignore" and self._field_rules is not None
        read = [self._of(shape) for shape in dict.fromkeys(shapes)] if may_have_rules else []
        self._standard = [rule for each in read for rule in each.rules]
        self._expressions = [rule for each in read for rule in each.expressions]
        self.are_in_force = bool(self._standard or self._expressions)
        if self._breaks and not self.are_in_force:
            name = plan.root.descriptor.full_name
            raise NothingToBreakError(f"{name} has no protovalidate rule to break")
        if self._expressions:
            self._expect_a_judge()

    def _expect_a_judge(self) -> None:
        try:
            self._violations(self._plan.root.message_class())
        except ModuleNotFoundError as error:
            rule = f"the rule {self._expressions[0].source!r} is CEL"
            raise ModuleNotFoundError(f"{rule}, and {error}", name=error.name) from None

    def apply(self, root: Place, choices: Choices) -> bool:
        """Change the message so that it obeys them, or breaks just one. Return whether it does."""
        if not self.are_in_force:
            return True
        builder = Builder(self._plan, choices)
        if not self._mend(root, builder):
            return False
        # Children come first and are judged alone, so that a guess costs little.
        for place in reversed(list(self._places(root))) if self._expressions else ():
            is_judged = place is root or self._of(place.shape).expressions
            if is_judged and not self._satisfy_expressions(place, builder):
                return False
        return self._break_one(root, builder) if self._breaks else True

    def hold(self, root: Place) -> bool:
        """Return whether a message is as `apply` would have it."""
        return not self.are_in_force or self._broken(root) == self._breaks

    def failure(self, root: Place, max_size: int = MAX_MESSAGE_SIZE) -> RuleError:
        """Return the error for a message on which `apply` has failed."""
        name = self._plan.root.descriptor.full_name
        if max_size < self.room:
            name += f" within a max_size of {max_size}"
        unmet = [
            str(rule)
            for place in self._places(root)
            for rule in self._of(place.shape).rules
            if rule.broken(place)
        ] or [str(each) for each in self._violations(root.message)]
        if unmet:
            return RuleError(f"no {name} was found that meets this rule: {unmet[0]}")
        rules = [*map(str, self._standard), *(each.source for each in self._expressions)]
        return RuleError(f"no {name} was found that breaks just one rule, such as {rules[0]}")

    def _mend(self, root: Place, builder: Builder) -> bool:
        for place in self._places(root):
            for rule in self._of(place.shape).rules:
                rule.mend(place, builder)
        return not self._broken_standard(root)

    def _satisfy_expressions(self, root: Place, builder: Builder) -> bool:
        """Keep each change that leaves no more violations than there were."""
        found = self._violations(root.message)
        before = type(root.message)()
        for _ in range(_GUESSES * len(found)):
            before.CopyFrom(root.message)
            place, rule = builder.choices.pick(self._suspects(root, builder.choices.pick(found)))
            rule.disturb(place, builder)
            now = self._violations(root.message) if self._mend(root, builder) else None
            if now == []:
                return True
            if now is not None and len(now) <= len(found):
                found = now
            else:
                root.message.CopyFrom(before)
        return not found

    def _suspects(self, root: Place, violation: Violation) -> list[tuple[Place, Any]]:
        """Return the rules that may have given a violation, each with its message."""
        place, suspects = root, []
        for step in tools.Path.parse(violation.path) if violation.path else ():
            field = place.shape.descriptor.fields_by_name.get(step.name)
            if field is None:
                break
            member = self._plan.member(field)
            suspects = [(place, r) for r in self._of(place.shape).expressions if r.member is member]
            if member.shape is None or member.is_repeated == (step.key is None):
                break
            place = Spot(place, member, step.key).enter()
        else:
            suspects += [(place, r) for r in self._of(place.shape).expressions if not r.member]
        return (suspects if violation.rule else []) or self._all_rules(root)

    def _all_rules(self, root: Place) -> list[tuple[Place, Any]]:
        return [
            (place, rule)
            for place in self._places(root)
            for rule in (*self._of(place.shape).rules, *self._of(place.shape).expressions)
        ]

    def _violations(self, message: Any) -> list[Violation]:
        try:
            return violations(message) if self._expressions else []
        except EvaluationError as error:
            # It is neither valid nor wrong in just one way.
            return [Violation("", "", str(error))] * 2

    def _break_one(self, root: Place, builder: Builder) -> bool:
        sound = type(root.message)()
        sound.CopyFrom(root.message)
        for _ in range(_TRIES):
            if not (rules := self._all_rules(root)):
                break
            place, rule = builder.choices.pick(rules)
            rule.disturb(place, builder)
            if self._broken(root) == 1:
                return True
            root.message.CopyFrom(sound)
        return False

    def _broken(self, root: Place) -> int:
        if self._expressions:
            return len(self._violations(root.message))
        return self._broken_standard(root)

    def _broken_standard(self, root: Place) -> int:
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
        of_message = _option(descriptor, "buf.validate.message")
        groups = [(list(rule.fields), rule.required) for rule in getattr(of_message, "oneof", ())]
        sources: dict[Member | None, list[str]] = {None: list(expressions_in(of_message))}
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
            member = self._plan.member(field)
            try:
                rules = FieldRules(member, given, skips_zero=field.name in grouped)
            except ValueError as error:
                faulty = describe(field, given)
                raise RuleError(f"RE2 cannot read the pattern of {faulty}: {error}") from None
            by_name[field.name] = rules
            if options is not None:
                own.append(rules)
            if options is not None and not rules.is_ignored:
                sources[member] = list(expressions_in(options))
                self._make_room(options)
        together = [
            GroupRule([by_name[name] for name in names], is_required=is_required)
            for names, is_required in groups
            if names and by_name.keys() >= set(names)
        ]
        hidden = {rules.member for rules in own if rules.hides_children}
        expressions = [ExpressionRule(found, member) for member, found in sources.items() if found]
        standard: list[FieldRules | GroupRule] = [rules for rules in own if rules.can_be_broken]
        return _Rules([*standard, *together], expressions, hidden)

    def _make_room(self, options: Any) -> None:
        names = _LOWER_LIMITS + (_UPPER_LIMITS if self._breaks else ())
        limits = [value for _, field, value in tools.walk(options) if field.name in names]
        if limits:
            self.room = min(self.room + _BYTES_A_UNIT * (max(limits) + 1), _LARGEST_ROOM)
