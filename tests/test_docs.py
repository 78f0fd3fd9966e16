"""The examples in the README and the docs work as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"))


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples(page):
    """The examples hold their own assertions."""
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {"__name__": "example"})


@pytest.mark.parametrize("page", pages_with("console"))
@pytest.mark.slow
def test_console_examples(page):
    define = f'dynproto() {{ "{sys.executable}" -m dynproto "$@"; }}'
    for session in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, _, expected = session.partition("\n")
        shown = subprocess.check_output(["bash", "-c", f"{define}; {command}"], text=True)
        assert shown == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_sample_model_is_what_its_script_writes():
    subprocess.run([sys.executable, "examples/make_tiny_onnx.py", "made.onnx"], check=True)
    assert Path("made.onnx").read_bytes() == Path("examples/tiny.onnx").read_bytes()
