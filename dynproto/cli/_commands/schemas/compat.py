"""`dynproto compat`."""

import json
import os
import sys
from typing import TextIO

import click

from dynproto import tools
from dynproto.cli._display import output_form, respelt
from dynproto.cli._options import find_type, load_pool, output_option, schema_options, to_option
from dynproto.cli._output import FINDING, Output, note_input, open_output, report
from dynproto.tools import Break


@click.command("compat", short_help="Check that two versions of a schema read the same data alike.")
@click.argument("old")
@click.argument("new")
@schema_options
@click.option("--new-type", metavar="NAME", help="The type's name in NEW, if it was renamed.")
@click.option(
    "--rename",
    "renames",
    multiple=True,
    metavar="OLD=NEW",
    help="Pair a package or type with its new name. Repeatable.",
)
@click.option("--json", "in_json", is_flag=True, help="Also check data that is written as JSON.")
@click.option(
    "--require-reserved",
    is_flag=True,
    help="A field or enum value that is removed must be reserved.",
)
@click.option(
    "--ignore",
    multiple=True,
    metavar="PATTERN",
    help="Accept the breaks of a PLACE, a RULE or RULE:PLACE. * is any text. Repeatable.",
)
@click.option(
    "--ignore-file",
    type=click.File(encoding="utf-8-sig"),
    help="A file of such patterns, one a line, with # before a comment.",
)
@to_option
@output_option
def command(
    old: str,
    new: str,
    schemas: tuple[str, ...],
    includes: tuple[str, ...],
    type_name: str | None,
    new_type: str | None,
    renames: tuple[str, ...],
    in_json: bool,
    require_reserved: bool,
    ignore: tuple[str, ...],
    ignore_file: TextIO | None,
    to: str | None,
    output: str | None,
) -> None:
    """Check that data written with the schema OLD reads the same with NEW.

    Each is any source that --schema takes, and --schema adds what both import. Without --type,
    types and gRPC methods are paired by name. The exit status is 0 if nothing breaks, 1 if
    something does, and 2 on trouble.

    \b
    Examples:
      dynproto compat v1/feed.proto v2/feed.proto
      dynproto compat git:main:proto proto --json --require-reserved
      dynproto compat release.binpb protos --type Feed
    """
    if new_type and not type_name:
        raise click.UsageError("--new-type needs --type.")
    if not all("=" in each for each in renames):
        raise click.UsageError("--rename takes OLD=NEW, such as shop.v1=shop.v2.")
    form = output_form(to, output)
    before, after = (load_pool([source, *schemas], includes) for source in (old, new))
    breaks = tools.check_compatibility(
        before if type_name is None else find_type(before, type_name),
        after if type_name is None else find_type(after, new_type or type_name),
        in_json,
        require_reserved=require_reserved,
        renames=dict(each.split("=", 1) for each in renames),
        ignore=[*ignore, *_patterns(ignore_file)],
    )
    if ignore_file:
        note_input(ignore_file.name)
    with open_output(output) as out:
        for count, each in enumerate(breaks):
            file = _on_disk(each.file, new)
            if form == "text":
                _write_text(out, each, file)
            else:
                out.write_text(respelt(_as_json(each, file), form, is_first=not count))
        if breaks and all(each.rule == "unpaired" and not each.file for each in breaks):
            raise click.ClickException(
                "no message has the same name in both; "
                "pair two with --type and --new-type, or give --rename OLD=NEW"
            )
    if any(each.rule == "unpaired" for each in breaks):
        report("note", "--rename OLD=NEW pairs two packages")
    if breaks:
        sys.exit(FINDING)
    report("note", f"compatible: nothing breaks on the wire{' or in JSON' * in_json}")


def _patterns(file: TextIO | None) -> list[str]:
    try:
        return list(filter(None, (line.partition("#")[0].strip() for line in file or ())))
    except UnicodeDecodeError:
        raise click.UsageError("--ignore-file takes UTF-8 text.") from None


def _on_disk(file: str, source: str) -> str:
    """An editor, or CI, needs the path from here rather than the name that imports use."""
    if file and os.path.isfile(inside := os.path.join(source, file)):
        return os.path.normpath(inside)
    return source if file and os.path.isfile(source) and source.endswith(file) else file


def _write_text(out: Output, found: Break, file: str) -> None:
    if not (found.path or file):
        return
    out.write_text(f"{found.path}:", lambda text: click.style(text, fg="red", bold=True))
    out.write_text(f" {found.reason}\n")
    if found.json is not None:
        out.write_text(f"  example (JSON): {found.json}\n")
    elif found.payload is not None:
        out.write_text(f"  example (hex): {found.payload.hex() or 'the empty message'}\n")
    out.write_text(f"  at {file}{f':{found.line}' if found.line else ''} ({found.rule})\n")


def _as_json(found: Break, file: str) -> str:
    described = {
        "file": file,
        "line": found.line or None,
        "rule": found.rule,
        "path": found.path,
        "reason": found.reason,
        "payload": None if found.payload is None else found.payload.hex(),
        "json": found.json and json.loads(found.json),
    }
    return json.dumps(described, ensure_ascii=False) + "\n"
