"""The type that a file of text format or YAML names at its top."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import dynproto
from dynproto import Descriptor, DescriptorPool, SchemaError
from dynproto.tools._types import find_type

_TOP = re.compile(r"\ufeff?(?:[ \t]*+(?:#[^\r\n]*+)?(?:\r\n?|\n|\Z))*+")
_DECLARATION = re.compile(r"#[ \t]*proto-(file|message|import):[ \t]*(\S[^\r\n]*)")
_SERVICE_CONFIG = re.compile(r"(?:---\s++)?type: *+(google\.api\.Service)\s")


def declared_type(
    text: str,
    path: str | os.PathLike[str] = "-",
    *,
    pool: DescriptorPool | None = None,
    include: Iterable[str | os.PathLike[str]] = (),
    allow_unresolved: bool = False,
) -> Descriptor | None:
    """Return the type that `# proto-message:` names at the top of `text`, or None if nothing does.

    A service config of Google's names its own by `type: google.api.Service`.
    It is sought in `pool`, if given. Otherwise `# proto-file:` and `# proto-import:` are loaded
    from `include`, beside `path`, the current folder or above `path`, and failing that, the bundled
    schemas are searched. Raise SchemaError if the type is not found.
    """
    top = _TOP.match(text)
    declared = [(key, value.strip()) for key, value in _DECLARATION.findall(top[0] if top else "")]
    label = _SERVICE_CONFIG.match(text, top.end() if top else 0)
    name = next((value for key, value in declared if key == "message"), label and label[1])
    if name is None:
        return None
    files = [] if pool else [value for key, value in declared if key != "message"]
    folder, includes = Path(path).resolve().parent, list(map(Path, include))
    found = {
        file: _root_of(file, [*includes, folder, Path.cwd(), *folder.parents]) for file in files
    }
    # An absolute path cannot be taken for an address or any other kind of source.
    sources = [(root / file.lstrip("/")).resolve() for file, root in found.items() if root]
    missing = [file for file, root in found.items() if root is None]
    is_bundled = pool is None and not sources
    if pool is None:
        pool = dynproto.load(
            *sources or ["bundled:all"],
            include=[*includes, *filter(None, found.values())],
            allow_unresolved=allow_unresolved and "imports",
            types=name,
        )
    try:
        descriptor = find_type(pool, name)
    except KeyError as error:
        if not missing:
            raise SchemaError(error.args[0], file=os.fspath(path)) from None
    else:
        # A bundled type of that name is another type, unless its file has the name too.
        if not (is_bundled and missing) or _is_from(descriptor, name, missing):
            return descriptor
    reason = f"it says that it is {name} of {missing[0]}, which is not beside or above it"
    raise SchemaError(
        reason, file=os.fspath(path), hint="give its root as an include, or its schema"
    )


def _is_from(descriptor: Descriptor, name: str, files: list[str]) -> bool:
    own = Path(descriptor.file.name).name
    is_full = "." in name and descriptor.full_name == name.lstrip(".")
    return is_full or any(Path(file).name == own for file in files)


def _root_of(file: str, roots: list[Path]) -> Path | None:
    """The name may be relative to the file, or to a workspace that holds it."""
    if not file.endswith(".proto") or "\0" in file:
        return None
    if file.startswith("/"):
        roots = [*roots, Path("/")]
    return next((root for root in roots if (root / file.lstrip("/")).is_file()), None)
