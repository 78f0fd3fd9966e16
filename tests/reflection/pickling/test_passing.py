"""What is no stored format, but passes between the processes of one release."""

import pickle
import subprocess
import sys

import pytest

import dynproto
from dynproto import fuzz, json_format, text_format, tools
from tests.stored.specimens import load_pool

POOL = load_pool()
Jar, Crate = map(POOL.message_class, ("stored.Jar", "stored.Crate"))
JAR = Jar(size=3, label="fig", inner=[{"size": 1}], counts={"a": 1}, marks=[4, 5])


def passed(value):
    return pickle.loads(pickle.dumps(value))


def passed_error(function, *arguments, **options):
    with pytest.raises((dynproto.Error, KeyError)) as caught:
        function(*arguments, **options)
    error = passed(caught.value)
    assert (type(error), str(error)) == (caught.type, str(caught.value))
    return error


def test_methods():
    parse, serialize, size = passed([Jar.FromString, Jar.SerializeToString, JAR.ByteSize])
    assert (serialize(parse(b"\x08\x01")), size()) == (b"\x08\x01", JAR.ByteSize())


@pytest.mark.parametrize("value", [Jar.SerializeToString, type(JAR.marks)], ids=["method", "class"])
def test_a_part_of_the_engine_loads_in_a_process_that_has_imported_nothing(value):
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).__name__)"
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(value))
    assert printed.decode().strip() == value.__name__


def test_results_of_the_tools():
    assert passed(tools.diff(JAR, Jar(size=4)))[0] == tools.Difference("size", "changed", 3, 4)
    assert passed(list(tools.walk(JAR)))[0][::2] == ("size", 3)
    candidate = passed(tools.identify(JAR.SerializeToString(), POOL))[0]
    assert (type(candidate), candidate.descriptor.name) == (tools.Candidate, "Jar")
    found = passed(tools.check_compatibility(POOL, load_pool("string")))[0]
    assert (type(found), found.path) == (tools.Break, "stored.Jar.size")


def test_errors():
    assert "did you mean 'size'" in str(passed_error(JAR.GetField, "sise"))
    assert isinstance(passed_error(Crate().notes.__getitem__, "a"), ValueError)
    assert passed_error(Jar.FromString, b"\x1a\x02\x08").offset == 0
    deep = Jar(inner=[{"inner": [{}]}])
    assert passed_error(deep.SerializeToString, max_recursion_depth=1).missing == []
    assert passed_error(json_format.Parse, '{"size": []}', Jar()).path == "size"
    assert passed_error(json_format.MessageToJson, Crate(notes={"a": float("nan")})).path
    assert passed_error(text_format.Parse, "size: x", Jar()).GetLine() == 1
    error = passed_error(dynproto.load, {"bad.proto": "message {"})
    assert (error.file, error.line, error.other_files) == ("bad.proto", 1, [])


def test_a_mutator_keeps_its_options_and_goes_on_from_where_it_was():
    values = {"label": ["fig"], "inner[*].size": [7]}
    mutator = fuzz.Mutator(Jar, seed=5, max_size=90, max_depth=3, values=values, repair={Jar: repr})
    mutator.generate()
    copy = passed(mutator)
    assert [copy.generate() for _ in range(20)] == [mutator.generate() for _ in range(20)]
