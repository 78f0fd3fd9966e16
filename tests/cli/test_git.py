"""The manual's two lines for `git diff`, with git itself."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cli.running import COMMAND, MODEL, call, refused, saved

pytestmark = pytest.mark.usefixtures("in_a_folder")

PAGE = (Path(__file__).parents[2] / "docs" / "configs.md").read_text(encoding="utf-8")


def shell(script):
    path = f"{Path('../bin').resolve()}{os.pathsep}{os.environ['PATH']}"
    own = {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    others = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(["bash", "-ec", script], env=others | own, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_diff_shows_fields_and_goes_on_after_damage(monkeypatch):
    Path(saved(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n', "bin/dynproto")).chmod(0o755)
    data = MODEL.read_bytes()
    saved(data[:-30], "repo/a broken.binpb"), saved(data, "repo/model.onnx")
    monkeypatch.chdir("repo")
    lines = re.search(r"```sh\n(git config diff.*?)```", PAGE, re.DOTALL)[1]
    assert lines.count("\n") == 2
    shell(f"git init -q -b main\n{lines}git add .")
    saved(data[:-31] + b"?", "a broken.binpb"), saved(data.replace(b"Relu", b"Tanh"), "model.onnx")
    changed = re.findall(r"(?m)^[-+](?![-+]).*", shell("git diff"))
    assert [each[:11] for each in changed[:2]] == ["-# SHA-256 ", "+# SHA-256 "]
    assert changed[2:] == ['-    op_type: "Relu"', '+    op_type: "Tanh"']


@pytest.mark.parametrize("data", [b"", b"\xff" * 9, b"\x08\x01", b"\x1f\x8b\x08", b"{", b"a: 1"])
@pytest.mark.parametrize("options", [[], ["--type", "NodeProto"], ["--delimited"]])
def test_no_file_is_an_error(data, options):
    one, other = (call("textconv", saved(data, name), *options) for name in ("a.pb", "-b.1.pb"))
    assert one == other == (0, one.data, "")
    assert bool(one.data) == bool(data)


def test_a_fault_of_the_options_is_an_error():
    assert "Nod" in refused("textconv", MODEL, "--type", "Nod")
