"""Plain records that mirror the messages of descriptor.proto, and how each lies on the wire.

An attribute that was not set has its default. Options stay bytes until they are needed, and the
records of options hold only what linking and validation look at. The native engine keeps the
numerous kinds in C structs, so those get their defaults from a constructor.
"""

# ruff: noqa: RUF012 - a compiled class takes no ClassVar

from collections.abc import Sequence
from typing import Any

# The kinds of attribute. A BLOB is a singular message kept as bytes.
TEXT, NUMBER, BLOB, TEXTS, NUMBERS, RECORDS = range(6)

Slots = dict[int, tuple[str, int, Any]]


class Record:
    """The base of all records. `SLOTS` maps a field number to (attribute, kind, record class)."""

    SLOTS = {}  # type: Slots


class ElementRecord(Record):
    """Something in a schema that can have options."""

    def __init__(self) -> None:
        self.name = ""
        self.options: bytes | None = None
        # The compiler sets these two, which are not serialized. Importers must still obey the
        # options that it strips: a range's declarations, and a file's default visibility.
        self.line = 0
        self.source_options: bytes | None = None


class RangeRecord(ElementRecord):
    """Extension or reserved numbers. `end` is exclusive in a message and inclusive in an enum."""

    start = 0
    end = 0


class FieldRecord(ElementRecord):
    SLOTS = {}

    def __init__(self) -> None:
        self.name, self.options, self.line = "", None, 0
        self.number = 0
        self.label = 1
        self.type: int | None = None
        self.type_name: str | None = None
        self.extendee: str | None = None
        self.default_value: str | None = None
        self.oneof_index: int | None = None
        self.json_name: str | None = None
        self.proto3_optional = 0


class OneofRecord(ElementRecord):
    pass


class EnumValueRecord(ElementRecord):
    SLOTS = {}

    def __init__(self) -> None:
        self.name, self.options, self.line = "", None, 0
        self.number = 0


class TypeRecord(ElementRecord):
    def __init__(self) -> None:
        self.name, self.options, self.line = "", None, 0
        self.reserved_range: Sequence[RangeRecord] = ()
        self.reserved_name: Sequence[str] = ()
        self.visibility = 0


class EnumRecord(TypeRecord):
    value: Sequence[EnumValueRecord] = ()


class MessageRecord(TypeRecord):
    SLOTS = {}

    def __init__(self) -> None:
        TypeRecord.__init__(self)
        self.field: Sequence[FieldRecord] = ()
        self.nested_type: Sequence[MessageRecord] = ()
        self.enum_type: Sequence[EnumRecord] = ()
        self.extension_range: Sequence[RangeRecord] = ()
        self.extension: Sequence[FieldRecord] = ()
        self.oneof_decl: Sequence[OneofRecord] = ()


class MethodRecord(ElementRecord):
    input_type = ""
    output_type = ""
    client_streaming = 0
    server_streaming = 0


class ServiceRecord(ElementRecord):
    method: Sequence[MethodRecord] = ()


class FileRecord(ElementRecord):
    package = ""
    dependency: Sequence[str] = ()
    message_type: Sequence[MessageRecord] = ()
    enum_type: Sequence[EnumRecord] = ()
    service: Sequence[ServiceRecord] = ()
    extension: Sequence[FieldRecord] = ()
    source_code_info: bytes | None = None
    public_dependency: Sequence[int] = ()
    weak_dependency: Sequence[int] = ()
    syntax = ""
    edition: int | None = None
    option_dependency: Sequence[str] = ()


class LocationRecord(Record):
    path: Sequence[int] = ()
    span: Sequence[int] = ()
    leading_comments = ""
    trailing_comments = ""
    leading_detached_comments: Sequence[str] = ()


class SourceInfoRecord(Record):
    location: Sequence[LocationRecord] = ()


class FeatureSetRecord(Record):
    """The features that one element sets, under the names of `Features`."""


class SupportRecord(Record):
    edition_introduced: int | None = None
    edition_deprecated: int | None = None
    deprecation_warning: str | None = None
    edition_removed: int | None = None
    removal_error: str | None = None


class Options(Record):
    features: bytes | None = None


class FileOptions(Options):
    optimize_for = 0
    java_multiple_files: int | None = None
    cc_generic_services = 0
    java_generic_services = 0
    java_string_check_utf8: int | None = None


class MessageOptions(Options):
    message_set_wire_format = 0
    map_entry = 0
    deprecated_legacy_json_field_conflicts = 0


class FieldOptions(Options):
    ctype: int | None = None
    packed: int | None = None
    lazy = 0
    jstype = 0
    unverified_lazy = 0
    debug_redact = 0
    retention = 0
    targets: Sequence[int] = ()
    feature_support: bytes | None = None


class OneofOptions(Options):
    pass


class EnumOptions(Options):
    allow_alias: int | None = None
    deprecated_legacy_json_field_conflicts = 0


class EnumValueOptions(Options):
    json: bytes | None = None
    feature_support: bytes | None = None


class JsonEnumValueRecord(Record):
    string: str | None = None


class ServiceOptions(Options):
    pass


class MethodOptions(Options):
    pass


class DeclarationRecord(Record):
    number = 0
    full_name: str | None = None
    type: str | None = None
    reserved = 0
    repeated = 0


class ExtensionRangeOptions(Options):
    declaration: Sequence[DeclarationRecord] = ()
    verification: int | None = None


def _lay_out(record_class: type[Record], **attributes: tuple[int, int | type[Record]]) -> None:
    """Give each attribute its field number, and its kind or the class of its records."""
    slots = {
        number: (name, kind, Record) if isinstance(kind, int) else (name, RECORDS, kind)
        for name, (number, kind) in attributes.items()
    }
    # A compiled class cannot be given attributes, so it comes with an empty table.
    if "SLOTS" not in vars(record_class):
        record_class.SLOTS = {}
    record_class.SLOTS.update(sorted(slots.items()))


