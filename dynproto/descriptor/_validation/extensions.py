"""protoc's rules for extensions, and for the declarations that a message may demand of them."""

from dynproto.descriptor._constants import (
    EDITION_PROTO3,
    OPTIONS_TYPES,
    SCALAR_NAMES,
    SCALAR_TYPES,
)
from dynproto.descriptor._descriptors import Descriptor
from dynproto.descriptor._fault import Fault
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.declaring import Declarations, is_name
from dynproto.descriptor._names import json_name_of
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import (
    DeclarationRecord,
    ExtensionRangeOptions,
    RangeRecord,
)
from dynproto.descriptor._validation.fields import check_field
from dynproto.descriptor._validation.files import is_lite
from dynproto.descriptor._validation.ranges import Spans, half_open

_MUST_BE_DECLARED, _UNVERIFIED = 0, 1


def check_extensions(declared: Declarations) -> None:
    for extension in declared.extensions:
        check_field(extension, extension.file._edition)
        _check_form(extension)
        declared.draft.of_extendee(_Extendee, extension.containing_type).admit(extension)


def _check_form(extension: FieldDescriptor) -> None:
    extendee = extension.containing_type
    if extension.json_name != json_name_of(extension.name):
        raise extension._fault("an extension cannot have a json_name", "json_name")
    if extendee.is_placeholder:
        return
    if extension.file._edition == EDITION_PROTO3 and extendee.full_name not in OPTIONS_TYPES:
        raise extension._fault("in proto3, only options can be extended", "extendee")
    if is_lite(extension.file) and not is_lite(extendee.file):
        reason = "a LITE_RUNTIME file cannot extend a message from a file that is not lite"
        raise extension._fault(reason, "extendee")


class _Extendee:
    """What a message asks of its extensions."""

    def __init__(self, message: Descriptor) -> None:
        ranges = message._record.extension_range
        self._message = message
        self._spans = Spans(half_open(ranges, "extension"))
        self._declarations: dict[int, DeclarationRecord] = {}
        self._verified: set[RangeRecord] = set()
        for record in ranges:
            options = _options_of(record)
            self._declarations.update((each.number, each) for each in options.declaration)
            if options.declaration or options.verification == _MUST_BE_DECLARED:
                self._verified.add(record)

    def admit(self, extension: FieldDescriptor) -> None:
        if self._message.is_placeholder:
            return
        number, name = extension.number, self._message.full_name
        span = self._spans.holding(number)
        declaration = self._declarations.get(number)
        if declaration is None:
            if span is not None and span.record in self._verified:
                raise extension._fault(f"{name} must first declare extension {number}", "extendee")
        elif declaration.reserved:
            raise extension._fault(f"{name} declares extension {number} reserved", "extendee")
        elif mismatch := _mismatch(extension, declaration):
            raise extension._fault(f"{name} declares extension {number} {mismatch}", "extendee")


def _mismatch(extension: FieldDescriptor, declaration: DeclarationRecord) -> str:
    target = extension.message_type or extension.enum_type
    type_name = f".{target.full_name}" if target else SCALAR_NAMES[extension.type]
    if declaration.type and declaration.type != type_name:
        return f"with the type {declaration.type!r}, not {type_name!r}"
    if declaration.full_name and declaration.full_name != f".{extension.full_name}":
        return f"with the name {declaration.full_name!r}"
    if bool(declaration.repeated) != extension.is_repeated:
        return "repeated" if declaration.repeated else "singular"
    return ""


def _options_of(record: RangeRecord) -> ExtensionRangeOptions:
    return read(ExtensionRangeOptions, record.source_options or record.options)


def check_declarations(message: Descriptor) -> None:
    names: set[str] = set()
    for record in message._record.extension_range:
        if not (record.options or record.source_options):
            continue
        options = _options_of(record)
        numbers: set[int] = set()
        for declaration in options.declaration:
            if options.verification == _UNVERIFIED:
                reason = "is in a range that is marked UNVERIFIED"
            elif not record.start <= declaration.number < record.end:
                reason = "is outside its range"
            elif declaration.number in numbers or declaration.full_name in names:
                reason = "repeats the number or the name of another"
            else:
                reason = _declaration_flaw(declaration)
            if reason:
                reason = f"the declaration of extension {declaration.number} {reason}"
                raise Fault(reason, message.full_name, record, "number")
            numbers.add(declaration.number)
            if declaration.full_name is not None:
                names.add(declaration.full_name)


def _declaration_flaw(declaration: DeclarationRecord) -> str:
    name, type_name = declaration.full_name, declaration.type
    if name is None and type_name is None and declaration.reserved:
        return ""
    if name is None or type_name is None:
        return "needs both full_name and type"
    for symbol in (name,) if type_name in (*SCALAR_TYPES, "enum") else (name, type_name):
        if not symbol.startswith(".") or not all(map(is_name, symbol[1:].split("."))):
            return f"has {symbol!r}, which is not a full name with a leading dot"
    return ""
