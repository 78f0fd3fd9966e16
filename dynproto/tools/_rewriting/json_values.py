"""What JSON and YAML share: both messages are printed as dicts, and those are compared.

So no well-known type needs a rule of its own.
"""

import json
from collections.abc import Callable, Collection, Hashable
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeAlias

from dynproto import Descriptor, DynamicMessage, FieldDescriptor, GetMessageClass, json_format
from dynproto._support.limits import DEPTH_CEILING
from dynproto.json_format._names import field_at
from dynproto.records import json_dialect
from dynproto.tools._rewriting.changes import Intent, Pairing, pair_up
from dynproto.tools._types import is_any, reachable_types

# What a value is of: a field, a message with no field, or nothing that the schema tells.
Shape: TypeAlias = FieldDescriptor | Descriptor | None

_EXACT_IN_A_DOUBLE = 2**53
_fingerprint: Callable[[Any], str] = json.JSONEncoder(sort_keys=True).encode


@lru_cache(maxsize=256)
def _two_spellings(descriptor: Descriptor) -> tuple[set[str], set[str]]:
    """Return the names in the schema, and those in JSON, of the fields that have two."""
    fields = [field for each in reachable_types(descriptor) for field in each.fields]
    own, in_json = {each.name for each in fields}, {each.json_name for each in fields}
    return own - in_json, in_json - own


class Dicts:
    """Prints messages with the spelling of names that most of a text's `keys` have."""

    def __init__(self, descriptor: Descriptor, keys: Collection[str], intent: Intent) -> None:
        self.pool, self._dialect = descriptor.file.pool, json_dialect(descriptor)
        own, in_json = _two_spellings(descriptor)
        self._has_proto_names = len(own.intersection(keys)) > len(in_json.intersection(keys))
        self._intent = intent

    def of(self, message: DynamicMessage, *, with_zeros: bool = False) -> Any:
        printed = json_format.MessageToDict(
            message,
            always_print_fields_with_no_presence=with_zeros,
            preserving_proto_field_name=self._has_proto_names,
            use_integers_for_enums=self._dialect.enums_as_numbers,
            descriptor_pool=self.pool,
            max_recursion_depth=DEPTH_CEILING,
            unknown="keep",
        )
        if self._dialect.has_hex_ids:
            return json.loads(self._dialect.from_standard(json.dumps(printed)))
        return printed

    def members(self, shape: Shape) -> "Members":
        return Members(shape, has_proto_names=self._has_proto_names)

    def zeros(self, descriptor: Descriptor | None) -> Any:
        """Return the members that are written as zero when they become unset."""
        if descriptor is None or not self._intent.write_zeros:
            return {}
        return self.of(GetMessageClass(descriptor)(), with_zeros=True)

    def pair(self, shape: Shape, old: list[Any], new: list[Any]) -> Pairing:
        parts = _parts if any(isinstance(each, dict) for each in old) else None
        left, right = list(map(_fingerprint, old)), list(map(_fingerprint, new))
        return self._intent.deletion(shape, left, right) or pair_up(left, right, None, parts)


def number_like(mark: str, value: Any, field: Shape) -> Any:
    """Spell a number as one that starts with `mark` is: in quotes or not, an enum by its number."""
    is_number = mark.isdigit() or mark == "-"
    if isinstance(field, FieldDescriptor) and isinstance(value, str | int):
        if field.enum_type is not None:
            named = field.enum_type.values_by_name.get(str(value))
            return named.number if named and is_number else value
        if field.integer_range is not None and mark in ('"', "'"):
            return str(value)
        if field.integer_range is not None and is_number:
            return int(value) if abs(int(value)) <= _EXACT_IN_A_DOUBLE else value
    return value


class Members:
    """What the keys of an object stand for."""

    def __init__(self, shape: Shape, *, has_proto_names: bool) -> None:
        self._map = shape if isinstance(shape, FieldDescriptor) and shape.is_map else None
        held = message_type(shape)
        self._inner_any = held if held and is_any(held) else None
        self.descriptor = None if held is None or held.well_known_name else held
        self._has_proto_names = has_proto_names

    def field(self, key: str) -> FieldDescriptor | None:
        return field_at(self.descriptor, key) if self.descriptor else None

    def key(self, written: str) -> str:
        """Return a key as the printer spells it."""
        if self._map and self._map.map_key and self._map.map_key.integer_range is not None:
            return str(int(Decimal(written)))
        field = self.field(written)
        if field is None or field.is_extension:
            return f"[{field.full_name}]" if field else written
        return field.name if self._has_proto_names else field.json_name

    def shape(self, key: str) -> Shape:
        return self._map.map_value if self._map else self.field(key) or self._inner_any

    def rank(self, key: str) -> Any:
        if self.descriptor is None:
            return key
        field = self.field(key)
        return field.number if field else 0 if key == "@type" else float("inf")


def message_type(shape: Shape) -> Descriptor | None:
    if isinstance(shape, FieldDescriptor):
        return None if shape.is_map else shape.message_type
    return shape


def is_same(old: Any, new: Any) -> bool:
    """To Python, 1 is true and the two zeros are one."""
    return bool(old == new) and _fingerprint(old) == _fingerprint(new)


def _parts(fingerprint: str) -> list[tuple[Hashable, Hashable]]:
    value = json.loads(fingerprint)
    members = value.items() if isinstance(value, dict) else [(None, value)]
    return [(key, _fingerprint(each)) for key, each in members]
