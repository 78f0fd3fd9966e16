"""`dynproto run`."""

import sys

import click

from dynproto import dropin
from dynproto.cli._output import report

# What a shell reports for a command that it cannot start, and for one that it cannot find.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("words", nargs=-1, required=True, metavar="COMMAND [ARGUMENT]...")
def command(words: tuple[str, ...]) -> None:
    """Run a program that uses google.protobuf on dynproto, unchanged.

    Every Python that it starts is covered. The command takes the place of this process, so
    signals and the exit status are its own. On Windows it is waited for.

    \b
    Examples:
      dynproto run python app.py
      dynproto run pytest -x
    """
    try:
        dropin.run(words)
    except FileNotFoundError:
        report("error", f"{words[0]}: command not found")
        sys.exit(_NOT_FOUND)
    except OSError as error:
        is_script = words[0].endswith(".py")
        advice = f"; try `dynproto run python {words[0]}`" if is_script else ""
        report("error", f"{words[0]}: {error.strerror}{advice}")
        sys.exit(_NOT_EXECUTABLE)
