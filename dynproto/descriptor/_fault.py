"""How linking and validation say what is wrong, and where."""

from dynproto._errors import SchemaError
from dynproto.descriptor._records import Record


class Fault(Exception):
    """A defect of `record`, in its attribute `part`. It never leaves dynproto.

    The pool reports it as a SchemaError. The compiler, which knows where in the source each part
    of each record stood, adds the line and column.
    """

    def __init__(self, reason: str, element: str, record: Record, part: str = "name") -> None:
        super().__init__(reason)
        self.reason = reason
        self.element = element
        self.record = record
        self.part = part

    def in_file(self, file_name: str) -> SchemaError:
        return SchemaError(self.reason, file=printable(file_name), element=printable(self.element))


def printable(name: str) -> str:
    """Return a name from a schema with whatever a terminal would act on escaped."""
    return name if name.isprintable() else repr(name)
