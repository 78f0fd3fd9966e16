"""The options that commands share, and the pool and type that they name."""

import base64
import binascii
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar
from weakref import WeakSet

import click

import dynproto
from dynproto import Descriptor, DescriptorPool, SchemaError, SchemaWarning
from dynproto._support.grpc_channels import checked_headers
from dynproto.cli._completion import complete_type
from dynproto.cli._output import Audience, note_input, report
from dynproto.cli._progress import working

_Command = TypeVar("_Command", bound=Callable[..., Any])

_MOST_LISTED = 10
_CONNECTION = "dynproto.connection"
_LENIENCY = "dynproto.leniency"
_bundled_pools: WeakSet[DescriptorPool] = WeakSet()

_include_option = click.option(
    "-I",
    "--include",
    "includes",
    multiple=True,
    metavar="FOLDER",
    type=click.Path(exists=True, file_okay=False),
    help="Where to look for the imports of .proto files. Repeatable.",
)
output_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Write to FILE or a URL, which is replaced only on success.",
)
type_option = click.option(
    "-t",
    "--type",
    "type_name",
    metavar="NAME",
    shell_complete=complete_type,
    help="The message type; a unique short name is enough.",
)
_schema_option = click.option(
    "-s",
    "--schema",
    "schemas",
    multiple=True,
    metavar="SOURCE",
    help="A .proto file, descriptor set, generated code, program, folder, archive, package:NAME, "
    "git:REVISION[:PATH], bundled:GROUP or grpc:// address. Repeatable. Default: bundled:all.",
)


def _remember(ctx: click.Context, param: click.Parameter, value: Any) -> None:
    if value is not None:
        ctx.meta.setdefault(_CONNECTION, {})[str(param.name).removeprefix("server_")] = value


def _remember_headers(ctx: click.Context, param: click.Parameter, lines: tuple[str, ...]) -> None:
    headers: list[tuple[str, str | bytes]] = []
    try:
        for name, colon, value in (line.partition(":") for line in lines):
            if not colon:
                raise click.BadParameter("expected 'NAME: VALUE'")
            is_binary = name.strip().lower().endswith("-bin")
            headers.append((name.strip(), _from_base64(value.strip()) if is_binary else value))
        _remember(ctx, param, checked_headers(headers))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True)
    except binascii.Error:
        raise ValueError("the value of a -bin header must be base64") from None


_server_option = partial(click.option, expose_value=False, callback=_remember)
_pem_option = partial(_server_option, metavar="FILE", type=click.Path(exists=True, dir_okay=False))
_SERVER_OPTIONS = [
    _server_option(
        "-H",
        "--header",
        "server_metadata",
        multiple=True,
        callback=_remember_headers,
        metavar="'NAME: VALUE'",
        help="Metadata to send to a gRPC server. Repeatable.",
    ),
    _pem_option("--cacert", "server_ca_file", help="The CA that signed its certificate."),
    _pem_option("--cert", "server_cert_file", help="A client certificate to show it."),
    _pem_option("--client-key", "server_key_file", help="The key of that certificate."),
    _server_option(
        "--authority",
        "server_authority",
        metavar="HOST",
        help="Its name, if not that of its address.",
    ),
    _server_option(
        "--connect-timeout",
        "server_timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="The time that it has to give its schema. Default: 10.",
    ),
]


def _remember_leniency(ctx: click.Context, param: click.Parameter, is_given: bool) -> None:
    if is_given:
        ctx.meta.setdefault(_LENIENCY, set()).add(param.name)


_leniency_option = partial(
    click.option, is_flag=True, expose_value=False, callback=_remember_leniency
)
_unresolved_option = _leniency_option(
    "--allow-unresolved", help="Do without missing imports, whose types become unknown fields."
)
_skip_option = _leniency_option(
    "--skip-invalid", help="Leave out the files of a folder that do not load."
)


def include_option(command: _Command) -> _Command:
    """Add -I, passed as `includes`, and the flags that let `load_pool` load part of a schema."""
    return _include_option(_unresolved_option(_skip_option(command)))


def server_options(command: _Command) -> _Command:
    """Add -H and the options of TLS. They are not passed, and `connection` returns them."""
    for option in reversed(_SERVER_OPTIONS):
        command = option(command)
    return command


def connection() -> dict[str, Any]:
    """Return the keywords for `dynproto.load` or `rpc.Client` that the server options stand for."""
    ctx = click.get_current_context(silent=True)
    return dict(ctx.meta.get(_CONNECTION, {})) if ctx else {}


def schema_options(command: _Command) -> _Command:
    """Add --schema, -I and --type, passed as `schemas`, `includes` and `type_name`."""
    return _schema_option(include_option(type_option(server_options(command))))


def source_options(command: _Command) -> _Command:
    """Add --schema and -I, and the options for a schema that is on a server."""
    return _schema_option(include_option(server_options(command)))


