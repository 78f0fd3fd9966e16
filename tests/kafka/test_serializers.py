from collections import Counter
from copy import copy

import attrs
import pytest
from confluent_kafka import DeserializingConsumer, Producer, TopicPartition
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    SchemaRegistryError,
    header_schema_id_serializer,
    record_subject_name_strategy,
)
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import SerializationContext, SerializationError

import dynproto
from dynproto import kafka
from tests.kafka.schemas import OURS, SOURCES, THEIRS
from tests.support.wire import delimited, varint


@pytest.fixture
def client():
    return SchemaRegistryClient.new_client({"url": "mock://"})


def context(field="value", headers=None):
    return SerializationContext("orders", field, headers)


def register(client, text, subject="orders-value", references=()):
    """Return the start of a value of a schema that is registered as text."""
    schema_id = client.register_schema(subject, Schema(text, "PROTOBUF", list(references)))
    return b"\0" + schema_id.to_bytes(4, "big")


@pytest.mark.parametrize("in_header", [False, True])
def test_both_ways_through_a_broker(client, in_header):
    producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    options = {"schema.id.serializer": header_schema_id_serializer} if in_header else {}
    serializer = kafka.Serializer(client, id_in_header=in_header)
    for ours, theirs in zip(OURS, THEIRS, strict=True):
        confluents = ProtobufSerializer(type(theirs), client, options)
        for serialize, message in ((confluents, theirs), (serializer, ours)):
            headers = [("trace", b"1")]
            value = serialize(message, context(headers=headers))
            producer.produce("orders", value, partition=0, headers=headers)
    producer.produce("orders", serializer(None, context()), partition=0)
    assert producer.flush(20) == 0

    (broker,) = producer.list_topics(timeout=20).brokers.values()
    deserializer, raw = kafka.Deserializer(client), []

    def deserialize(value, its_context):
        raw.append((value, copy(its_context)))
        return deserializer(value, its_context)

    settings = {"bootstrap.servers": f"{broker.host}:{broker.port}", "group.id": "tests"}
    consumer = DeserializingConsumer(settings | {"value.deserializer": deserialize})
    consumer.assign([TopicPartition("orders", 0, 0)])
    received = [consumer.poll(20).value() for _ in range(2 * len(OURS) + 1)]
    consumer.close()
    assert received == [*(each for each in THEIRS for _ in range(2)), None]
    for index, theirs in enumerate(THEIRS):
        (their_value, their_context), (value, our_context) = raw[2 * index : 2 * index + 2]
        assert (value, our_context.headers) == (their_value, their_context.headers)
        assert ProtobufDeserializer(type(theirs), None, client)(value, our_context) == theirs


def test_many_versions_in_one_topic_are_each_fetched_once(client, monkeypatch):
    register(client, SOURCES["unit.proto"], "units")
    unit = [SchemaReference("unit.proto", "units", 1)]
    start = 'syntax = "proto3"; import "unit.proto"; message Jar { shop.Unit unit = 1; '
    old, new = (register(client, start + end, references=unit) for end in ("}", "int32 n = 2; }"))
    calls = Counter()
    for name in ("get_schema", "get_version"):

        def counted(*arguments, name=name, fetch=getattr(client, name), **options):  # noqa: B008
            calls[name] += 1
            return fetch(*arguments, **options)

        monkeypatch.setattr(client, name, counted)
    deserializer = kafka.Deserializer(client)
    found = [deserializer(each + b"\0" + varint(1, 1) + varint(2, 5)) for each in (old, new) * 3]
    assert [getattr(each, "n", None) for each in found] == [None, 5] * 3
    assert type(found[0]) is type(found[2]) is not type(found[1])
    assert calls == {"get_schema": 2, "get_version": 1}
    assert kafka.Deserializer(client, type(found[1]))(old + b"\0" + varint(2, 5)).n == 5


def test_built_in_imports_need_no_reference(client):
    start = register(
        client,
        """syntax = "proto3"; import "google/type/date.proto"; import "confluent/meta.proto";
        import "confluent/type/decimal.proto";
        message Bill {
          google.type.Date due = 1 [(confluent.field_meta).doc = "x"];
          confluent.type.Decimal sum = 2;
        }""",
    )
    value = start + b"\0" + delimited(1, varint(1, 2030)) + delimited(2, varint(3, 2))
    bill = kafka.Deserializer(client)(value)
    assert (bill.due.year, bill.sum.scale) == (2030, 2)
    kafka.Serializer(client, subject="bills")(bill)
    assert sorted(client.get_subjects()) == ["bills", "orders-value"]


