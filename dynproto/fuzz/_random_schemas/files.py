"""Random valid schemas. A file declares its types first, so that a field can name any of them."""

from typing import Any

from dynproto import DescriptorPool, default_pool
from dynproto import FieldDescriptor as Field
from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._random_schemas.fields import Declared, FieldWriter, Scope, import_file
from dynproto.wire import MAX_FIELD_NUMBER, encode_record

_SYNTAXES = ("proto3", "proto2", "proto2", "EDITION_2023", "EDITION_2024", "EDITION_2026")
_PACKAGES = ("", "shop", "shop.orders", "lab")
_ENUM_NUMBERS = (1, 2, 3, 4, 127, 128, -1, 2**31 - 1, -(2**31))
_EXTENSION_RANGE = (1000, 2000)
_RESERVED_RANGE = (900, 910)
_MOST_NESTING = 2
_EDITION_2026 = 1002
_JSON_NAME_FILE = "google/protobuf/json_enumvalue_options.proto"
_JSON_NAME_OPTION = 998
_JSON_NAME_ENDINGS = ("", " b", "-é", '"', "\\")


def random_pool(choices: Choices) -> DescriptorPool:
    pool = DescriptorPool()
    schema = _Schema(choices)
    for _ in range(1 + choices.chance(0.4) + choices.chance(0.15)):
        pool.AddSerializedFile(schema.write_file().SerializeToString())
    return pool


def _is_2026(file: Any) -> bool:
    return bool(file.edition == _EDITION_2026)


def _export(declared: Declared) -> None:
    """From edition 2026, a type is private to its file unless it is exported."""
    if _is_2026(declared.file) and not declared.is_nested:
        declared.proto.visibility = "VISIBILITY_EXPORT"


class _Schema:
    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self._types: list[Declared] = []
        self._files = 0
        self._fields = FieldWriter(choices, self._types)

    def write_file(self) -> Any:
        choices = self._choices
        self._files += 1
        file = default_pool.message_class("google.protobuf.FileDescriptorProto")()
        file.name = f"file{self._files}.proto"
        if package := choices.pick(_PACKAGES):
            file.package = package
        self._set_syntax(file)
        prefix = f".{package}" if package else ""
        first = len(self._types)
        self._declare_message(file, file.message_type, prefix, 0)
        choices.repeat(lambda: self._declare_message(file, file.message_type, prefix, 0), 0.7, 0.3)
        choices.repeat(lambda: self._declare_enum(file, file.enum_type, prefix, 0), 0.7, 0.2)
        for declared in self._types[first:]:
            if not declared.is_enum and not declared.is_message_set:
                self._fields.add_fields(declared)
        if file.syntax != "proto3":
            self._add_extensions(file, prefix, self._types[first:])
        if choices.chance(0.15):
            self._add_service(file)
        if file.dependency and choices.chance(0.2):
            file.public_dependency.append(0)
        return file

    def _set_syntax(self, file: Any) -> None:
        syntax = self._choices.pick(_SYNTAXES)
        if syntax == "proto3":
            file.syntax = syntax
        elif syntax != "proto2":
            file.syntax, file.edition = "editions", syntax
            for feature, value in (
                ("field_presence", "IMPLICIT"),
                ("enum_type", "CLOSED"),
                ("repeated_field_encoding", "EXPANDED"),
                ("utf8_validation", "NONE"),
                ("message_encoding", "DELIMITED"),
            ):
                if self._choices.chance(0.2):
                    file.options.features.SetField(feature, value)

    def _declare_message(self, file: Any, siblings: Any, prefix: str, nesting: int) -> None:
        choices = self._choices
        proto = siblings.add(name=f"Message{len(self._types) + 1}")
        declared = Declared(f"{prefix}.{proto.name}", proto, file, is_nested=nesting > 0)
        self._types.append(declared)
        _export(declared)
        if not file.syntax and len(siblings) > 1 and choices.chance(0.2):
            declared.is_message_set = proto.options.message_set_wire_format = True
            proto.extension_range.add(start=4, end=MAX_FIELD_NUMBER + 1)
            return
        if file.syntax != "proto3" and choices.chance(0.5):
            proto.extension_range.add(start=_EXTENSION_RANGE[0], end=_EXTENSION_RANGE[1])
        if choices.chance(0.1):
            proto.reserved_range.add(start=_RESERVED_RANGE[0], end=_RESERVED_RANGE[1])
            proto.reserved_name.append("retired")
        if nesting < _MOST_NESTING and choices.chance(0.25):
            self._declare_message(file, proto.nested_type, declared.name, nesting + 1)
        if choices.chance(0.25):
            self._declare_enum(file, proto.enum_type, declared.name, nesting + 1)

    def _declare_enum(self, file: Any, siblings: Any, prefix: str, nesting: int) -> None:
        choices = self._choices
        proto = siblings.add(name=f"Enum{len(self._types) + 1}")
        features = file.options.features
        is_closed = not file.syntax or features.enum_type == features.CLOSED
        if file.syntax == "editions" and choices.chance(0.3):
            is_closed = not is_closed
            proto.options.features.enum_type = "CLOSED" if is_closed else "OPEN"
        numbers = [choices.pick(_ENUM_NUMBERS) if is_closed and choices.chance(0.2) else 0]
        choices.repeat(lambda: numbers.append(choices.pick(_ENUM_NUMBERS)), 0.9, 0.5)
        for index, number in enumerate(numbers):
            proto.value.add(name=f"{proto.name.upper()}_VALUE{index}", number=number)
        if len(set(numbers)) < len(numbers):
            proto.options.allow_alias = True
        name = f"{prefix}.{proto.name}"
        self._types.append(
            Declared(name, proto, file, is_nested=nesting > 0, is_enum=True, is_closed=is_closed)
        )
        _export(self._types[-1])
        if _is_2026(file) and not proto.options.allow_alias:
            self._name_in_json(file, proto)

    def _name_in_json(self, file: Any, enum: Any) -> None:
        for index, value in enumerate(enum.value):
            if self._choices.chance(0.5):
                import_file(file, _JSON_NAME_FILE)
                name = f"custom{index}{self._choices.pick(_JSON_NAME_ENDINGS)}".encode()
                option = encode_record(1, name)
                value.options.MergeFromString(encode_record(_JSON_NAME_OPTION, option))

    def _add_extensions(self, file: Any, prefix: str, own: list[Declared]) -> None:
        choices = self._choices
        extendable = [
            t for t in self._fields.visible(file) if not t.is_enum and t.proto.extension_range
        ]
        scopes = [Scope(prefix, file, file)]
        scopes += [Scope(each.name, each.proto, file) for each in own if not each.is_enum]
        if extendable:
            choices.repeat(
                lambda: self._fields.add_extension(choices.pick(scopes), choices.pick(extendable)),
                0.9,
                0.65,
            )

    def _add_service(self, file: Any) -> None:
        choices = self._choices
        method = file.service.add(name=f"Service{self._files}").method.add(name="Call")
        method.input_type = self._fields.pick_type(file, Field.TYPE_MESSAGE).name
        method.output_type = self._fields.pick_type(file, Field.TYPE_MESSAGE).name
        if choices.chance(0.3):
            method.client_streaming = True
        if choices.chance(0.3):
            method.server_streaming = True
