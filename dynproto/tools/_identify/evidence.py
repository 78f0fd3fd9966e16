"""How strongly a payload's profile speaks for a message type, in bits.

Evidence is the log of how much likelier the profile is if the payload has this type than if it
has some type that we do not know. Each field counts once however often it occurs, since its
occurrences are far from independent. The weights are rough odds, the same for every schema.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from math import comb, log2

from attrs import define

from dynproto import Descriptor, FieldDescriptor, OneofDescriptor, wire
from dynproto.tools._identify.profile import Profile, Slot, look_like_floats
from dynproto.tools._paths import field_name
from dynproto.tools._types import accepts, fields_by_number, type_name

_F = FieldDescriptor
_LEVELS = 12
# A payload of this many bytes, with more than a few different values, is no accident.
_LONG = 32
_FEW = 8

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

    @property
    def is_clean(self) -> bool:
        """Tell whether the type takes every field, and nothing worse than unusual was seen."""
        return not self.unknown and self.doubt_bits >= _UNUSUAL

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
        # Data that stops short is as likely with this type as with any other.
        evidence.is_malformed |= profile.is_cut_off
        fields = self._fields(descriptor)
        present: dict[_F, Slot] = {}
        for slot in profile.slots.values():
            field = fields.get(slot.number)
            if field is not None and accepts(field, slot.wire_type):
                present[field] = slot
                evidence.known += 1
                _weigh_count(evidence, field, slot)
                self._weigh_values(evidence, field, slot, level)
            else:
                _weigh_stranger(evidence, descriptor, field, slot, slot.size / profile.size)
        if profile.slots:
            numbers = {field.number for field in present}
            evidence.bits += _bits_of_any_numbers(numbers) - _bits_of_subset(numbers, len(fields))
        _weigh_oneofs(evidence, present, profile.instances)
        if not (profile.is_damaged or profile.is_cut_off):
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
                bits = _IMPLAUSIBLE if slot.is_utf8 or not field.checks_utf8 else _MALFORMED
                evidence.object_to(bits, name, "is not text")
        elif field.type == _F.TYPE_BYTES:
            # `bytes` takes anything, so it foretells only what is neither text nor a message.
            if slot.is_text or not slot.content.is_damaged:
                evidence.bits += _UNUSUAL
            elif slot.longest >= _LONG:
                evidence.bits += _FORETOLD
        else:
            _weigh_numbers(evidence, field, slot)


def _bits_of_any_numbers(numbers: set[int]) -> float:
    """The cost of naming field numbers with no schema: a bit each, and a gamma code of the gaps."""
    ordered = sorted(numbers)
    steps = (high - low for low, high in zip([0, *ordered], ordered, strict=False))
    return sum(2 + 2 * log2(step) for step in steps)


def _bits_of_subset(numbers: set[int], declared: int) -> float:
    """The cost of naming them among the declared ones, which favours types that are well used."""
    return log2((declared + 1) * comb(declared, len(numbers)))


def _weigh_stranger(
    evidence: Evidence, descriptor: Descriptor, field: _F | None, slot: Slot, share: float
) -> None:
    """Weigh records that the type does not take, which are `share` of their message's bytes."""
    is_item = (slot.number, slot.wire_type) == wire.MESSAGE_SET_ITEM
    if is_item and descriptor.is_message_set:
        evidence.known += 1
        evidence.bits += -_IMPLAUSIBLE
        return
    evidence.unknown += 1
    if field is not None:
        evidence.object_to(_IMPLAUSIBLE, field_name(field), f"is not encoded as {type_name(field)}")
    elif any(start <= slot.number < end for start, end in descriptor.extension_ranges):
        evidence.object_to(_UNUSUAL, str(slot.number), "is an extension that the pool lacks")
    else:
        # What a later version adds is seldom the bulk of a message.
        evidence.object_to(_UNDECLARED * (1 + share**2), str(slot.number), "is not declared")


