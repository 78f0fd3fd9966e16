"""`dynproto schema`."""

import click

from dynproto.cli._options import include_option, load_pool, server_options
from dynproto.cli._output import open_output, report
from dynproto.schema import describe, export, to_descriptor_set

_COMMENT_MARKS = {"proto": "//", "python": "#"}


@click.command(
    "schema", short_help="Show or export a schema, from source, code, programs or servers."
)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "--to",
    "form",
    type=click.Choice(["list", "proto", "binpb", "python", "typed"]),
    default="list",
    show_default=True,
    help="Names of the types, .proto files, a FileDescriptorSet, Python data modules, or a Python "
    "package with type stubs.",
)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="A folder for proto, python and typed, and a file for list and binpb. Default: stdout.",
)
@include_option
@server_options
def command(sources: tuple[str, ...], form: str, output: str | None, includes: list[str]) -> None:
    """Show or export the schema in .proto files, descriptor sets, generated code, programs,
    folders or gRPC servers.

    \b
    Examples:
      dynproto schema ./server
      dynproto schema grpc://localhost:50051 --to proto -o protos
      dynproto schema protos --to binpb -o schema.binpb
      dynproto schema protos --to typed -o myapp/messages
    """
    if output == "":
        raise click.UsageError("The path after -o is empty.")
    folder = None if output == "-" else output
    if form == "typed" and folder is None:
        raise click.UsageError("A typed package is a folder; name it with -o.")
    pool = load_pool(sources, includes)
    if form not in ("list", "binpb") and folder is not None:
        count = len(export(pool, form, folder))
        report("note", f"wrote {count} file{'s' * (count != 1)} to {folder}")
        return
    with open_output(output) as out:
        if form == "list":
            out.write_text(describe(pool))
        elif form != "binpb":
            out.write_text(_joined(export(pool, form), _COMMENT_MARKS[form]))
        elif out.is_terminal:
            raise click.UsageError("A descriptor set is binary; give -o or redirect the output.")
        else:
            out.write_bytes(to_descriptor_set(pool))


def _joined(files: dict[str, str], comment_mark: str) -> str:
    if len(files) == 1:
        return "".join(files.values())
    return "\n".join(
        f"{comment_mark} File: {name if name.isprintable() else repr(name)}\n\n{text}"
        for name, text in files.items()
    )
