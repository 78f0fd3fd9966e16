"""The rules for one value. Each kind can test a value, and offer ones at or just past its edges."""

import math
import operator
from collections.abc import Callable
from functools import partial
from time import time_ns
from typing import Any

from dynproto import DynamicMessage, FieldDescriptor
from dynproto.fuzz._constraints.formats import BINARY_FORMATS, FORMATS, HEADER_FORMATS
from dynproto.fuzz._constraints.patterns import Sampler, compile_pattern
from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.domains import TEXT, Domain, Floats, Integers, scalar_domain

_NANOS = 10**9
_DAY = 86_400 * _NANOS
# Narrower than the types allow, since validators count in 64-bit nanoseconds.
_TIMES = Integers(-(2**62), 2**62)
_LOWER = {"gt": operator.gt, "gte": operator.ge}
_UPPER = {"lt": operator.lt, "lte": operator.le}
_LENGTHS = {"len": operator.eq, "min_len": operator.ge, "max_len": operator.le}
_SIZES = {"len_bytes": operator.eq, "min_bytes": operator.ge, "max_bytes": operator.le}
_LONGEST_MADE = 1 << 24
_LONGEST_STRETCH = 1 << 12


def plain(value: Any) -> Any:
    """Return what the rules of a well-known type look at, or any other value as it is."""
    if not isinstance(value, DynamicMessage):
        return value
    match value.DESCRIPTOR.well_known_name:
        case "Duration" | "Timestamp":
            return value.seconds * _NANOS + value.nanos
        case "FieldMask":
            return tuple(value.paths)
        case "Any":
            return value.type_url
        case name if name.endswith("Value") and name not in ("Value", "ListValue"):
            return value.value
    return value


def stored(field: FieldDescriptor, value: Any) -> Any:
    """The reverse of `plain`: return what to assign to a field."""
    if field.message_type is None:
        return value
    holder = DynamicMessage(field.message_type)
    match field.message_type.well_known_name:
        case "Duration" | "Timestamp":
            holder.FromNanoseconds(value)
        case "FieldMask":
            holder.paths.extend(value)
        case "Any":
            holder.type_url = value
        case _:
            holder.value = value
    return holder


class ValueRules:
    """`const`, `in` and `not_in`, which nearly every kind has."""

    def __init__(self, rules: dict[str, Any], domain: Domain) -> None:
        self._rules, self._domain = rules, domain
        self._checks: list[Callable[[Any], object]] = []
        self._landmarks = [
            *rules.get("in", ()),
            *rules.get("not_in", ()),
            *rules.get("example", ()),
        ]
        if "const" in rules:
            self._checks.append(partial(operator.eq, rules["const"]))
            self._landmarks.append(rules["const"])
        if "in" in rules:
            self._checks.append(self._is_in)
        if "not_in" in rules:
            self._checks.append(self._is_not_in)

    def __bool__(self) -> bool:
        return bool(self._checks)

    def broken(self, value: Any) -> int:
        return sum(not check(value) for check in self._checks)

    def candidate(self, choices: Choices) -> Any:
        if self._landmarks and choices.chance(0.5):
            return choices.pick(self._landmarks)
        return self._made(choices)

    def _made(self, choices: Choices) -> Any:
        return self._domain.draw(choices)

    def _is_in(self, value: Any) -> bool:
        return value in self._rules["in"]

    def _is_not_in(self, value: Any) -> bool:
        return value not in self._rules["not_in"]


class _Enums(ValueRules):
    def __init__(self, rules: dict[str, Any], field: FieldDescriptor) -> None:
        assert field.enum_type is not None
        super().__init__(rules, scalar_domain(field))
        self._declared, self._is_closed = (
            field.enum_type.values_by_number,
            field.enum_type.is_closed,
        )
        self._landmarks += self._declared
        if rules.get("defined_only"):
            self._checks.append(self._declared.__contains__)

    def candidate(self, choices: Choices) -> Any:
        number = super().candidate(choices)
        is_refused = self._is_closed and number not in self._declared
        return choices.pick(list(self._declared)) if is_refused else number


