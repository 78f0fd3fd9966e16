"""`dynproto browse`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import click

from dynproto.cli._browser.messages import Messages
from dynproto.cli._input import open_input
from dynproto.cli._output import TROUBLE, Audience, no_remarks
from dynproto.cli._raw_display import raw_option
from dynproto.cli._reading import Reading, input_options


@click.command("browse", short_help="Look through a file in the terminal, as a tree.")
@click.argument("file")
@input_options
@raw_option
def command(file: str, raw: bool, **options: Any) -> None:
    """Look through a file in the terminal, as a tree with a bar for each part's size.

    The arrow keys move, open and shut. / finds a path or a field's name, and n and N go through
    the matches. In a stream, ] and [ step, and g goes to a message by its number. q quits.

    \b
    Examples:
      dynproto browse model.onnx
      dynproto browse events.bin --delimited --schema events.proto --type Event
    """
    if find_spec("textual") is None:
        raise click.ClickException("browse needs the browse extra: pip install textual")
    if file == "-" or not all(each and each.isatty() for each in (sys.stdin, sys.stdout)):
        raise click.UsageError("browse needs a terminal and a FILE; decode works in a pipe.")
    with browsing(file, Reading(**options, audience=Audience.PERSON), is_raw=raw) as browser:
        browser.run()
    sys.exit(TROUBLE if browser.return_code else 0)


@contextmanager
def browsing(file: str, reading: Reading, *, is_raw: bool) -> Iterator[Any]:
    """Yield the app. Damage that it met is raised afterwards."""
    remarks: list[str] = []
    try:
        # They would be hidden behind the screen, so it shows them, and they follow it.
        with no_remarks() as remarks, open_input(file, reading, is_binary=is_raw) as source:
            if is_raw and source.form != "binary":
                raise click.UsageError("--raw reads binary, not JSON, YAML or text.")
            messages = Messages(source, reading, is_raw=is_raw)
            if not messages.reach(1):
                raise click.ClickException(f"{source.name} has no messages")
            yield import_module("dynproto.cli._browser.app").Browser(messages, remarks)
    finally:
        for remark in remarks:
            click.echo(remark, err=True)
    if messages.fault:
        raise click.ClickException(messages.fault)
