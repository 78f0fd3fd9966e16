"""The JSON Schema of one scalar, under protovalidate's standard rules.

A rule that JSON Schema cannot state is left out, so a valid message is never refused.
"""

from base64 import b64encode
from math import inf, isfinite
from operator import ge, gt, le, lt
from typing import Any, NamedTuple, TypeAlias

from dynproto._support.floats import shortest_float32
from dynproto._support.patterns import compile_re2
from dynproto.descriptor import FieldDescriptor
from dynproto.schema._export import json_patterns as patterns

Schema: TypeAlias = dict[str, Any]
# The fields that are set in a message of rules, by their names.
Rules: TypeAlias = dict[str, Any]

_NAMED_REALS = {"NaN": float("nan"), "Infinity": inf, "-Infinity": -inf}
_LARGEST_FLOAT = 3.4028235e38
_BOUNDS = {
    "gt": ("exclusiveMinimum", gt),
    "gte": ("minimum", ge),
    "lt": ("exclusiveMaximum", lt),
    "lte": ("maximum", le),
}
_FORMATS = {"uri_ref": "uri-reference"} | {
    name: name for name in ("email", "hostname", "ipv4", "ipv6", "uri", "uuid")
}
_NEVER_EMPTY = (*_FORMATS.keys() - {"uri_ref"}, "ip", "address", "tuuid", "ulid", "host_and_port")


class Scalar(NamedTuple):
    """`takes_zero` is false if the rules are sure to refuse what an absent field stands for."""

    schema: Schema
    takes_zero: bool


def rules_in(message: Any) -> Rules:
    fields = () if message is None else message.ListFields()
    return {field.name: value for field, value in fields if not field.is_extension}


def all_of(*schemas: Schema) -> Schema:
    """Join schemas into one, with `allOf` only where keywords clash."""
    joined: Schema = {}
    for each in schemas:
        if joined.keys().isdisjoint(each):
            joined |= each
        else:
            joined["allOf"] = [*joined.get("allOf", ()), each]
    return joined


def scalar(field: FieldDescriptor, rules: Rules, *, is_key: bool = False) -> Scalar:
    if field.enum_type is not None:
        return _enum(field, rules)
    if field.integer_range is not None:
        return _integer(field, rules, is_key)
    if field.type == field.TYPE_STRING:
        return _string(rules)
    if field.type == field.TYPE_BYTES:
        return _bytes(rules)
    if field.type != field.TYPE_BOOL:
        return _real(field, rules)
    if is_key:
        return Scalar({"enum": [str(e).lower() for e in (False, True) if _passes(e, rules)]}, True)
    return Scalar({"type": "boolean"} | _listed(rules, lambda each: [each]), _passes(False, rules))


def _bounds(rules: Rules) -> list[Rules]:
    """Return the ranges of which a value must be in one. A reversed range excludes its inside."""
    given = {name: rules[name] for name in _BOUNDS if name in rules}
    limits = list(given.values())
    is_reversed = len(limits) == 2 and limits[0] > limits[1]
    return [{name: limit} for name, limit in given.items()] if is_reversed else [given]


def _passes(value: Any, rules: Rules) -> bool:
    """Judge by the rules that name values or bounds."""
    is_listed = "const" not in rules or value == rules["const"]
    is_listed = is_listed and ("in" not in rules or any(value == each for each in rules["in"]))
    is_barred = any(value == each for each in rules.get("not_in", ()))
    is_within = any(
        all(_BOUNDS[name][1](value, limit) for name, limit in each.items())
        for each in _bounds(rules)
    )
    return is_listed and is_within and not is_barred


def _listed(rules: Rules, spellings: Any) -> Schema:
    def spelt(values: Any) -> list[Any]:
        return list(dict.fromkeys(each for value in values for each in spellings(value)))

    if "const" in rules or "in" in rules:
        allowed = [rules["const"]] if "const" in rules else rules["in"]
        return {"enum": spelt(each for each in allowed if _passes(each, rules))}
    return {"not": {"enum": spelt(rules["not_in"])}} if "not_in" in rules else {}


