"""Puts back the features that protoc strips from a descriptor, where source would fail without.

Editions 2024 and 2026 enforce a naming style and limits, and hide types. The features that turn
those rules off have source retention, so all that is left of them is a `features` option, which is
often empty.
"""

from collections import defaultdict
from collections.abc import Iterator

from dynproto.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, FileDescriptor
from dynproto.descriptor._base import Element
from dynproto.descriptor._constants import EDITION_2024, EDITION_2026
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FeatureSetRecord
from dynproto.schema._compiler import source_rules as rules

_EXPORT_ALL = "features.default_symbol_visibility = EXPORT_ALL"

_Trail = tuple[Element, ...]


def stripped_features(file: FileDescriptor) -> dict[Element, list[str]]:
    """Return the `name = value` options that elements need, beyond those that they have."""
    if file._edition < EDITION_2024:
        return {}
    needed: dict[Element, dict[str, str]] = defaultdict(dict)

    def turn_off(feature: str, statement: str, trail: _Trail) -> None:
        if not any(_sets(each, feature) for each in trail):
            traced = (each for each in reversed(trail) if _features(each) is not None)
            options = needed[next(traced, trail[0])]
            # Allowing any name also allows those that collide.
            if options.get(feature) != rules.ANY_STYLE:
                options[feature] = statement

    is_2026 = file._edition >= EDITION_2026
    trails = list(_trails((file,)))
    for trail in trails:
        if rules.style_flaw(trail[-1]):
            turn_off("enforce_naming_style", rules.ANY_STYLE, trail)
        elif is_2026 and rules.collision(trail[-1]):
            turn_off("enforce_naming_style", rules.ANY_COLLISION, trail)
        if is_2026 and rules.excess(trail[-1]):
            turn_off("enforce_proto_limits", rules.ANY_SIZE, trail[1:])
    is_not_strict = is_2026 and any(rules.strictness_flaw(trail[-1]) for trail in trails)
    if is_not_strict or (_features(file) is not None and _lends_hidden_types(file)):
        turn_off("default_symbol_visibility", _EXPORT_ALL, (file,))
    return {element: list(options.values()) for element, options in needed.items()}


def _trails(trail: _Trail) -> Iterator[_Trail]:
    """Yield the way to an element, and to each that inherits features from it."""
    yield trail
    for child in _children(trail[-1]):
        oneof = child.containing_oneof if isinstance(child, FieldDescriptor) else None
        yield from _trails((*trail, oneof, child) if oneof else (*trail, child))


def _children(element: Element) -> list[Element]:
    if isinstance(element, FileDescriptor):
        types = [*element._message_types, *element._enum_types]
        return [*types, *element._extensions, *element._services]
    if isinstance(element, Descriptor):
        types = [*(t for t in element.nested_types if not t.is_map_entry), *element.enum_types]
        return [*types, *element.fields, *element.oneofs, *element.extensions]
    return [*getattr(element, "values", ()), *getattr(element, "methods", ())]


def _features(element: Element) -> bytes | None:
    return read(element._OPTIONS, element._record.options).features


def _sets(element: Element, feature: str) -> bool:
    return feature in vars(read(FeatureSetRecord, _features(element)))


def _lends_hidden_types(file: FileDescriptor) -> bool:
    """Say whether another file uses a type of this one that its edition hides by default."""
    lenders = {file}
    others = []
    for each in file.pool.files:
        if not lenders.isdisjoint(each.dependencies):
            others.append(each)
            if not lenders.isdisjoint(each.public_dependencies):
                lenders.add(each)
    for trail in (trail for other in others for trail in _trails((other,))):
        for used in _used_types(trail[-1]):
            is_hidden = used.containing_type is not None or file._edition >= EDITION_2026
            if used.file is file and is_hidden and not used._record.visibility:
                return True
    return False


def _used_types(element: Element) -> Iterator[Descriptor | EnumDescriptor]:
    if isinstance(element, FieldDescriptor) and element.map_value:
        element = element.map_value
    for way in ("message_type", "enum_type", "input_type", "output_type"):
        if used := getattr(element, way, None):
            yield used
    if isinstance(element, FieldDescriptor) and element.is_extension:
        yield element.containing_type