full_option = click.option(
    "--full", is_flag=True, help="On a terminal, show everything instead of shortening it."
)
plain_nans_option = click.option(
    "--plain-nans", is_flag=True, help="Write a NaN that has a sign or a payload as a plain one."
)
to_option = click.option(
    "--to",
    type=click.Choice(["text", "json", "yaml"]),
    help="The output format. Default: text, or what the extension after -o says.",
)


def load_pool(
    sources: Sequence[str],
    includes: Sequence[str] = (),
    type_name: str | None = None,
    *,
    audience: Audience = Audience.KEEPER,
    is_copied: bool = False,
) -> DescriptorPool:
    """Load the sources, or else the bundled schemas. With `type_name`, only what it needs.

    `is_copied` says that the files are only passed on, which loses nothing of a descriptor.
    """
    if not sources:
        types = None if type_name is None else _baseline_name(type_name)
        pool: DescriptorPool = dynproto.load("bundled:all", types=types)
        _bundled_pools.add(pool)
        return pool
    for source in sources:
        note_input(source)
    with loading(sources, type_name, audience) as (allow_unresolved, skip_invalid):
        pool = dynproto.load(
            *sources,
            include=includes,
            allow_unresolved=allow_unresolved or (is_copied and "compiled"),
            skip_invalid=skip_invalid,
            types=type_name,
            **connection(),
        )
    report_missing_imports(pool)
    return pool


@contextmanager
def loading(
    sources: Sequence[str], type_name: str | None, audience: Audience
) -> Iterator[tuple[Any, Any]]:
    """Yield `allow_unresolved` and `skip_invalid` for a load, and give its errors our hints."""
    context = click.get_current_context(silent=True)
    asked = context.meta.get(_LENIENCY, ()) if context else ()
    allows = "allow_unresolved" in asked or audience is not Audience.KEEPER
    # With a type, every file that is loaded has a bearing on it.
    skips = "skip_invalid" in asked or (audience is Audience.PERSON and type_name is None)
    try:
        with schema_warnings() as caught, working("Loading the schema"):
            yield allows and "imports", skips and "found"
            lacking = [each for each in caught if getattr(each.message, "is_omission", False)]
            if lacking and audience is Audience.KEEPER and not skips:
                caught.remove(lacking[0])
                raise click.ClickException(f"{lacking[0].message}; --skip-invalid does without it")
    except SchemaError as error:
        is_clash = bool(error.other_files) and not error.missing_imports
        if error.missing_imports:
            error.hint = "add them with --schema or -I, or give --allow-unresolved to do without"
        elif not skips and any(map(_is_tree, sources)) and (is_clash or error.file):
            own = "give only one of them" if is_clash else error.hint
            error.hint = "; ".join(filter(None, (own, "--skip-invalid leaves out such a file")))
        elif is_clash:
            error.hint = "give only one of them"
        raise


def _is_tree(source: str) -> bool:
    if os.path.lexists(source):
        return os.path.isdir(source) or source.endswith((".whl", ".jar", ".zip", ".aar"))
    return source.startswith(("git:", "package:"))


def report_missing_imports(pool: DescriptorPool) -> None:
    missing = sorted({name for file in pool.files for name in file.missing_imports})
    if missing:
        more = len(missing) - _MOST_LISTED
        names = ", ".join(missing[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
        report(
            "warning",
            f"missing imports: {names}. Their types are read as unknown fields; "
            "add them with --schema or -I.",
        )


@contextmanager
def schema_warnings() -> Iterator[list[warnings.WarningMessage]]:
    """Report what a load warns of in the command's own way, and briefly."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SchemaWarning)
            yield caught
    finally:
        # The files that were left out matter most.
        caught.sort(key=lambda warning: not hasattr(warning.message, "error"))
        for warning in caught[:_MOST_LISTED]:
            report("warning", str(warning.message))
        if len(caught) > _MOST_LISTED:
            report("warning", f"and {len(caught) - _MOST_LISTED} more like these")


def _baseline_name(name: str) -> str:
    """A short name that is unique among the embedded descriptors means that type for ever."""
    try:
        return "." + dynproto.tools.find_type(dynproto.default_pool, name).full_name
    except KeyError:
        return name


@contextmanager
def path_errors() -> Iterator[None]:
    """Report the KeyError or ValueError that a mistaken path raises."""
    try:
        yield
    except (KeyError, ValueError) as error:
        raise click.ClickException(str(error.args[0])) from None


def find_type(pool: DescriptorPool, name: str) -> Descriptor:
    """Return the message type with this full name, or the only one whose name ends so."""
    is_bundled = pool in _bundled_pools
    try:
        return dynproto.tools.find_type(pool, _baseline_name(name) if is_bundled else name)
    except KeyError as error:
        advice = "\nOnly the bundled schemas were searched; give another with --schema."
        raise click.ClickException(error.args[0] + (advice if is_bundled else "")) from None
