"""Edition 2024's rules of naming and visibility.

The features that switch them off are stripped from compiled descriptors, so only source can be
held to them.
"""

import re

from dynproto.descriptor._base import Symbol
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
    STRICT,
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
_WAY_OUT = "; features.enforce_naming_style = STYLE_LEGACY allows any name"


def check_source_rules(declared: Declarations) -> None:
    check_exported(declared, _is_local)
    file = declared.file
    if file._edition < EDITION_2024:
        return
    is_styled = all(map(_STYLES["lower_snake_case"].fullmatch, file.package.split(".")))
    if file.package and not is_styled and file._features.enforce_naming_style != STYLE_LEGACY:
        reason = f"a package's name should be in lower_snake_case{_WAY_OUT}"
        raise Fault(reason, "", file._record, "package")
    for symbol in declared.symbols.values():
        _check_name(symbol)
    if file._features.default_symbol_visibility == STRICT:
        types: list[Descriptor | EnumDescriptor] = [*declared.messages, *declared.enums]
        for nested in types:
            _check_strict_visibility(nested)


def _check_name(symbol: Symbol) -> None:
    style = _STYLE_OF_KIND.get(symbol._KIND, "TitleCase")
    if _STYLES[style].fullmatch(symbol.name):
        return
    if _features_of(symbol).enforce_naming_style != STYLE_LEGACY:
        raise symbol._fault(
            f"the name of {symbol._kind_with_article} should be in {style}{_WAY_OUT}"
        )


def _features_of(symbol: Symbol) -> Features:
    if isinstance(symbol, Descriptor | EnumDescriptor | FieldDescriptor | OneofDescriptor):
        return symbol._features
    inherited = symbol.file._features
    if isinstance(symbol, EnumValueDescriptor):
        inherited = symbol.type._features
    elif isinstance(symbol, MethodDescriptor):
        inherited = _features_of(symbol.containing_service)
    return inherit(inherited, read(symbol._OPTIONS, symbol._record.options))


def _is_local(target: Descriptor | EnumDescriptor) -> bool:
    if target._record.visibility:
        return target._record.visibility == VISIBILITY_LOCAL
    default = target.file._features.default_symbol_visibility
    if default == EXPORT_TOP_LEVEL:
        return target.containing_type is not None
    return default != EXPORT_ALL


def _check_strict_visibility(nested: Descriptor | EnumDescriptor) -> None:
    parent = nested.containing_type
    if parent is None or nested._record.visibility != VISIBILITY_EXPORT:
        return
    if not (isinstance(nested, EnumDescriptor) and _is_namespace(parent)):
        raise nested._fault(
            "under STRICT visibility a nested type cannot be exported, unless it is an enum in a "
            "local top-level message that has `reserved 1 to max`"
        )


def _is_namespace(message: Descriptor) -> bool:
    reserved = [(span.start, span.end) for span in message._record.reserved_range]
    is_empty = reserved == [(1, MAX_FIELD_NUMBER + 1)]
    return is_empty and message.containing_type is None and _is_local(message)
