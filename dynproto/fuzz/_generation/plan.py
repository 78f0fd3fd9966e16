"""What the kit works out once about each type: its fields, their depth, how often to pick each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import Any

from dynproto import Descriptor, EnumDescriptor, FieldDescriptor, GetMessageClass
from dynproto.fuzz._generation.domains import FINITE_DOUBLE, Domain, EnumNumbers, scalar_domain
from dynproto.fuzz._generation.message_classes import Types

# The height of a type that requires itself, and so has no finite initialized message.
ENDLESS = 10**6
# How many fields a new child gets, on average. It is what evens out deep and shallow fields.
FIELDS_PER_CHILD = 1.8
_WEIGHT_UNIT = 2

# Their fields are legal only together, so one is replaced whole and never edited.
_ATOMIC = ("Any", "Duration", "FieldMask", "Timestamp")


class Shape:
    """A message type."""

    def __init__(self, descriptor: Descriptor) -> None:
        self.descriptor = descriptor
        self.well_known = descriptor.well_known_name
        self.is_atomic = self.well_known in _ATOMIC
        self.members: list[Member] = []
        self.required: list[Member] = []
        self.by_kind: dict[Domain | Shape, list[Member]] = defaultdict(list)
        self.running_weights: list[int] = []
        self.height = 0  # the levels that its required fields take

    @cached_property
    def message_class(self) -> Any:
        return GetMessageClass(self.descriptor)


class Member:
    """A field or extension. `kind` describes one value: for a list or map, one element."""

    def __init__(self, field: FieldDescriptor, kind: Domain | Shape, keys: Domain | None) -> None:
        self.field = field
        self.kind = kind
        self.shape = kind if isinstance(kind, Shape) else None
        self.keys = keys
        self.is_repeated = field.is_repeated
        self.is_list = field.is_repeated and keys is None
        # As on the wire, a map's entry is a level of its own.
        self.levels = (self.shape is not None) + (keys is not None)

    @property
    def height(self) -> int:
        """The levels that the smallest value takes."""
        return self.levels + (self.shape.height if self.shape else 0)


class Plan:
    """The shapes of a root type and of all that it can hold."""

    def __init__(self, message_type: Any) -> None:
        self.types = Types(message_type)
        self.has_any = False
        self._shapes: dict[Descriptor, Shape] = {}
        self._members: dict[FieldDescriptor, Member] = {}
        self._enums: dict[EnumDescriptor, Domain] = {}
        self.root = self.shape(self.types.root)

    def shape(self, descriptor: Descriptor) -> Shape:
        if descriptor not in self._shapes:
            self._explore(descriptor)
        return self._shapes[descriptor]

    def member(self, field: FieldDescriptor) -> Member:
        try:
            return self._members[field]
        except KeyError:  # an extension that joined the pool after its type was explored
            if (held := _value_field(field).message_type) is not None:
                self.shape(held)
            return self._add_member(field)

    @property
    def fields(self) -> list[FieldDescriptor]:
        """The fields of every type met so far."""
        return list(self._members)

    def favour(self, members: Iterable[Member]) -> None:
        """Give each list and map among these about a third of the picks in its message."""
        for member in dict.fromkeys(members):
            assert member.field.containing_type is not None
            shape = self.shape(member.field.containing_type)
            if member.is_repeated and member.height < ENDLESS:
                weights, start = shape.running_weights, shape.members.index(member)
                weights[start:] = [weight + weights[-1] // 2 for weight in weights[start:]]

    def payload_shape(self, type_url: str) -> Shape | None:
        descriptor = self.types.for_url(type_url)
        return None if descriptor is None else self.shape(descriptor)

    @cached_property
    def payload_types(self) -> list[Descriptor]:
        """What a new Any may hold: the types of the root's file, then those of its imports."""
        files = [self.types.root.file]
        found: list[Descriptor] = []
        for file in files:
            files += [each for each in file.dependencies if each not in files]
            found += file.message_types_by_name.values()
        for descriptor in found:
            found += [each for each in descriptor.nested_types if not each.is_map_entry]
        return found

    def _explore(self, descriptor: Descriptor) -> None:
        """Add shapes breadth first, noting the field through which each is first reached."""
        found = [self._add_shape(descriptor)]
        gateways: set[FieldDescriptor] = set()
        for shape in found:
            for field in (*shape.descriptor.fields, *self.types.extensions(shape.descriptor)):
                held = _value_field(field).message_type
                if held is not None and held not in self._shapes:
                    found.append(self._add_shape(held))
                    gateways.add(field)
                member = self._add_member(field, finite=shape.well_known == "Value")
                shape.members.append(member)
                shape.by_kind[member.kind].append(member)
            shape.required = [member for member in shape.members if member.field.is_required]
        _measure_heights(found)
        for shape in reversed(found):
            weights = (_weight(member, member.field in gateways) for member in shape.members)
            shape.running_weights = list(accumulate(weights))

    def _add_shape(self, descriptor: Descriptor) -> Shape:
        shape = self._shapes[descriptor] = Shape(descriptor)
        self.has_any |= shape.well_known == "Any"
        return shape

    def _add_member(self, field: FieldDescriptor, *, finite: bool = False) -> Member:
        value = _value_field(field)
        kind: Domain | Shape
        if value.message_type is not None:
            kind = self._shapes[value.message_type]
        elif value.enum_type is not None:
            if value.enum_type not in self._enums:
                self._enums[value.enum_type] = EnumNumbers(value.enum_type, scalar_domain(value))
            kind = self._enums[value.enum_type]
        elif finite and value.type == FieldDescriptor.TYPE_DOUBLE:
            kind = FINITE_DOUBLE
        else:
            kind = scalar_domain(value)
        keys = scalar_domain(field.map_key) if field.map_key else None
        member = self._members[field] = Member(field, kind, keys)
        return member


def _value_field(field: FieldDescriptor) -> FieldDescriptor:
    return field.map_value or field


def _measure_heights(shapes: list[Shape]) -> None:
    demanding = [shape for shape in reversed(shapes) if shape.required]
    for shape in demanding:
        shape.height = ENDLESS
    settled = False
    while not settled:
        settled = True
        for shape in demanding:
            height = max(member.height for member in shape.required)
            if height < shape.height:
                shape.height, settled = height, False


def _weight(member: Member, is_gateway: bool) -> int:
    """A field that leads to many others is picked more often, so that all are equally likely."""
    if member.height >= ENDLESS:
        return 0
    shape = member.shape
    if not is_gateway or shape is None or shape.is_atomic or not shape.members:
        return _WEIGHT_UNIT
    return _WEIGHT_UNIT + round(shape.running_weights[-1] / FIELDS_PER_CHILD)
