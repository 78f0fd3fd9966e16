"""`dynproto set`."""

import os
from typing import Any

import click

from dynproto import DynamicMessage, Error, tools
from dynproto.cli._commands.editing.files import edit_file, editing_options
from dynproto.cli._completion import complete_path


# A negative number is a value, not an option.
@click.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("path", shell_complete=complete_path)
@click.argument("value")
@click.option("--append", is_flag=True, help="Add VALUE to the end of the list at PATH.")
@editing_options
def command(path: str, value: str, append: bool, **options: Any) -> None:
    """Set the values at a path, and keep all else as it is.

    VALUE is read by the field's type: a number, true or false, an enum's name, a string as it is,
    or a message or whole list as JSON or text. Comments, order, spelling and all other bytes of
    FILE stay. A path that matches nothing is an error, and on an error no file changes.

    \b
    Examples:
      dynproto set producer_name mine model.onnx --in-place
      dynproto set 'graph.node[?op_type == "Relu"].op_type' Tanh model.onnx -o tanh.onnx
      dynproto set 'opset_import[0]' '{"version": 17}' model.onnx -i
      dynproto set 'graph.node[0].input' mask model.onnx --append -i
      dynproto set 2.1 -5 unknown.bin -i
    """
    for word in (path, options["file"] or ""):
        if word.startswith("-") and word != "-" and not os.path.exists(word):
            raise click.NoSuchOption(word)

    def edit(message: DynamicMessage, at: tools.Path) -> int:
        try:
            return (tools.append if append else tools.update)(message, at, value, from_text=True)
        except (TypeError, Error) as error:
            raise click.ClickException(f"the value does not suit {path}: {error}") from None

    edit_file(path, edit, "appended" if append else "set", **options)
