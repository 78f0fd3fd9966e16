"""Edition features: their defaults, and how an element inherits and overrides them."""

from functools import cache
from typing import NamedTuple

from dynproto.descriptor._constants import (
    EDITION_2023,
    EDITION_2024,
    EDITION_2026,
    EDITION_PROTO2,
    EDITION_PROTO3,
    EDITION_UNSTABLE,
    RELEASED_EDITIONS,
)
from dynproto.descriptor._fault import Fault
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FeatureSetRecord, FileRecord, Options

EXPLICIT, IMPLICIT, LEGACY_REQUIRED = 1, 2, 3
OPEN, CLOSED = 1, 2
PACKED, EXPANDED = 1, 2
VERIFY, NO_VERIFICATION = 2, 3
LENGTH_PREFIXED, DELIMITED = 1, 2
ALLOW, LEGACY_BEST_EFFORT = 1, 2
STYLE_2024, STYLE_LEGACY, STYLE_2026 = 1, 2, 3
EXPORT_ALL, EXPORT_TOP_LEVEL, STRICT = 1, 2, 4
NO_LIMITS, LIMITS_2026 = 1, 2


class Features(NamedTuple):
    """The features in force on an element. The defaults are those of edition 2023."""

    field_presence: int = EXPLICIT
    enum_type: int = OPEN
    repeated_field_encoding: int = PACKED
    utf8_validation: int = VERIFY
    message_encoding: int = LENGTH_PREFIXED
    json_format: int = ALLOW
    enforce_naming_style: int = STYLE_LEGACY
    default_symbol_visibility: int = EXPORT_ALL
    enforce_proto_limits: int = NO_LIMITS


_NEWEST = Features(
    enforce_naming_style=STYLE_2026,
    default_symbol_visibility=STRICT,
    enforce_proto_limits=LIMITS_2026,
)
EDITION_DEFAULTS = {
    EDITION_PROTO2: Features(
        enum_type=CLOSED,
        repeated_field_encoding=EXPANDED,
        utf8_validation=NO_VERIFICATION,
        json_format=LEGACY_BEST_EFFORT,
    ),
    EDITION_PROTO3: Features(field_presence=IMPLICIT),
    EDITION_2023: Features(),
    EDITION_2024: Features(
        enforce_naming_style=STYLE_2024, default_symbol_visibility=EXPORT_TOP_LEVEL
    ),
    EDITION_2026: _NEWEST,
    EDITION_UNSTABLE: _NEWEST,
}
_DECLARED_VALUES = {
    "field_presence": range(4),
    "utf8_validation": (0, VERIFY, NO_VERIFICATION),
    "enforce_naming_style": range(4),
    "default_symbol_visibility": range(5),
}


def edition_of(file: FileRecord) -> int:
    """Return the file's edition, counting proto2 and proto3 as editions."""
    if file.syntax not in ("", "proto2", "proto3", "editions"):
        raise Fault(f"unknown syntax {file.syntax!r}", "", file, "syntax")
    if file.edition is None and file.syntax != "editions":
        return EDITION_PROTO3 if file.syntax == "proto3" else EDITION_PROTO2
    if file.edition not in EDITION_DEFAULTS:
        reason = f"edition number {file.edition or 0} is not supported; {RELEASED_EDITIONS} are"
        raise Fault(reason, "", file, "syntax")
    return file.edition


def overrides(options: Options) -> dict[str, int]:
    """Return the features that these options set. As on the wire, undeclared values are not set."""
    found = vars(read(FeatureSetRecord, options.features))
    return {
        name: value
        for name, value in found.items()
        if value in _DECLARED_VALUES.get(name, range(3))
    }


@cache
def with_packing(features: Features, is_packed: bool) -> Features:
    """Apply the option `packed`, which stands for a feature before editions."""
    return features._replace(repeated_field_encoding=PACKED if is_packed else EXPANDED)


def inherit(parent: Features, options: Options) -> Features:
    return parent._replace(**overrides(options)) if options.features else parent
