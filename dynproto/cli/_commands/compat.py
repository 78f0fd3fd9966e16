"""`dynproto compat`."""

import sys

import click

from dynproto import tools
from dynproto.cli._options import find_type, load_pool, output_option, schema_options
from dynproto.cli._output import FINDING, open_output, report
from dynproto.tools._types import shares_a_type


@click.command(
    "compat", short_help="Check that two versions of a schema read the same bytes alike."
)
@click.argument("old")
@click.argument("new")
@schema_options
@click.option("--new-type", metavar="NAME", help="The type's name in NEW, if it was renamed.")
@output_option
def command(
    old: str,
    new: str,
    schemas: tuple[str, ...],
    includes: tuple[str, ...],
    type_name: str | None,
    new_type: str | None,
    output: str | None,
) -> None:
    """Check that data written with the schema OLD reads the same with NEW.

    Each is any source that --schema takes, and --schema adds what both import. Without --type,
    messages and gRPC methods are paired by name. The exit status is 0 if nothing breaks, 1 if
    something does, and 2 on trouble.

    \b
    Examples:
      dynproto compat v1/feed.proto v2/feed.proto
      dynproto compat release.binpb protos --type Feed
    """
    if new_type and not type_name:
        raise click.UsageError("--new-type needs --type.")
    before, after = (load_pool([source, *schemas], includes) for source in (old, new))
    if type_name is not None:
        types = find_type(before, type_name), find_type(after, new_type or type_name)
        breaks = tools.check_compatibility(*types)
    else:
        breaks = tools.check_compatibility(before, after)
        if not shares_a_type(before, after):
            raise click.ClickException(
                "no message has the same name in both; pair two with --type and --new-type"
            )
    with open_output(output) as out:
        for path, reason, payload in breaks:
            out.write_text(f"{path}:", lambda text: click.style(text, fg="red", bold=True))
            out.write_text(f" {reason}\n")
            if payload is not None:
                out.write_text(f"  example (hex): {payload.hex() or 'the empty message'}\n")
    if breaks:
        sys.exit(FINDING)
    report("note", "compatible: nothing breaks on the wire")
