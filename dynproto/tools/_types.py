"""Questions about descriptors that several tools ask."""

from collections.abc import Iterable, Iterator

from dynproto import Descriptor, DescriptorPool, FieldDescriptor, wire
from dynproto._support.suggestions import did_you_mean

_NAMES_LISTED = 5
_TYPE_NAMES = {
    getattr(FieldDescriptor, name): name.removeprefix("TYPE_").lower()
    for name in dir(FieldDescriptor)
    if name.startswith("TYPE_")
}


def is_any(descriptor: Descriptor) -> bool:
    return descriptor.well_known_name == "Any"


def accepts(field: FieldDescriptor, wire_type: int) -> bool:
    """Tell whether a parser takes a record of this wire type for the field, packed or not."""
    may_be_packed = field.is_repeated and field.wire_type != wire.START_GROUP
    return wire_type == field.wire_type or (may_be_packed and wire_type == wire.LENGTH_DELIMITED)


def type_name(field: FieldDescriptor) -> str:
    return _TYPE_NAMES[field.type]


def value_field(field: FieldDescriptor) -> FieldDescriptor:
    """Return the field that gives the type of one value: itself, or a map's value field."""
    return field.map_value or field


def fields_by_number(descriptor: Descriptor) -> dict[int, FieldDescriptor]:
    """Return the type's fields, and the extensions that its pool knows."""
    return {field.number: field for field in descriptor.all_fields}


def reachable_types(*roots: Descriptor) -> Iterator[Descriptor]:
    """Yield the types and every type that their fields and extensions lead to."""
    seen, pending = set(roots), list(dict.fromkeys(roots))
    while pending:
        descriptor = pending.pop()
        yield descriptor
        for field in descriptor.all_fields:
            if field.message_type is not None and field.message_type not in seen:
                seen.add(field.message_type)
                pending.append(field.message_type)


def contained_types(types: Iterable[Descriptor]) -> set[Descriptor]:
    """Return the types that are the value of a field of another type among these."""
    return {
        inner
        for descriptor in types
        for field in descriptor.all_fields
        if (inner := value_field(field).message_type) is not None and inner is not descriptor
    }


def message_types(pool: DescriptorPool) -> Iterator[Descriptor]:
    """Yield every message type in the pool, except the entry types of maps."""
    for file in pool.files:
        pending = list(file.message_types_by_name.values())[::-1]
        while pending:
            descriptor = pending.pop()
            yield descriptor
            pending += [each for each in reversed(descriptor.nested_types) if not each.is_map_entry]


def own_types(pool: DescriptorPool) -> list[Descriptor]:
    """Return the message types of the files that no other imports."""
    imported = {dependency for file in pool.files for dependency in file.dependencies}
    return [each for each in message_types(pool) if each.file not in imported]


def outermost_type(pool: DescriptorPool) -> Descriptor | None:
    """Return the type that no other holds, if the files that nothing imports have just one."""
    types = own_types(pool)
    roots = set(types) - contained_types(types)
    return roots.pop() if len(roots) == 1 else None


def find_type(pool: DescriptorPool, name: str) -> Descriptor:
    """Return the type with this full name, or the only one whose name ends so; else KeyError."""
    types = {descriptor.full_name: descriptor for descriptor in message_types(pool)}
    if name.removeprefix(".") in types:
        return types[name.removeprefix(".")]
    matches = sorted(full_name for full_name in types if full_name.endswith(f".{name}"))
    if len(matches) == 1:
        return types[matches[0]]
    if matches:
        more = ", ..." if len(matches) > _NAMES_LISTED else ""
        raise KeyError(
            f"{name!r} is ambiguous; which of {', '.join(matches[:_NAMES_LISTED])}{more}?"
        )
    short_names = [descriptor.name for descriptor in types.values()]
    hint = did_you_mean(name, types if "." in name else [*types, *short_names])
    raise KeyError(f"no message type is named {name!r}{hint}")
