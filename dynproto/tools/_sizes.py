"""Which fields, and which elements, make a message large."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count as counter
from typing import Any, NamedTuple

from attrs import Factory, define

from dynproto import Descriptor, DynamicMessage
from dynproto.records import Record
from dynproto.tools._measuring import Tally, measure
from dynproto.tools._messages import require_descriptor, require_message, serialize
from dynproto.tools._paths import join
from dynproto.tools._paths.following import Match
from dynproto.tools._types import value_field

_LONGEST_LABEL = 200


@define(eq=False, repr=False)
class SizeNode:
    """All the records of one field. `total` includes the children's bytes."""

    name: str
    is_repeated: bool = False
    total: int = 0
    children: dict[str, "SizeNode"] = Factory(dict)

    def own_sizes(self) -> dict[str, int]:
        """Return the bytes of each path below, less those of its children, largest first."""
        figures: dict[str, int] = {}
        pending = [("", self)]
        while pending:
            prefix, parent = pending.pop()
            for node in parent.children.values():
                path = join(prefix, node.name)
                figures[path] = node.total
                if node.children:
                    figures[path] -= sum(child.total for child in node.children.values())
                    pending.append((f"{path}[*]" if node.is_repeated else path, node))
        return dict(sorted(figures.items(), key=lambda item: (-item[1], item[0])))


def sizes(message: DynamicMessage) -> dict[str, int]:
    """Return wire bytes by field path, largest first. They add up to `message.ByteSize()`.

    The elements of a list or map are counted together. A message field's own figure is only its
    tags and lengths (and a map's keys); its content is under the paths that continue it.
    """
    require_message(message)
    return size_tree(message.DESCRIPTOR, [serialize(message)]).own_sizes()


def size_tree(
    message_type: type[DynamicMessage] | Descriptor | None, payloads: Iterable[bytes | Record]
) -> SizeNode:
    """Add up serialized messages, exactly as they are encoded.

    A `Record` that has a type of its own is measured by that, and needs no `message_type`. The
    versions of a type are added together, and several types are the branches of one tree.
    """
    usual = None if message_type is None else require_descriptor(message_type)
    tallies: dict[Descriptor, Tally] = {}
    for payload in payloads:
        descriptor = (payload.descriptor if isinstance(payload, Record) else None) or usual
        data = payload.data if isinstance(payload, Record) else payload
        if descriptor is None:
            raise TypeError("a payload has no type of its own, so message_type is needed")
        if descriptor not in tallies:
            tallies[descriptor] = Tally(descriptor.full_name, descriptor)
        measure(tallies[descriptor], data if type(data) is bytes else memoryview(data).tobytes())
    types: dict[str, SizeNode] = {}
    for top in tallies.values():
        _add(top, types.setdefault(f"({top.name})", SizeNode(top.name)))
    if len(types) < 2:
        return next(iter(types.values()), SizeNode(usual.full_name if usual else ""))
    for name, branch in types.items():
        branch.name = name
    return SizeNode("all types", total=sum(each.total for each in types.values()), children=types)


def _add(top: Tally, root: SizeNode) -> None:
    root.total += top.total
    pending = [(top, root)]
    while pending:
        tally, parent = pending.pop()
        for child in set_out(tally):
            node = parent.children.get(child.name)
            if node is None:
                node = parent.children[child.name] = SizeNode(child.name, child.is_repeated)
            node.total += child.total
            if child.children:
                pending.append((child, node))


def set_out(tally: Tally) -> Iterable[Tally]:
    """Return the children that have records, once each: several tags can lead to one."""
    return dict.fromkeys(child for child in tally.children.values() if child.count)


class Element(NamedTuple):
    """An element of a list or map. `label` is its name, if it seems to have one."""

    path: str
    size: int
    label: str


def largest(message: DynamicMessage, count: int = 10) -> list[Element]:
    """Return the largest messages, strings and bytes in lists and maps, none inside another.

    An element that is mostly other elements gives way to them.
    """
    require_message(message)
    total, ties = message.ByteSize(), counter()
    heap = [(-size, next(ties), each) for size, each in _largest_inside(Match(message), count)[0]]
    heapq.heapify(heap)
    found: list[Element] = []
    while heap and len(found) < count:
        negated, _, match = heapq.heappop(heap)
        size = -negated
        inner, together = _largest_inside(match, count)
        if inner and 2 * (together if 2 * size > total else inner[0][0]) > size:
            for each_size, each in inner:
                heapq.heappush(heap, (-each_size, next(ties), each))
        else:
            found.append(Element(match.path, size, _label(match.value)))
    return found


def _largest_inside(top: Match, count: int) -> tuple[list[tuple[int, Match]], int]:
    """Return the largest of the nearest elements, and the size of them all."""
    together = 0

    def measured() -> Iterator[tuple[int, Match]]:
        nonlocal together
        for each in _nearest_elements(top):
            size = _size(each.value)
            together += size
            yield size, each

    chosen = heapq.nlargest(count, measured(), key=lambda pair: pair[0])
    return chosen, together


def _nearest_elements(top: Match) -> Iterator[Match]:
    pending = [top] if isinstance(top.value, DynamicMessage) else []
    while pending:
        holder = pending.pop()
        for field, held in holder.value.ListFields():
            of_values = value_field(field)
            if not field.is_repeated:
                pending += [Match(held, holder, field)] if field.message_type else []
            elif of_values.message_type or of_values.cpp_type == field.CPPTYPE_STRING:
                yield from Match(held, holder, field).each()
        pending += filter(None, [holder._payload()])


def _size(value: Any) -> int:
    if isinstance(value, DynamicMessage):
        return value.ByteSize()
    return len(value.encode() if isinstance(value, str) else value)


def _label(value: Any) -> str:
    if not isinstance(value, DynamicMessage):
        return ""
    strings = (
        field
        for field in value.DESCRIPTOR.fields
        if field.type == field.TYPE_STRING and not field.is_repeated
    )
    texts = {field.name: value.GetField(field) for field in strings if not field.is_redacted}
    likeliest = sorted(
        texts, key=lambda name: (name != "name", not name.endswith(("name", "id", "key")))
    )
    usable = (texts[name] for name in likeliest if isinstance(texts[name], str))
    return next((text for text in usable if 0 < len(text) <= _LONGEST_LABEL), "")
