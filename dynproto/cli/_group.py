"""The command group, and the one place where exceptions become messages and exit codes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

import dynproto
from dynproto import Error
from dynproto._support.suggestions import did_you_mean
from dynproto.cli._output import TROUBLE, abandon, report

# What a shell reports for a process that SIGPIPE or SIGINT ended.
_CLOSED_PIPE = 141
_INTERRUPTED = 130

_FOLDERS = {
    "converting": ("decode", "encode"),
    "inspecting": ("get", "diff", "sizes", "browse", "validate", "textconv"),
    "editing": ("set", "delete"),
    "schemas": ("schema", "infer", "compat"),
    "programs": ("run", "call", "serve"),
    "fuzzing": ("fuzz", "minimize", "generate"),
}
_COMMANDS = {name: f"{folder}.{name}" for folder, names in _FOLDERS.items() for name in names}


class _Commands(click.Group):
    """Imports a command's module only when it is needed."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        _fill_closed_descriptors()
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"dynproto.cli._commands.{_COMMANDS[cmd_name]}")
        command: click.Command = module.command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _COMMANDS and (hint := did_you_mean(args[0], _COMMANDS)):
            ctx.fail(f"No such command {args[0]!r}{hint}")
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args and not ctx.resilient_parsing:
            args = ["--help"]
        with _brief_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _brief_errors():
            return super().invoke(ctx)


def _fill_closed_descriptors() -> None:
    """Otherwise the next file to be opened would take the place of stdin, stdout or stderr."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is None:
            os.open(os.devnull, os.O_RDONLY)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115 - until the exit


@contextmanager
def _brief_errors() -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:
        raise
    except BrokenPipeError:
        abandon(sys.stdout)
        sys.exit(_CLOSED_PIPE)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "dynproto"
        _fail(f"{' '.join(error.format_message().split())}\nTry '{command} --help'.")
    except (click.ClickException, Error, ImportError) as error:
        _fail(str(error))
    except OSError as error:
        _fail(
            f"{error.filename}: {error.strerror}"
            if error.filename
            else error.strerror or str(error)
        )
    except MemoryError:
        _fail("out of memory")
    except Exception as error:  # noqa: BLE001 - Python's own status, 1, would read as a finding
        _fail(f"unexpected {type(error).__name__}: {error}")


def _fail(message: str) -> NoReturn:
    report("error", message)
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        abandon(sys.stdout)
    sys.exit(TROUBLE)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(dynproto.__version__, prog_name="dynproto")
def main() -> None:
    """Read, write and compare Protocol Buffers data, with any schema or with none.

    \b
    Examples:
      dynproto decode model.onnx
      dynproto get 'graph.node[*].op_type' model.onnx
      dynproto decode feed.bin --schema feed.proto --to json
    """