def _any_of(schemas: list[Schema]) -> Schema:
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def _integer(field: FieldDescriptor, rules: Rules, is_key: bool) -> Scalar:
    """A key is a string, and an integer of 64 bits may be one."""
    whole: Any = field.integer_range
    is_wide = whole[-1] > 2**32
    ranges = []
    for each in _bounds(rules):
        low = each.get("gte", each.get("gt", whole[0] - 1) + 1)
        high = each.get("lte", each.get("lt", whole[-1] + 1) - 1)
        as_number = {} if is_key else {"minimum": low, "maximum": high}
        ranges.append(
            as_number | ({"pattern": patterns.integers(low, high)} if is_key or is_wide else {})
        )
    kind = "string" if is_key else ["integer", "string"] if is_wide else "integer"
    listed = _listed(rules, lambda each: [each, str(each)] if is_key or is_wide else [each])
    return Scalar({"type": kind} | _any_of(ranges) | listed, _passes(0, rules))


def _real(field: FieldDescriptor, rules: Rules) -> Scalar:
    is_float = field.type == field.TYPE_FLOAT

    def spellings(value: float) -> list[float]:
        return [] if not isfinite(value) else [shortest_float32(value) if is_float else value]

    ranges = [
        {_BOUNDS[name][0]: spelt for name, limit in each.items() for spelt in spellings(limit)}
        for each in _bounds(rules)
    ]
    number = {"type": "number"} | _any_of(ranges) | _listed(rules, spellings)
    for keyword, limit in (("minimum", -_LARGEST_FLOAT), ("maximum", _LARGEST_FLOAT)):
        number = {**number, keyword: number.get(keyword, limit)} if is_float else number
    named = [name for name, value in _NAMED_REALS.items() if _passes(value, rules)]
    has_names = named and not rules.get("finite")
    return Scalar(
        _any_of([number, {"enum": named}] if has_names else [number]), _passes(0.0, rules)
    )


def _enum(field: FieldDescriptor, rules: Rules) -> Scalar:
    enum: Any = field.enum_type
    members = [each for each in enum.values if _passes(each.number, rules)]
    names = [*dict.fromkeys(name for each in members for name in (each.json_name, each.name))]
    if enum.full_name == "google.protobuf.NullValue" and members:
        names.append(None)
    is_closed = enum.is_closed or rules.get("defined_only")
    if is_closed:
        return Scalar(
            {"enum": [*names, *dict.fromkeys(e.number for e in members)]}, _passes(0, rules)
        )
    numbers = {"type": "integer", "minimum": -(2**31), "maximum": 2**31 - 1}
    choices = [{"enum": names}, numbers | _listed(rules, lambda each: [each])]
    return Scalar({"anyOf": choices}, _passes(0, rules))


def _lengths(least: int, most: float) -> Schema:
    return ({"minLength": least} if least else {}) | ({"maxLength": most} if most < inf else {})


def _string(rules: Rules) -> Scalar:
    least_bytes = rules.get("len_bytes") or rules.get("min_bytes", 0)
    least = max(rules.get("len") or rules.get("min_len", 0), -(-least_bytes // 4))
    most = min(rules.get(name, inf) for name in ("len", "max_len", "len_bytes", "max_bytes"))
    parts = [{"type": "string"} | _lengths(least, most) | _listed(rules, lambda each: [each])]
    if "pattern" in rules and patterns.is_portable(rules["pattern"]):
        parts.append({"pattern": rules["pattern"]})
    for name, shape in (("prefix", "^{}"), ("suffix", "{}$"), ("contains", "{}")):
        if rules.get(name):
            parts.append({"pattern": shape.format(patterns.literal(rules[name]))})
    if "not_contains" in rules:
        parts.append({"not": {"pattern": patterns.literal(rules["not_contains"])}})
    parts += [{"format": name} for rule, name in _FORMATS.items() if rules.get(rule)]
    needs_text = least or any(map(rules.get, ("prefix", "suffix", "contains", *_NEVER_EMPTY)))
    takes_zero = not needs_text and _passes("", rules) and _matches_empty(rules.get("pattern"))
    return Scalar(all_of(*parts), takes_zero)


def _matches_empty(pattern: str | None) -> bool:
    if pattern is None or not patterns.is_portable(pattern):
        return True
    try:
        return compile_re2(pattern.encode()).search(b"") is not None
    except ValueError:
        return True


def _bytes(rules: Rules) -> Scalar:
    least = rules.get("len") or rules.get("min_len", 0)
    most = rules.get("len", rules.get("max_len"))
    lengths = _lengths(-(-4 * least // 3), inf if most is None else 4 * -(-most // 3))
    listed = _listed(rules, lambda each: [b64encode(each).decode()])
    schema = {"type": "string", "contentEncoding": "base64", "pattern": patterns.BASE64}
    needs_bytes = least or any(map(rules.get, ("prefix", "suffix", "contains", *_NEVER_EMPTY)))
    return Scalar(schema | lengths | listed, not needs_bytes and _passes(b"", rules))
