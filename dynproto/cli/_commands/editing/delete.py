"""`dynproto delete`."""

from typing import Any

import click

from dynproto import tools
from dynproto.cli._commands.editing.files import edit_file, editing_options
from dynproto.cli._completion import complete_path


@click.command("delete")
@click.argument("path", shell_complete=complete_path)
@editing_options
def command(path: str, **options: Any) -> None:
    """Remove the fields or elements at a path, and keep all else as it is.

    A field takes its own comments along; all other bytes of FILE stay. A path that matches nothing
    is an error, and on an error no file changes.

    \b
    Examples:
      dynproto delete ..doc_string model.onnx --in-place
      dynproto delete 'graph.node[?op_type == "Dropout"]' model.onnx -o smaller.onnx
    """
    edit_file(path, tools.delete, "deleted", **options)
