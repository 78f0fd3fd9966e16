"""Which types of two pools are versions of one another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from dynproto import Descriptor, DescriptorPool, EnumDescriptor
from dynproto.tools._types import message_types, own_types

_PROTOC_PACKAGE = "google.protobuf"


def renamed(full_name: str, renames: Mapping[str, str]) -> str:
    """Apply the renaming of the longest prefix, which may be a package or a type."""
    for prefix in sorted(renames, key=len, reverse=True):
        if not prefix or f"{full_name}.".startswith(f"{prefix}."):
            return ".".join(filter(None, (renames[prefix], full_name[len(prefix) :].lstrip("."))))
    return full_name


def paired_messages(
    old: DescriptorPool, new: DescriptorPool, renames: Mapping[str, str]
) -> Iterator[tuple[Descriptor, Descriptor]]:
    namesakes = {each.full_name: each for each in message_types(new)}
    for each in message_types(old):
        if successor := namesakes.get(renamed(each.full_name, renames)) or namesakes.get(
            each.full_name
        ):
            yield each, successor


def paired_enums(
    old: DescriptorPool, new: DescriptorPool, renames: Mapping[str, str]
) -> Iterator[tuple[EnumDescriptor, EnumDescriptor]]:
    namesakes = {each.full_name: each for each in _enums(new)}
    for each in _enums(old):
        if successor := namesakes.get(renamed(each.full_name, renames)) or namesakes.get(
            each.full_name
        ):
            yield each, successor


def _enums(pool: DescriptorPool) -> Iterator[EnumDescriptor]:
    for file in pool.files:
        yield from file.enum_types_by_name.values()
    for descriptor in message_types(pool):
        yield from descriptor.enum_types


def moved_packages(
    old: DescriptorPool, new: DescriptorPool, compared: set[tuple[Descriptor, Descriptor]]
) -> Iterator[tuple[str, Descriptor]]:
    """Yield each package with a file that went uncompared, whose types' names are in another.

    It comes with one of those types in the new pool.
    """
    done = [{pair[side] for pair in compared} for side in (0, 1)]
    fresh = defaultdict(list)
    for each in message_types(new):
        if each not in done[1] and each.containing_type is None:
            fresh[each.name].append(each)
    reported = set()
    for file in old.files:
        types = list(file.message_types_by_name.values())
        if file.package in reported or not done[0].isdisjoint(types):
            continue
        found = [
            other
            for each in types
            for other in fresh.get(each.name, ())
            if other.file.package != file.package
        ]
        for package, count in Counter(each.file.package for each in found).most_common(1):
            if 2 * count >= len(types):
                reported.add(file.package)
                yield file.package, next(each for each in found if each.file.package == package)


def is_anything_paired(old: DescriptorPool, compared: set[tuple[Descriptor, Descriptor]]) -> bool:
    """What both versions only import does not count, unless the old one has nothing else."""
    own = {each.file.package for each in own_types(old)} - {_PROTOC_PACKAGE}
    return not own or any(each.file.package in own for each, _ in compared)
