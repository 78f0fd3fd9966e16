"""`dynproto serve`."""

import os
import signal
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import click

from dynproto import rpc
from dynproto._support.grpc_channels import is_loopback_host
from dynproto.cli._display import highlight
from dynproto.cli._options import full_option, include_option, load_pool, server_options
from dynproto.cli._output import Output, escape_controls, open_output, report

_LONGEST_LINE = 1000
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_ARROWS = {"request": ">", "reply": "<", "end": "="}


@click.command("serve", short_help="Stand in for the gRPC services of a schema.")
@click.argument("sources", nargs=-1, required=True, metavar="SCHEMA...")
@click.option(
    "-r",
    "--replies",
    type=click.Path(exists=True, dir_okay=False),
    help="A YAML or JSON file that maps methods to their replies.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Where to listen. With 0.0.0.0, anyone who can reach this machine can call.",
)
@click.option(
    "-p",
    "--port",
    type=click.IntRange(0, 65535),
    default=50051,
    show_default=True,
    help="0 is any free port.",
)
@click.option(
    "--seed", type=int, default=0, show_default=True, help="The same seed gives the same replies."
)
@click.option("-q", "--quiet", is_flag=True, help="Do not show the calls.")
@full_option
@include_option
@server_options
def command(
    sources: tuple[str, ...],
    replies: str | None,
    host: str,
    port: int,
    seed: int,
    quiet: bool,
    full: bool,
    includes: tuple[str, ...],
) -> None:
    """Stand in for the gRPC services of a schema, until interrupted.

    SCHEMA is whatever --schema takes elsewhere. The first line of the output is the address, and
    each call is shown as it comes. Replies that the file does not give are generated, within
    protovalidate's rules.

    \b
    A file of replies:
      Total where cents < 0: "OUT_OF_RANGE: no refunds"
      Total: {cents: 3}
      Watch: [{cents: 1}, {cents: 2}]
      Stock: "@stock.txtpb"

    \b
    Examples:
      dynproto serve protos
      dynproto serve shop.proto --replies replies.yaml --port 0
    """
    pool = load_pool(sources, includes)
    # What ends the command: a fault in writing, or None for a signal.
    endings: SimpleQueue[OSError | None] = SimpleQueue()
    # Otherwise gRPC logs a port that is taken, before it is reported here.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with open_output() as out:

        def show(call: rpc.ServedCall, event: str, value: Any) -> None:
            try:
                _write(out, _line(call, event, value), full=full)
            except OSError as error:
                endings.put(error)

        try:
            server = rpc.serve(
                pool,
                replies,
                host=host,
                port=port,
                seed=seed,
                record=False,
                watch=None if quiet else show,
            )
        except ValueError as error:
            raise click.ClickException(str(error)) from None
        with server:
            for number in _SIGNALS:
                signal.signal(number, lambda *_: endings.put(None))
            if not is_loopback_host(host):
                report("warning", "other machines can call, with no TLS and no credentials")
            _write(out, server.address, full=True)
            fault = _wait(endings)
            for number in _SIGNALS:  # Another one does not wait for the calls to end.
                signal.signal(number, signal.SIG_DFL)
            if fault:
                raise fault


def _wait(endings: "SimpleQueue[OSError | None]") -> OSError | None:
    while True:
        # A signal that reaches one of gRPC's threads, or comes on Windows, ends no wait.
        with suppress(Empty):
            return endings.get(timeout=0.2)


def _line(call: rpc.ServedCall, event: str, value: Any) -> str:
    if event == "end":
        shown = ": ".join(filter(None, (call.code, value and value.message)))
    else:
        # `str` is the form that hides redacted fields.
        shown = " ".join(["{", *map(str.strip, str(value).split("\n")[:-1]), "}"])
    return f"{call.number} {call.method} {_ARROWS[event]} {shown}"


def _write(out: Output, line: str, *, full: bool) -> None:
    if out.is_terminal and not full and len(line) > _LONGEST_LINE:
        line = f"{line[:_LONGEST_LINE]}... ({len(line) - _LONGEST_LINE} more characters)"
    # A log that was piped to a file is read on a terminal too.
    out.write_text(escape_controls(line).replace("\n", "\\n") + "\n", highlight)
    out.stream.flush()
