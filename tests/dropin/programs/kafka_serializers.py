"""Sends a message through confluent_kafka's serializers, with a registry in memory."""

import backend
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

_, three, _, known = backend.generated()
client = SchemaRegistryClient.new_client({"url": "mock://"})
for sent in (three.Sink.Leaf(size=3), known.Known(at={"seconds": 1}, secret="hush")):
    context = SerializationContext(type(sent).__name__, MessageField.VALUE)
    data = ProtobufSerializer(type(sent), client)(sent, context)
    received = ProtobufDeserializer(type(sent), {}, client)(data, context)
    print(data, type(received), received == sent)
    print(client.get_latest_version(f"{context.topic}-value").schema.schema_str)
