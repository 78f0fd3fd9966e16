"""Rules in CEL. Only protovalidate can judge them, so values are tried until it agrees."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from dynproto import DynamicMessage, tools
from dynproto.fuzz._constraints.patterns import Sampler, compile_pattern
from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.domains import Domain, EnumNumbers
from dynproto.fuzz._generation.places import Place, Spot, assignable, keys_of
from dynproto.fuzz._generation.plan import Member

_TEXT = re.compile(r"""(matches\(\s*)?(r?)(["'])((?:\\.|(?!\3).)*)\3""")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
_NAME = re.compile(r"\.(\w+)")
_LONGEST = 1 << 12
_NEW_VALUES = 4


def expressions_in(options: DynamicMessage | None) -> Iterator[str]:
    """Yield the CEL of a field's or a message's rules, with the arguments of predefined ones."""
    for _, field, value in tools.walk(options) if options is not None else ():
        if field.name in ("expression", "cel_expression"):
            yield value
        elif field.is_extension:
            yield from expressions_in(field.GetOptions())
            yield repr(value)


class ExpressionRule:
    """The expressions of one field, or with no `member` those of a message."""

    def __init__(self, expressions: Sequence[str], member: Member | None) -> None:
        self.member = member
        self.source = source = " && ".join(expressions)
        self._names = set(_NAME.findall(source))
        self._numbers = [float(n) if "." in n else int(n) for n in _NUMBER.findall(source)]
        self._texts: list[str] = []
        self._samplers: list[Sampler] = []
        for is_pattern, is_raw, _, text in _TEXT.findall(source):
            self._texts.append(text if is_raw else re.sub(r"\\(\W)", r"\1", text))
            with suppress(ValueError):
                if is_pattern and compile_pattern(self._texts[-1]):
                    self._samplers.append(Sampler(self._texts[-1]))

    def disturb(self, place: Place, builder: Builder) -> None:
        """Change something that the expressions read, often to a value that they mention."""
        builder.budget, choices = _NEW_VALUES, builder.choices
        member = self.member or self._mentioned(place, choices)
        while member is not None and member.height <= place.room:
            keys = keys_of(member, place.message.GetField(member.field))
            if choices.chance(0.05):
                place.message.ClearField(member.field)
                builder.require(place)
                return
            if member.is_repeated and (not keys or choices.chance(0.4)):
                self._resize(place, member, builder)
                return
            spot = Spot(place, member, choices.pick(keys))
            if isinstance(member.kind, Domain):
                spot.set(self._scalar(spot, member.kind, choices))
                return
            if member.kind.is_atomic:
                self._renew_atomic(spot, builder)
                return
            place = spot.enter()
            builder.require(place)
            member = self._mentioned(place, choices)

    def _mentioned(self, place: Place, choices: Choices) -> Member | None:
        members = place.shape.members
        named = [member for member in members if member.field.name in self._names]
        return choices.pick(named or members) if members else None

    def _renew_atomic(self, spot: Spot, builder: Builder) -> None:
        """Most of the times that the builder makes are beyond what CEL can hold."""
        choices = builder.choices
        if spot.member.shape and spot.member.shape.well_known in ("Duration", "Timestamp"):
            unit = choices.pick((1, 60, 3600, 10**7))
            spot.set({"seconds": min(self._count(choices.below(400), choices) * unit, 2**32)})
        else:
            builder.renew(spot)

    def _resize(self, place: Place, member: Member, builder: Builder) -> None:
        choices, held = builder.choices, place.message.GetField(member.field)
        count = min(self._count(len(held), choices), _LONGEST)
        for key in reversed(keys_of(member, held)[count:]):
            del held[key]
        for _ in range(count - len(held)):
            if member.keys is not None and member.keys.python_type is str and choices.chance(0.5):
                builder.renew(Spot(place, member, self._text("", choices)))
            else:
                builder.renew(builder.new_spot(place, member))

    def _count(self, now: int, choices: Choices) -> int:
        return max(0, int(choices.pick([now, *self._numbers])) + choices.pick((-1, 0, 1)))

    def _scalar(self, spot: Spot, domain: Domain, choices: Choices) -> Any:
        value, kind = assignable(spot.member, spot.get()), domain.python_type
        if kind is None or isinstance(domain, EnumNumbers) or choices.chance(0.2):
            return choices.vary(domain, value)
        others: list[Any] = [
            each for _, each in spot.place.message.ListFields() if type(each) is kind
        ]
        if kind in (str, bytes):
            if others and choices.chance(0.2):
                return choices.pick(others)
            text = self._text(value if kind is str else value.decode(errors="ignore"), choices)
            return text if kind is str else text.encode()
        known = [0, *self._numbers, *(each for each in others if each - each == 0)]
        first, second = choices.pick(known), choices.pick(known)
        step = choices.pick((-1, 0, 0, 1))
        made = (first + step, first + step, -first, first + second, first - second, first * second)
        number = choices.pick((*made, (first + second) / 2, choices.below(100)))
        return domain.nearest(kind(number) if abs(number) < 2**64 else kind())

    def _text(self, now: str, choices: Choices) -> str:
        if self._samplers and choices.chance(0.5):
            return choices.pick(self._samplers).sample(choices, 8)
        word = choices.pick([*self._texts, "a", "a@example.com", "https://example.com", "10.0.0.1"])
        length = min(self._count(len(now), choices), _LONGEST)
        return choices.pick((word, word, word + now, now + word, now[:length].ljust(length, "a")))
