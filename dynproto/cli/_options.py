"""The options that commands share, and the pool and type that they name."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

import dynproto
from dynproto import Descriptor, DescriptorPool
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


def find_type(pool: DescriptorPool, name: str) -> Descriptor:
    """Return the message type with this full name, or the only one whose name ends so."""
    try:
        return find_message_type(pool, name)
    except KeyError as error:
        embedded = pool is dynproto.default_pool and "?" not in error.args[0]
        advice = "\nOnly the embedded schemas were searched; give another with --schema."
        raise click.ClickException(error.args[0] + (advice if embedded else "")) from None
