"""The rules for options and features: where each may be set, and in which editions."""

from dynproto._support.errors import DecodeError
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.descriptor._constants import EDITION_2023, edition_name
from dynproto.descriptor._descriptors import Descriptor
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.declaring import Declarations, OptionHolder
from dynproto.descriptor._linking.features import overrides
from dynproto.descriptor._serialized import records
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import EnumValueOptions, FieldOptions, SupportRecord
from dynproto.wire import LENGTH_DELIMITED, START_GROUP, VARINT, read_records

# The number of each kind of element in OptionTargetType, and its name.
_TARGETS = {
    records.FileOptions: (1, "a file"),
    records.ExtensionRangeOptions: (2, "an extension range"),
    records.MessageOptions: (3, "a message"),
    records.FieldOptions: (4, "a field"),
    records.OneofOptions: (5, "a oneof"),
    records.EnumOptions: (6, "an enum"),
    records.EnumValueOptions: (7, "an enum value"),
    records.ServiceOptions: (8, "a service"),
    records.MethodOptions: (9, "a method"),
}


def check_options(declared: Declarations, is_strict: bool) -> None:
    holders = declared.option_holders()
    if not holders:
        return
    checker = _Checker(declared, is_strict)
    sound: set[tuple[type, bytes]] = set()
    for holder in holders:
        key = (holder.kind, holder.record.options or b"")
        if key in sound:
            continue
        sound.add(key)
        try:
            checker.check(holder)
        except DecodeError as error:
            raise holder.fault(f"its options are malformed: {error.reason}") from None


class _Checker:
    def __init__(self, declared: Declarations, is_strict: bool) -> None:
        self._is_strict = is_strict
        self._draft = declared.draft
        self._file = declared.file
        self._edition = declared.file._edition
        self._has_custom_options = bool(self._draft.extensions or self._draft.published.extensions)

    def check(self, holder: OptionHolder) -> None:
        data = holder.record.options or b""
        options = read(holder.kind, data)
        if options.features is not None and self._edition < EDITION_2023:
            raise holder.fault("features are only for editions", "features")
        if not self._is_strict:
            return
        if options.features is not None:
            for name, value in overrides(options).items():
                if value == 0:
                    reason = f"the feature {name} cannot be set to its UNKNOWN value"
                    raise holder.fault(reason, "features", name)
        support = getattr(options, "feature_support", None)
        if support and (reason := _flaw_of_support(read(SupportRecord, support))):
            raise holder.fault(reason, "feature_support")
        # The tag of a custom option takes several bytes, so ASCII holds none.
        if self._edition >= EDITION_2023 or (self._has_custom_options and not data.isascii()):
            name = holder.kind.__name__
            own = self._draft.find_symbol(f"google.protobuf.{name}")
            message = own if isinstance(own, Descriptor) else self._file.pool._options_type(name)
            self._check_uses(holder, message, data, ())

    def _check_uses(
        self, holder: OptionHolder, message: Descriptor, data: bytes, outer: tuple[str, ...]
    ) -> None:
        """Check every field that is set in `data`, at any depth."""
        if len(outer) > DEFAULT_DEPTH:
            raise DecodeError(f"they are nested more than {DEFAULT_DEPTH} levels deep")
        for number, wire_type, value, _, start, end, _ in read_records(data):
            # Before editions, no standard option has a rule of its own here.
            is_ruled = outer or self._edition >= EDITION_2023
            field = message.fields_by_number.get(number) if is_ruled else None
            field = field or self._draft.find_extension(message, number)
            if field is None or self._draft.is_contested(message, number):
                continue
            path = (*outer, field.name)
            if reason := self._misuse(holder, field):
                raise holder.fault(reason, *path)
            if field.message_type is not None and wire_type in (LENGTH_DELIMITED, START_GROUP):
                self._check_uses(holder, field.message_type, data[start:end], path)
            elif (
                field.enum_type is not None
                and wire_type == VARINT
                and (chosen := field.enum_type.values_by_number.get(value))
            ):
                support = read(EnumValueOptions, chosen._record.options).feature_support
                if reason := self._outside_lifetime(chosen.full_name, support):
                    raise holder.fault(reason, *path)

    def _misuse(self, holder: OptionHolder, field: FieldDescriptor) -> str:
        if not field._record.options:
            return ""
        rules = read(FieldOptions, field._record.options)
        target, noun = _TARGETS[holder.kind]
        if rules.targets and target not in rules.targets:
            return f"the option {field.full_name} cannot be set on {noun}"
        return self._outside_lifetime(field.full_name, rules.feature_support)

    def _outside_lifetime(self, name: str, support: bytes | None) -> str:
        lifetime = read(SupportRecord, support)
        introduced, removed = lifetime.edition_introduced, lifetime.edition_removed
        if introduced is not None and self._edition < introduced:
            return f"{name} needs {edition_name(introduced)}"
        if removed is not None and self._edition >= removed:
            advice = f": {lifetime.removal_error!r}" if lifetime.removal_error else ""
            return f"{name} was removed in {edition_name(removed)}{advice}"
        return ""


def _flaw_of_support(support: SupportRecord) -> str:
    introduced, deprecated = support.edition_introduced, support.edition_deprecated
    removed = support.edition_removed
    stages = [edition for edition in (introduced, deprecated, removed) if edition is not None]
    if stages != sorted(stages) or (removed is not None and deprecated == removed):
        return "feature_support must go from introduced to deprecated to removed"
    if (deprecated is None) != (support.deprecation_warning is None):
        return "edition_deprecated and deprecation_warning need each other"
    if (removed is None) != (support.removal_error is None) and removed != (introduced or 0):
        return "edition_removed and removal_error need each other"
    return ""
