"""The fields of a random schema, each with a type, label and options that its file allows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from dynproto import DescriptorPool, default_pool
from dynproto import FieldDescriptor as Field
from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.domains import Integers, scalar_domain
from dynproto.wire import MAX_FIELD_NUMBER

_NOT_SCALARS = (Field.TYPE_GROUP, Field.TYPE_MESSAGE, Field.TYPE_ENUM)
_EVERY_TYPE = (Field.TYPE_INT32, *range(Field.TYPE_DOUBLE, Field.TYPE_SINT64 + 1))
_SCALARS = tuple(each for each in dict.fromkeys(_EVERY_TYPE) if each not in _NOT_SCALARS)
_TYPES = (*_SCALARS, Field.TYPE_STRING, *[Field.TYPE_ENUM] * 4, *[Field.TYPE_MESSAGE] * 8)
_KEYS = (
    *[Field.TYPE_STRING] * 4,
    *(
        each
        for each in _SCALARS
        if each not in (Field.TYPE_DOUBLE, Field.TYPE_FLOAT, Field.TYPE_BYTES)
    ),
)
_UNPACKABLE = (Field.TYPE_STRING, Field.TYPE_BYTES, Field.TYPE_MESSAGE, Field.TYPE_GROUP)
# On either side of each length of tag, and of the numbers that protobuf reserves.
_EDGE_NUMBERS = (15, 16, 2047, 2048, 18999, 20000, 2**18, 2**25, MAX_FIELD_NUMBER)
_PYTHON_WORDS = ("from", "class", "self", "lambda", "type")
_WELL_KNOWN = {
    "Timestamp": "timestamp",
    "Duration": "duration",
    "Any": "any",
    "Struct": "struct",
    "Value": "struct",
    "ListValue": "struct",
    "FieldMask": "field_mask",
    "Empty": "empty",
    "Int64Value": "wrappers",
    "FloatValue": "wrappers",
    "StringValue": "wrappers",
}
_DEFAULTS = {
    Field.TYPE_DOUBLE: ("1.5", "-0.25", "1e+100", "inf", "-inf"),
    Field.TYPE_FLOAT: ("1.5", "-0.25", "inf", "-inf"),
    Field.TYPE_BOOL: ("true", "false"),
    Field.TYPE_STRING: ("text", "", 'é "quoted"\n'),
    Field.TYPE_BYTES: ("data", "", "\\000\\377"),
}
_MOST_FIELDS = 24


@dataclass
class Declared:
    """A message or enum, with the protos of itself and of its file."""

    name: str
    proto: Any
    file: Any
    is_nested: bool
    is_enum: bool = False
    is_closed: bool = False
    is_message_set: bool = False
    extensions: int = 0


class Scope(NamedTuple):
    """The file or message in which a field is declared."""

    name: str
    proto: Any
    file: Any


class FieldWriter:
    def __init__(self, choices: Choices, types: list[Declared]) -> None:
        self._choices = choices
        self._types = types
        self._names = 0

    def visible(self, file: Any) -> list[Declared]:
        """From edition 2024, a nested type is private to its file."""
        return [each for each in self._types if each.file is file or not each.is_nested]

    def pick_type(self, file: Any, field_type: int) -> Declared:
        return self._use(self._choices.pick(self._candidates(file, field_type)), file)

    def add_fields(self, owner: Declared) -> None:
        scope, proto = Scope(owner.name, owner.proto, owner.file), owner.proto
        adders = (
            *[self._add_singular] * 4,
            *[self._add_repeated] * 2,
            self._add_map,
            self._add_oneof,
        )

        def add_field() -> None:
            if len(proto.field) < _MOST_FIELDS:
                self._choices.pick(adders)(scope)

        self._choices.repeat(add_field, 0.96, 0.6 if owner.is_nested else 0.8)
        # These oneofs must come after the declared ones.
        for field in proto.field:
            if field.proto3_optional:
                field.oneof_index = len(proto.oneof_decl)
                proto.oneof_decl.add(name=f"_{field.name}")

    def add_extension(self, scope: Scope, extendee: Declared) -> None:
        self._names += 1
        field = scope.proto.extension.add(
            name=f"extension{self._names}", label=Field.LABEL_OPTIONAL
        )
        field.extendee = self._use(extendee, scope.file).name
        field.number = 1000 + extendee.extensions
        extendee.extensions += 1
        if extendee.is_message_set:
            field.type = Field.TYPE_MESSAGE
            field.type_name = self.pick_type(scope.file, Field.TYPE_MESSAGE).name
            if scope.file.syntax == "editions":
                field.options.features.message_encoding = "LENGTH_PREFIXED"
            return
        declared = self._set_type(field, scope)
        if self._choices.chance(0.3):
            self._make_repeated(field, scope.file)
        elif self._choices.chance(0.25):
            self._set_default(field, declared)

    def _new_field(self, scope: Scope) -> Any:
        choices, fields = self._choices, scope.proto.field
        self._names += 1
        name = choices.pick(_PYTHON_WORDS) if choices.chance(0.04) else None
        if name is None or any(field.name == name for field in fields):
            name = f"some_field{self._names}" if choices.chance(0.2) else f"field{self._names}"
        number = choices.pick(_EDGE_NUMBERS) if choices.chance(0.16) else 1
        taken = {field.number for field in fields}
        if number in taken:
            number = min(set(range(1, len(taken) + 2)) - taken)
        field = fields.add(name=name, number=number, label=Field.LABEL_OPTIONAL)
        if choices.chance(0.04):
            field.json_name = f"Renamed{self._names}"
        return field

    def _add_singular(self, scope: Scope) -> None:
        choices, file = self._choices, scope.file
        field = self._new_field(scope)
        declared = self._set_type(field, scope)
        if file.syntax == "proto3":
            if choices.chance(0.3):
                field.proto3_optional = True
            return
        if self._may_be_required(declared, scope) and choices.chance(0.2):
            if file.syntax:
                field.options.features.field_presence = "LEGACY_REQUIRED"
            else:
                field.label = Field.LABEL_REQUIRED
        if choices.chance(0.25):
            self._set_default(field, declared)
        needs_presence = field.HasField("default_value") or (declared and declared.is_closed)
        if file.syntax and not field.options.features.HasField("field_presence"):
            if needs_presence:
                field.options.features.field_presence = "EXPLICIT"
            elif field.type != Field.TYPE_MESSAGE and choices.chance(0.3):
                field.options.features.field_presence = choices.pick(("IMPLICIT", "EXPLICIT"))

    def _may_be_required(self, declared: Declared | None, scope: Scope) -> bool:
        """Requiring only types that are declared earlier rules out a cycle."""
        if declared is None or declared.is_enum:
            return True
        names = [each.name for each in self._types]
        return names.index(declared.name) < names.index(scope.name)

    def _add_repeated(self, scope: Scope) -> None:
        field = self._new_field(scope)
        self._set_type(field, scope)
        self._make_repeated(field, scope.file)

    def _make_repeated(self, field: Any, file: Any) -> None:
        field.label = Field.LABEL_REPEATED
        if field.type not in _UNPACKABLE and self._choices.chance(0.5):
            is_packed = self._choices.chance(0.5)
            if file.syntax == "editions":
                field.options.features.repeated_field_encoding = (
                    "PACKED" if is_packed else "EXPANDED"
                )
            else:
                field.options.packed = is_packed

    def _add_map(self, scope: Scope) -> None:
        field = self._new_field(scope)
        entry = scope.proto.nested_type.add(name=f"{field.name.title().replace('_', '')}Entry")
        entry.options.map_entry = True
        field.label, field.type = Field.LABEL_REPEATED, Field.TYPE_MESSAGE
        field.type_name = f"{scope.name}.{entry.name}"
        optional = Field.LABEL_OPTIONAL
        entry.field.add(name="key", number=1, label=optional, type=self._choices.pick(_KEYS))
        value = entry.field.add(name="value", number=2, label=optional)
        declared = self._set_plain_type(value, scope.file)
        if declared is not None and declared.is_enum:
            is_implicit = declared.is_closed and _is_implicit(scope.file)
            if is_implicit or declared.proto.value[0].number != 0:
                value.type = Field.TYPE_INT32
                value.ClearField("type_name")

    def _add_oneof(self, scope: Scope) -> None:
        index = len(scope.proto.oneof_decl)
        scope.proto.oneof_decl.add(name=f"choice{index + 1}")

        def add_case() -> None:
            field = self._new_field(scope)
            field.oneof_index = index
            self._set_type(field, scope)

        add_case()
        self._choices.repeat(add_case, 0.9, 0.4)

    def _set_type(self, field: Any, scope: Scope) -> Declared | None:
        choices, file = self._choices, scope.file
        if not file.syntax and choices.chance(0.1):
            self._make_group(field, scope)
            return None
        declared = self._set_plain_type(field, file)
        if file.syntax == "editions" and choices.chance(0.3):
            features = field.options.features
            if field.type == Field.TYPE_MESSAGE:
                features.message_encoding = choices.pick(("DELIMITED", "LENGTH_PREFIXED"))
            elif field.type == Field.TYPE_STRING:
                features.utf8_validation = choices.pick(("NONE", "VERIFY"))
        return declared

    def _set_plain_type(self, field: Any, file: Any) -> Declared | None:
        choices = self._choices
        field.type = choices.pick(_TYPES)
        if field.type in _SCALARS:
            return None
        if field.type == Field.TYPE_MESSAGE and choices.chance(0.3):
            name = choices.pick(list(_WELL_KNOWN))
            import_file(file, f"google/protobuf/{_WELL_KNOWN[name]}.proto")
            field.type_name = f".google.protobuf.{name}"
            return None
        if not self._candidates(file, field.type):
            field.type = Field.TYPE_INT32
            return None
        declared = self.pick_type(file, field.type)
        field.type_name = declared.name
        return declared

    def _make_group(self, field: Any, scope: Scope) -> None:
        field.name = f"group{self._names}"
        siblings = (
            scope.proto.message_type if scope.proto is scope.file else scope.proto.nested_type
        )
        group = siblings.add(name=field.name.title())
        field.type, field.type_name = Field.TYPE_GROUP, f"{scope.name}.{group.name}"
        inner = Scope(field.type_name, group, scope.file)
        self._choices.repeat(lambda: self._add_plain(inner), 0.9, 0.4)

    def _add_plain(self, scope: Scope) -> None:
        field = self._new_field(scope)
        self._set_plain_type(field, scope.file)
        if self._choices.chance(0.3):
            self._make_repeated(field, scope.file)

    def _set_default(self, field: Any, declared: Declared | None) -> None:
        domain = scalar_domain(_scalar_fields()[field.type]) if field.type in _SCALARS else None
        if isinstance(domain, Integers):
            field.default_value = str(self._choices.pick(domain.boundaries))
        elif domain is not None:
            field.default_value = self._choices.pick(_DEFAULTS[field.type])
        elif declared is not None and declared.is_enum:
            field.default_value = self._choices.pick(declared.proto.value).name

    def _candidates(self, file: Any, field_type: int) -> list[Declared]:
        return [
            each
            for each in self.visible(file)
            if each.is_enum == (field_type == Field.TYPE_ENUM)
            and not (each.is_closed and file.syntax == "proto3")
        ]

    def _use(self, declared: Declared, file: Any) -> Declared:
        if declared.file is not file:
            import_file(file, declared.file.name)
        return declared


@cache
def _scalar_fields() -> Mapping[int, Field]:
    """A field of each scalar type, numbered as its type is, to ask for that type's facts."""
    fields = [{"name": f"f{each}", "number": each, "type": each, "label": 1} for each in _SCALARS]
    file_class = default_pool.message_class("google.protobuf.FileDescriptorProto")
    file = file_class(name="scalars.proto", message_type=[{"name": "Scalars", "field": fields}])
    return DescriptorPool().Add(file).message_types_by_name["Scalars"].fields_by_number


def import_file(file: Any, name: str) -> None:
    if name not in file.dependency:
        file.dependency.append(name)


def _is_implicit(file: Any) -> bool:
    features = file.options.features
    return bool(features.field_presence == features.IMPLICIT)
