from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, type_pb2
from hypothesis import find, given, settings
from hypothesis import strategies as st

import dynproto
from dynproto import fuzz, json_format, tools
from tests.differential import everything
from tests.differential.libraries import Type

Model = dynproto.default_pool.message_class("onnx.ModelProto")
TINY = Model.FromString((Path(__file__).parents[2] / "examples" / "tiny.onnx").read_bytes())


def examples(strategy, count):
    drawn = []

    @settings(max_examples=count)
    @given(strategy)
    def collect(value):
        drawn.append(value)

    collect()
    return drawn


def test_models_pass_the_default_health_checks():
    assert len({model.SerializeToString() for model in examples(fuzz.messages(Model), 100)}) > 60


@pytest.mark.slow
def test_every_field_oneof_case_and_extension_is_reached(pools, class_of):
    sink = class_of("two.Sink")
    drawn = examples(fuzz.messages(sink), 400)
    reached = {field for message in drawn for _, field, _ in tools.walk(message)}
    assert {*sink.DESCRIPTOR.fields, *pools[0].FindAllExtensions(sink.DESCRIPTOR)} <= reached
    assert all(message.IsInitialized() for message in drawn)
    values = {
        value for m in drawn for _, f, value in tools.walk(m) if f.cpp_type == f.CPPTYPE_INT32
    }
    assert {0, 2**31 - 1, -(2**31)} <= values


def test_well_known_types_have_legal_values():
    known = Type(everything.descriptor_set(), "three.Known").ours()
    texts = [json_format.MessageToJson(each) for each in examples(fuzz.messages(known), 100)]
    assert any('"@type"' in text for text in texts)


def test_shrinking_gives_a_minimal_message_to_paste(class_of):
    found = find(
        fuzz.messages(class_of("y.Box")),
        lambda message: message.seal.lot > 5,
        settings=settings(max_examples=2000),
    )
    assert repr(found) == "Box(seal=Seal(code=0, lot=6))"


def test_overrides_and_depth():
    overrides = {"ir_version": st.just(8), "graph.node[*].op_type": st.just("Relu")}
    drawn = examples(fuzz.messages(Model, max_depth=2, overrides=overrides), 60)
    assert {model.ir_version for model in drawn} == {8}
    assert {node.op_type for model in drawn for node in model.graph.node} == {"Relu"}
    assert all(model.SerializeToString(max_recursion_depth=2) for model in drawn)


def test_seeds_give_messages_near_them():
    counts = [
        len(tools.diff(TINY, each)) for each in examples(fuzz.messages(Model, seeds=[TINY]), 40)
    ]
    assert 1 <= sorted(counts)[20] <= 5


def test_googles_classes_give_googles_messages():
    assert {type(each) for each in examples(fuzz.messages(type_pb2.Type), 10)} == {type_pb2.Type}


@pytest.mark.slow
def test_schemas_cover_every_syntax_and_kind_of_field():
    files = [file for pool in examples(fuzz.schemas(), 150) for file in pool.files]
    own = [file for file in files if not file.name.startswith("google/")]
    protos = [descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb) for file in own]
    assert len({(proto.syntax or "proto2", proto.edition) for proto in protos}) == 5
    fields = [
        f for file in own for each in file.message_types_by_name.values() for f in each.fields
    ]
    assert {field.type for field in fields} == set(range(1, 19))
    for fact in ("is_map", "is_packed", "is_required", "containing_oneof", "has_default_value"):
        assert any(getattr(field, fact) for field in fields)


def test_encodings_differ_and_mean_the_same():
    drawn = examples(fuzz.encodings(TINY), 30)
    assert len(set(drawn)) > len(drawn) / 2
    assert [Model.FromString(data) for data in drawn] == [TINY] * len(drawn)


def test_a_mistaken_override_fails_at_once():
    with pytest.raises(KeyError, match="did you mean 'graph'"):
        fuzz.messages(Model, overrides={"grahp.name": st.just("a")})


def test_examples_from_a_seed_are_seldom_the_same():
    drawn = [each.SerializeToString() for each in examples(fuzz.messages(Model, seeds=[TINY]), 200)]
    assert len(set(drawn)) > 0.85 * len(drawn)


@pytest.mark.slow
def test_an_example_from_a_seed_shrinks_back_towards_it():
    seeded = fuzz.messages(Model, seeds=[TINY])
    assert find(seeded, lambda model: True) == TINY
    found = find(seeded, lambda model: len(model.graph.node) > len(TINY.graph.node))
    assert len(tools.diff(TINY, found)) <= 3
