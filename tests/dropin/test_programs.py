"""Programs give the same output on upb and on dynproto. `run` repeats this for each version."""

import os

import pytest
from google import protobuf

from tests.dropin.running import PROGRAMS, assert_same_on_both, lines_of, python

OLD_PACKAGES = os.environ.get("DYNPROTO_TEST_OLD_GENERATED")
needs_newest = pytest.mark.skipif(
    int(protobuf.__version__.partition(".")[0]) < 7, reason="its generated code is newer"
)
TILL = """
    syntax = "proto3";
    package shop;
    message Item { string name = 1; int64 cents = 2; }
    service Till { rpc Total(stream Item) returns (Item); rpc Forget(Item) returns (Item); }
"""


def test_values_and_errors(generated):
    assert_same_on_both("expressions", generated)


def test_json_text_and_str(generated):
    lines = assert_same_on_both("formats", generated)
    assert sum(line.startswith("json back (True") for line in lines) > 150


def test_deterministic_bytes(generated):
    assert len(assert_same_on_both("deterministic", generated)) > 50


@pytest.mark.parametrize("written_by_dynproto", [False, True])
def test_pickles_load_on_the_other_backend(generated, tmp_path, written_by_dynproto):
    arguments = ("pickles", generated, tmp_path / "messages.pickle")
    assert lines_of(*arguments, on_dynproto=written_by_dynproto) == ["written"]
    assert lines_of(*arguments, on_dynproto=not written_by_dynproto) == ["0 differ"]


def test_tools_and_fuzz_take_its_messages(generated):
    assert lines_of("with_dynproto", generated, on_dynproto=True) == ["all hold"]


@needs_newest
def test_onnx():
    assert_same_on_both("onnx_model")


def test_otlp():
    pytest.importorskip("opentelemetry.exporter.otlp.proto.common")
    assert_same_on_both("otlp_spans")


@needs_newest
def test_a_grpcio_stub(tmp_path):
    (tmp_path / "till.proto").write_text(TILL)
    outputs = [f"--{kind}_out={tmp_path}" for kind in ("python", "grpc_python")]
    python("-m", "grpc_tools.protoc", f"-I{tmp_path}", *outputs, "till.proto").check_returncode()
    assert "cents: 425" in assert_same_on_both("grpc_stub", tmp_path)


@needs_newest
def test_confluent_kafkas_serializers(generated):
    pytest.importorskip("confluent_kafka")
    assert_same_on_both("kafka_serializers", generated)


def test_old_generated_code_which_upb_refuses():
    assert "Descriptors cannot be created directly" in python(PROGRAMS / "old_style.py").stderr
    assert lines_of("old_style", on_dynproto=True) == [
        "0802a006cf0f size True",
        "True",
        "a change is refused",
    ]


@pytest.mark.skipif(not OLD_PACKAGES, reason="tests/dropin/run installs them")
def test_released_packages_of_old_generated_code():
    refusal = python(PROGRAMS / "old_packages.py", OLD_PACKAGES).stderr
    assert "Descriptors cannot be created directly" in refusal
    timestamp = "type.googleapis.com/google.protobuf.Timestamp"
    assert lines_of("old_packages", OLD_PACKAGES, on_dynproto=True) == [
        "True",
        "0a050a03322e3012070a01312a023804",
        str({"step": "3", "summary": {"value": [{"simpleValue": 0.5}]}}),
        str({"[google.api.http]": {"get": "/v1/figs"}}),
        str({"code": 5, "details": [{"@type": timestamp, "value": "1970-01-01T00:00:01Z"}]}),
    ]