_lay_out(RangeRecord, start=(1, NUMBER), end=(2, NUMBER), options=(3, BLOB))
_lay_out(
    FieldRecord,
    name=(1, TEXT),
    extendee=(2, TEXT),
    number=(3, NUMBER),
    label=(4, NUMBER),
    type=(5, NUMBER),
    type_name=(6, TEXT),
    default_value=(7, TEXT),
    options=(8, BLOB),
    oneof_index=(9, NUMBER),
    json_name=(10, TEXT),
    proto3_optional=(17, NUMBER),
)
_lay_out(OneofRecord, name=(1, TEXT), options=(2, BLOB))
_lay_out(EnumValueRecord, name=(1, TEXT), number=(2, NUMBER), options=(3, BLOB))
_lay_out(
    EnumRecord,
    name=(1, TEXT),
    value=(2, EnumValueRecord),
    options=(3, BLOB),
    reserved_range=(4, RangeRecord),
    reserved_name=(5, TEXTS),
    visibility=(6, NUMBER),
)
_lay_out(
    MessageRecord,
    name=(1, TEXT),
    field=(2, FieldRecord),
    nested_type=(3, MessageRecord),
    enum_type=(4, EnumRecord),
    extension_range=(5, RangeRecord),
    extension=(6, FieldRecord),
    options=(7, BLOB),
    oneof_decl=(8, OneofRecord),
    reserved_range=(9, RangeRecord),
    reserved_name=(10, TEXTS),
    visibility=(11, NUMBER),
)
_lay_out(
    MethodRecord,
    name=(1, TEXT),
    input_type=(2, TEXT),
    output_type=(3, TEXT),
    options=(4, BLOB),
    client_streaming=(5, NUMBER),
    server_streaming=(6, NUMBER),
)
_lay_out(ServiceRecord, name=(1, TEXT), method=(2, MethodRecord), options=(3, BLOB))
_lay_out(
    FileRecord,
    name=(1, TEXT),
    package=(2, TEXT),
    dependency=(3, TEXTS),
    message_type=(4, MessageRecord),
    enum_type=(5, EnumRecord),
    service=(6, ServiceRecord),
    extension=(7, FieldRecord),
    options=(8, BLOB),
    source_code_info=(9, BLOB),
    public_dependency=(10, NUMBERS),
    weak_dependency=(11, NUMBERS),
    syntax=(12, TEXT),
    edition=(14, NUMBER),
    option_dependency=(15, TEXTS),
)
_lay_out(
    LocationRecord,
    path=(1, NUMBERS),
    span=(2, NUMBERS),
    leading_comments=(3, TEXT),
    trailing_comments=(4, TEXT),
    leading_detached_comments=(6, TEXTS),
)
_lay_out(SourceInfoRecord, location=(1, LocationRecord))
_lay_out(
    FeatureSetRecord,
    field_presence=(1, NUMBER),
    enum_type=(2, NUMBER),
    repeated_field_encoding=(3, NUMBER),
    utf8_validation=(4, NUMBER),
    message_encoding=(5, NUMBER),
    json_format=(6, NUMBER),
    enforce_naming_style=(7, NUMBER),
    default_symbol_visibility=(8, NUMBER),
    enforce_proto_limits=(9, NUMBER),
)
_lay_out(
    SupportRecord,
    edition_introduced=(1, NUMBER),
    edition_deprecated=(2, NUMBER),
    deprecation_warning=(3, TEXT),
    edition_removed=(4, NUMBER),
    removal_error=(5, TEXT),
)
_lay_out(
    FileOptions,
    optimize_for=(9, NUMBER),
    java_multiple_files=(10, NUMBER),
    cc_generic_services=(16, NUMBER),
    java_generic_services=(17, NUMBER),
    java_string_check_utf8=(27, NUMBER),
    features=(50, BLOB),
)
_lay_out(
    MessageOptions,
    message_set_wire_format=(1, NUMBER),
    map_entry=(7, NUMBER),
    deprecated_legacy_json_field_conflicts=(11, NUMBER),
    features=(12, BLOB),
)
_lay_out(
    FieldOptions,
    ctype=(1, NUMBER),
    packed=(2, NUMBER),
    lazy=(5, NUMBER),
    jstype=(6, NUMBER),
    unverified_lazy=(15, NUMBER),
    debug_redact=(16, NUMBER),
    retention=(17, NUMBER),
    targets=(19, NUMBERS),
    features=(21, BLOB),
    feature_support=(22, BLOB),
)
_lay_out(OneofOptions, features=(1, BLOB))
_lay_out(
    EnumOptions,
    allow_alias=(2, NUMBER),
    deprecated_legacy_json_field_conflicts=(6, NUMBER),
    features=(7, BLOB),
)
_lay_out(EnumValueOptions, features=(2, BLOB), feature_support=(4, BLOB), json=(998, BLOB))
_lay_out(JsonEnumValueRecord, string=(1, TEXT))
_lay_out(ServiceOptions, features=(34, BLOB))
_lay_out(MethodOptions, features=(35, BLOB))
_lay_out(
    DeclarationRecord,
    number=(1, NUMBER),
    full_name=(2, TEXT),
    type=(3, TEXT),
    reserved=(5, NUMBER),
    repeated=(6, NUMBER),
)
_lay_out(
    ExtensionRangeOptions,
    declaration=(2, DeclarationRecord),
    verification=(3, NUMBER),
    features=(50, BLOB),
)