class _Numbers(ValueRules):
    def __init__(self, rules: dict[str, Any], domain: Domain) -> None:
        super().__init__(rules, domain)
        self._bounds = [(test, rules[n]) for n, test in (_LOWER | _UPPER).items() if n in rules]
        self._edges = [bound for _, bound in self._bounds]
        if self._bounds:
            self._checks.append(self._is_in_range)
        if rules.get("finite"):
            self._checks.append(math.isfinite)

    def _is_in_range(self, value: Any) -> bool:
        """An upper bound below the lower one means outside of the two."""
        results = [test(value, bound) for test, bound in self._bounds]
        return any(results) if self._edges[-1] < self._edges[0] else all(results)

    def _made(self, choices: Choices) -> Any:
        domain, edges = self._domain, self._edges
        if not edges or choices.chance(0.25):
            return domain.draw(choices)
        edge = choices.pick(edges)
        if isinstance(domain, Floats):
            between = edges[0] + (edges[-1] - edges[0]) * choices.below(1000) / 1000
            step = abs(edge) * 2.0**-22 or 2.0**-149
            return domain.nearest(choices.pick((edge, edge - step, edge + step, between)))
        between = min(edges) + choices.below(max(edges) - min(edges) + 1)
        near = edge + choices.below(201) - 100
        return domain.nearest(choices.pick((edge, edge - 1, edge + 1, near, between, between)))


class _Timestamps(_Numbers):
    def __init__(self, rules: dict[str, Any]) -> None:
        super().__init__(rules, _TIMES)
        if rules.get("lt_now"):
            self._checks.append(lambda value: value <= time_ns())
        if rules.get("gt_now"):
            self._checks.append(lambda value: value >= time_ns())
        if "within" in rules:
            self._checks.append(lambda value: abs(value - time_ns()) <= rules["within"])

    def _made(self, choices: Choices) -> Any:
        """Only `within` reads the clock. Half its reach leaves the message time to be used."""
        if "within" in self._rules and choices.chance(0.7):
            return time_ns() + self._rules["within"] * choices.pick((-3, -1, 1, 3)) // 2
        return choices.below(40_000) * _DAY if choices.chance(0.3) else super()._made(choices)


class _FieldMasks(ValueRules):
    def _is_in(self, value: Any) -> bool:
        return all(self._is_under(path, "in") for path in value)

    def _is_not_in(self, value: Any) -> bool:
        return not any(self._is_under(path, "not_in") for path in value)

    def _is_under(self, path: str, rule: str) -> bool:
        return any(f"{path}.".startswith(f"{listed}.") for listed in self._rules[rule])

    def candidate(self, choices: Choices) -> Any:
        masks = [each if isinstance(each, tuple) else (each,) for each in self._landmarks]
        return choices.pick([*masks, (), ("other",)])


