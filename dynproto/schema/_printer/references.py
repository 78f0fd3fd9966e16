"""Chooses how to spell the name of a type or an extension, so that it is read back as the same."""

from collections.abc import Iterator

from dynproto.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, FileDescriptor
from dynproto.descriptor._constants import SCALAR_TYPES
from dynproto.descriptor._linking.scopes import Scopes
from dynproto.descriptor._linking.tables import Draft
from dynproto.schema._printer.text import name

# A name that begins with one of these could be read as something else where a type may stand.
_KEYWORDS = {
    *SCALAR_TYPES,
    *("enum", "export", "extend", "extensions", "group", "local", "map", "message", "oneof"),
    *("option", "optional", "repeated", "required", "reserved", "stream"),
}


class References:
    """Spells the names that one file uses."""

    def __init__(self, file: FileDescriptor) -> None:
        draft = Draft(file.pool._tables)
        for_options = filter(None, map(draft.find_file, file._record.option_dependency))
        self._package = file.package
        self._types = Scopes(file, draft)
        self._options = Scopes(file, draft, list(for_options))

    def type_name(self, target: Descriptor | EnumDescriptor, user: str, *, in_field: bool) -> str:
        """Spell a type for the element called `user`. Only a field's look-up skips non-types."""
        for spelling in () if target.is_placeholder else self._spellings(target):
            is_safe = spelling.partition(".")[0] not in _KEYWORDS
            if is_safe and self._types.find(spelling, user, types_only=in_field) is target:
                return name(spelling)
        return name(f".{target.full_name}")

    def option_name(self, extension: FieldDescriptor, user: str) -> str | None:
        """Spell an extension for an option of `user`, or return None if it is not imported."""
        # The search starts inside some kinds of element and beside others.
        users = (user, f"{user}._")
        for spelling in (*self._spellings(extension), f".{extension.full_name}"):
            if all(self._options.find(spelling, each) is extension for each in users):
                return name(spelling)
        return None

    def literal_name(self, extension: FieldDescriptor) -> str | None:
        """Spell an extension inside a message literal, where no name may begin with a dot."""
        parts = extension.full_name.split(".")
        for count in range(len(parts)):
            spelling = ".".join(parts[count:])
            if self._options.find(spelling, extension.containing_type.full_name) is extension:
                return name(spelling)
        return None

    def _spellings(self, target: Descriptor | EnumDescriptor | FieldDescriptor) -> Iterator[str]:
        """Yield a name's endings, shortest first. One from another package is given in full."""
        package = target.file.package
        if package == self._package:
            parts = target.full_name.removeprefix(f"{package}.").split(".")
            yield from (".".join(parts[count:]) for count in reversed(range(len(parts))))
        yield target.full_name
