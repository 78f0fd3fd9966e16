"""The one linker: turns a file's records into descriptors that refer to each other."""

from typing import TYPE_CHECKING

from dynproto._support.errors import NotFoundError
from dynproto.descriptor._base import Symbol, complete
from dynproto.descriptor._collections import DescriptorSequence
from dynproto.descriptor._constants import (
    LABEL_REQUIRED,
    OPTIONS_TYPES,
    SCALAR_NAMES,
    TYPE_ENUM,
    TYPE_GROUP,
    TYPE_MESSAGE,
    UNPACKABLE_TYPES,
)
from dynproto.descriptor._descriptors import Descriptor, EnumDescriptor, FileDescriptor
from dynproto.descriptor._fault import Fault, printable
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.declaring import Declarations, is_name
from dynproto.descriptor._linking.defaults import Scalar, parse_default
from dynproto.descriptor._linking.features import (
    DELIMITED,
    EDITION_DEFAULTS,
    IMPLICIT,
    LEGACY_REQUIRED,
    PACKED,
    edition_of,
    inherit,
)
from dynproto.descriptor._linking.placeholders import placeholder_file, placeholder_type
from dynproto.descriptor._linking.scopes import Scopes
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FieldOptions, FileOptions, FileRecord
from dynproto.descriptor._tables import Draft

if TYPE_CHECKING:
    from dynproto.descriptor._pool import DescriptorPool


def link(
    record: FileRecord, serialized: bytes, pool: "DescriptorPool", draft: Draft, is_strict: bool
) -> Declarations:
    """Add a file to `draft`. Raises Fault for what cannot be linked; validation checks the rest."""
    edition = edition_of(record)
    imports = _find_imports(record, pool, draft, is_strict)
    file = pool._policy.class_for(FileDescriptor)(
        record.name,
        record.package,
        pool,
        serialized,
        DescriptorSequence(imports),
        DescriptorSequence(imports[index] for index in record.public_dependency),
        record,
        edition,
        inherit(
            EDITION_DEFAULTS[edition], read(FileOptions, record.source_options or record.options)
        ),
    )
    declared = Declarations(file, draft)
    resolver = _Resolver(file, draft, is_strict)
    for message in declared.messages:
        for field in message.fields:
            resolver.link_field(field, message)
    for extension in declared.extensions:
        resolver.link_extension(extension)
    for service in file._services:
        for method in service.methods:
            complete(
                method,
                input_type=resolver.message(method, method._record.input_type, "input_type"),
                output_type=resolver.message(method, method._record.output_type, "output_type"),
            )
    if resolver.unlisted_imports:
        complete(file, _unlisted_imports=tuple(resolver.unlisted_imports))
    draft.files[file.name] = file
    return declared


def _find_imports(
    record: FileRecord, pool: "DescriptorPool", draft: Draft, is_strict: bool
) -> list[FileDescriptor]:
    names = record.dependency
    seen = set()
    for name in (*names, *record.option_dependency):
        if name == record.name or (name in seen and is_strict):
            how = "twice" if name in seen else "by itself"
            raise Fault(f"{name!r} is imported {how}", "", record, f"import {name}")
        seen.add(name)
    for index in (*record.public_dependency, *record.weak_dependency):
        if not 0 <= index < len(names):
            raise Fault(f"there is no import with index {index} to be public or weak", "", record)
    missing = [name for name in names if draft.find_file(name) is None]
    if missing and not pool._allow_unresolved:
        reason = f"missing imports: {', '.join(map(printable, missing))}"
        hint = "add them to the pool first, or use allow_unresolved=True"
        raise Fault(reason, "", record, f"import {missing[0]}", hint=hint, missing_imports=missing)
    return [draft.find_file(name) or placeholder_file(pool, name) for name in names]


