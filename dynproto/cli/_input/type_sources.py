"""Types that come from the input: by a comment at its top, by its bytes, or by a registry's id."""

from collections.abc import Iterator
from importlib import import_module

import click

from dynproto import DecodeError, Descriptor, SchemaError, tools
from dynproto._support.suggestions import is_named
from dynproto.cli._options import loading, report_missing_imports
from dynproto.cli._output import Audience, report
from dynproto.cli._progress import working
from dynproto.cli._reading import Reading
from dynproto.records import Record, RecordError


def declared_type(header: str, name: str, reading: Reading) -> Descriptor | None:
    """Follow `# proto-message:`, and unless --schema is given, `# proto-file:` and its imports."""
    may_name_one = "proto-message" in header or "type:" in header
    pool = reading.pool if reading.schemas and may_name_one else None
    with loading((), None, reading.audience) as (allows, _):
        descriptor = tools.declared_type(
            header, name, pool=pool, include=reading.includes, allow_unresolved=bool(allows)
        )
    if descriptor is not None:
        if pool is None:
            report_missing_imports(descriptor.file.pool)
        report("note", f"reading {name} as {descriptor.full_name}, as its first lines say")
    return descriptor


def identified_type(payloads: list[bytes], name: str, reading: Reading) -> Descriptor | None:
    """Return the type that the bytes fit, if that is sure enough for where the result goes."""
    with working("Identifying the type"):
        choice = tools.choose_type(payloads, reading.pool, is_expected=bool(reading.schemas))
    if choice.descriptor is None:
        if choice.nearest:
            report("note", f"too little to tell the type by; it may be {', '.join(choice.nearest)}")
        return None
    found = f"{choice.descriptor.full_name}: {choice.reason}"
    is_unrivalled = reading.audience is Audience.PROGRAM and not choice.nearest
    if not (choice.is_sure or reading.may_guess or is_unrivalled):
        raise click.ClickException(
            f"the type of {name} is not sure; name it with --type.\nThe likeliest is {found}."
        )
    doubt = "" if choice.is_sure else ". This is a guess; --type names another"
    report("note", f"reading {name} as {found}{doubt}")
    return choice.descriptor


def registered(
    found: Iterator[Record], url: str, type_name: str | None, tombstones: list[int]
) -> Iterator[Record]:
    """Take Confluent's header off each record, and give it the type that the header names."""
    kafka = import_module("dynproto.kafka")
    registry = import_module("confluent_kafka.schema_registry")
    try:
        client = registry.SchemaRegistryClient.new_client({"url": url})
    except ValueError:  # Its message would repeat the URL, which may hold a password.
        raise click.UsageError("--registry takes a URL that starts with http or https.") from None
    deserializer = kafka.Deserializer(client)
    is_picked: dict[str, bool] = {}
    for record in found:
        if not record.data:
            tombstones.append(record.number)
            continue
        try:
            message_class, payload = deserializer.resolve(record.data)
        except DecodeError as error:
            raise record.error(error) from None
        except SchemaError as error:
            raise RecordError(str(error), record.offset, number=record.number) from None
        except Exception as error:  # noqa: BLE001 - the client lets its HTTP library's errors out
            raise click.ClickException(f"the registry failed: {error}") from None
        own = message_class.DESCRIPTOR
        if own.full_name not in is_picked:
            is_picked[own.full_name] = not type_name or is_named(own.full_name, type_name)
        if is_picked[own.full_name]:
            start = None if record.start is None else record.start + len(record.data) - len(payload)
            yield record._replace(data=payload, start=start, descriptor=own)
    if is_picked and not any(is_picked.values()):
        listed = ", ".join(sorted(is_picked))
        raise click.ClickException(f"no value is a {type_name}; their types are {listed}")
    if count := len(tombstones):
        report("note", f"{count} tombstone{'s' * (count > 1)} had no message")
