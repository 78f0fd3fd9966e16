"""Reserved numbers and names, which keep the data of removed fields from being misread."""

from collections.abc import Iterator

from dynproto import Descriptor, EnumDescriptor, EnumValueDescriptor, FieldDescriptor
from dynproto.tools._compat.findings import Finding
from dynproto.tools._compat.witnesses import encode_field, one_record

_Member = FieldDescriptor | EnumValueDescriptor
_Type = Descriptor | EnumDescriptor


def compare_reservations(
    old: _Type, new: _Type, user: FieldDescriptor | None, *, json: bool, require_reserved: bool
) -> Iterator[Finding]:
    """For enums, `user` is a field of the old one, if there is any."""
    successors = _members(new)
    for member in successors:
        if _is_reserved(old, member.number):
            reason = f"{member.name} reuses the reserved number {member.number}"
            reason += ", so stored data is read as it"
            yield _about("reserved", member, user, reason, member)
        elif json and member.name in old.reserved_names:
            reason = f"{member.name} reuses a reserved name, so stored JSON is read as it"
            yield _about("reserved", member, user, reason, member)
    in_use = [(member.number, member.number + 1) for member in successors]
    if freed := _without(old.reserved_ranges, [*new.reserved_ranges, *in_use]):
        spans = ", ".join(
            str(start) if end - start == 1 else f"{start} to {end - 1}" for start, end in freed
        )
        reason = f"{new.name} no longer reserves {spans}, so nothing prevents a reuse"
        yield Finding("reserved", user, reason, None, new)
    names = {member.name for member in successors}
    if json and (dropped := sorted(set(old.reserved_names) - set(new.reserved_names) - names)):
        reason = f"{new.name} no longer reserves the name {', '.join(dropped)}"
        yield Finding("reserved", user, reason, None, new)
    if require_reserved:
        yield from _unreserved(old, new, user, json=json)


def _unreserved(
    old: _Type, new: _Type, user: FieldDescriptor | None, *, json: bool
) -> Iterator[Finding]:
    numbers = {member.number for member in _members(new)}
    for member in _members(old):
        if member.number in numbers:
            continue
        loose = [] if _is_reserved(new, member.number) else [f"the number {member.number}"]
        loose += ["its name"] * (json and member.name not in new.reserved_names)
        if loose:
            reason = f"{member.name} was removed without reserving {' and '.join(loose)}"
            yield _about("unreserved", member, user, reason, new)


def _members(holder: _Type) -> list[_Member]:
    return list(holder.fields) if isinstance(holder, Descriptor) else list(holder.values)


def _is_reserved(holder: _Type, number: int) -> bool:
    return any(start <= number < end for start, end in holder.reserved_ranges)


def _about(
    rule: str, member: _Member, user: FieldDescriptor | None, reason: str, element: object
) -> Finding:
    if isinstance(member, FieldDescriptor):
        return Finding(rule, member, reason, one_record(member), element)
    return Finding(rule, user, reason, encode_field(user, member.number) if user else None, element)


def _without(ranges: list[tuple[int, int]], holes: list[tuple[int, int]]) -> list[tuple[int, int]]:
    left, ordered = [], sorted(holes) if ranges else []
    for start, end in sorted(ranges):
        for hole_start, hole_end in ordered:
            if hole_start < end and start < hole_end:
                left += [(start, hole_start)] * (start < hole_start)
                start = hole_end
        left += [(start, end)] * (start < end)
    return left
