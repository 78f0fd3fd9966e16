"""`dynproto call`."""

import io
import os
import re
import sys
from base64 import b64encode
from collections.abc import Iterable
from itertools import islice
from typing import Any

import click

from dynproto import GetMessageClass, MethodDescriptor, json_format, records, rpc, text_format
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.cli._display import Display, highlight, output_form
from dynproto.cli._options import (
    connection,
    full_option,
    load_pool,
    output_option,
    path_errors,
    plain_nans_option,
    schema_warnings,
    source_options,
)
from dynproto.cli._output import FINDING, TROUBLE, note_input, open_output, report
from dynproto.cli._reading import WRITTEN

# Text format begins with a field's name, a comment, or an extension's name in brackets.
_TEXT_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:#|\[\s*[A-Za-z_]|(?!true|false|null)[A-Za-z_]|\w+\s*[:{<])"
)


@click.command("call", short_help="List, describe or call the methods of a gRPC server.")
@click.argument("address")
@click.argument("name", required=False, metavar="[METHOD]")
@click.option(
    "-d",
    "--data",
    metavar="REQUEST",
    help="JSON, YAML or text, or @FILE, or @- for stdin. Default: stdin, unless it is a terminal.",
)
@click.option("--describe", is_flag=True, help="Show METHOD and its types instead of calling it.")
@click.option(
    "--from",
    "form",
    type=click.Choice(WRITTEN),
    help="How the request is written. Default: by its extension or first characters.",
)
@click.option(
    "--framing",
    type=click.Choice(records.FRAMINGS),
    metavar="NAME",
    help="The requests are a stream with this framing, such as a captured grpc body.",
)
@click.option(
    "--to",
    type=click.Choice(WRITTEN),
    help="The replies' format. Default: what the extension after -o says, or the request's.",
)
@click.option(
    "--timeout",
    "--max-time",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="The call's deadline. Default: none.",
)
@click.option("-v", "--verbose", is_flag=True, help="Show the server's metadata too, on stderr.")
@full_option
@plain_nans_option
@output_option
@source_options
def command(
    address: str,
    name: str | None,
    describe: bool,
    schemas: tuple[str, ...],
    includes: tuple[str, ...],
    **options: Any,
) -> None:
    """List, describe or call the methods of a gRPC server.

    ADDRESS is grpc://host:port, grpcs://host:port with TLS, unix:PATH or unix-abstract:NAME. The
    schema comes from the server by reflection, or from --schema. With no METHOD, or a service in
    its place, the methods are listed. A method that takes a stream takes one request after
    another.

    The exit status is 1 if the call fails, and 2 if the server is unavailable or the request wrong.

    \b
    Examples:
      dynproto call grpc://localhost:50051
      dynproto call grpc://localhost:50051 shop.Till/Total --describe
      dynproto call grpcs://shop.example Total -d '{"items": []}' -H "authorization: Bearer $TOKEN"
    """
    pool = load_pool(schemas, includes) if schemas else None
    with path_errors():
        client = rpc.Client(address, pool, **connection())
    with client:
        with schema_warnings(), path_errors():
            found = None if name is None else client.find(name)
            is_call = isinstance(found, MethodDescriptor) and not describe
            if not is_call and options["data"] is not None:
                raise click.UsageError("--data is for calling a METHOD.")
            outline = "" if is_call else client.describe(name)
        if is_call and isinstance(found, MethodDescriptor):
            _call(client, found, **options)
            return
        with open_output(options["output"]) as out:
            out.write_text(outline)


def _call(
    client: rpc.Client,
    method: MethodDescriptor,
    data: str | None,
    form: str | None,
    framing: str | None,
    to: str | None,
    timeout: float | None,
    verbose: bool,
    full: bool,
    plain_nans: bool,
    output: str | None,
) -> None:
    stream = _open_requests(data)
    if form is None and data and data.startswith("@") and records.form_by_name(data) == "yaml":
        form = "yaml"
    if framing is None:
        start = b"" if form else stream.peek()
        is_yaml = start.startswith(b"---")
        form = form or ("yaml" if is_yaml else "text" if _TEXT_START.match(start) else "json")
        requests = _requests(method, stream, form)
    else:
        form = form or (framing if framing in WRITTEN else "json")
        requests = _framed_requests(method, stream, framing)
    by_name = records.form_by_name(output or "")
    to = output_form(to or (by_name if by_name in WRITTEN else form), output)
    try:
        with open_output(output) as out, client.start(method, requests, timeout=timeout) as call:
            display = Display(out, to, full=full, plain_nans=plain_nans)
            if verbose:
                _show_metadata("header", call.headers)
            for number, reply in enumerate(call, start=1):
                heading = records.heading(number, to) if method.server_streaming else ""
                out.write_text(heading + display.message(reply), highlight)
                out.stream.flush()
            if verbose:
                _show_metadata("trailer", call.trailers)
            display.report_omissions()
    except rpc.RpcError as error:
        if verbose:
            _show_metadata("trailer", error.trailers)
        report("error", str(error))
        sys.exit(TROUBLE if error.code == "UNAVAILABLE" else FINDING)


def _open_requests(data: str | None) -> io.BufferedReader:
    """The stream stays open, since gRPC's thread may be waiting on it when the call ends."""
    if data in ("@", "@-") or (data is None and sys.stdin is not None and not sys.stdin.isatty()):
        return open(0, "rb", closefd=False)
    if data is not None and data.startswith("@"):
        note_input(data[1:])
        return open(data[1:], "rb")
    return io.BufferedReader(io.BytesIO(os.fsencode(data or "")))


def _requests(method: MethodDescriptor, stream: io.BufferedReader, form: str) -> Any:
    request_class = GetMessageClass(method.input_type)
    if method.client_streaming:
        requests: Iterable[Any] = records.read(
            request_class, stream, form, compression=None, unknown="keep"
        )
        # What is all here already is checked before any of it is sent.
        return list(requests) if stream.seekable() else requests
    text = stream.read(MAX_MESSAGE_SIZE)
    if not text.strip():
        return None
    # A reply that was written here is a request as it stands.
    if form == "text":
        return text_format.Parse(text, request_class(), unknown="keep")
    if form == "yaml":
        with records.Reader(io.BytesIO(text), "single", form=form) as reader:
            return next(reader.messages(request_class))
    standard = records.json_dialect(method.input_type).to_standard(text)
    return json_format.Parse(standard, request_class(), unknown="keep")


def _framed_requests(method: MethodDescriptor, stream: io.BufferedReader, framing: str) -> Any:
    requests = records.read(GetMessageClass(method.input_type), stream, framing)
    if method.client_streaming:
        return list(requests) if stream.seekable() else requests
    first_two = list(islice(requests, 2))
    if len(first_two) != 1:
        found = "several" if first_two else "none"
        raise click.ClickException(f"{method.name} takes one request, and the stream has {found}")
    return first_two[0]


def _show_metadata(kind: str, pairs: Iterable[tuple[str, str | bytes]]) -> None:
    for name, value in pairs:
        report(
            "note",
            f"{kind} {name}: {value if isinstance(value, str) else b64encode(value).decode()}",
        )
