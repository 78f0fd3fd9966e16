"""Turning judged shapes into file descriptors: a new file, or additions to a schema's own."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

from dynproto import (
    Descriptor,
    EnumDescriptor,
    FieldDescriptor,
    FileDescriptor,
    default_pool,
    wire,
)
from dynproto.raw._inference import numbers, remarks
from dynproto.raw._inference.evidence import Shape, Values, Verdict
from dynproto.raw._inference.judging import (
    ANY,
    RESERVED_NUMBERS,
    TIMESTAMP,
    is_sound,
    unpacked_twin,
)
from dynproto.raw._inference.surveying import Survey

_F = FieldDescriptor
_IMPORTS = {TIMESTAMP: "google/protobuf/timestamp.proto", ANY: "google/protobuf/any.proto"}
_MOST_NESTED_TYPES = 30
_MOST_NESTED_GROUPS = 16
_MOST_NEW_ENUM_VALUES = 100
# Field numbers in descriptor.proto, of which the paths of comments are made.
_SYNTAX, _MESSAGE_TYPE, _FIELD, _NESTED_TYPE = 12, 4, 2, 3


class _Place(NamedTuple):
    """A DescriptorProto, and where it is in its FileDescriptorProto."""

    file: Any
    message: Any
    full_name: str
    path: tuple[int, ...]


class Declarer:
    """`files` are FileDescriptorProtos by name."""

    def __init__(self, survey: Survey, *, numbers_json: bool) -> None:
        self.files: dict[str, Any] = {}
        self._survey = survey
        self._numbers_json = numbers_json
        self._places: dict[Shape, _Place] = {}
        self._pending: deque[tuple[Shape, _Place]] = deque()
        self._taken: set[str] = set()
        self._serials = count(1)

    def declare_new(self, full_name: str) -> None:
        package, _, name = full_name.rpartition(".")
        file_name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower() + ".proto"
        file = self.files[file_name] = _file_class()(name=file_name, package=package or None)
        # A group of proto2 is declared inside its holder, and types nest only so deep.
        if any(_groups_around(shape) > _MOST_NESTED_GROUPS for shape in self._survey.shapes):
            file.syntax, file.edition = "editions", "EDITION_2023"
        root = self._survey.root
        heading = (
            f"Inferred from {root.instances:,} sample{'s' * (root.instances != 1)}. Rename freely. "
            "A comment says how many messages had\n the field, gives some values, and names the "
            "other types that would read them."
        )
        _comment(file, (_SYNTAX,), heading, leading=True)
        self._start(root, _add_top_type(file, name))
        self._taken.add(full_name)
        self._declare_payloads(file)
        self._finish()

    def extend_known(self) -> None:
        known = [(shape, shape.known) for shape in self._survey.shapes if shape.known]
        self._copy_files(descriptor.file for _, descriptor in known)
        self._copy_files(field.file for _, descriptor in known for field in descriptor.all_fields)
        for shape, descriptor in known:
            is_fixed = (
                descriptor.is_map_entry or descriptor.is_message_set or descriptor.well_known_name
            )
            if shape.fields and not (is_fixed or descriptor.is_placeholder):
                self._start(shape, self._place_of(descriptor))
        for field, met in self._survey.enum_numbers.items():
            assert field.enum_type is not None
            self._add_enum_values(field.enum_type, met)
        self._declare_payloads(self.files[known[0][1].file.name])
        self._finish()

    def _copy_files(self, files: Iterable[FileDescriptor]) -> None:
        pending = list(files)
        while pending:
            file = pending.pop()
            if file.name not in self.files and not file.is_placeholder:
                self.files[file.name] = _file_class().FromString(file.serialized_pb)
                pending += file.dependencies

    def _place_of(self, descriptor: Descriptor) -> _Place:
        file = self.files[descriptor.file.name]
        outer = descriptor.containing_type and self._place_of(descriptor.containing_type)
        siblings = outer.message.nested_type if outer else file.message_type
        index = [each.name for each in siblings].index(descriptor.name)
        path = (*outer.path, _NESTED_TYPE, index) if outer else (_MESSAGE_TYPE, index)
        return _Place(file, siblings[index], descriptor.full_name, path)

    def _add_enum_values(self, enum: EnumDescriptor, met: set[int]) -> None:
        """A closed enum makes an unknown field of a value that it does not declare."""
        scope = (
            self._place_of(enum.containing_type).message
            if enum.containing_type
            else self.files[enum.file.name]
        )
        declared = next(each for each in scope.enum_type if each.name == enum.name)
        new = {numbers.as_signed(each % 2**32, 4) for each in met} - {
            each.number for each in declared.value
        }
        prefix = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", enum.name).upper()
        for number in sorted(new)[:_MOST_NEW_ENUM_VALUES]:
            _carve(declared.reserved_range, number, 0)
            declared.value.add(name=f"{prefix}_VALUE{number}".replace("-", "MINUS"), number=number)

    def _declare_payloads(self, file: Any) -> None:
        """One file has one package, so outer messages stand in for those of the payloads."""
        prefix = f"{file.package}." if file.package else ""
        made: dict[str, _Place] = {}
        for full_name, values in sorted(self._survey.payloads.items()):
            parts = full_name.removeprefix(prefix).split(".")
            is_free = prefix + parts[0] in made or not self._is_taken(prefix + parts[0])
            if not (full_name.startswith(prefix) and is_free and len(parts) < _MOST_NESTED_TYPES):
                continue
            if parts[0] == "google" or values.child is None or not is_sound(values.child):
                continue
            place = None
            for part in parts:
                name = f"{place.full_name}.{part}" if place else prefix + part
                if name not in made:
                    made[name] = (
                        _add_nested_type(place, part) if place else _add_top_type(file, part)
                    )
                place = made[name]
            assert place is not None
            _comment(
                file, place.path, "The payload of an Any, named as its URL says.", leading=True
            )
            self._start(values.child, place)
        self._taken |= made.keys()

    def _is_taken(self, full_name: str) -> bool:
        known = self._survey.root.known
        try:
            return full_name in self._taken or bool(
                known and known.file.pool.FindFileContainingSymbol(full_name)
            )
        except KeyError:
            return False

    def _start(self, shape: Shape, place: _Place) -> None:
        self._places[shape] = place
        self._pending.append((shape, place))

    def _finish(self) -> None:
        while self._pending:
            shape, place = self._pending.popleft()
            left_out = [
                number
                for number in sorted(shape.fields)
                if not self._add_field(shape, place, number)
            ]
            if left_out:
                listed = ", ".join(map(str, left_out))
                _comment(place.file, place.path, f"No declaration fits every record of: {listed}.")

    def _add_field(self, shape: Shape, place: _Place, number: int) -> bool:
        """Declare the field as well as may be, and tell whether that takes all of its records."""
        by_wire_type = shape.fields[number]
        twin = unpacked_twin(by_wire_type)
        values = twin or _commonest(by_wire_type)
        assert values.verdict is not None
        verdict = values.verdict
        if twin:
            verdict = Verdict("int64" if verdict.kind == "bool" else verdict.kind, is_packed=True)
        may_group = place.file.syntax != "proto3" and len(place.path) < 2 * _MOST_NESTED_TYPES
        if number in RESERVED_NUMBERS or (
            verdict.kind == "group" and not (may_group and values.child)
        ):
            return False
        message = place.message
        _carve(message.reserved_range, number, 1)
        _carve(message.extension_range, number, 1)
        is_repeated = values.most > 1 or verdict.is_packed
        field = message.field.add(name=_free_name(shape.known, number), number=number)
        field.label = _F.LABEL_REPEATED if is_repeated else _F.LABEL_OPTIONAL
        if self._numbers_json:
            field.json_name = str(number)
        self._set_type(field, place, values, verdict, field.name)
        _spell_facts(place, field, verdict)
        remark = remarks.on_field(shape, values, values.verdict)
        _comment(place.file, (*place.path, _FIELD, len(message.field) - 1), remark)
        return len(by_wire_type) == 1 or twin is not None

    def _set_type(
        self, field: Any, place: _Place, values: Values, verdict: Verdict, user: str
    ) -> None:
        kind, child = verdict.kind, values.child
        if kind in _IMPORTS:
            field.type, field.type_name = _F.TYPE_MESSAGE, f".{kind}"
            if _IMPORTS[kind] not in place.file.dependency:
                place.file.dependency.append(_IMPORTS[kind])
            return
        if child is None or kind not in ("message", "group", "map"):
            field.type = getattr(_F, f"TYPE_{kind.upper()}")
            return
        if kind == "map":
            inner = _add_nested_type(place, f"{field.name.capitalize()}Entry")
            inner.message.options.map_entry = True
            for (number, part), name in zip(child.all_values(), ("key", "value"), strict=True):
                assert part.verdict is not None
                declared = inner.message.field.add(
                    name=name, number=number, label=_F.LABEL_OPTIONAL
                )
                self._set_type(declared, place, part, part.verdict, field.name)
        elif kind == "group" and place.file.syntax != "editions":
            inner = _add_nested_type(place, field.name.capitalize())
            self._pending.append((child, inner))
        else:
            inner = self._type_for(child, place, user)
        is_group = kind == "group" and place.file.syntax != "editions"
        field.type = _F.TYPE_GROUP if is_group else _F.TYPE_MESSAGE
        field.type_name = f".{inner.full_name}"

    def _type_for(self, shape: Shape, user: _Place, field_name: str) -> _Place:
        place = self._places.get(shape)
        if place is None or place.file is not user.file:
            prefix = f"{user.file.package}." if user.file.package else ""
            names = (f"Message{serial}" for serial in self._serials)
            place = _add_top_type(
                user.file, next(each for each in names if not self._is_taken(prefix + each))
            )
            where = f"{user.full_name.removeprefix(prefix)}.{field_name}"
            _comment(user.file, place.path, f"First met in {where}.", leading=True)
            self._start(shape, place)
        return place


def _groups_around(shape: Shape) -> int:
    levels = 0
    while shape.parent and wire.START_GROUP in shape.parent.fields[shape.step]:
        shape, levels = shape.parent, levels + 1
    return levels


def _file_class() -> Any:
    return default_pool.message_class("google.protobuf.FileDescriptorProto")


def _add_top_type(file: Any, name: str) -> _Place:
    full_name = f"{file.package}.{name}" if file.package else name
    message = file.message_type.add(name=name)
    return _Place(file, message, full_name, (_MESSAGE_TYPE, len(file.message_type) - 1))


def _add_nested_type(outer: _Place, name: str) -> _Place:
    message = outer.message.nested_type.add(name=name)
    path = (*outer.path, _NESTED_TYPE, len(outer.message.nested_type) - 1)
    return _Place(outer.file, message, f"{outer.full_name}.{name}", path)


def _comment(file: Any, path: tuple[int, ...], text: str, *, leading: bool = False) -> None:
    location = file.source_code_info.location.add(path=path, span=[0, 0, 0])
    location.SetField("leading_comments" if leading else "trailing_comments", f" {text}\n")


def _commonest(by_wire_type: dict[int, Values]) -> Values:
    """A list of numbers would take the field's payloads for packed ones, so it gives way."""
    values = max(by_wire_type.values(), key=lambda each: each.count)
    is_list = values.most > 1 and values.wire_type != wire.START_GROUP
    return by_wire_type.get(wire.LENGTH_DELIMITED, values) if is_list else values