class _Strings(ValueRules):
    """Text and bytes."""

    def __init__(self, rules: dict[str, Any], domain: Domain) -> None:
        super().__init__(rules, domain)
        self._is_text = domain is TEXT
        self._makers: list[Callable[[Choices], str]] = []
        self._lengths = [rules[name] for name in _LENGTHS | _SIZES if name in rules]
        for tests, measure in ((_LENGTHS, len), (_SIZES, lambda text: len(text.encode()))):
            for name in filter(rules.__contains__, tests):
                self._checks.append(partial(_compare, measure, tests[name], rules[name]))
        for name, holds in (
            ("prefix", lambda value: value.startswith(rules["prefix"])),
            ("suffix", lambda value: value.endswith(rules["suffix"])),
            ("contains", lambda value: rules["contains"] in value),
            ("not_contains", lambda value: rules["not_contains"] not in value),
        ):
            if name in rules:
                self._checks.append(holds)
        if "pattern" in rules:
            self._checks.append(partial(_matches, compile_pattern(rules["pattern"])))
            # protovalidate gives no verdict on bytes that are not text, so they break two rules.
            self._checks.append(partial(_matches, compile_pattern("")))
            self._makers.append(partial(self._matching, Sampler(rules["pattern"])))
        self._add_format()

    def _add_format(self) -> None:
        named = [name for name, value in self._rules.items() if value is True]
        if not self._is_text:
            for lengths in filter(None, map(BINARY_FORMATS.get, named)):
                self._checks.append(partial(_compare, len, _is_among, lengths))
                self._lengths += lengths
            return
        header = self._rules.get("well_known_regex", 0), self._rules.get("strict", True)
        for known in filter(None, (*map(FORMATS.get, named), HEADER_FORMATS.get(header))):
            self._checks.append(known.holds)
            self._makers.append(known.sample)

    def _matching(self, sampler: Sampler, choices: Choices) -> str:
        return sampler.sample(choices, min(choices.pick([3, 10, *self._lengths]), _LONGEST_STRETCH))

    def _made(self, choices: Choices) -> Any:
        value: Any
        if self._makers and choices.chance(0.8):
            text = choices.pick(self._makers)(choices)
            value = text if self._is_text else text.encode()
        else:
            value = self._domain.draw(choices)
        empty: Any = value[:0]
        filler: Any = "a" if self._is_text else b"a"
        start, middle, wrong, end = (
            self._rules.get(name, empty) if choices.chance(odds) else empty
            for name, odds in (
                ("prefix", 0.8),
                ("contains", 0.8),
                ("not_contains", 0.2),
                ("suffix", 0.8),
            )
        )
        if self._lengths and choices.chance(0.6):
            length = choices.pick(self._lengths) + choices.pick((-1, 0, 0, 1))
            room = max(0, min(length, _LONGEST_MADE) - len(start + middle + wrong + end))
            value = value[:room].ljust(room, value[-1:] if self._makers and value else filler)
        return start + value + middle + wrong + end


def _compare(measure: Callable[[Any], int], test: Any, limit: Any, value: Any) -> object:
    return test(measure(value), limit)


def _is_among(length: int, lengths: tuple[int, ...]) -> bool:
    return length in lengths


def _matches(pattern: Any, value: str | bytes) -> object:
    try:
        return pattern.search((value if isinstance(value, str) else value.decode()).encode())
    except UnicodeDecodeError:
        return False


def value_rules(options: Any, field: FieldDescriptor) -> ValueRules | None:
    """Return the rules that a `buf.validate.FieldRules` gives for a value of a field's type."""
    kind = options.WhichOneof("type")
    held = field.message_type
    if held is not None and held.well_known_name.endswith("Value") and len(held.fields) == 1:
        field = held.fields[0]
    if kind != _kind_of(field):
        return None
    rules = {
        rule.name: list(map(plain, value)) if rule.is_repeated else plain(value)
        for rule, value in options.GetField(kind).ListFields()
        if not rule.is_extension
    }
    match kind:
        case "string" | "bytes":
            return _Strings(rules, scalar_domain(field))
        case "enum":
            return _Enums(rules, field)
        case "timestamp":
            return _Timestamps(rules)
        case "duration":
            return _Numbers(rules, _TIMES)
        case "field_mask":
            return _FieldMasks(rules, TEXT)
        case "any" | "bool":
            return ValueRules(rules, TEXT if kind == "any" else scalar_domain(field))
    return _Numbers(rules, scalar_domain(field))


_KINDS = {
    getattr(FieldDescriptor, name): name.removeprefix("TYPE_").lower()
    for name in dir(FieldDescriptor)
    if name.startswith("TYPE_")
}


def _kind_of(field: FieldDescriptor) -> str:
    if field.message_type is None:
        return _KINDS[field.type]
    return field.message_type.well_known_name.replace("FieldMask", "field_mask").lower()
