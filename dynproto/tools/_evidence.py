"""How strongly a payload's profile speaks for a message type, in bits.

Evidence is the log of how much likelier the profile is if the payload has this type than if it
has some type that we do not know. Each field counts once however often it occurs, since its
occurrences are far from independent. The weights are rough odds, not fitted to any data.
"""

from collections.abc import Iterable
from functools import cache
from math import comb, log2

from attrs import define

from dynproto import Descriptor, FieldDescriptor, wire
from dynproto.tools._encoding import (
    ITEM_GROUP,
    accepts,
    fields_by_number,
    is_message_set,
    type_name,
    wire_type_of,
)
from dynproto.tools._messages import parse_or_none
from dynproto.tools._paths import field_name
from dynproto.tools._profile import Profile, Slot, look_like_floats

_F = FieldDescriptor
_LEVELS = 12

# A field's kind (number, text, message...) is one of about four, and the type foretold it.
_RIGHT_KIND = 2.0
# A small extra that the type foretold: that the field repeats, or the range of an enum or bool.
_FORETOLD = 1.5
# Legal, and done now and then: text in `bytes`, packing that is not the declared one.
_UNUSUAL = -2.0
# Schemas grow, so a payload may have a field that this version of its type lacks.
_UNDECLARED = -3.0
# Legal, but hardly ever written: a singular field twice, a number outside its type's range.
_IMPLAUSIBLE = -8.0
# The bytes do not parse as the type, so either it is wrong or they are damaged.
_MALFORMED = -16.0

_INT32_NEGATIVES = 2**64 - 2**31
# Past this, a varint is almost always a small negative number.
_HUGE = 2**63


@define
class Evidence:
    """`doubt` is the strongest objection, which concerns the field at `doubt_path`."""

    bits: float = 0.0
    known: int = 0
    unknown: int = 0
    is_malformed: bool = False
    doubt: str = ""
    doubt_path: str = ""
    doubt_bits: float = 0.0

    def object_to(self, bits: float, path: str, doubt: str) -> None:
        self.bits += bits
        self.is_malformed |= bits == _MALFORMED
        if bits < self.doubt_bits:
            self.doubt, self.doubt_path, self.doubt_bits = doubt, path, bits

    def include(self, name: str, inner: "Evidence") -> None:
        self.bits += inner.bits
        self.known += inner.known
        self.unknown += inner.unknown
        self.is_malformed |= inner.is_malformed
        if inner.doubt_bits < self.doubt_bits:
            self.doubt, self.doubt_bits = inner.doubt, inner.doubt_bits
            self.doubt_path = f"{name}.{inner.doubt_path}".rstrip(".")


class Weigher:
    """Weighs types against profiles, remembering the answers for types that others contain."""

    def __init__(self) -> None:
        self.weigh = cache(self._weigh)
        self._fields = cache(fields_by_number)

    def _weigh(self, profile: Profile, descriptor: Descriptor, level: int = 0) -> Evidence:
        evidence = Evidence()
        if profile.is_damaged:
            evidence.object_to(_MALFORMED, "", "is not a whole message")
        fields = self._fields(descriptor)
        present = set()
        for slot in profile.slots.values():
            field = fields.get(slot.number)
            if field is not None and accepts(field, slot.wire_type):
                present.add(slot.number)
                evidence.known += 1
                _weigh_count(evidence, field, slot)
                self._weigh_values(evidence, field, slot, level)
            else:
                _weigh_stranger(evidence, descriptor, field, slot)
        if profile.slots:
            evidence.bits += _bits_of_any_numbers(present) - _bits_of_subset(present, len(fields))
        if not profile.is_damaged:
            _weigh_required(evidence, fields.values(), profile)
        return evidence

    def _weigh_values(self, evidence: Evidence, field: _F, slot: Slot, level: int) -> None:
        name = field_name(field)
        evidence.bits += _RIGHT_KIND
        if field.message_type is not None:
            if level < _LEVELS:
                evidence.include(name, self.weigh(slot.content, field.message_type, level + 1))
        elif field.type == _F.TYPE_STRING:
            if not slot.is_text:
                bits = _IMPLAUSIBLE if slot.is_utf8 or _takes_any_bytes(field) else _MALFORMED
                evidence.object_to(bits, name, "is not text")
        elif field.type == _F.TYPE_BYTES:
            # `bytes` takes anything, so it foretells only what is neither text nor a message.
            if slot.is_text or not slot.content.is_damaged:
                evidence.bits += _UNUSUAL
        else:
            _weigh_numbers(evidence, field, slot)