def _weigh_count(evidence: Evidence, field: _F, slot: Slot) -> None:
    is_packed = slot.wire_type != field.wire_type
    if slot.repeats and field.is_repeated and not is_packed:
        evidence.bits += _FORETOLD
    elif slot.repeats:
        bits = _UNUSUAL if is_packed else _IMPLAUSIBLE
        evidence.object_to(bits, field_name(field), "occurs more than once")
    elif field.is_repeated and not is_packed:
        # A list that always has one element is less and less likely to be a list.
        evidence.bits += max(_UNUSUAL, -log2(1 + slot.instances))


def _weigh_oneofs(evidence: Evidence, present: dict[_F, Slot], instances: int) -> None:
    uses: Counter[OneofDescriptor] = Counter()
    for field, slot in present.items():
        if (oneof := field.containing_oneof) is not None:
            uses[oneof] += slot.instances
    for oneof, count in uses.items():
        if count > instances:
            evidence.object_to(_IMPLAUSIBLE, oneof.name, "is a oneof, but has several values")
        elif len(oneof.fields) > 1:
            evidence.bits += _FORETOLD


def _weigh_required(evidence: Evidence, fields: Iterable[_F], profile: Profile) -> None:
    for field in fields:
        if field.is_required:
            slot = profile.slots.get((field.number, field.wire_type))
            if slot is None or slot.instances < profile.instances:
                evidence.object_to(_IMPLAUSIBLE, field_name(field), "is required but missing")


def _weigh_numbers(evidence: Evidence, field: _F, slot: Slot) -> None:
    name, own_wire_type = field_name(field), field.wire_type
    values = slot.numbers(own_wire_type)
    if values is None:
        evidence.object_to(_MALFORMED, name, f"is not packed {type_name(field)}")
        return
    is_packed = slot.wire_type != own_wire_type
    if field.is_repeated and is_packed != field.is_packed:
        evidence.object_to(_UNUSUAL, name, "is packed" if is_packed else "is not packed")
    if is_packed and slot.longest and (slot.is_text or not slot.content.is_damaged):
        # Text and messages often pass for numbers; many numbers seldom pass for either.
        bits = _IMPLAUSIBLE if slot.longest >= _LONG and len(values) > _FEW else _UNUSUAL
        evidence.object_to(bits, name, f"looks like {'text' if slot.is_text else 'a message'}")
    if 0 in values and not (field.has_presence or field.is_repeated):
        evidence.object_to(_UNUSUAL, name, "holds a zero that need not be written")
    if own_wire_type == wire.VARINT:
        _weigh_varints(evidence, field, values, len(slot.samples))
    elif any(values):
        is_float = field.type in (_F.TYPE_FLOAT, _F.TYPE_DOUBLE)
        if look_like_floats(values, own_wire_type) != is_float:
            bits = _IMPLAUSIBLE if is_packed and slot.longest >= _LONG else _UNUSUAL
            evidence.object_to(bits, name, f"does not look like {type_name(field)}")
        else:
            evidence.bits += _FORETOLD


def _weigh_varints(evidence: Evidence, field: _F, values: frozenset[int], count: int) -> None:
    name = field_name(field)
    # Most numbers are small, so one that fits an enum or a bool says little.
    foretold = _FORETOLD * min(count, 3) / 3
    if field.enum_type is not None:
        declared = {member.number % 2**64 for member in field.enum_type.values}
        if values <= declared:
            evidence.bits += foretold
        elif declared:
            # A newer version may have added a few values, which would follow the known ones.
            highest = max(member.number for member in field.enum_type.values)
            is_near = max(values - declared) <= 2 * (highest + 2)
            bits = _UNDECLARED if is_near else _IMPLAUSIBLE
            evidence.object_to(bits, name, "has undeclared values")
    elif not all(_is_likely(field, value) for value in values):
        evidence.object_to(_IMPLAUSIBLE, name, f"has values unlikely for {type_name(field)}")
    elif field.type == _F.TYPE_BOOL:
        evidence.bits += foretold


def _is_likely(field: _F, varint: int) -> bool:
    room = field.integer_range
    if room is None:
        return varint <= 1
    if field.type in (_F.TYPE_SINT32, _F.TYPE_SINT64):
        return varint < _HUGE and wire.zigzag_decode(varint) in room
    return varint in room or varint - 2**64 in room