def _free_name(known: Descriptor | None, number: int) -> str:
    """Return `field7`, unless a known type has a name that would clash with that."""
    name = f"field{number}"
    if known is not None:
        members = (*known.fields, *known.nested_types, *known.oneofs)
        taken = [*(each.name for each in members), *known.reserved_names]
        while name in (each.lower().replace("_", "") for each in taken):
            name += "x"
    return name


def _spell_facts(place: _Place, field: Any, verdict: Verdict) -> None:
    """Say, in the file's own syntax, that a zero is kept and how the field is encoded."""
    syntax, is_repeated = place.file.syntax, field.label == _F.LABEL_REPEATED
    is_number = field.type not in (_F.TYPE_STRING, _F.TYPE_BYTES, _F.TYPE_MESSAGE, _F.TYPE_GROUP)
    if syntax == "editions":
        features = field.options.features
        if field.type == _F.TYPE_MESSAGE and verdict.kind != "map":
            features.SetField(
                "message_encoding", "DELIMITED" if verdict.kind == "group" else "LENGTH_PREFIXED"
            )
        elif is_repeated and is_number:
            features.SetField(
                "repeated_field_encoding", "PACKED" if verdict.is_packed else "EXPANDED"
            )
        elif not is_repeated:
            features.SetField("field_presence", "EXPLICIT")
    elif is_repeated and is_number and verdict.is_packed != (syntax == "proto3"):
        field.options.packed = verdict.is_packed
    elif syntax == "proto3" and not is_repeated and field.type != _F.TYPE_MESSAGE:
        field.proto3_optional, field.oneof_index = True, len(place.message.oneof_decl)
        place.message.oneof_decl.add(name=f"_{field.name}")


def _carve(ranges: Any, number: int, past_end: int) -> None:
    """Take a number out of the ranges. `past_end` is 1 if they end after their last number."""
    for index, span in enumerate(ranges):
        if span.start <= number <= span.end - past_end:
            pieces = (span.start, number - 1 + past_end), (number + 1, span.end)
            del ranges[index]
            for start, end in pieces:
                if start <= end - past_end:
                    ranges.add(start=start, end=end)
            return
