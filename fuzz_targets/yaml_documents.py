"""YAML is read or refused with a place. What is read prints back, and takes an edit."""

import io
from collections.abc import Iterator
from contextlib import suppress

import yaml

import dynproto
from dynproto import fuzz, json_format, records, tools, yaml_format
from fuzz_targets.targets import _message_seeds, _split


def check(data: bytes) -> None:
    message_type, payload = _split(data)
    message_class = message_type.ours()
    with suppress(dynproto.Error):
        list(records.read(message_class, io.BytesIO(payload), "yaml", compression=None))
    try:
        message = yaml_format.Parse(payload, message_class(), unknown="keep")
        text = yaml_format.MessageToYaml(message, unknown="keep")
    except yaml_format.ParseError as error:
        if not (error.line and error.column):
            raise
        return
    except json_format.SerializeToJsonError:
        return
    again = yaml_format.Parse(text, message_class(), unknown="keep")
    assert yaml_format.MessageToYaml(again, unknown="keep") == text
    tools.locate(payload, message_class, [each[0] for each in tools.walk(message)], form="yaml")
    edited = fuzz.Mutator(message_class, seed=len(data), max_size=800).mutate(message)
    with suppress(dynproto.EncodeError, json_format.SerializeToJsonError):
        tools.rewrite(payload, edited, form="yaml")


def _seeds() -> Iterator[bytes]:
    yield from _message_seeds(yaml_format.MessageToYaml)
    for seed in _message_seeds(
        lambda each: yaml.safe_dump(json_format.MessageToDict(each), default_flow_style=None)
    ):
        yield seed
        yield seed + b"!ignore a: &a {}  # b\n<<: [*a]\n...\n---\n"


TARGETS = {"yaml": (check, _seeds)}
