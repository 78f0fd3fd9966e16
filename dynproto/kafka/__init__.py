"""Kafka values whose schemas are in a Confluent registry, with no generated class."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.kafka._deserializer import Deserializer as Deserializer
    from dynproto.kafka._errors import BadValueError as BadValueError
    from dynproto.kafka._errors import RegistryError as RegistryError
    from dynproto.kafka._serializer import Serializer as Serializer

offer(
    __name__,
    {
        "_deserializer": "Deserializer",
        "_errors": "BadValueError RegistryError",
        "_serializer": "Serializer",
    },
    needs={
        "": ("confluent_kafka", "the kafka extra: pip install 'confluent-kafka[schemaregistry]'")
    },
)
