"""Stand-ins for list elements that are equal when `diff` would find no difference."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cache
from math import isnan
from typing import Any, NamedTuple

from dynproto import Descriptor, DynamicMessage, FieldDescriptor
from dynproto._support.limits import DEPTH_CEILING
from dynproto._support.recursion import Nested, flatten
from dynproto.tools._messages import open_any, serialize, unknown_fields
from dynproto.tools._paths import Key, field_name, payload_name
from dynproto.tools._paths.matching import Matcher
from dynproto.tools._select import Path
from dynproto.tools._types import is_any, reachable_types, value_field
from dynproto.wire import read_records

_FLOAT_TYPES = (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE)
_END_OF_MESSAGE = None


class Rules(NamedTuple):
    """The ignored paths and list keys that apply at and below one place in a message."""

    ignored: Matcher[bool]
    keys: Matcher[str]
    anys_above: int = 0

    @property
    def is_plain(self) -> bool:
        return not (self.ignored or self.keys)

    def field(self, name: str, field: FieldDescriptor | None = None) -> "Rules":
        if self.is_plain:
            return self
        return Rules(self.ignored.field(name, field), self.keys.field(name, field), self.anys_above)

    def at(self, field: FieldDescriptor | None, *values: Any) -> "Rules":
        if self.is_plain:
            return self
        return Rules(self.ignored.at(field, *values), self.keys.at(field, *values), self.anys_above)

    def element(self, key: Key, length: int | None = None) -> "Rules":
        if self.is_plain:
            return self
        ignored, keys = self.ignored.element(key, length), self.keys.element(key, length)
        return Rules(ignored, keys, self.anys_above)

    def payload(self, *payloads: DynamicMessage) -> "Rules":
        inner = self.field(payload_name(payloads[0].DESCRIPTOR)).at(None, *payloads)
        return inner._replace(anys_above=self.anys_above + 1)

    def is_ignored(self) -> bool:
        return bool(self.ignored and self.ignored.matches())


def same_scalar(left: Any, right: Any, tolerance: float) -> bool:
    """NaN equals NaN. Without a tolerance, the two zeros differ, as they do on the wire."""
    if not isinstance(left, float):
        return bool(left == right)
    if not tolerance:
        return bool(left.hex() == right.hex())
    return bool(left == right or abs(left - right) <= tolerance or (isnan(left) and isnan(right)))


class Rough:
    """An element whose floats need only be close. `shape` is the rest of it."""

    __slots__ = ("floats", "shape", "tolerance")

    def __init__(self, shape: Hashable, floats: Iterable[float], tolerance: float) -> None:
        self.shape = shape
        self.floats = tuple(floats)
        self.tolerance = tolerance

    def __eq__(self, other: Any) -> bool:
        if self.shape != other.shape:
            return False
        for ours, theirs in zip(self.floats, other.floats, strict=True):
            if not same_scalar(ours, theirs, self.tolerance):
                return False
        return True


class Fingerprinter:
    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._bytes_suffice = cache(self._decided_by_bytes)
        self._key_path = cache(Path)

    def of_lists(
        self, field: FieldDescriptor, sides: Sequence[list[Any]], rules: Rules
    ) -> list[list[Any]]:
        """Return fingerprints that compare across the lists: all of them Rough, or all hashable."""
        if field.message_type is None:
            return [self._of_scalars(field, side) for side in sides]
        own_rules = [
            [rules.element(i, len(side)).at(field, each) for i, each in enumerate(side)]
            for side in sides
        ]
        # Bytes are the quickest fingerprint, but would not compare with any other kind.
        if self._bytes_suffice(field.message_type) and all(
            each.is_plain for side in own_rules for each in side
        ):
            return [[serialize(each, deterministic=True) for each in side] for side in sides]
        return [list(map(self._of_message, *side)) for side in zip(sides, own_rules, strict=True)]

    def _of_scalars(self, field: FieldDescriptor, values: list[Any]) -> list[Any]:
        if field.type not in _FLOAT_TYPES:
            return values
        if self._tolerance:
            return [Rough(None, (value,), self._tolerance) for value in values]
        return list(map(float.hex, values))

    def key_of(self, element: DynamicMessage, path: str) -> Hashable:
        """Return what identifies an element in a list matched by the key at `path`."""
        parts: list[Hashable] = []
        for found in self._key_path(element.DESCRIPTOR, path).find(element):
            for value in found.value if found.is_container else [found.value]:
                is_message = isinstance(value, DynamicMessage)
                parts.append(serialize(value, deterministic=True) if is_message else repr(value))
        return tuple(parts)

    def _decided_by_bytes(self, root: Descriptor) -> bool:
        """An Any's payload has many encodings, and floats within tolerance have many more."""
        for descriptor in reachable_types(root):
            fields = descriptor.all_fields
            has_floats = any(field.type in _FLOAT_TYPES for field in fields)
            if is_any(descriptor) or (self._tolerance and has_floats):
                return False
        return True

    def _of_message(self, message: DynamicMessage, rules: Rules) -> object:
        floats: list[float] = []
        shape = tuple(flatten(self._tokens(message, rules, floats)))
        return Rough(shape, floats, self._tolerance) if self._tolerance else shape

    def _tokens(
        self, message: DynamicMessage, rules: Rules, floats: list[float]
    ) -> "Nested[Hashable]":
        """Spell the message out flat, since comparing nested tuples would recurse."""
        payload = open_any(message, rules.anys_above)
        for field, held in message.ListFields():
            inner = rules.field(field_name(field), field)
            if inner.is_ignored() or (payload is not None and field.name == "value"):
                continue
            holds_messages = value_field(field).message_type is not None
            for key, value, own in self._in_order(field, held, inner):
                if holds_messages:
                    yield field.number, key
                    yield self._tokens(value, own, floats)
                elif not isinstance(value, float):
                    yield field.number, key, value
                elif self._tolerance:
                    floats.append(value)
                    yield field.number, key
                else:
                    yield field.number, key, value.hex()
        for number, values in sorted(unknown_fields(message).items()):
            if not rules.field(str(number)).is_ignored():
                yield number, *values
        if payload is not None and not (inner := rules.payload(payload)).is_ignored():
            yield self._tokens(payload, inner, floats)
        yield _END_OF_MESSAGE

    def _in_order(
        self, field: FieldDescriptor, held: Any, rules: Rules
    ) -> list[tuple[Key | None, Any, Rules]]:
        """Return the values not ignored, with their map keys, in an order that content decides."""
        entries: list[tuple[Key | None, Any, Rules]]
        if not field.is_repeated:
            entries = [(None, held, rules)]
        elif field.is_map:
            entries = [(key, held[key], rules.element(key)) for key in sorted(held, key=repr)]
        else:
            entries = [(None, value, rules.element(i, len(held))) for i, value in enumerate(held)]
            if field.message_type is not None and (paths := rules.keys.matches()):
                entries.sort(key=lambda entry: repr(self.key_of(entry[1], paths[0])))
        if rules.is_plain:
            return entries
        tested = ((key, value, own.at(value_field(field), value)) for key, value, own in entries)
        return [entry for entry in tested if not entry[2].is_ignored()]


def features(fingerprint: Any) -> Collection[Hashable]:
    """Return the parts of a message's fingerprint, to judge which messages are most alike."""
    if isinstance(fingerprint, Rough):
        return {*features(fingerprint.shape), *fingerprint.floats}
    if isinstance(fingerprint, bytes):
        records = read_records(fingerprint, max_depth=DEPTH_CEILING)
        return {fingerprint[record.start : record.end] for record in records}
    return set(fingerprint) - {_END_OF_MESSAGE}
