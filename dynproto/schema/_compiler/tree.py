"""What parsing gives: the file's records, and beside them what a descriptor has no place for."""

from typing import Literal, NamedTuple

from dynproto.descriptor._serialized.records import ElementRecord, FileRecord, Record
from dynproto.schema._compiler.source import Source


class Import(NamedTuple):
    name: str
    line: int
    column: int
    source_line: str


class NamePart(NamedTuple):
    text: str
    is_extension: bool


class MessageLiteral(NamedTuple):
    """Text format on one line. `offsets` pairs each token's place in it with that in the source."""

    text: str
    offsets: list[tuple[int, int]]


class OptionValue(NamedTuple):
    kind: Literal["name", "integer", "negative integer", "float", "string", "message"]
    content: str | int | float | bytes | MessageLiteral
    offset: int


class OptionStatement(NamedTuple):
    """`name = value`, whose meaning is known only once the file is linked."""

    name: list[NamePart]
    value: OptionValue
    offset: int

    @property
    def spelling(self) -> str:
        return ".".join(f"({part.text})" if part.is_extension else part.text for part in self.name)


class Tree:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.file = FileRecord()
        self.imports: list[Import] = []
        self.options: dict[ElementRecord, list[OptionStatement]] = {}
        self.comments: dict[ElementRecord, str] = {}
        # Where each part of each record stands in the source; see `Fault`.
        self.places: dict[tuple[Record, str], int] = {}

    def place_of(self, record: Record, part: str) -> int:
        """Return the offset of a part, or failing that of the nearest thing around it."""
        while part.startswith("option ") and (record, part) not in self.places:
            part = part.rpartition(" ")[0]
        return self.places.get((record, part), self.places.get((record, "name"), 0))
