"""The rules for a file as a whole: its imports, its options, and what it exports."""

from collections.abc import Callable, Iterator

from dynproto.descriptor._base import Symbol
from dynproto.descriptor._constants import EDITION_2023, EDITION_2024, VISIBILITY_LOCAL
from dynproto.descriptor._declaring import MAX_NAME_LENGTH, Declarations
from dynproto.descriptor._descriptors import Descriptor, EnumDescriptor, FileDescriptor
from dynproto.descriptor._fault import Fault, printable
from dynproto.descriptor._features import LEGACY_REQUIRED
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._reader import read
from dynproto.descriptor._records import FileOptions

_LITE_RUNTIME = 3


def check_file(declared: Declarations) -> None:
    file = declared.file
    options = read(FileOptions, file._record.options)
    if reason := _misuse_of_edition(file, options):
        raise Fault(reason, "", file._record, "options")
    if options.optimize_for != _LITE_RUNTIME:
        for imported in filter(is_lite, file.dependencies):
            reason = f"only a LITE_RUNTIME file can import {printable(imported.name)}, which is one"
            raise Fault(reason, "", file._record, f"import {imported.name}")
    elif file._services and (options.cc_generic_services or options.java_generic_services):
        raise file._services[0]._fault("a LITE_RUNTIME file cannot have generic services")
    longest = max(declared.symbols, key=len, default="")
    if len(longest) > MAX_NAME_LENGTH:
        reason = f"a full name is longer than {MAX_NAME_LENGTH} characters"
        raise Fault(reason, "", declared.symbols[longest]._record)
    if any(each._edition >= EDITION_2024 or each.public_dependencies for each in file.dependencies):
        check_exported(declared, lambda target: target._record.visibility == VISIBILITY_LOCAL)


def is_lite(file: FileDescriptor) -> bool:
    return file._optimize_for == _LITE_RUNTIME


def _misuse_of_edition(file: FileDescriptor, options: FileOptions) -> str:
    record, edition = file._record, file._edition
    if record.option_dependency and edition < EDITION_2024:
        return "`import option` needs edition 2024"
    if record.weak_dependency and edition >= EDITION_2024:
        return "edition 2024 replaces `import weak` by `import option`"
    if file._features.field_presence == LEGACY_REQUIRED:
        return "a file cannot make LEGACY_REQUIRED the default"
    if options.java_string_check_utf8 and edition >= EDITION_2023:
        return "editions replace the option java_string_check_utf8 by (pb.java).utf8_validation"
    return ""


def check_exported(
    declared: Declarations, is_local: Callable[[Descriptor | EnumDescriptor], bool]
) -> None:
    """Check that the file uses no type that is local to another file."""
    for user, part, target in _references(declared):
        if target is not None and target.file is not declared.file and is_local(target):
            reason = f"{target.full_name} is local to {printable(target.file.name)}"
            raise user._fault(f"{reason}; mark it `export` to use it here", part)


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
