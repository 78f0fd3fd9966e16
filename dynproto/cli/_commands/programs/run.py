"""`dynproto run`."""

import os
import signal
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
    signals and the exit status are its own.

    \b
    Examples:
      dynproto run python app.py
      dynproto run pytest -x
    """
    # Python ignores these as it starts, and a program would inherit that.
    for name in ("SIGPIPE", "SIGXFSZ"):
        signal.signal(getattr(signal, name), signal.SIG_DFL)
    try:
        os.execvpe(words[0], words, dropin.environment())
    except (FileNotFoundError, ValueError):
        report("error", f"{words[0]}: command not found")
        sys.exit(_NOT_FOUND)
    except OSError as error:
        is_script = words[0].endswith(".py")
        advice = f"; try `dynproto run python {words[0]}`" if is_script else ""
        report("error", f"{words[0]}: {error.strerror}{advice}")
        sys.exit(_NOT_EXECUTABLE)
