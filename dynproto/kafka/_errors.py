"""Errors that both a handler of ours and one of Confluent's will catch."""

from confluent_kafka.serialization import SerializationError

from dynproto import DecodeError, SchemaError


class BadValueError(DecodeError, SerializationError):
    """A value has no sound header, or is not a message of the type that the header names."""

    __module__ = "dynproto.kafka"


class RegistryError(SchemaError, SerializationError):
    """The registry lacks a schema, or has one that cannot be used."""

    __module__ = "dynproto.kafka"
