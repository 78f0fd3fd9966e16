"""Puts back the features that protoc strips from a descriptor, where source would fail without.

Edition 2024 enforces a naming style and hides nested types. The features that turn those rules off
have source retention, so all that is left of them is a `features` option, often empty.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from dynproto.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, FileDescriptor
from dynproto.descriptor._base import Element
from dynproto.descriptor._constants import EDITION_2024
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FeatureSetRecord

_TITLE_CASE = re.compile(r"[A-Z][A-Za-z0-9]*")
_LOWER_CASE = re.compile(r"[a-z][a-z0-9]*(?:_[a-z][a-z0-9]*)*")
_UPPER_CASE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z][A-Z0-9]*)*")
_STYLES = {"field": _LOWER_CASE, "oneof": _LOWER_CASE, "enum value": _UPPER_CASE}

_Trail = tuple[Element, ...]


def stripped_features(file: FileDescriptor) -> dict[Element, list[str]]:
    """Return the `name = value` options that elements need, beyond those that they have."""
    needed: dict[Element, list[str]] = defaultdict(list)
    if file._edition < EDITION_2024:
        return needed
    for trail in _trails((file,)):
        if _breaks_style(trail[-1]) and not any(_sets(e, "enforce_naming_style") for e in trail):
            owner = next((each for each in reversed(trail) if _features(each) is not None), file)
            needed[owner] = ["features.enforce_naming_style = STYLE_LEGACY"]
    has_trace = _features(file) is not None and not _sets(file, "default_symbol_visibility")
    if has_trace and _lends_nested_types(file):
        needed[file].append("features.default_symbol_visibility = EXPORT_ALL")
    return needed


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


def _breaks_style(element: Element) -> bool:
    if isinstance(element, FileDescriptor):
        return not all(_LOWER_CASE.fullmatch(part) for part in element.package.split(".") if part)
    return not _STYLES.get(getattr(element, "_KIND", ""), _TITLE_CASE).fullmatch(element.name)


def _features(element: Element) -> bytes | None:
    return read(element._OPTIONS, element._record.options).features


def _sets(element: Element, feature: str) -> bool:
    return feature in vars(read(FeatureSetRecord, _features(element)))


def _lends_nested_types(file: FileDescriptor) -> bool:
    """Say whether another file uses a nested type of this one that is not marked for export."""
    others = (each for each in file.pool.files if each is not file and each.dependencies)
    for trail in (trail for other in others for trail in _trails((other,))):
        for used in _used_types(trail[-1]):
            if used.file is file and used.containing_type and not used._record.visibility:
                return True
    return False


def _used_types(element: Element) -> Iterator[Descriptor | EnumDescriptor]:
    if isinstance(element, FieldDescriptor) and element.is_map and element.message_type:
        element = element.message_type.fields_by_number[2]
    for way in ("message_type", "enum_type", "input_type", "output_type"):
        if used := getattr(element, way, None):
            yield used
    if isinstance(element, FieldDescriptor) and element.is_extension:
        yield element.containing_type
