"""The options that commands share, and the pool and type that they name."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import click

import dynproto
from dynproto import Descriptor, DescriptorPool
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto.cli._output import report
from dynproto.cli._progress import working
from dynproto.tools._types import find_message_type, missing_imports, unresolved_fields

_Command = TypeVar("_Command", bound=Callable[..., Any])

include_option = click.option(
    "-I",
    "--include",
    "includes",
    multiple=True,
    metavar="FOLDER",
    type=click.Path(exists=True, file_okay=False),
    help="Where to look for the imports of .proto files. Repeatable.",
)
output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write to FILE, which is replaced only on success."
)
type_option = click.option(
    "-t",
    "--type",
    "type_name",
    metavar="NAME",
    help="The message type; a unique short name is enough.",
)
_schema_option = click.option(
    "-s",
    "--schema",
    "schemas",
    multiple=True,
    metavar="SOURCE",
    help="A .proto file, descriptor set, generated code, program, folder or grpc:// address. "
    "Repeatable. Default: the embedded descriptors.",
)


def schema_options(command: _Command) -> _Command:
    """Add --schema, -I and --type, passed as `schemas`, `includes` and `type_name`."""
    return _schema_option(include_option(type_option(command)))


_FORMS = ["binary", "json", "text", "hex", "base64"]
_INPUT_OPTIONS = [
    click.option(
        "--from",
        "form",
        type=click.Choice(_FORMS),
        help="How the input is written. Default: by its extension or first character.",
    ),
    click.option(
        "--delimited",
        is_flag=True,
        help="Many messages: each after its length in binary, and one a line in JSON.",
    ),
    click.option(
        "--ignore-unknown", is_flag=True, help="Skip JSON or text fields that the schema lacks."
    ),
    click.option(
        "--max-depth",
        type=click.IntRange(1, DEPTH_CEILING),
        default=DEFAULT_DEPTH,
        show_default=True,
        metavar="LEVELS",
        help="The deepest nesting to accept.",
    ),
]
full_option = click.option(
    "--full", is_flag=True, help="On a terminal, show everything instead of shortening it."
)
to_option = click.option(
    "--to",
    type=click.Choice(["text", "json"]),
    help="The output format. Default: text, or what the extension after -o says.",
)


def input_options(command: _Command) -> _Command:
    """Add the options that are the fields of `Reading`."""
    for option in reversed(_INPUT_OPTIONS):
        command = option(command)
    return schema_options(command)


def load_pool(sources: Sequence[str], includes: Sequence[str] = ()) -> DescriptorPool:
    """Load the sources, warning of missing imports. No sources means the embedded descriptors."""
    if not sources:
        return dynproto.default_pool
    with working("Loading the schema"):
        pool: DescriptorPool = dynproto.load(*sources, include=includes, allow_unresolved=True)
    if missing := missing_imports(pool):
        report(
            "warning",
            f"missing imports: {', '.join(missing)}. Their types are read as unknown fields; "
            "add them with --schema or -I.",
        )
    elif any(unresolved_fields(pool)):
        # No import explains the undefined type, so it is a mistake that a strict load locates.
        dynproto.load(*sources, include=includes)
    return pool


@contextmanager
def path_errors() -> Iterator[None]:
    """Report the KeyError or ValueError that a mistaken path raises."""
    try:
        yield
    except (KeyError, ValueError) as error:
        raise click.ClickException(str(error.args[0])) from None


def find_type(pool: DescriptorPool, name: str) -> Descriptor:
    """Return the message type with this full name, or the only one whose name ends so."""
    try:
        return find_message_type(pool, name)
    except KeyError as error:
        embedded = pool is dynproto.default_pool and "?" not in error.args[0]
        advice = "\nOnly the embedded schemas were searched; give another with --schema."
        raise click.ClickException(error.args[0] + (advice if embedded else "")) from None