def _takes_any_bytes(field: _F) -> bool:
    """Tell whether a string field is one that parsers do not check for UTF-8."""
    return (
        parse_or_none(field.containing_type, wire.encode_record(field.number, b"\xff")) is not None
    )


def _bits_of_any_numbers(numbers: set[int]) -> float:
    """The cost of naming field numbers with no schema: a bit each, and a gamma code of the gaps."""
    ordered = sorted(numbers)
    steps = (high - low for low, high in zip([0, *ordered], ordered, strict=False))
    return sum(2 + 2 * log2(step) for step in steps)


def _bits_of_subset(numbers: set[int], declared: int) -> float:
    """The cost of naming them among the declared ones, which favours types that are well used."""
    return log2((declared + 1) * comb(declared, len(numbers)))


def _weigh_stranger(
    evidence: Evidence, descriptor: Descriptor, field: _F | None, slot: Slot
) -> None:
    if (slot.number, slot.wire_type) == (ITEM_GROUP, wire.START_GROUP) and is_message_set(
        descriptor
    ):
        evidence.known += 1
        evidence.bits += -_IMPLAUSIBLE
        return
    evidence.unknown += 1
    if field is not None:
        evidence.object_to(_IMPLAUSIBLE, field_name(field), f"is not encoded as {type_name(field)}")
    else:
        expected = any(start <= slot.number < end for start, end in descriptor.extension_ranges)
        evidence.object_to(
            _UNUSUAL if expected else _UNDECLARED, str(slot.number), "is not declared"
        )


def _weigh_count(evidence: Evidence, field: _F, slot: Slot) -> None:
    if slot.repeats and field.is_repeated:
        evidence.bits += _FORETOLD
    elif slot.repeats:
        evidence.object_to(_IMPLAUSIBLE, field_name(field), "occurs more than once")
    elif field.is_repeated and not field.is_packed:
        # A list that always has one element is less and less likely to be a list.
        evidence.bits += max(_UNUSUAL, -log2(1 + slot.instances))


def _weigh_required(evidence: Evidence, fields: Iterable[_F], profile: Profile) -> None:
    for field in fields:
        if field.is_required:
            slot = profile.slots.get((field.number, wire_type_of(field)))
            if slot is None or slot.instances < profile.instances:
                evidence.object_to(_IMPLAUSIBLE, field_name(field), "is required but missing")


def _weigh_numbers(evidence: Evidence, field: _F, slot: Slot) -> None:
    name, own_wire_type = field_name(field), wire_type_of(field)
    values = slot.numbers(own_wire_type)
    if values is None:
        evidence.object_to(_MALFORMED, name, f"is not packed {type_name(field)}")
        return
    is_packed = slot.wire_type != own_wire_type
    if field.is_repeated and is_packed != field.is_packed:
        evidence.object_to(_UNUSUAL, name, "is packed" if is_packed else "is not packed")
    if is_packed and own_wire_type == wire.VARINT and not slot.is_empty:
        # Text, and most messages, are also a series of varints.
        evidence.bits += _UNUSUAL * (slot.is_text + (not slot.content.is_damaged))
    if 0 in values and not (field.has_presence or field.is_repeated):
        evidence.object_to(_UNUSUAL, name, "holds a zero that need not be written")
    if own_wire_type != wire.VARINT:
        if look_like_floats(values, own_wire_type) != (
            field.type in (_F.TYPE_FLOAT, _F.TYPE_DOUBLE)
        ):
            evidence.object_to(_UNUSUAL, name, f"does not look like {type_name(field)}")
    elif field.enum_type is not None:
        declared = {member.number % 2**64 for member in field.enum_type.values}
        if values <= declared:
            evidence.bits += _FORETOLD
        elif declared:
            # A newer version may have added a few values, which would follow the known ones.
            is_near = max(values - declared) <= 2 * (max(declared) + 2)
            evidence.object_to(
                _UNDECLARED if is_near else _IMPLAUSIBLE, name, "has undeclared values"
            )
    elif not all(_in_range(field.type, value) for value in values):
        evidence.object_to(_IMPLAUSIBLE, name, f"has values unlikely for {type_name(field)}")
    elif field.type == _F.TYPE_BOOL:
        evidence.bits += _FORETOLD


def _in_range(field_type: int, value: int) -> bool:
    if field_type == _F.TYPE_BOOL:
        return value <= 1
    if field_type == _F.TYPE_INT32:
        return value < 2**31 or value >= _INT32_NEGATIVES
    if field_type in (_F.TYPE_UINT32, _F.TYPE_SINT32):
        return value < 2**32
    return field_type != _F.TYPE_SINT64 or value < _HUGE
