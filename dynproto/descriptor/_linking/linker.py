# cython: nonecheck=True
"""The one linker: turns a file's records into descriptors that refer to each other."""

from typing import TYPE_CHECKING, Any

from dynproto._support.errors import NotFoundError
from dynproto.descriptor._base import Symbol, complete
from dynproto.descriptor._collections import DescriptorSequence
from dynproto.descriptor._constants import (
    LABEL_REQUIRED,
    OPTIONS_TYPES,
    SCALAR_NAMES,
    TYPE_DOUBLE,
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
    Features,
    edition_of,
    inherit,
)
from dynproto.descriptor._linking.placeholders import placeholder_file, placeholder_type
from dynproto.descriptor._linking.scopes import Scopes
from dynproto.descriptor._linking.tables import Draft
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FieldOptions, FileOptions, FileRecord
from dynproto.descriptor._stored import StoredEnum, StoredMessage, freeze

if TYPE_CHECKING:
    from dynproto.descriptor._pool import DescriptorPool

_LABEL_REQUIRED = LABEL_REQUIRED


def link(
    record: FileRecord, serialized: bytes, pool: "DescriptorPool", draft: Draft, is_strict: bool
) -> Declarations:
    """Add a file to `draft`. Raises Fault for what cannot be linked; validation checks the rest."""
    edition = edition_of(record)
    imports = _find_imports(record, pool, draft, is_strict)
    options = read(FileOptions, record.source_options or record.options)
    draft.newest_edition = max(draft.newest_edition, edition)
    file = pool._policy.class_for(FileDescriptor)(
        record.name,
        record.package,
        pool,
        serialized,
        pool._policy.class_for(DescriptorSequence)(imports),
        DescriptorSequence([imports[index] for index in record.public_dependency]),
        record,
        options,
        edition,
        inherit(pool._policy.edition_defaults(pool, edition, EDITION_DEFAULTS[edition]), options),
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
    freeze(declared.symbols.values())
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
        self._scopes: Scopes | None = None
        self._near_files = {file, *file.dependencies}
        self._own_symbols = draft.symbols
        self._pool_symbols = draft.published.symbols
        self._adopt(file._features)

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
        may_share = extendee.full_name in OPTIONS_TYPES and self._pool._policy.shares_option_numbers
        if earlier.file is self._file or not may_share:
            raise extension._fault(reason, "number", other_file=rival.file.name)
        # Libraries pick the numbers of their options without asking each other.
        self._draft.shadowed[key] = extension
        self._draft.warnings.append(str(extension._fault(reason).in_file(self._file.name)))

    def link_field(self, field: Any, owner: Any) -> None:
        record, is_repeated = field._record, field.is_repeated
        if field._features is not self._features:
            self._adopt(field._features)
        field.containing_type = owner
        field.message_type = field.enum_type = None
        field.is_map = False
        if record.type_name is None and record.type in SCALAR_NAMES:
            field.type = record.type
        elif (
            record.type_name is None and record.type is None and self._pool._policy.allows_omissions
        ):
            field.type = TYPE_DOUBLE
        else:
            self._link_named_type(field, owner)
        field.is_required = record.label == _LABEL_REQUIRED or (self._requires and not is_repeated)
        field.is_packed = is_repeated and self._packs and field.type not in UNPACKABLE_TYPES
        field.has_presence = not is_repeated and (
            self._tracks_presence
            or field.message_type is not None
            or field.containing_oneof is not None
            or field.is_extension
        )
        text = record.default_value
        field._declared_default = None if text is None else _declared_default(field, text)

    def _adopt(self, features: Features) -> None:
        """Most fields share the features of the one before, so what they mean is kept."""
        self._features = features
        self._requires = features.field_presence == LEGACY_REQUIRED
        self._tracks_presence = features.field_presence != IMPLICIT
        self._packs = features.repeated_field_encoding == PACKED
        self._delimits = features.message_encoding == DELIMITED

    def _link_named_type(self, field: Any, owner: Any) -> None:
        declared = field._record.type
        target = self._near_type(field._record.type_name, declared) or self._type_of(field)
        if isinstance(target, StoredEnum):
            field.type, field.enum_type = TYPE_ENUM, target
            return
        field.message_type = target
        if declared == TYPE_GROUP:
            field.type = TYPE_GROUP
            return
        field.is_map = field.is_repeated and field.message_type.is_map_entry
        is_delimited = self._delimits and not (field.is_map or owner.is_map_entry)
        field.type = TYPE_GROUP if is_delimited else TYPE_MESSAGE

    def _near_type(self, name: str | None, declared: int | None) -> Any:
        """Find a type as protoc refers to it, in this file or a direct import; else None."""
        if name is None or not name.startswith("."):
            return None
        full_name = name[1:]
        found: Any = self._own_symbols.get(full_name) or self._pool_symbols.get(full_name)
        if declared == TYPE_MESSAGE:
            fits = isinstance(found, StoredMessage)
        else:
            fits = declared == TYPE_ENUM and isinstance(found, StoredEnum)
        return found if fits and found.file in self._near_files else None

    def _get_scopes(self) -> Scopes:
        if self._scopes is None:
            self._scopes = Scopes(self._file, self._draft)
        return self._scopes

    def message(self, user: Symbol, name: str, part: str) -> Descriptor:
        target = self._near_type(name, TYPE_MESSAGE) or self._get_scopes().find(
            name, user.full_name
        )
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
        target = self._get_scopes().find(name, field.full_name, types_only=True)
        target = target or self._stand_in(field, name, "type", _likely_kind(field))
        if isinstance(target, Descriptor) and declared != TYPE_ENUM:
            return target
        # A program that builds descriptors may call every named type a message.
        is_mislabelled = declared == TYPE_MESSAGE and not self._is_strict
        if isinstance(target, EnumDescriptor) and (declared in (None, TYPE_ENUM) or is_mislabelled):
            return target
        wanted = {None: "a type", TYPE_ENUM: "an enum"}.get(declared, "a message")
        raise field._fault(f"{name!r} is {target._kind_with_article}, not {wanted}", "type")

    def _stand_in(self, user: Symbol, name: str, part: str, kind: type[Symbol]) -> Symbol:
        """Return a placeholder for a name that was not found, if the pool allows one."""
        scopes, draft, full_name = self._get_scopes(), self._draft, name.removeprefix(".")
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
