"""Files here or at a URL, and replacing one so that a failure loses and leaves nothing."""

import errno
import os
import re
import signal
import stat
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

WEB = ("http://", "https://")
_URL = re.compile(r"\w[\w+.-]+(?:://|::)")
_PASSWORD = re.compile(r"(?<=://)[^/@]*:[^/@]*@")
# s3fs would hold 50 MB for each open file.
_BLOCK_SIZE = 8 << 20
_MOST_LINKS = 40
_ACCESS_LIST = "system.posix_acl_access"
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_drafts: dict[Path, int] = {}  # With the process that made each, since a fork inherits them.


def is_url(name: str) -> bool:
    return bool(_URL.match(name)) and not os.path.lexists(name)


def shown_url(url: str) -> str:
    """Leave out a password, and a query, which may be a signature."""
    return _PASSWORD.sub("", url.partition("?")[0] if url.startswith(WEB) else url)


def filesystem_of(url: str, storage_options: Mapping[str, Any] | None = None) -> tuple[Any, str]:
    """Return fsspec's file system for a URL, and the path in it."""
    try:
        fsspec = import_module("fsspec")
    except ImportError:
        raise ModuleNotFoundError("a URL needs the urls extra: pip install fsspec") from None
    try:
        filesystem, path = fsspec.url_to_fs(url, **storage_options or {})
    except ValueError as error:  # As for a protocol that it does not know.
        raise OSError(errno.EINVAL, str(error), shown_url(url)) from None
    # fsspec keeps its listings, and would leave out what has been written since.
    filesystem.invalidate_cache()
    return filesystem, path


def open_remote(filesystem: Any, path: str, *, seeks: bool = False) -> BinaryIO:
    """Open a file for reading. Unless it `seeks`, a web server need not know ranges."""
    is_streamed = path.startswith(WEB) and not seeks
    stream: BinaryIO = filesystem.open(path, "rb", block_size=0 if is_streamed else _BLOCK_SIZE)
    return stream


def destination_of(name: str, storage_options: Mapping[str, Any] | None = None) -> tuple[Any, str]:
    """Return where to write: a file system, or None for this machine's, and the path in it."""
    if not is_url(name):
        return None, name
    if name.startswith(WEB):
        raise OSError(errno.EROFS, "a web address is only read", shown_url(name))
    filesystem, path = filesystem_of(name, storage_options)
    return None if "file" in filesystem.protocol else filesystem, path


@contextmanager
def replacing(
    path: str | os.PathLike[str], storage_options: Mapping[str, Any] | None = None
) -> Iterator[BinaryIO]:
    """Yield a stream whose content becomes the file at `path` if the block succeeds.

    A link is followed, and the file keeps its permissions and extended attributes. A folder or a
    read-only file raises OSError before the block runs. What is not a file of its own, such as a
    device, a named pipe or /dev/stdout, is written to directly. What is for a URL waits in a
    temporary file until the block ends.
    """
    filesystem, name = destination_of(os.fspath(path), storage_options)
    if filesystem is not None:
        if os.fspath(path).endswith("/") or filesystem.isdir(name):
            raise _refusal(errno.EISDIR, shown_url(os.fspath(path)))
        with import_module("tempfile").TemporaryDirectory() as folder:
            with open(draft := os.path.join(folder, "draft"), "wb") as stream:
                yield stream
            filesystem.put_file(draft, name)
        return
    if not name:
        raise _refusal(errno.ENOENT, name)
    if os.path.basename(name) in ("", ".", "..") or os.path.isdir(name):
        raise _refusal(errno.EISDIR, name)
    descriptor = _open_descriptor(name)
    if descriptor is not None:
        # Opening it anew would truncate the file behind it, and not share its position.
        with open(descriptor, "wb", closefd=False) as stream:
            yield stream
    elif os.path.exists(name) and not os.path.isfile(name):
        with open(name, "wb") as stream:
            yield stream
    else:
        with _drafting(name) as stream:
            yield stream


def _refusal(code: int, name: str) -> OSError:
    return OSError(code, os.strerror(code), name)


def _open_descriptor(name: str) -> int | None:
    """Return N if the name leads to /dev/fd/N, as /dev/stdout does."""
    for _ in range(_MOST_LINKS):
        folder, last = os.path.split(name)
        if last.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(last)
        if not os.path.islink(name):
            return None
        name = os.path.join(folder, os.readlink(name))
    raise _refusal(errno.ELOOP, name)


@contextmanager
def _drafting(name: str) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(name))
    old = target.stat() if target.exists() else None
    # The superuser may write to anything, but the file's mode still says what was meant.
    if old and not (old.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise OSError(errno.EACCES, "the file is read-only", name)
    draft = target.with_name(f".dynproto-{os.urandom(8).hex()}.tmp")
    with _removing(draft):
        try:
            stream = draft.open("xb")
        except OSError as error:
            raise OSError(error.errno, error.strerror, name) from None
        with stream:
            if old:
                for owners in ((-1, old.st_gid), (old.st_uid, -1)):
                    with suppress(OSError, AttributeError):  # Few may give a file away.
                        os.chown(draft, *owners)
                _copy_attributes(target, draft, name)
                draft.chmod(stat.S_IMODE(old.st_mode))
            yield stream
            if old and not stream.closed:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(target)


def _attributes(path: Path) -> list[str]:
    try:
        return os.listxattr(path) if hasattr(os, "listxattr") else []
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return []


def _copy_attributes(target: Path, draft: Path, name: str) -> None:
    """Access control lists are among them, and the draft may have got one from its folder."""
    wanted = _attributes(target)
    if _ACCESS_LIST not in wanted and _ACCESS_LIST in _attributes(draft):
        os.removexattr(draft, _ACCESS_LIST)
    for attribute in wanted:
        try:
            os.setxattr(draft, attribute, os.getxattr(target, attribute))
        except OSError as error:
            if not attribute.startswith("security."):  # The system labels a new file itself.
                reason = f"its attribute {attribute} cannot be kept: {error.strerror}"
                raise OSError(error.errno, reason, name) from None


@contextmanager
def _removing(draft: Path) -> Iterator[None]:
    """Remove the draft after the block, or before an unhandled signal ends the process."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [
        each for each in _ENDING_SIGNALS if is_main and signal.getsignal(each) == signal.SIG_DFL
    ]
    _drafts[draft] = os.getpid()
    try:
        for each in taken:
            signal.signal(each, _remove_drafts_and_end)
        yield
    finally:
        draft.unlink(missing_ok=True)
        del _drafts[draft]
        for each in taken:
            if signal.getsignal(each) is _remove_drafts_and_end:
                signal.signal(each, signal.SIG_DFL)


def _remove_drafts_and_end(number: int, frame: object) -> None:
    for draft, process in list(_drafts.items()):
        if process == os.getpid():
            draft.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
