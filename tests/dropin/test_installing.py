"""`dropin.install`, `dropin.environment` and `dynproto run`."""

import os
import signal
import subprocess
import sys

import pytest

from dynproto import dropin
from tests.dropin.running import python

INSTALL = "import dynproto.dropin; dynproto.dropin.install();"
REPORT = (
    "from google.protobuf.empty_pb2 import Empty;"
    "print(any(base.__name__ == 'DynamicMessage' for base in Empty.__mro__))"
)
RUN = [sys.executable, "-m", "dynproto", "run"]


def run(*words, **variables):
    return python(*RUN[1:], *words, **variables)


def ahead(folder):
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


def test_importing_changes_nothing():
    assert python("-c", f"import dynproto.dropin; {REPORT}").stdout == "False\n"


def test_install_may_be_called_again():
    assert python("-c", f"{INSTALL} {REPORT}; {INSTALL} {REPORT}").stdout == "True\nTrue\n"


def test_install_inside_run():
    assert python("-c", f"{INSTALL} {REPORT}", on_dynproto=True).stdout == "True\n"
    assert python("-c", f"{REPORT}; {INSTALL}", on_dynproto=True).returncode == 0


def test_an_exception_that_is_imported_first_is_the_one_that_is_raised():
    code = (
        "from google.protobuf.message import DecodeError;"
        "from google.protobuf.empty_pb2 import Empty; import unittest;"
        "caught = unittest.TestCase().assertRaises(DecodeError)\n"
        "with caught: Empty.FromString(b'x')\n"
        "print(type(caught.exception) is DecodeError, caught.exception.offset)"
    )
    assert python("-c", code, on_dynproto=True).stdout == "True 0\n"


def test_too_late():
    import google.protobuf.empty_pb2  # noqa: F401, PLC0415

    finders = list(sys.meta_path)
    with pytest.raises(dropin.InstallError, match=r"already imported.*before.*dynproto run"):
        dropin.install()
    assert sys.meta_path == finders


@pytest.mark.parametrize("version", ["4.25.3", "7.370.0"])
def test_an_unknown_version(tmp_path, version):
    package = tmp_path / "google" / "protobuf"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(f"__version__ = {version!r}")
    for code, on_dynproto in [(INSTALL, False), (REPORT, True)]:
        done = python("-c", code, on_dynproto=on_dynproto, PYTHONPATH=ahead(tmp_path))
        assert f"does not know protobuf {version}; install one of" in done.stderr


def test_without_protobuf():
    hide = "import sys; sys.modules['google.protobuf'] = None;"
    assert "pip install 'protobuf==" in python("-c", hide + INSTALL).stderr


def test_the_variable_that_picks_googles_pure_backend_is_overruled():
    done = python("-c", REPORT, on_dynproto=True, PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION="python")
    assert done.stdout == "True\n"


def test_a_python_that_uses_no_protobuf_imports_no_dynproto():
    code = "import sys; print('dynproto' in sys.modules, any('_startup' in p for p in sys.path))"
    assert python("-c", code, on_dynproto=True).stdout == "False False\n"


def test_a_python_that_lacks_dynproto_says_so():
    done = python("-c", f"import sys; sys.modules['dynproto'] = None; {REPORT}", on_dynproto=True)
    assert done.stdout == "False\n"
    assert "has no dynproto, and uses upb" in done.stderr


def test_environment_is_a_copy_and_may_be_nested():
    base = {"PYTHONPATH": "lib", "HOME": "home"}
    changed = dropin.environment(base)
    assert base["PYTHONPATH"] == "lib"
    assert changed["PYTHONPATH"].split(os.pathsep)[1:] == ["lib"]
    assert dropin.environment(changed) == changed
    assert os.pathsep not in dropin.environment({})["PYTHONPATH"]


def test_children_are_covered_and_an_existing_sitecustomize_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('customized'); MARK = 7")
    child = f"import sitecustomize; print(sitecustomize.MARK); {REPORT}"
    done = run("sh", "-c", '"$0" -c "$1"', sys.executable, child, PYTHONPATH=ahead(tmp_path))
    assert done.stdout.split() == ["customized", "customized", "7", "True"]


def test_arguments_and_exit_status_are_the_commands():
    done = run("sh", "-c", 'echo "$@"; exit 42', "sh", "--help", "--", "-h", "")
    assert (done.stdout, done.returncode) == ("--help -- -h \n", 42)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGPIPE])
def test_signals_reach_the_command(number):
    words = ["sh", "-c", "echo $$; exec sleep 60"]
    with subprocess.Popen([*RUN, *words], stdout=subprocess.PIPE) as process:
        assert int(process.stdout.readline()) == process.pid
        process.send_signal(number)
        assert process.wait() == -number


def test_a_command_that_cannot_start(tmp_path):
    script = tmp_path / "app.py"
    script.write_text("")
    for word, status, advice in [
        ("no-such-command", 127, "command not found"),
        (script, 126, f"try `dynproto run python {script}`"),
    ]:
        done = run(word)
        assert (done.returncode, advice in done.stderr) == (status, True)