class _Resolver:
    """The linker's second pass: resolve names, and decide each field's facts."""

    def __init__(self, file: FileDescriptor, draft: Draft, is_strict: bool) -> None:
        self.unlisted_imports: dict[str, None] = {}
        self._file = file
        self._is_strict = is_strict
        self._pool = file.pool
        self._draft = draft
        self._scopes = Scopes(file, file.dependencies, draft)

    def link_extension(self, extension: FieldDescriptor) -> None:
        if extension._record.extendee is None:
            raise extension._fault("an extension must name the message that it extends")
        extendee = self.message(extension, extension._record.extendee, "extendee")
        self.link_field(extension, extendee)
        key = (extendee, extension.number)
        rival = self._draft.find_extension(*key)
        if rival is None:
            self._draft.extensions[key] = extension
            return
        reason = (
            f"number {extension.number} of {extendee.full_name} is already used by "
            f"{rival.full_name} in {printable(rival.file.name)}"
        )
        earlier = self._draft.shadowed.get(key, rival)
        if earlier.file is self._file or extendee.full_name not in OPTIONS_TYPES:
            raise extension._fault(reason, "number", other_file=rival.file.name)
        # Libraries pick the numbers of their options without asking each other.
        self._draft.shadowed[key] = extension
        self._draft.warnings.append(str(extension._fault(reason).in_file(self._file.name)))

    def link_field(self, field: FieldDescriptor, owner: Descriptor) -> None:
        record, features, is_repeated = field._record, field._features, field.is_repeated
        field_type, message_type, enum_type, is_map = record.type, None, None, False
        if field_type not in SCALAR_NAMES or record.type_name is not None:
            target = self._type_of(field)
            if isinstance(target, EnumDescriptor):
                field_type, enum_type = TYPE_ENUM, target
            else:
                message_type = target
                is_map = target.is_map_entry and is_repeated and field_type != TYPE_GROUP
                if field_type != TYPE_GROUP:
                    in_map = is_map or owner.is_map_entry
                    is_delimited = features.message_encoding == DELIMITED and not in_map
                    field_type = TYPE_GROUP if is_delimited else TYPE_MESSAGE
        presence = features.field_presence
        # Fields are most of a schema, and this is quicker than `complete`.
        facts = field.__dict__
        facts["containing_type"] = owner
        facts["type"] = field_type
        facts["message_type"] = message_type
        facts["enum_type"] = enum_type
        facts["is_map"] = is_map
        facts["is_required"] = record.label == LABEL_REQUIRED or (
            presence == LEGACY_REQUIRED and not is_repeated
        )
        facts["is_packed"] = (
            is_repeated
            and features.repeated_field_encoding == PACKED
            and field_type not in UNPACKABLE_TYPES
        )
        facts["has_presence"] = not is_repeated and (
            presence != IMPLICIT
            or message_type is not None
            or field.containing_oneof is not None
            or field.is_extension
        )
        text = record.default_value
        facts["_declared_default"] = None if text is None else _declared_default(field, text)

    def message(self, user: Symbol, name: str, part: str) -> Descriptor:
        target = self._scopes.find(name, user.full_name)
        target = target or self._stand_in(user, name, part, Descriptor)
        if not isinstance(target, Descriptor):
            raise user._fault(f"{name!r} is {target._kind_with_article}, not a message", part)
        return target

    def _type_of(self, field: FieldDescriptor) -> Descriptor | EnumDescriptor:
        declared, name = field._record.type, field._record.type_name
        if declared not in (None, TYPE_ENUM, TYPE_MESSAGE, TYPE_GROUP):
            if declared in SCALAR_NAMES:
                raise field._fault(f"a {SCALAR_NAMES[declared]} field cannot name a type", "type")
            raise field._fault(f"there is no field type numbered {declared}", "type")
        if name is None:
            raise field._fault("the field's type is not given", "type")
        target = self._scopes.find(name, field.full_name, types_only=True)
        target = target or self._stand_in(field, name, "type", _likely_kind(field))
        if isinstance(target, Descriptor) and declared != TYPE_ENUM:
            return target
        if isinstance(target, EnumDescriptor) and declared in (None, TYPE_ENUM):
            return target
        wanted = {None: "a type", TYPE_ENUM: "an enum"}.get(declared, "a message")
        raise field._fault(f"{name!r} is {target._kind_with_article}, not {wanted}", "type")

    def _stand_in(self, user: Symbol, name: str, part: str, kind: type[Symbol]) -> Symbol:
        """Return a placeholder for a name that was not found, if the pool allows one."""
        scopes, draft, full_name = self._scopes, self._draft, name.removeprefix(".")
        if not self._is_strict and (found := scopes.find_type_anywhere(name, user.full_name)):
            if found.file is not self._file:
                self.unlisted_imports[found.file.name] = None
            return found
        if self._pool._allow_unresolved and all(map(is_name, full_name.split("."))):
            hidden = scopes.find_unimported(name, user.full_name)
            if hidden is None:
                key = (kind, full_name)
                known = draft.placeholders.get(key) or draft.published.placeholders.get(key)
                draft.placeholders[key] = known or placeholder_type(self._pool, *key)
                return draft.placeholders[key]
            if scopes.lacks_imports:
                # A missing import may well import the type's file publicly.
                return hidden
        reason, hint = scopes.why_not_found(name, user.full_name, types_only=True)
        raise user._fault(reason, part, hint=hint)


def _likely_kind(field: FieldDescriptor) -> type[Symbol]:
    """Guess what a missing type is: where source does not say, only an enum has these options."""
    record = field._record
    if record.type is None:
        is_enum = record.default_value is not None or read(FieldOptions, record.options).packed
        return EnumDescriptor if is_enum else Descriptor
    return EnumDescriptor if record.type == TYPE_ENUM else Descriptor


def _declared_default(field: FieldDescriptor, text: str) -> Scalar | None:
    if field.is_repeated or field.message_type is not None:
        kind = "repeated" if field.is_repeated else "message"
        raise field._fault(f"a {kind} field cannot have a default", "default_value")
    if field.enum_type is not None and field.enum_type.is_placeholder:
        return None
    try:
        if field.enum_type is not None:
            return field.enum_type.values_by_name[text].number
        return parse_default(text, field.type)
    except NotFoundError as error:
        raise field._fault(error.reason, "default_value", hint=error.hint) from None
    except ValueError as error:
        raise field._fault(str(error), "default_value") from None
