"""Whatever a release could pickle still loads, as what it was."""

import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import dynproto
from dynproto import fuzz, json_format, text_format, tools
from tests.stored import specimens

FIXTURES = sorted(Path(__file__).parent.glob("pickles_*.json"))
JAR = "0803 1203666967 1a020801 22050a01611001 3004 3005 a006cf0f"


@pytest.fixture(params=[*FIXTURES, None], ids=lambda path: path.stem if path else "today")
def load(request):
    if request.param is None:
        return lambda name: pickle.loads(pickle.dumps(specimens.specimens()[name]))
    stored = specimens.read(request.param)
    return lambda name: pickle.loads(stored[name])


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_public_functions_and_classes_load_as_themselves(path):
    stored = specimens.read(path)
    names = [name for name in stored if name.startswith("dynproto.")]
    assert len(names) > 40
    for name in names:
        module, _, attribute = name.rpartition(".")
        assert pickle.loads(stored[name]) is getattr(import_module(module), attribute), name


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_all_load_in_a_process_that_has_imported_nothing(path):
    program = "import pickle, sys; print(len([*map(pickle.loads, pickle.load(sys.stdin.buffer))]))"
    stored = list(specimens.read(path).values())
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(stored))
    assert int(printed) == len(stored)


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
    assert load("container classes") == [type(jar.marks), type(jar.inner), type(jar.counts)]
    parse, serialize, size = load("methods")
    assert (serialize(parse(b"\x08\x01")), size()) == (b"\x08\x01", len(bytes.fromhex(JAR)))


@pytest.mark.parametrize("name", ["unknown set", "unknown fields"])
def test_unknown_fields(load, name):
    number, group = load(name)
    assert (number.field_number, number.wire_type, number.data) == (31, 0, 1)
    assert [(inner.field_number, inner.data) for inner in group.data] == [(1, 2)]


def test_results_of_the_tools(load):
    first = load("diff")[0]
    assert (type(first), first.path, first.left, first.right) == (tools.Difference, "size", 3, 4)
    assert load("sizes")["label"] == 5
    assert load("walk")[0][::2] == ("size", 3)
    (candidate,) = load("identify")
    assert (type(candidate), candidate.descriptor.name) == (tools.Candidate, "Jar")
    found = load("compatibility")[0]
    assert type(found) is tools.Break
    assert "size" in found.path


def test_errors(load):
    field, key, decoding, encoding, from_json, to_json, from_text, source = errors = load("errors")
    assert all(isinstance(each, KeyError) and isinstance(each, ValueError) for each in (field, key))
    assert "did you mean 'size'" in str(field)
    assert (type(decoding), decoding.offset) == (dynproto.DecodeError, 0)
    assert (type(encoding), encoding.missing) == (dynproto.EncodeError, [])
    assert isinstance(from_json, json_format.ParseError)
    assert "size" in str(from_json)
    assert isinstance(to_json, json_format.SerializeToJsonError)
    assert (type(from_text), from_text.GetLine()) == (text_format.ParseError, 1)
    assert (source.file, source.line, source.other_files) == ("bad.proto", 1, [])
    assert all(str(each) and repr(each) for each in errors)


def test_a_mutator_keeps_its_options(load):
    mutator = load("mutator")
    assert type(mutator) is fuzz.Mutator
    made = [mutator.generate() for _ in range(40)]
    assert max(jar.ByteSize() for jar in made) <= 90
    assert "fig" in {jar.label for jar in made}
    assert load("mutator with repairs").generate().IsInitialized()


def test_a_mutator_goes_on_from_where_it_was_pickled():
    mutator = specimens.mutator(specimens.specimens()["class"])
    copy = pickle.loads(pickle.dumps(mutator))
    assert [copy.generate() for _ in range(5)] == [mutator.generate() for _ in range(5)]
