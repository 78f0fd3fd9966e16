"""What parsing gives: the file's records, and beside them what a descriptor has no place for."""

from collections.abc import Mapping
from itertools import chain
from typing import Literal, NamedTuple

from dynproto.descriptor._serialized.records import ElementRecord, FileRecord, MessageRecord, Record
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
        self.trailing_comments: dict[ElementRecord, str] = {}
        # Where each part of each record stands in the source; see `Fault`.
        self.places: dict[tuple[Record, str], int] = {}

    def rename_imports(self, new_names: Mapping[str, str]) -> None:
        """Import files under other names. Two names of one file become one import."""
        file = self.file
        written = [*file.dependency, *file.option_dependency]
        if len(set(written)) < len(written):
            return  # The linker refuses the source as it stands.
        renamed = [new_names.get(name, name) for name in file.dependency]
        positions = {name: index for index, name in enumerate(dict.fromkeys(renamed))}
        for_options = dict.fromkeys(new_names.get(name, name) for name in file.option_dependency)
        file.dependency = list(positions)
        file.option_dependency = [name for name in for_options if name not in positions]
        file.public_dependency = sorted({positions[renamed[i]] for i in file.public_dependency})
        file.weak_dependency = sorted({positions[renamed[i]] for i in file.weak_dependency})
        for name in written:
            place = self.places[file, f"import {name}"]
            self.places.setdefault((file, f"import {new_names.get(name, name)}"), place)

    def may_use_own_extensions(self) -> bool:
        """Whether an option mentions the name of an extension that this file declares."""
        scopes: list[FileRecord | MessageRecord] = [self.file, *self.file.message_type]
        for scope in scopes:
            scopes += getattr(scope, "nested_type", ())
        own = {extension.name for scope in scopes for extension in scope.extension}
        if not own:
            return False
        for statement in chain.from_iterable(self.options.values()):
            named = [part.text.rpartition(".")[2] for part in statement.name if part.is_extension]
            value = statement.value.content
            if not own.isdisjoint(named) or (
                isinstance(value, MessageLiteral) and "[" in value.text
            ):
                return True
        return False

    def place_of(self, record: Record, part: str) -> int:
        """Return the offset of a part, or failing that of the nearest thing around it."""
        while part.startswith("option ") and (record, part) not in self.places:
            part = part.rpartition(" ")[0]
        return self.places.get((record, part), self.places.get((record, "name"), 0))
