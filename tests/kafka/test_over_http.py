"""With Confluent's real client, which has caches, and beside Confluent's own serializers."""

import runpy
import subprocess
import sys
from base64 import b64encode

import pytest
from confluent_kafka.schema_registry import AsyncSchemaRegistryClient, SchemaRegistryError, serde
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import SerializationContext

import dynproto
from dynproto import kafka
from tests.kafka.registry import Registry
from tests.kafka.schemas import OURS, THEIRS
from tests.support.wire import delimited, varint

ORDERS = SerializationContext("orders", "value")
FIRST = b"\0\0\0\0\1\0"
ENCRYPT = {"name": "hide", "kind": "TRANSFORM", "mode": "WRITEREAD", "type": "ENCRYPT"}


@pytest.fixture
def registry():
    with Registry() as running:
        yield running
        running.shutdown()


def described(text):
    return b64encode(dynproto.load({"a.proto": text}).files[-1].serialized_pb).decode()


def test_an_id_is_looked_up_in_its_subjects_context(registry):
    registry.add("orders-value", "message Order {}")
    registry.add("unit", "message Wrong {}")
    reference = {"name": "unit.proto", "subject": "unit", "version": 1}
    registry.add(
        ":.lab:probes-value",
        'import "unit.proto"; message Probe { optional Unit u = 1; }',
        references=[reference],
    )
    registry.add(":.lab:unit", "message Unit {}")
    read, probes = (
        kafka.Deserializer(registry.client()),
        SerializationContext(":.lab:probes", "value"),
    )
    names = [read(FIRST, each).DESCRIPTOR.name for each in (ORDERS, probes, ORDERS, probes)]
    assert names == ["Order", "Probe"] * 2
    named = kafka.Deserializer(registry.client(), subject=":.lab:probes-value")
    assert named(FIRST).DESCRIPTOR.name == "Probe"


def test_imports_are_registered_in_the_subjects_context(registry):
    client, subject = registry.client(), ":.lab:orders"
    value = kafka.Serializer(client, subject=subject)(OURS[0])
    assert all(each["subject"].startswith(":.lab:") for each in registry.versions)
    assert kafka.Deserializer(client, subject=subject)(value) == THEIRS[0]


@pytest.mark.skipif(not hasattr(serde, "AssociatedNameStrategy"), reason="the client is too old")
@pytest.mark.parametrize("is_explicit", [False, True])
def test_the_subject_that_is_associated_with_the_topic(registry, is_explicit):
    registry.associations["orders"] = ":.shop:tills"
    options = {"subject": serde.AssociatedNameStrategy()} if is_explicit else {}
    value = kafka.Serializer(registry.client(), **options)(OURS[1], ORDERS)
    assert registry.versions[-1]["subject"] == ":.shop:tills"
    assert kafka.Deserializer(registry.client(), **options)(value, ORDERS) == THEIRS[1]


@pytest.mark.parametrize(
    "coins",
    [
        "map<string, int32> coins = 1;",
        """repeated .Till.CoinsEntry coins = 1;  // option map_entry = true;
        message CoinsEntry { option map_entry = true; string key = 1; int32 value = 2; }""",
    ],
)
def test_text_with_a_map_before_nested_types(registry, coins):
    registry.add(
        "orders-value",
        f'syntax = "proto3"; message Till {{ {coins} message A {{}} message B {{}} }}',
    )
    read, start = kafka.Deserializer(registry.client()), FIRST[:5]
    assert [read(start + bytes([4, 0, n])).DESCRIPTOR.name for n in (2, 4)] == ["A", "B"]
    assert read(FIRST + delimited(1, delimited(1, b"k") + varint(2, 3))).coins == {"k": 3}


def test_a_failure_has_no_lasting_effect(registry):
    for name in "AB":
        registry.add(name, described(f"message {name} {{}}"), text="not a schema")
    read, registry.failures = kafka.Deserializer(registry.client()), 1
    with pytest.raises(SchemaRegistryError):
        read(FIRST)
    assert [read(each).DESCRIPTOR.name for each in (FIRST, b"\0\0\0\0\2\0")] == ["A", "B"]


