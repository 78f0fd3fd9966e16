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


def test_a_small_payload_that_fits_by_chance_is_not_sure():
    source = """
        message Pool { optional int32 way = 1; optional int32 size = 2; optional int32 step = 3;
                       optional int32 pad = 4; optional int32 high = 5; optional int32 wide = 6; }
        message Memory { optional int32 a = 1; optional int32 b = 2; optional int32 c = 3;
                         optional int32 d = 4; }
    """
    pool = dynproto.load({"a.proto": f'syntax = "proto2"; {source}'})
    data = bytes.fromhex("0800100318012001")
    assert not tools.choose_type([data], pool, is_expected=True).is_sure
    assert not tools.choose_type([data], dynproto.load("bundled:all")).is_sure
    assert tools.choose_type([MODEL], dynproto.default_pool).is_sure


def test_a_long_payload_that_one_type_alone_takes_is_a_guess():
    tensor = varint(1, 1) + varint(1, 1000) + varint(2, 1) + delimited(9, b"o\x12\x83:" * 1000)
    choice = tools.choose_type([tensor], dynproto.load("bundled:all"))
    assert (choice.descriptor.full_name, choice.is_sure) == ("onnx.TensorProto", False)
