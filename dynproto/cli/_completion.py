"""What the shell offers for a type's name or a path. Nothing here may fail, print or dial out."""

import os
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import wraps
from io import StringIO

import click
from click.shell_completion import CompletionItem

from dynproto import Descriptor, DescriptorPool, Error, records, tools
from dynproto.cli._output import Audience

_Complete = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]
_LARGEST_IDENTIFIED = 1 << 27


def _quietly(complete: _Complete) -> _Complete:
    @wraps(complete)
    def quiet(
        context: click.Context, parameter: click.Parameter, typed: str
    ) -> list[CompletionItem]:
        try:
            with redirect_stderr(StringIO()):
                return complete(context, parameter, typed)
        except (click.ClickException, Error, OSError, KeyError, ValueError):
            return []

    return quiet


def _local_schemas(context: click.Context) -> tuple[str, ...]:
    schemas = tuple(map(os.path.expanduser, context.params.get("schemas") or ()))
    if any("://" in each or each.startswith("unix:") for each in schemas):
        raise ValueError("a key press must not call a server")
    return schemas


def _pool(context: click.Context) -> DescriptorPool:
    from dynproto.cli._options import load_pool  # noqa: PLC0415 - it imports this module

    includes = context.params.get("includes") or ()
    return load_pool(_local_schemas(context), includes, audience=Audience.PERSON)


@_quietly
def complete_type(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    """Offer full names, and once something is typed, the short names that --type also takes."""
    types = list(tools.message_types(_pool(context)))
    names = {each.full_name for each in types} | {each.name for each in types if typed}
    return [CompletionItem(name) for name in sorted(names) if name.startswith(typed)]


@_quietly
def complete_path(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    """Offer the fields of the type that is named, or else files."""
    descriptor = _type_in(context)
    start = typed.lstrip("'\"")
    paths = tools.path_completions(descriptor, start) if descriptor else []
    if descriptor and len(paths) == 1 and tools.path_completions(descriptor, f"{paths[0]}."):
        # The shell would end a lone offer with a space.
        paths = [paths[0], f"{paths[0]}."]
    return [*map(CompletionItem, paths)] or [CompletionItem(typed, type="file")]


def _type_in(context: click.Context) -> Descriptor | None:
    from dynproto.cli._options import find_type  # noqa: PLC0415 - it imports this module

    if name := context.params.get("type_name"):
        return find_type(_pool(context), name)
    words = [
        word
        for name in ("arguments", "file", "left")
        for value in [context.params.get(name) or ()]
        for word in ([value] if isinstance(value, str) else value)
    ]
    for file in filter(os.path.isfile, (*words, *context.args)):
        if os.path.getsize(file) <= _LARGEST_IDENTIFIED:
            with records.Reader(file, form="binary") as reader:
                first = next(reader.payloads(), b"")
            return tools.choose_type([first], _pool(context), is_expected=False).descriptor
    return tools.outermost_type(_pool(context)) if _local_schemas(context) else None