def test_a_client_is_shared_with_no_effect_either_way(registry):
    client = registry.client()
    value = ProtobufSerializer(type(THEIRS[0]), client)(THEIRS[0], ORDERS)
    for each in registry.versions:
        each["text"] = "not a schema"
    other = registry.client()
    assert other.get_schema(3, "orders-value").schema_str == "not a schema"
    assert (
        kafka.Deserializer(client)(value, ORDERS)
        == kafka.Deserializer(other)(value, ORDERS)
        == THEIRS[0]
    )
    third, registry.failures = registry.client(), 1
    with pytest.raises(SchemaRegistryError):
        kafka.Deserializer(third)(value, ORDERS)
    assert ProtobufDeserializer(type(THEIRS[0]), None, third)(value, ORDERS) == THEIRS[0]


def test_a_source_file_is_found_as_its_generated_module_registered_it(registry, tmp_path):
    (tmp_path / "lid.proto").write_text(
        """// A comment.
        syntax = "proto2"; package kitchen.lids; option java_package = "x";
        message Lid {
          optional int32 rim_size = 1 [default = 3];
          optional string a_2b__c = 2 [json_name = "own"];
          map<string, Lid> by_name = 3; extensions 9; extend Lid { optional int32 more_rim = 9; }
        }"""
    )
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=.", "lid.proto"],
        cwd=tmp_path,
        check=True,
    )
    Theirs = runpy.run_path(tmp_path / "lid_pb2.py")["Lid"]
    value = ProtobufSerializer(Theirs, registry.client())(Theirs(rim_size=1), ORDERS)
    Ours = dynproto.load(tmp_path / "lid.proto").message_class("kitchen.lids.Lid")
    for auto_register in (False, True):
        write = kafka.Serializer(registry.client(), auto_register=auto_register)
        assert write(Ours(rim_size=1), ORDERS) == value
    assert len(registry.versions) == 1


@pytest.mark.parametrize("options", [{}, {"auto_register": False}, {"use_latest": True}])
@pytest.mark.parametrize("phase", ["domainRules", "encodingRules"])
def test_a_rule_is_never_passed_over(registry, options, phase):
    client = registry.client()
    value = kafka.Serializer(client)(OURS[1], ORDERS)
    registry.versions[-1]["ruleSet"] = {phase: [ENCRYPT]}
    another = dynproto.load({"a.proto": "message A {}"}).message_class("A")()
    for message in (OURS[1], another):
        with pytest.raises(kafka.RegistryError, match="ENCRYPT rule 'hide'"):
            kafka.Serializer(client, **options)(message, ORDERS)
    assert len(registry.versions) == 3
    with pytest.raises(kafka.RegistryError, match="ENCRYPT rule 'hide'"):
        kafka.Deserializer(client)(value, ORDERS)
    assert kafka.Deserializer(client, rules="ignore")(value, ORDERS) == THEIRS[1]
    registry.versions[-1]["ruleSet"] = {phase: [ENCRYPT | {"disabled": True}]}
    assert kafka.Serializer(client, **options)(OURS[1], ORDERS) == value


def test_a_rule_that_the_registry_adds_to_a_new_version(registry, monkeypatch):
    add = registry.add
    monkeypatch.setattr(
        registry, "add", lambda *a, **k: add(*a, ruleSet={"domainRules": [ENCRYPT]})
    )
    with pytest.raises(kafka.RegistryError, match="ENCRYPT"):
        kafka.Serializer(registry.client())(OURS[1], ORDERS)


def test_googles_messages_and_normalizing(registry):
    client = registry.client()
    write = kafka.Serializer(client, normalize=True)
    for ours, theirs in zip(OURS, THEIRS, strict=True):
        value, read = write(theirs, ORDERS), kafka.Deserializer(client, type(theirs))
        assert value == write(ours, ORDERS)
        assert (type(read(value, ORDERS)), read(value, ORDERS)) == (type(theirs), theirs)
        with pytest.raises(kafka.BadValueError):
            read(value + b"\xff", ORDERS)
    assert all("normalize=True" in each for each in registry.requests if each.startswith("POST"))


@pytest.mark.parametrize("kind", [kafka.Serializer, kafka.Deserializer])
def test_an_async_client_is_refused(kind):
    with pytest.raises(TypeError, match="synchronous"):
        kind(AsyncSchemaRegistryClient.new_client({"url": "mock://"}))
