"""Whether two versions of a schema read the same bytes alike."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from dynproto import Descriptor, DescriptorPool, FieldDescriptor, ServiceDescriptor
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.tools._compat.field_breaks import Finding, compare_fields, nested_types
from dynproto.tools._compat.witnesses import encode_field, required_fields
from dynproto.tools._paths import field_name, join
from dynproto.tools._types import fields_by_number, message_types


class Break(NamedTuple):
    """`path` uses the old names. `payload` is a whole message of the type where `path` starts."""

    path: str
    reason: str
    payload: bytes | None


class _Pair(NamedTuple):
    """Two types that meet on the wire, reached from `parent` through the old field `through`."""

    old: Descriptor
    new: Descriptor
    path: str
    parent: "_Pair | None" = None
    through: FieldDescriptor | None = None


def check_compatibility(
    old: Descriptor | DescriptorPool, new: Descriptor | DescriptorPool
) -> list[Break]:
    """Return the ways in which content that `old` can hold is misread between the versions.

    Takes two message descriptors, whatever their names, or two pools, whose messages and gRPC
    methods are paired by name. What only `new` can hold is not judged: for that, swap them.
    """
    if isinstance(old, Descriptor) and isinstance(new, Descriptor):
        return list(_compare([_Pair(old, new, "")]))
    if not (isinstance(old, DescriptorPool) and isinstance(new, DescriptorPool)):
        given = f"{type(old).__name__} and {type(new).__name__}"
        raise TypeError(f"expected two message descriptors or two pools, got {given}")
    namesakes = {descriptor.full_name: descriptor for descriptor in message_types(new)}
    roots = [
        _Pair(descriptor, namesakes[descriptor.full_name], descriptor.full_name)
        for descriptor in message_types(old)
        if descriptor.full_name in namesakes
    ]
    method_breaks = list(_compare_services(_services(old), _services(new), roots))
    return [*_compare(roots), *method_breaks]


def _services(pool: DescriptorPool) -> dict[str, ServiceDescriptor]:
    return {each.full_name: each for file in pool.files for each in file.services_by_name.values()}


def _compare_services(
    old: dict[str, ServiceDescriptor], new: dict[str, ServiceDescriptor], roots: list[_Pair]
) -> Iterator[Break]:
    """A call carries its method's name. The messages of methods that remain join `roots`."""
    for name, service in old.items():
        for method in service.methods:
            successor = new[name].methods_by_name.get(method.name) if name in new else None
            if successor is None:
                yield Break(method.full_name, "the method is gone, so calls to it fail", None)
                continue
            for side in ("client", "server"):
                streams = getattr(successor, f"{side}_streaming")
                if streams != getattr(method, f"{side}_streaming"):
                    change = "now streams" if streams else "no longer streams"
                    yield Break(method.full_name, f"the {side} {change}", None)
            roots += [
                _Pair(method.input_type, successor.input_type, method.input_type.full_name),
                _Pair(method.output_type, successor.output_type, method.output_type.full_name),
            ]


def _compare(roots: list[_Pair]) -> Iterator[Break]:
    """Breadth first, so that each pair of types is reported once, at its shortest path."""
    seen: set[tuple[Descriptor, Descriptor]] = set()
    queue = deque(roots)
    while queue:
        pair = queue.popleft()
        if (pair.old, pair.new) in seen or pair.old.is_placeholder or pair.new.is_placeholder:
            continue
        seen.add((pair.old, pair.new))
        old_fields, new_fields = fields_by_number(pair.old), fields_by_number(pair.new)
        for finding in compare_fields(old_fields, new_fields):
            yield _as_break(pair, finding)
        for field, old_type, new_type in nested_types(old_fields, new_fields):
            path = _path_to(pair, field) + ("[*]" if field.is_repeated and not field.is_map else "")
            queue.append(_Pair(old_type, new_type, path, pair, field))


def _path_to(pair: _Pair, field: FieldDescriptor) -> str:
    if pair.through is not None and pair.through.is_map:
        return f"{pair.path}[*]" if field.number == 2 else pair.path
    return join(pair.path, field_name(field))


def _as_break(pair: _Pair, finding: Finding) -> Break:
    path = _path_to(pair, finding.field)
    is_key = pair.through is not None and pair.through.is_map and finding.field.number == 1
    reason = f"its key: {finding.reason}" if is_key else finding.reason
    payload = required_fields(pair.old, without=[finding.field.number]) + finding.records
    for _ in range(DEFAULT_DEPTH):
        if pair.parent is None or pair.through is None:
            return Break(path, reason, payload)
        filler = required_fields(pair.parent.old, without=[pair.through.number])
        payload = filler + encode_field(pair.through, payload)
        pair = pair.parent
    return Break(path, reason, None)  # Too deep for a parser to take.
