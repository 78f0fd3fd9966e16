"""Mixes two messages of one type, field by field."""

from typing import Any

from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.places import Place, Spot, assignable, keys_of
from dynproto.fuzz._generation.plan import Member, Plan


def cross(target: Place, donor: Place, plan: Plan, choices: Choices) -> None:
    """Bring some of the donor's values into the target. No value is invented."""
    if target.shape.is_atomic:
        ours, theirs = target.payload(plan), donor.payload(plan)
        if ours and theirs and ours.shape is theirs.shape and ours.room >= 0:
            cross(ours, theirs, plan, choices)
            ours.repack()
        elif choices.chance(0.5):
            target.message.CopyFrom(donor.message)
        return
    for field, value in donor.message.ListFields():
        member = plan.member(field)
        if member.height > target.room:
            continue
        if member.is_list:
            _cross_lists(target, donor, member, plan, choices)
            continue
        for key in keys_of(member, value):
            _cross_values(Spot(target, member, key), Spot(donor, member, key), plan, choices)


def _cross_values(target: Spot, donor: Spot, plan: Plan, choices: Choices) -> None:
    if target.member.shape is not None and _is_set(target) and choices.chance(0.8):
        cross(target.enter(), donor.enter(), plan, choices)
    elif choices.chance(0.5):
        target.set(assignable(donor.member, donor.get()))


def _is_set(spot: Spot) -> Any:
    message, field = spot.place.message, spot.member.field
    if spot.key is None:
        return message.HasField(field)
    return spot.member.is_list or spot.key in message.GetField(field)


def _cross_lists(target: Place, donor: Place, member: Member, plan: Plan, choices: Choices) -> None:
    """Cross one element of each list, or replace a run of the target's by a run of the donor's."""
    ours, theirs = target.message.GetField(member.field), donor.message.GetField(member.field)
    if ours and choices.chance(0.3):
        first = Spot(target, member, choices.below(len(ours)))
        _cross_values(first, Spot(donor, member, choices.below(len(theirs))), plan, choices)
    elif choices.chance(0.75):
        start = choices.below(len(theirs))
        run = theirs[start : start + 1 + choices.below(len(theirs) - start)]
        cut = choices.below(len(ours) + 1)
        tail = ours[cut + choices.below(len(ours) - cut + 1) :]
        del ours[cut:]
        ours.extend([assignable(member, value) for value in (*run, *tail)])
