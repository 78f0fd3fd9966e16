"""How linking and validation say what is wrong, and where."""

from collections.abc import Sequence

from dynproto._support.errors import SchemaError
from dynproto.descriptor._serialized.records import Record

_KEPT_AT_EACH_END = 1000


class Fault(Exception):
    """A defect of `record`, in its attribute `part`. It never leaves dynproto.

    The pool reports it as a SchemaError. The compiler, which knows where in the source each part
    of each record stood, adds the line and column. A part can also be an import, as in
    "import a.proto", or an option, as in "option features enum_type".
    """

    def __init__(
        self,
        reason: str,
        element: str,
        record: Record,
        part: str = "name",
        *,
        hint: str = "",
        other_file: str = "",
        missing_imports: Sequence[str] = (),
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.element = element
        self.record = record
        self.part = part
        self.hint = hint
        self.other_file = other_file
        self.missing_imports = missing_imports

    def in_file(
        self, file_name: str, line: int = 0, column: int = 0, source_line: str = ""
    ) -> SchemaError:
        return SchemaError(
            shortened(self.reason),
            file=printable(file_name),
            element=printable(self.element),
            line=line,
            column=column,
            source_line=source_line,
            hint=shortened(self.hint),
            other_files={self.other_file} - {"", file_name},
            missing_imports=self.missing_imports,
        )


def printable(name: str) -> str:
    """Return a name from a schema with whatever a terminal would act on escaped."""
    return shortened(name if name.isprintable() else repr(name))


def shortened(text: str) -> str:
    """Cut the middle out of a text that quotes an enormous name."""
    if len(text) <= 2 * _KEPT_AT_EACH_END:
        return text
    return f"{text[:_KEPT_AT_EACH_END]}...{text[-_KEPT_AT_EACH_END:]}"