def test_indexes_count_map_entries_unless_they_would_name_one(client):
    start = register(client, "message A { map<int32, int32> m = 1; message B {} message C {} }")
    found = [kafka.Deserializer(client)(start + bytes([4, 0, index])) for index in (0, 2, 4)]
    assert [each.DESCRIPTOR.name for each in found] == ["B", "B", "C"]
    assert kafka.Serializer(client, use_latest=True)(found[2], context()) == start + bytes(
        [4, 0, 4]
    )


def test_a_key_and_a_value_have_their_own_subjects_and_headers(client):
    headers = {}
    serializer, deserializer = (
        kafka.Serializer(client, id_in_header=True),
        kafka.Deserializer(client),
    )
    key = serializer(OURS[2], context("key", headers))
    value = serializer(OURS[0], context("value", headers))
    assert deserializer(key, context("key", headers)) == THEIRS[2]
    assert deserializer(memoryview(value), context("value", headers)) == THEIRS[0]
    kafka.Serializer(client, subject=record_subject_name_strategy)(OURS[1], context())
    subjects = {"orders-key", "orders-value", "shop.Till", "shop/item.proto", "unit.proto"}
    assert set(client.get_subjects()) == subjects


def test_without_auto_register_nothing_is_registered(client):
    with pytest.raises(kafka.RegistryError, match=r"no unit\.proto"):
        kafka.Serializer(client, auto_register=False)(OURS[0], context())
    assert client.get_subjects() == []
    value = kafka.Serializer(client)(OURS[0], context())
    assert kafka.Serializer(client, auto_register=False)(OURS[0], context()) == value


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("", "does not start with Confluent's header"),
        ("0807", "does not start with Confluent's header"),
        ("000000", "truncated"),
        ("000000000101", "negative"),
        ("0000000001feffffff0f", "claims"),
        ("00000000010202", r"no message at the indexes \[1\]"),
        ("0000000001000a05", r"truncated.*at byte 6"),
        ("000000002a00", "no schema 42"),
        ("000000000200", "is AVRO"),
        ("000000000300", "schema 3 does not load"),
    ],
)
def test_a_bad_value_is_an_error_of_both_libraries(client, value, reason):
    register(client, "message A {}")
    client.register_schema("avro", Schema('"int"', "AVRO"))
    register(client, 'import "absent.proto";')
    with pytest.raises(SerializationError, match=reason) as caught:
        kafka.Deserializer(client)(bytes.fromhex(value), context())
    assert isinstance(caught.value, dynproto.Error)


def test_a_value_that_another_version_would_misread_is_refused(client):
    narrow, wide = (
        f'syntax = "proto3"; message Sum {{ {kind} cents = 1; }}' for kind in ("int32", "int64")
    )
    Narrow, Wide = (
        dynproto.load({"a.proto": each}).message_class("Sum") for each in (narrow, wide)
    )
    start, read = register(client, wide) + b"\0", kafka.Deserializer(client, Narrow)
    assert read(start + varint(1, 5)).cents == 5
    for way in (read, read.resolve):
        with pytest.raises(kafka.BadValueError, match=r"Sum\.cents would be misread"):
            way(start + varint(1, 5 * 10**9))
    register(client, narrow)
    write = kafka.Serializer(client, use_latest=True)
    assert write(Wide(cents=5), context()).endswith(varint(1, 5))
    with pytest.raises(kafka.BadValueError, match="misread"):
        write(Wide(cents=5 * 10**9), context())


def test_a_value_of_another_type_than_the_wanted_one_is_refused(client):
    value = kafka.Serializer(client)(OURS[1], context())
    with pytest.raises(kafka.BadValueError, match=r"the value is a shop\.Till"):
        kafka.Deserializer(client, type(OURS[0]))(value)


def test_a_registry_that_lags_and_cannot_serialize_references(client, monkeypatch):
    register_fully, look_up = client.register_schema_full_response, client.lookup_schema
    get_schema, misses = client.get_schema, []

    def tell_only_the_id(*arguments):
        if arguments[0] == "unit.proto":
            misses.append(SchemaRegistryError(404, 40403, "not yet"))
        return attrs.evolve(register_fully(*arguments), version=None, guid=None)

    def lag(*arguments):
        if misses:
            raise misses.pop()
        return look_up(*arguments)

    def fail_to_serialize(schema_id, subject, fmt):
        if fmt:
            raise SchemaRegistryError(500, 500, "Internal server error")
        return get_schema(schema_id)

    monkeypatch.setattr(client, "register_schema_full_response", tell_only_the_id)
    monkeypatch.setattr(client, "lookup_schema", lag)
    monkeypatch.setattr(client, "get_schema", fail_to_serialize)
    assert kafka.Deserializer(client)(kafka.Serializer(client)(OURS[0], context())) == THEIRS[0]
    assert misses == []
