"""`dropin.install`, `dropin.environment` and `dynproto run`."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from google import protobuf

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


def altered_protobuf(folder, name, old, new):
    """Return a PYTHONPATH with a copy of the installed package, in which one file is changed."""
    package = shutil.copytree(protobuf.__path__[0], folder / "google" / "protobuf")
    (package / name).write_text((package / name).read_text().replace(old, new))
    return ahead(folder)


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("__init__.py", protobuf.__version__, "5.25.3", "5.25.3 is too old"),
        ("__init__.py", protobuf.__version__, "8.38.0rc1", "8.38.0rc1 needs a newer dynproto"),
        ("internal/well_known_types.py", "WKTBASES", "BASES", "has no WKTBASES in internal.well"),
    ],
)
def test_a_protobuf_that_it_cannot_run_under(tmp_path, name, old, new, complaint):
    path = altered_protobuf(tmp_path, name, old, new)
    for code, on_dynproto in [(INSTALL, False), (REPORT, True)]:
        assert complaint in python("-c", code, on_dynproto=on_dynproto, PYTHONPATH=path).stderr


def test_a_later_release_of_the_newest_major_version(tmp_path):
    path = altered_protobuf(tmp_path, "__init__.py", protobuf.__version__, "7.100.0")
    code = (
        f"{INSTALL} from google.protobuf import descriptor as d; print(d._message.Message.__base__)"
    )
    assert "DynamicMessage" in python("-c", code, PYTHONPATH=path).stdout


def test_googles_code_runs_only_while_it_is_patched():
    code = """if True:
        import sys
        from unittest import mock
        from google.protobuf import json_format, text_format, type_pb2

        def is_googles(module, call):
            files = set()
            sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
            call(type_pb2.Type(name="a"))
            sys.setprofile(None)
            return module.__file__ in files

        for module, call in [
            (json_format, json_format.MessageToDict),
            (json_format, lambda message: json_format.Parse("{}", message)),
            (text_format, text_format.MessageToString),
            (text_format, lambda message: text_format.Merge("name: 'b'", message)),
        ]:
            module.__warningregistry__ = {}
            with mock.patch.object(module, "ParseError", KeyError):
                print(is_googles(module, call))
            print(is_googles(module, call))
    """
    assert python("-c", code, on_dynproto=True).stdout.split() == ["True", "False"] * 4


def test_without_protobuf():
    hide = "import sys; sys.modules['google.protobuf'] = None;"
    assert "pip install 'protobuf>=5.26,<8'" in python("-c", hide + INSTALL).stderr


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


def test_without_exec_or_sigpipe():
    code = (
        "import os, signal; del os.execv, os.execve, os.execvpe, signal.SIGPIPE, signal.SIGXFSZ;"
        "from dynproto.__main__ import main; main()"
    )
    done = python("-c", code, "run", sys.executable, "-c", f"{REPORT}; raise SystemExit(42)")
    assert (done.stdout, done.returncode) == ("True\n", 42)
    assert python("-c", code, "run", "no-such-command").returncode == 127


def test_run_does_not_wait_for_the_parser():
    imported = python("-v", *RUN[1:], "true").stderr
    assert ("import 'dynproto.dropin" in imported, "import 'click" in imported) == (True, False)


def test_a_command_that_cannot_start(tmp_path):
    script = tmp_path / "app.py"
    script.write_text("")
    for word, status, advice in [
        ("no-such-command", 127, "command not found"),
        (script, 126, f"try `dynproto run python {script}`"),
    ]:
        done = run(word)
        assert (done.returncode, advice in done.stderr) == (status, True)
