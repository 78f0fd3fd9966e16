"""The .proto compiler. It takes one file at a time; finding and ordering files is `load`'s job.

The stages are parsing, linking (the pool's), interpreting options, validation (the pool's, then
the rules that only source must meet) and emitting.
"""

from collections.abc import Mapping

from dynproto.descriptor import DescriptorPool, FileDescriptor
from dynproto.schema._compiler.building import build_file
from dynproto.schema._compiler.file_parser import parse_file
from dynproto.schema._compiler.source import Source
from dynproto.schema._compiler.tree import Import, Tree

__all__ = ["Import", "Parsed", "build", "parse"]


class Parsed:
    """A file whose syntax is sound. It can be built any number of times."""

    def __init__(self, source: Source) -> None:
        tree = parse_file(source)
        file = tree.file
        top_level = (*file.message_type, *file.enum_type, *file.service, *file.extension)
        self.package = file.package
        self.definitions = [record.name for record in top_level]
        self.imports = tree.imports
        self._source = source
        self._unused_trees = [tree]

    def _take_tree(self) -> Tree:
        """Building changes a tree, so each build has its own."""
        if self._unused_trees:
            return self._unused_trees.pop()
        return parse_file(self._source)


def parse(name: str, source: str | bytes) -> Parsed:
    """Check a file's syntax, or raise a SchemaError that calls the file `name`."""
    return Parsed(Source(name, source))


def build(
    parsed: Parsed, name: str, pool: DescriptorPool, imports: Mapping[str, str] | None = None
) -> FileDescriptor:
    """Compile a parsed file, as `name`, into a pool that has its imports and no file of that name.

    `imports` maps a name that the source imports to that file's name in the pool, where they
    differ. On SchemaError the pool has gained nothing but files that ship with protoc.
    """
    tree = parsed._take_tree()
    if imports:
        tree.rename_imports(imports)
    return build_file(tree, name, pool)
