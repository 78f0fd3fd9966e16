"""The messages, classes, descriptors and pools that a release pickled load as what they were."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from tests.stored import specimens

FIXTURES = sorted(Path(__file__).parent.glob("pickles_*.json"))
JAR = "0803 1203666967 1a020801 22050a01611001 3004 3005 a006cf0f"


@pytest.fixture(params=[*FIXTURES, None], ids=lambda path: path.stem if path else "today")
def load(request):
    if request.param is None:
        return lambda name: pickle.loads(pickle.dumps(specimens.specimens()[name]))
    stored = specimens.read(request.param)
    return lambda name: pickle.loads(stored[name])


@pytest.mark.parametrize("name", ["message", "enum", "extensions", "unknown fields"])
def test_each_loads_in_a_process_that_has_imported_nothing(name):
    program = "import pickle, sys; pickle.load(sys.stdin.buffer)"
    for path in FIXTURES:
        subprocess.run(
            [sys.executable, "-c", program], input=specimens.read(path)[name], check=True
        )


def test_messages_and_their_parts(load):
    assert load("message").SerializeToString() == bytes.fromhex(JAR)
    jar, crate, empty = load("messages")
    assert (jar.label, crate.notes, type(empty)) == ("fig", {"a": [1, None]}, type(jar))
    assert load("class")(size=1).size == 1
    assert [field.name for field in load("fields")][:2] == ["size", "label"]
    assert load("enum").Name(1) == "CORK"
    assert (list(load("list")), dict(load("map"))) == ([4, 5], {"a": 1})
    assert [child.size for child in load("children")] == [1]
    extensions = load("extensions")
    assert [(field.name, extensions[field]) for field in extensions] == [("year", 1999)]
    assert load("pool").FindExtensionByName("stored.year").number == 100


@pytest.mark.parametrize("name", ["unknown set", "unknown fields"])
def test_unknown_fields(load, name):
    number, group = load(name)
    assert (number.field_number, number.wire_type, number.data) == (31, 0, 1)
    assert [(inner.field_number, inner.data) for inner in group.data] == [(1, 2)]
