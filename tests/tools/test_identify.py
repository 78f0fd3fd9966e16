from pathlib import Path

import dynproto
from dynproto import tools
from tests.support.wire import delimited, varint

MODEL = (Path(__file__).parents[2] / "examples" / "tiny.onnx").read_bytes()


def test_a_model_among_the_embedded_types():
    best, *others = tools.identify(MODEL)
    assert (best.descriptor.full_name, best.score > 0.99) == ("onnx.ModelProto", True)
    assert all(each.score < 0.01 for each in others)


def test_a_tie_is_said():
    source = "message A { string a = 1; } message B { string b = 1; } message C { int32 c = 1; }"
    pool = dynproto.load({"a.proto": f'syntax = "proto3"; {source}'})
    first, second = tools.identify(delimited(1, "hello"), pool)
    assert (first.score, first.reason[:12]) == (second.score, "a tie with B")
    assert tools.identify(varint(1, 5), pool)[0].descriptor.name == "C"


def test_bytes_that_are_no_message():
    assert tools.identify(b"\xff" * 20) == tools.identify(MODEL[:-1]) == []
