"""What is asked of Confluent's client: subjects, requests that bypass its caches, and rules."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from inspect import iscoroutinefunction
from typing import Any

from confluent_kafka.schema_registry import SchemaRegistryClient, serde, topic_subject_name_strategy
from confluent_kafka.schema_registry.error import SchemaRegistryError

from dynproto.kafka._errors import RegistryError

_HEADER_NAMES = {"key": "__key_schema_id", "value": "__value_schema_id"}
Subject = str | Callable[..., str | None] | None
# Older clients know no associations, and go by the topic.
_Associated: Any = getattr(serde, "AssociatedNameStrategy", None)


class AbsentError(RegistryError):
    """The registry answered that it has no such thing."""


class Registry:
    """A client, and the way in which subjects are named."""

    def __init__(self, client: Any, subject: Subject, rules: str) -> None:
        fetch = getattr(client, "get_schema", None)
        if not callable(fetch) or iscoroutinefunction(fetch):
            raise TypeError(
                f"expected a synchronous SchemaRegistryClient, got {type(client).__name__}"
            )
        if callable(subject) and iscoroutinefunction(type(subject).__call__):
            raise TypeError(f"expected a synchronous strategy, got {type(subject).__name__}")
        if rules not in ("refuse", "ignore"):
            raise ValueError(f"rules must be 'refuse' or 'ignore', got {rules!r}")
        self._client, self.heeds_rules = client, rules == "refuse"
        self._is_default = subject is None
        if subject is None:
            subject = topic_subject_name_strategy if _Associated is None else _Associated()
        self._subject: Any = subject
        self._is_associated = _Associated is not None and isinstance(subject, _Associated)
        self._by_topic: dict[tuple[str, str], str | None] = {}

    def set_cluster_id_resolver(self, resolver: Callable[[], str]) -> None:
        if self._is_associated:
            self._subject.set_cluster_id_resolver(resolver)

    def subject(self, context: Any, type_name: str | None) -> str | None:
        if not (self._is_default or self._is_associated):
            subject = self._subject
            return subject if isinstance(subject, str) else subject(context, type_name)
        if context is None:
            return None
        key = context.topic, context.field
        if key not in self._by_topic:
            extra = [self._client] if self._is_associated else []
            self._by_topic[key] = self._subject(context, type_name, *extra)
        return self._by_topic[key]

    @contextmanager
    def asking_for(self, what: str) -> Iterator[Any]:
        """Yield a client with empty caches. Failures other than absence stay its own errors.

        The client's caches mix up text and descriptors, and what was sent and what is stored, so
        sharing them would mislead us, and its other users.
        """
        client = self._client
        if isinstance(client, SchemaRegistryClient):
            client = copy(client)
            for name, cache in vars(client).items():
                if name.endswith("_cache"):
                    setattr(client, name, {} if hasattr(cache, "items") else type(cache)())
        try:
            yield client
        except SchemaRegistryError as error:
            if error.http_status_code != 404:
                raise
            raise AbsentError(f"the registry has no {what}") from error

    def check_rules(self, schema: Any, mode: str, place: str) -> None:
        """Refuse a schema with a rule for `mode`, READ or WRITE. It may be one that encrypts."""
        for phase in ("domain_rules", "encoding_rules") if self.heeds_rules else ():
            for rule in getattr(schema.rule_set, phase, None) or ():
                if not rule.disabled and rule.mode in (mode, "WRITEREAD"):
                    raise RegistryError(
                        f"{place} has the {rule.type} rule {rule.name!r}, and only Confluent's own "
                        "serializers run rules; kafka's classes go without, given rules='ignore'"
                    )


def context_of(subject: str | None) -> str:
    """Return the start of a subject that names a schema context, such as ":.staging:", or ""."""
    if not subject or not subject.startswith(":."):
        return ""
    return subject[: subject.find(":", 2) + 1]


def header_name(context: Any) -> str:
    return _HEADER_NAMES["key" if context.field == "key" else "value"]
