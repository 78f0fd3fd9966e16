import os
import signal
import subprocess
import sys

import pytest

from dynproto._support.files import replacing


@pytest.fixture
def file(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def write(path, error=None):
    with replacing(path) as stream:
        stream.write(b"new")
        if error:
            raise error


def folder_of(file):
    return {path.name: path.read_bytes() for path in file.parent.iterdir()}


def test_the_file_keeps_its_mode_and_a_link_stays_a_link(file):
    file.chmod(0o640)
    link = file.with_name("link")
    link.symlink_to("file")
    write(link)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o640)
    assert link.is_symlink()
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_failure_changes_nothing(file):
    with pytest.raises(KeyboardInterrupt):
        write(file, KeyboardInterrupt())
    assert folder_of(file) == {"file": b"old"}


def test_a_read_only_file_is_refused(file):
    file.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write(file)
    assert folder_of(file) == {"file": b"old"}


@pytest.mark.parametrize("ending", ["new/", "new/.", "file/", ""])
def test_a_folder_is_refused(file, ending):
    with pytest.raises(IsADirectoryError):
        write(f"{file.parent}/{ending}")
    assert folder_of(file) == {"file": b"old"}


def test_an_open_descriptor_is_written_where_it_stands(file):
    link = file.with_name("link")
    with file.open("ab", buffering=0) as log:
        link.symlink_to(f"/dev/fd/{log.fileno()}")
        write(link)
        log.write(b"after")
    assert file.read_bytes() == b"oldnewafter"


def test_a_named_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write(tmp_path / "pipe")
    assert os.read(reader, 9) == b"new"
    os.close(reader)


def test_sigterm_leaves_nothing(file):
    code = (
        "import signal, sys; from dynproto._support.files import replacing\n"
        "with replacing(sys.argv[1]): signal.raise_signal(signal.SIGTERM)"
    )
    assert subprocess.run([sys.executable, "-c", code, file]).returncode == -signal.SIGTERM
    assert folder_of(file) == {"file": b"old"}
