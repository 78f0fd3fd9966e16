"""The options that say how to read a command's input."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import click
from attrs import define

from dynproto import Descriptor, DescriptorPool, records
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING, MAX_MESSAGE_SIZE
from dynproto._support.unknown import OnWriting
from dynproto.cli._options import find_type, load_pool, schema_options
from dynproto.cli._output import Audience

WRITTEN = ("json", "yaml", "text")

_Command = TypeVar("_Command", bound=Callable[..., Any])


@define(slots=False)
class Reading:
    """The values of `input_options`, and whom the result is for."""

    schemas: tuple[str, ...]
    includes: tuple[str, ...]
    type_name: str | None
    form: str | None
    delimited: bool
    ignore_unknown: bool
    max_depth: int
    framing: str | None = None
    registry: str | None = None
    topics: tuple[str, ...] = ()
    max_record_size: int = MAX_MESSAGE_SIZE
    guess: bool = False
    unknown: OnWriting = "keep"
    audience: Audience = Audience.KEEPER

    def __attrs_post_init__(self) -> None:
        self.framing = self.framing or ("varint" if self.delimited else None)
        if self.framing in WRITTEN and self.form not in (None, self.framing):
            raise click.UsageError(f"--framing {self.framing} is not for --from {self.form}.")

    @property
    def may_guess(self) -> bool:
        return self.guess or self.audience is Audience.PERSON

    @cached_property
    def pool(self) -> DescriptorPool:
        return load_pool(self.schemas, self.includes, self.type_name, audience=self.audience)

    @cached_property
    def named_type(self) -> Descriptor | None:
        return None if self.type_name is None else find_type(self.pool, self.type_name)


_OPTIONS = [
    click.option(
        "--from",
        "form",
        type=click.Choice(["binary", *WRITTEN, "hex", "base64"]),
        help="How the input is written. Default: by its extension or first characters.",
    ),
    click.option(
        "--framing",
        type=click.Choice([*records.FRAMINGS, "single"]),
        metavar="NAME",
        help=f"How a stream marks each message: {', '.join(records.FRAMINGS)}; or single, for "
        "one message. TFRecord, MCAP and gRPC-Web are recognized without it.",
    ),
    click.option(
        "--delimited",
        is_flag=True,
        help="Many messages: each after its length in binary, and one a line in JSON.",
    ),
    click.option(
        "--registry",
        metavar="URL",
        help="Read Kafka values with Confluent's header, taking their schemas from this registry.",
    ),
    click.option(
        "--topic",
        "topics",
        multiple=True,
        metavar="NAME",
        help="Read only this topic of an MCAP file. Repeatable.",
    ),
    click.option(
        "--ignore-unknown", is_flag=True, help="Skip named fields or columns that the schema lacks."
    ),
    click.option(
        "--max-depth",
        type=click.IntRange(1, DEPTH_CEILING),
        default=DEFAULT_DEPTH,
        show_default=True,
        metavar="LEVELS",
        help="The deepest nesting to accept.",
    ),
    click.option(
        "--max-record-size",
        type=click.IntRange(1, MAX_MESSAGE_SIZE),
        default=MAX_MESSAGE_SIZE,
        metavar="BYTES",
        help="The largest message to accept, after decompression. Default: 2 GiB.",
    ),
    click.option(
        "--guess",
        is_flag=True,
        help="Act on the likeliest type and framing, even where the result is kept.",
    ),
]


unknown_option = click.option(
    "--unknown",
    type=click.Choice(["keep", "drop"]),
    default="keep",
    show_default=True,
    help="What becomes of the fields that the schema lacks.",
)


def input_options(command: _Command) -> _Command:
    """Add the options that are the fields of `Reading`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return schema_options(command)
