"""Reads what the caller gave by its path or as bytes: a folder, an archive or one file."""

import io
import os
from pathlib import Path

from dynproto.descriptor._fault import printable
from dynproto.schema._sources import by_content
from dynproto.schema._sources.found_files import Found, Standing
from dynproto.schema._sources.omissions import Omissions
from dynproto.schema._sources.trees import buf
from dynproto.schema._sources.trees.archives import from_archive
from dynproto.schema._sources.trees.searching import Search, file_of
from dynproto.schema._sources.trees.tree import DISK


def from_path(text: str, omissions: Omissions) -> list[Found]:
    path = Path(text)
    origin = printable(str(path))
    if os.path.isdir(text):
        search = Search(DISK, omissions)
        search.add_folder(_located(path), origin)
        return search.results(origin, "folder")
    with open(text, "rb") as stream:
        head = stream.peek(by_content.HEAD)
        if by_content.is_archive(head) and stream.seekable():
            return from_archive(stream, origin, omissions)
        size = os.fstat(stream.fileno()).st_size
        by_content.expect_size(size, head, origin)
        data = stream.read(size or by_content.size_limit(head) + 1)
    by_content.expect_size(len(data), head, origin)
    if by_content.is_archive(data):
        return from_archive(io.BytesIO(data), origin, omissions)
    with omissions.of(Standing.NAMED, origin):
        # The file keeps its own name, even if that is a link.
        return file_of(DISK, _located(path.parent) / path.name, data, origin)
    return []


def _located(folder: Path) -> Path:
    """Links are followed, but not one by which the folder is part of a buf module."""
    real, given = folder.resolve(), Path(os.path.abspath(folder))
    is_linked = given != real and given.resolve() == real
    workspace = buf.workspace_around(DISK, given) if is_linked else None
    return given if workspace and workspace.module_of(given) else real


def from_data(data: bytes, origin: str, name: str, omissions: Omissions) -> list[Found]:
    if by_content.is_archive(data):
        return from_archive(io.BytesIO(data), origin, omissions)
    with omissions.of(Standing.NAMED, origin):
        return by_content.from_bytes(data, origin, name)
    return []
