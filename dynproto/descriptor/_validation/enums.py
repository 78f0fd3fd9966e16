# cython: nonecheck=True
"""protoc's rules for an enum and its values."""

from dynproto.descriptor._constants import EDITION_PROTO2
from dynproto.descriptor._descriptors import EnumDescriptor, EnumValueDescriptor
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import EnumOptions
from dynproto.descriptor._validation.ranges import Span, check_reservations


def check_enum(enum: EnumDescriptor) -> None:
    record = enum._record
    if record.reserved_range or record.reserved_name:
        ranges = [Span(each.start, each.end, "reserved", each) for each in record.reserved_range]
        check_reservations(enum, enum.values, ranges)
    options = read(EnumOptions, record.options)
    if not options.allow_alias:
        _check_value_numbers_differ(enum)
    is_legacy = options.deprecated_legacy_json_field_conflicts
    if not (is_legacy and enum.file._edition == EDITION_PROTO2):
        _check_names_differ(enum)


def _check_value_numbers_differ(enum: EnumDescriptor) -> None:
    holders: dict[int, EnumValueDescriptor] = {}
    for value in enum.values:
        first = holders.setdefault(value.number, value)
        if first is not value:
            raise value._fault(
                f"number {value.number} is already used by {first.name}",
                "number",
                hint="set the option allow_alias if that is meant",
            )


def _check_names_differ(enum: EnumDescriptor) -> None:
    """Generators drop the enum's name from its values and change their case; they must not meet."""
    prefix = enum.name.replace("_", "").lower()
    names = " ".join([value.name for value in enum.values])
    stems = set(f" {names}".replace("_", "").lower().replace(f" {prefix}", " ")[1:].split(" "))
    if len(stems) == len(enum.values) and "" not in stems:
        return
    holders: dict[str, EnumValueDescriptor] = {}
    for value in enum.values:
        words = _without_prefix(value.name.lower(), prefix).split("_")
        first = holders.setdefault("".join(map(str.capitalize, words)), value)
        if first.number != value.number:
            raise value._fault(
                f"this name is the same as {first.name}, apart from case and the enum's name"
            )


def _without_prefix(name: str, prefix: str) -> str:
    """Drop `prefix` from the name, passing over underscores, unless nothing would be left."""
    if not name.replace("_", "").startswith(prefix):
        return name
    letters = [position for position, letter in enumerate(name) if letter != "_"]
    return name[letters[len(prefix)] :] if len(letters) > len(prefix) else name
