"""Puts one of a target's constants near another, since nested conditions test nearby fields."""

from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import Values
from dynproto.fuzz._generation.domains import Domain
from dynproto.fuzz._generation.places import Place

_MOST_MESSAGES = 200
_DESCENT_SHARE = 0.5


def plant(root: Place, constants: Values, builder: Builder) -> None:
    choices, places = builder.choices, [root]
    for place in places:
        if len(places) < _MOST_MESSAGES and not place.shape.is_atomic:
            places += place.children(builder.plan)
    near = [place for place in places if _holds_one(place, constants)]
    place = choices.pick(near if near and choices.chance(0.8) else places)
    while not place.shape.is_atomic and choices.chance(_DESCENT_SHARE):
        ways = [m for m in place.shape.members if m.shape and m.height <= place.room]
        if not ways:
            break
        place = builder.new_spot(place, choices.pick(ways)).enter()
        builder.require(place)
    fitting = [
        (member, member.kind)
        for member in place.shape.members
        if isinstance(member.kind, Domain) and constants.get(member.kind.python_type)
    ]
    if fitting and not place.shape.is_atomic:
        member, domain = choices.pick(fitting)
        value = domain.nearest(choices.pick(constants[domain.python_type]))
        builder.new_spot(place, member).set(value)
    place.commit()


def _holds_one(place: Place, constants: Values) -> bool:
    values = (value for _, value in place.message.ListFields())
    return any(value in constants.get(type(value), ()) for value in values)
