"""The descriptor of a field or an extension."""

from functools import cached_property
from typing import Any, Final

from dynproto import wire
from dynproto.descriptor import _constants
from dynproto.descriptor._base import Symbol
from dynproto.descriptor._descriptors import (
    Descriptor,
    EnumDescriptor,
    FileDescriptor,
    OneofDescriptor,
)
from dynproto.descriptor._facts.redaction import is_redacted
from dynproto.descriptor._linking.defaults import ZEROS, Scalar
from dynproto.descriptor._linking.features import VERIFY, Features
from dynproto.descriptor._names import json_name_of
from dynproto.descriptor._serialized.records import FieldOptions, FieldRecord
from dynproto.descriptor._stored import StoredField


class FieldDescriptor(Symbol, StoredField):
    """A field or an extension, with syntax and features resolved into plain facts.

    A message field that is delimited on the wire has the type TYPE_GROUP in every edition.
    """

    _OPTIONS = FieldOptions
    _KIND = "field"

    TYPE_DOUBLE: Final[int] = _constants.TYPE_DOUBLE
    TYPE_FLOAT: Final[int] = _constants.TYPE_FLOAT
    TYPE_INT64: Final[int] = _constants.TYPE_INT64
    TYPE_UINT64: Final[int] = _constants.TYPE_UINT64
    TYPE_INT32: Final[int] = _constants.TYPE_INT32
    TYPE_FIXED64: Final[int] = _constants.TYPE_FIXED64
    TYPE_FIXED32: Final[int] = _constants.TYPE_FIXED32
    TYPE_BOOL: Final[int] = _constants.TYPE_BOOL
    TYPE_STRING: Final[int] = _constants.TYPE_STRING
    TYPE_GROUP: Final[int] = _constants.TYPE_GROUP
    TYPE_MESSAGE: Final[int] = _constants.TYPE_MESSAGE
    TYPE_BYTES: Final[int] = _constants.TYPE_BYTES
    TYPE_UINT32: Final[int] = _constants.TYPE_UINT32
    TYPE_ENUM: Final[int] = _constants.TYPE_ENUM
    TYPE_SFIXED32: Final[int] = _constants.TYPE_SFIXED32
    TYPE_SFIXED64: Final[int] = _constants.TYPE_SFIXED64
    TYPE_SINT32: Final[int] = _constants.TYPE_SINT32
    TYPE_SINT64: Final[int] = _constants.TYPE_SINT64

    CPPTYPE_INT32 = 1
    CPPTYPE_INT64 = 2
    CPPTYPE_UINT32 = 3
    CPPTYPE_UINT64 = 4
    CPPTYPE_DOUBLE = 5
    CPPTYPE_FLOAT = 6
    CPPTYPE_BOOL = 7
    CPPTYPE_ENUM = 8
    CPPTYPE_STRING = 9
    CPPTYPE_BYTES = 9
    CPPTYPE_MESSAGE = 10

    LABEL_OPTIONAL = _constants.LABEL_OPTIONAL
    LABEL_REQUIRED = _constants.LABEL_REQUIRED
    LABEL_REPEATED = _constants.LABEL_REPEATED

    MAX_TYPE = TYPE_SINT64
    MAX_CPPTYPE = CPPTYPE_MESSAGE
    MAX_LABEL = LABEL_REPEATED
    MAX_FIELD_NUMBER = wire.MAX_FIELD_NUMBER
    FIRST_RESERVED_FIELD_NUMBER = 19000
    LAST_RESERVED_FIELD_NUMBER = 19999

    name: str
    full_name: str
    file: FileDescriptor
    index: int
    number: int
    is_extension: bool
    is_repeated: bool
    extension_scope: Descriptor | None
    containing_oneof: OneofDescriptor | None
    _record: FieldRecord
    _features: Features
    containing_type: Descriptor
    type: int
    message_type: Descriptor | None
    enum_type: EnumDescriptor | None
    is_map: bool
    is_packed: bool
    is_required: bool
    has_presence: bool
    _declared_default: Scalar | None

    @property
    def cpp_type(self) -> int:
        return _CPP_TYPES[self.type]

    @staticmethod
    def ProtoTypeToCppProtoType(proto_type: int) -> int:
        """Return the CPPTYPE constant for a TYPE constant."""
        return _CPP_TYPES[proto_type]

    @property
    def map_key(self) -> "FieldDescriptor | None":
        """The `key` field of a map's entries; None if this is not a map."""
        return self.message_type.fields_by_number[1] if self.is_map and self.message_type else None

    @property
    def map_value(self) -> "FieldDescriptor | None":
        """The `value` field of a map's entries; None if this is not a map."""
        return self.message_type.fields_by_number[2] if self.is_map and self.message_type else None

    @property
    def wire_type(self) -> int:
        """The wire type of one value. The elements of a packed list share a delimited record."""
        return _constants.WIRE_TYPES[self.type]

    @property
    def integer_range(self) -> range | None:
        """The numbers that an integer or enum field has room for; None for any other type."""
        is_enum = self.type == _constants.TYPE_ENUM
        return _constants.INTEGER_RANGES.get(_constants.TYPE_INT32 if is_enum else self.type)

    @cached_property
    def json_name(self) -> str:
        declared = self._record.json_name
        if declared is None:
            return json_name_of(self.name)
        # protoc lets a name hold any bytes, and JSON cannot.
        return declared.encode(errors="surrogateescape").decode(errors="replace")

    @property
    def camelcase_name(self) -> str:
        name = json_name_of(self.name)
        return name[:1].lower() + name[1:]

    @property
    def has_default_value(self) -> bool:
        return self._declared_default is not None

    @property
    def default_value(self) -> Any:
        """What the field reads as when unset: [] if it is repeated, None if it is a message."""
        if self._declared_default is not None:
            return self._declared_default
        if self.is_repeated:
            return []
        if self.enum_type is not None:
            return self.enum_type.values[0].number if self.enum_type.values else 0
        return ZEROS.get(self.type)

    @property
    def checks_utf8(self) -> bool:
        """Whether a parser refuses this string field if it is not UTF-8."""
        return self.type == _constants.TYPE_STRING and self._features.utf8_validation == VERIFY

    @property
    def _is_closed_enum(self) -> bool:
        return self.enum_type is not None and self.enum_type.is_closed

    @cached_property
    def is_redacted(self) -> bool:
        """Whether it has `debug_redact`, or an option set to an enum value that has."""
        return is_redacted(self)

    @property
    def _path(self) -> tuple[int, ...]:
        if not self.is_extension:
            return (*self.containing_type._path, 2, self.index)
        scope = self.extension_scope
        return (*scope._path, 6, self.index) if scope else (7, self.index)


_CPP_TYPES = {
    field_type: cpp_type
    for cpp_type, field_types in {
        FieldDescriptor.CPPTYPE_INT32: ("INT32", "SINT32", "SFIXED32"),
        FieldDescriptor.CPPTYPE_INT64: ("INT64", "SINT64", "SFIXED64"),
        FieldDescriptor.CPPTYPE_UINT32: ("UINT32", "FIXED32"),
        FieldDescriptor.CPPTYPE_UINT64: ("UINT64", "FIXED64"),
        FieldDescriptor.CPPTYPE_DOUBLE: ("DOUBLE",),
        FieldDescriptor.CPPTYPE_FLOAT: ("FLOAT",),
        FieldDescriptor.CPPTYPE_BOOL: ("BOOL",),
        FieldDescriptor.CPPTYPE_ENUM: ("ENUM",),
        FieldDescriptor.CPPTYPE_STRING: ("STRING", "BYTES"),
        FieldDescriptor.CPPTYPE_MESSAGE: ("MESSAGE", "GROUP"),
    }.items()
    for field_type in [getattr(_constants, f"TYPE_{name}") for name in field_types]
}
