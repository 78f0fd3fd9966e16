"""The rules of naming, size and visibility that editions 2024 and 2026 enforce.

The features that switch them off are stripped from compiled descriptors, so only source can be
held to them.
"""

import re
from collections.abc import Sized

from dynproto.descriptor._base import Element, Symbol
from dynproto.descriptor._constants import EDITION_2024, VISIBILITY_EXPORT, VISIBILITY_LOCAL
from dynproto.descriptor._descriptors import (
    Descriptor,
    EnumDescriptor,
    EnumValueDescriptor,
    MethodDescriptor,
    OneofDescriptor,
)
from dynproto.descriptor._fault import Fault
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.declaring import Declarations
from dynproto.descriptor._linking.features import (
    EXPORT_ALL,
    EXPORT_TOP_LEVEL,
    LIMITS_2026,
    STRICT,
    STYLE_2026,
    STYLE_LEGACY,
    Features,
    inherit,
)
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._validation.files import check_exported
from dynproto.wire import MAX_FIELD_NUMBER

_STYLES = {
    "TitleCase": re.compile(r"[A-Z][A-Za-z0-9]*+"),
    "lower_snake_case": re.compile(r"[a-z](?:_[a-z]|[a-z0-9])*+"),
    "UPPER_SNAKE_CASE": re.compile(r"[A-Z](?:_[A-Z]|[A-Z0-9])*+"),
}
_STYLE_OF_KIND = {
    "field": "lower_snake_case",
    "oneof": "lower_snake_case",
    "enum value": "UPPER_SNAKE_CASE",
}
_ACCESSOR_PREFIXES = ("has_", "get_", "set_", "clear_")
_MOST_FIELDS, _MOST_ONEOFS, _MOST_ONEOF_FIELDS, _MOST_VALUES = 1500, 1000, 1200, 1700

ANY_STYLE = "features.enforce_naming_style = STYLE_LEGACY"
ANY_COLLISION = "features.enforce_naming_style = STYLE2024"
ANY_SIZE = "features.enforce_proto_limits = LEGACY_NO_EXPLICIT_LIMITS"


def check_source_rules(declared: Declarations) -> None:
    file = declared.file
    if declared.draft.newest_edition >= EDITION_2024:
        check_exported(declared, is_local)
    if file._edition < EDITION_2024:
        return
    if (reason := style_flaw(file)) and file._features.enforce_naming_style != STYLE_LEGACY:
        raise Fault(reason, "", file._record, "package", hint=f"{ANY_STYLE} allows any name")
    for symbol in declared.symbols.values():
        _check_symbol(symbol)


def _check_symbol(symbol: Symbol) -> None:
    features = _features_of(symbol)
    if features.enforce_naming_style != STYLE_LEGACY and (reason := style_flaw(symbol)):
        raise symbol._fault(reason, hint=f"{ANY_STYLE} allows any name")
    if features.enforce_naming_style == STYLE_2026 and (reason := collision(symbol)):
        raise symbol._fault(reason, hint=f"{ANY_COLLISION} allows it")
    if features.enforce_proto_limits == LIMITS_2026 and (reason := excess(symbol)):
        raise symbol._fault(reason, hint=f"{ANY_SIZE} allows more")
    if features.default_symbol_visibility == STRICT and (reason := strictness_flaw(symbol)):
        raise symbol._fault(reason)


def style_flaw(element: Element) -> str:
    """Say how a name, or a file's package, is out of style; "" if it is not."""
    if isinstance(element, Symbol):
        style = _STYLE_OF_KIND.get(element._KIND, "TitleCase")
        if _STYLES[style].fullmatch(element.name):
            return ""
        return f"the name of {element._kind_with_article} should be in {style}"
    package = element._home.package
    if package and not all(map(_STYLES["lower_snake_case"].fullmatch, package.split("."))):
        return "a package's name should be in lower_snake_case"
    return ""


def collision(element: Element) -> str:
    """Say what the name of a field or a oneof could clash with in generated code; "" if nothing."""
    if not isinstance(element, FieldDescriptor | OneofDescriptor):
        return ""
    name, message = element.name, element.containing_type
    if name == "descriptor":
        return "the name descriptor would clash with generated code"
    stems = {name.removesuffix("_value"), *map(name.removeprefix, _ACCESSOR_PREFIXES)} - {name}
    for stem in sorted(stems):
        if stem in message.fields_by_name or stem in message.oneofs_by_name:
            return f"this name would clash with the code that is generated for {stem}"
    return ""


def excess(element: Element) -> str:
    """Say what an element has more of than edition 2026 allows; "" if nothing."""
    counts: list[tuple[Sized, int, str]] = []
    if isinstance(element, Descriptor):
        counts = [
            (element.fields, _MOST_FIELDS, "fields"),
            (element.oneofs, _MOST_ONEOFS, "oneofs"),
        ]
    elif isinstance(element, OneofDescriptor):
        counts = [(element.fields, _MOST_ONEOF_FIELDS, "fields")]
    elif isinstance(element, EnumDescriptor):
        counts = [(element.values, _MOST_VALUES, "values")]
    for members, most, noun in counts:
        if len(members) > most:
            return f"it has {len(members)} {noun}, and the limit is {most}"
    return ""


def _features_of(symbol: Symbol) -> Features:
    if isinstance(symbol, Descriptor | EnumDescriptor | FieldDescriptor | OneofDescriptor):
        return symbol._features
    inherited = symbol.file._features
    if isinstance(symbol, EnumValueDescriptor):
        inherited = symbol.type._features
    elif isinstance(symbol, MethodDescriptor):
        inherited = _features_of(symbol.containing_service)
    return inherit(inherited, read(symbol._OPTIONS, symbol._record.options))


def is_local(target: Descriptor | EnumDescriptor) -> bool:
    if target._record.visibility:
        return target._record.visibility == VISIBILITY_LOCAL
    default = target.file._features.default_symbol_visibility
    if default == EXPORT_TOP_LEVEL:
        return target.containing_type is not None
    return default != EXPORT_ALL


def strictness_flaw(element: Element) -> str:
    """Say why STRICT visibility would refuse an element; "" if it would not."""
    if not isinstance(element, Descriptor | EnumDescriptor):
        return ""
    parent = element.containing_type
    if parent is None or element._record.visibility != VISIBILITY_EXPORT:
        return ""
    if isinstance(element, EnumDescriptor) and _is_namespace(parent):
        return ""
    return (
        "under STRICT visibility a nested type cannot be exported, unless it is an enum in a "
        "local top-level message that has `reserved 1 to max`"
    )


def _is_namespace(message: Descriptor) -> bool:
    is_empty = message.reserved_ranges == [(1, MAX_FIELD_NUMBER + 1)]
    return is_empty and message.containing_type is None and is_local(message)
