"""protoc's rules for a file as a whole: its imports, its options, and what it exports."""

from collections.abc import Callable, Iterator

from dynproto.descriptor._base import Symbol
from dynproto.descriptor._constants import EDITION_2023, EDITION_2024, VISIBILITY_LOCAL
from dynproto.descriptor._descriptors import Descriptor, EnumDescriptor, FileDescriptor
from dynproto.descriptor._fault import Fault, printable
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.declaring import Declarations
from dynproto.descriptor._linking.features import LEGACY_REQUIRED
from dynproto.descriptor._serialized.records import FileOptions

_LITE_RUNTIME = 3


def check_file(declared: Declarations) -> None:
    file = declared.file
    options = file._options
    for reason, part in _misuses_of_edition(file, options):
        raise Fault(reason, "", file._record, part)
    if options.optimize_for != _LITE_RUNTIME:
        for imported in filter(is_lite, file.dependencies):
            reason = f"only a LITE_RUNTIME file can import {printable(imported.name)}, which is one"
            raise Fault(reason, "", file._record, f"import {imported.name}")
    elif file._services and (options.cc_generic_services or options.java_generic_services):
        raise file._services[0]._fault("a LITE_RUNTIME file cannot have generic services")
    if declared.draft.newest_edition >= EDITION_2024:
        check_exported(declared, lambda target: target._record.visibility == VISIBILITY_LOCAL)


def is_lite(file: FileDescriptor) -> bool:
    return file._options.optimize_for == _LITE_RUNTIME


def _misuses_of_edition(file: FileDescriptor, options: FileOptions) -> Iterator[tuple[str, str]]:
    record, edition = file._record, file._edition
    if record.option_dependency and edition < EDITION_2024:
        yield "`import option` needs edition 2024", "syntax"
    if record.weak_dependency and edition >= EDITION_2024:
        yield "edition 2024 replaces `import weak` by `import option`", "syntax"
    if file._features.field_presence == LEGACY_REQUIRED:
        yield "a file cannot make LEGACY_REQUIRED the default", "option features field_presence"
    if options.java_string_check_utf8 and edition >= EDITION_2023:
        reason = "editions replace the option java_string_check_utf8 by (pb.java).utf8_validation"
        yield reason, "option java_string_check_utf8"


def check_exported(
    declared: Declarations, is_local: Callable[[Descriptor | EnumDescriptor], bool]
) -> None:
    """Check that the file uses no type that is local to another file."""
    file = declared.file
    if not any(
        each._edition >= EDITION_2024 or each.public_dependencies for each in file.dependencies
    ):
        return
    for user, part, target in _references(declared):
        if target is not None and target.file is not file and is_local(target):
            reason = f"{target.full_name} is local to {printable(target.file.name)}"
            raise user._fault(reason, part, hint="mark it `export` to use it here")


def _references(
    declared: Declarations,
) -> Iterator[tuple[Symbol, str, Descriptor | EnumDescriptor | None]]:
    for symbol in declared.symbols.values():
        if isinstance(symbol, FieldDescriptor):
            yield symbol, "type", symbol.message_type or symbol.enum_type
            yield symbol, "extendee", symbol.containing_type
    for service in declared.file._services:
        for method in service.methods:
            yield method, "input_type", method.input_type
            yield method, "output_type", method.output_type
