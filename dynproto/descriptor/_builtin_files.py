"""The files that ship with protoc, which a pool supplies to a file that imports them."""

from collections.abc import Iterator, Mapping

_FOLDER = "google/protobuf/"


def embedded_files() -> dict[str, bytes]:
    """Return all embedded files. A program that needs none of them never imports them."""
    from embedded_descriptors import FILES  # noqa: PLC0415

    return FILES


class _BuiltinFiles(Mapping[str, bytes]):
    def __getitem__(self, name: str) -> bytes:
        if not name.startswith(_FOLDER):
            raise KeyError(name)
        return embedded_files()[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in embedded_files() if name.startswith(_FOLDER))

    def __len__(self) -> int:
        return sum(1 for _ in self)


BUILTIN_FILES: Mapping[str, bytes] = _BuiltinFiles()
