"""Kafka values whose schemas are in a Confluent registry, with no generated class."""

from importlib.util import find_spec as _find_spec

if _find_spec("confluent_kafka") is None:
    raise ModuleNotFoundError(
        "dynproto.kafka needs the kafka extra: pip install 'confluent-kafka[schemaregistry]'",
        name="confluent_kafka",
    )

from dynproto.kafka._deserializer import Deserializer
from dynproto.kafka._errors import BadValueError, RegistryError
from dynproto.kafka._serializer import Serializer

__all__ = ["BadValueError", "Deserializer", "RegistryError", "Serializer"]
