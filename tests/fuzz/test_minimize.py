from pathlib import Path

import onnx
import pytest

import dynproto
from dynproto import fuzz, tools

POOL = dynproto.load(
    {
        "a.proto": """
            syntax = "proto2"; import "google/protobuf/any.proto";
            message Tree {
              optional Tree left = 1; repeated Tree rest = 2; optional int64 size = 3;
              optional string name = 4; map<string, int32> counts = 5; repeated double marks = 6;
              optional google.protobuf.Any held = 7; optional Seal seal = 8;
            }
            message Seal { required int32 code = 1; optional bytes wax = 2; }
        """
    }
)
Tree, Seal = POOL.message_class("Tree"), POOL.message_class("Seal")
DENSENET = Path(onnx.__file__).parent / "backend/test/data/light/light_densenet121.onnx"


def big_tree():
    leaf = {"size": 4321, "name": "the needle here", "counts": {"a": 1, "b": 2}, "marks": [1, 2.5]}
    tree = Tree(left={"left": {"rest": [{"size": 1}, leaf, {}]}}, seal={"code": 9, "wax": b"red"})
    tree.held.Pack(Seal(code=77, wax=b"blue"))
    tree.MergeFromString(b"\xf8\x01\x01")
    return tree


def anywhere(name, holds):
    return lambda tree: any(map(holds, tools.select(tree, f"..{name}")))


@pytest.mark.parametrize(
    ("still_fails", "smallest"),
    [
        (lambda tree: True, Tree()),
        (anywhere("size", lambda size: size > 1000), Tree(size=1001)),
        (anywhere("size", lambda size: size == 4321), Tree(size=4321)),
        (anywhere("name", lambda name: "needle" in name), Tree(name="needle")),
        (anywhere("marks[*]", lambda mark: mark > 2), Tree(marks=[2.5])),
        (anywhere('counts["b"]', lambda count: True), Tree(counts={"b": 0})),
        (lambda tree: tree.seal.wax, Tree(seal={"code": 0, "wax": b"d"})),
    ],
)
def test_only_what_matters_is_left(still_fails, smallest):
    original = big_tree()
    assert fuzz.minimize(original, still_fails) == smallest
    assert original == big_tree()


def test_the_payload_of_an_any_is_shrunk():
    found = fuzz.minimize(big_tree(), lambda tree: tools.select(tree, "held.(Seal).code") == [77])
    assert (found.ListFields()[0][0].name, found.held.value) == ("held", b"\x08\x4d")


def test_a_large_model_of_googles_class_takes_few_calls():
    model, calls = onnx.load(DENSENET), []
    wanted = model.graph.node[1234].output[0]

    def still_fails(each):
        calls.append(each.SerializeToString())
        return any(wanted in node.output for node in each.graph.node)

    assert fuzz.minimize(model, still_fails) == onnx.ModelProto(
        graph={"node": [{"output": [wanted]}]}
    )
    assert len(set(calls)) == len(calls) < 500


def test_a_message_that_does_not_fail_is_refused():
    with pytest.raises(ValueError, match="not true of the message"):
        fuzz.minimize(Tree(), lambda tree: False)
