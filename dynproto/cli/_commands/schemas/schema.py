"""`dynproto schema`."""

import os
import sys

import click

from dynproto._support.compressions import form_suffix
from dynproto.cli._options import include_option, load_pool, server_options
from dynproto.cli._output import Audience, audience_of, check_name, open_output, report
from dynproto.schema import describe, export, to_descriptor_set

_COMMENT_MARKS = {"proto": "//", "python": "#"}
_FORMS_BY_SUFFIX = {
    **dict.fromkeys((".binpb", ".pb", ".bin", ".desc", ".protoset"), "binpb"),
    ".proto": "proto",
    ".py": "python",
}


@click.command(
    "schema", short_help="Show or export a schema, from source, code, programs or servers."
)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "--to",
    "form",
    type=click.Choice(["list", "proto", "binpb", "python", "typed"]),
    help="Names of the types, .proto files, a FileDescriptorSet, Python data modules, or a Python "
    "package with type stubs. Default: list, or what the extension after -o says.",
)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="A folder for proto, python and typed, and a file for list and binpb. Default: stdout.",
)
@include_option
@server_options
def command(
    sources: tuple[str, ...], form: str | None, output: str | None, includes: list[str]
) -> None:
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
    suffix = form_suffix(output or "")
    form = form or _FORMS_BY_SUFFIX.get(suffix, "list")
    if form == "typed" and folder is None:
        raise click.UsageError("A typed package is a folder; name it with -o.")
    is_one_file = (form, suffix) in (("proto", ".proto"), ("python", ".py"))
    if not os.path.isdir(folder or ""):
        check_name(output, {"list": "a list of names", "binpb": "binary"}.get(form, form))
    if form == "proto" and any(_is_same(source, folder) for source in sources):
        raise click.UsageError(f"{folder} is an input, and would be lost; give -o another name.")
    is_shown = form == "list" or (sys.stdout is not None and sys.stdout.isatty())
    audience = audience_of(output, is_for_programs=False) if is_shown else Audience.KEEPER
    pool = load_pool(sources, includes, audience=audience, is_copied=True)
    if form not in ("list", "binpb") and folder is not None and not is_one_file:
        count = len(export(pool, form, folder))
        report("note", f"wrote {count} file{'s' * (count != 1)} to {folder}")
        return
    with open_output(output) as out:
        if form == "list":
            out.write_text(describe(pool))
        elif form != "binpb":
            files = export(pool, form)
            if is_one_file and len(files) > 1:
                raise click.UsageError(f"The schema has {len(files)} files; give -o a folder.")
            out.write_text(_joined(files, _COMMENT_MARKS[form]))
        elif out.is_terminal:
            raise click.UsageError("A descriptor set is binary; give -o or redirect the output.")
        else:
            out.write_bytes(to_descriptor_set(pool))


def _is_same(source: str, folder: str | None) -> bool:
    return bool(folder) and os.path.realpath(source) == os.path.realpath(str(folder))


def _joined(files: dict[str, str], comment_mark: str) -> str:
    if len(files) == 1:
        return "".join(files.values())
    return "\n".join(
        f"{comment_mark} File: {name if name.isprintable() else repr(name)}\n\n{text}"
        for name, text in files.items()
    )
