"""The options that say what `fuzz` and `minimize` run."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, TypeVar

import click
from attrs import define, fields

import dynproto
from dynproto import Descriptor, DescriptorPool, fuzz
from dynproto._support.grpc_channels import is_address
from dynproto.cli._input import open_input
from dynproto.cli._options import connection
from dynproto.cli._reading import Reading

_Command = TypeVar("_Command", bound=Callable[..., Any])
_POSITIVE = click.FloatRange(0, min_open=True)
rules_option = click.option(
    "--rules",
    type=click.Choice(["obey", "break", "ignore"]),
    default="obey",
    show_default=True,
    help="What to do about protovalidate's rules; break means exactly one in each message.",
)
_OPTIONS = [
    click.option(
        "--function", metavar="MODULE:NAME", help="A Python target. MODULE may be a .py file."
    ),
    click.option(
        "--reject",
        "rejects",
        multiple=True,
        metavar="MODULE:NAME",
        help="An exception by which the function rejects its input. Repeatable.",
    ),
    click.option(
        "--class",
        "class_name",
        metavar="MODULE:NAME",
        help="The message class that the function takes, in place of --schema and --type.",
    ),
    click.option(
        "--failing-status",
        "failing_statuses",
        multiple=True,
        type=int,
        metavar="NUMBER",
        help="An exit status of the command that is a finding. Repeatable.",
    ),
    click.option(
        "--address", metavar="ADDRESS", help="A gRPC server of yours, as grpc://HOST:PORT."
    ),
    click.option(
        "--method",
        "methods",
        multiple=True,
        metavar="NAME",
        help="A method or a service to call there. Repeatable. Default: all.",
    ),
    click.option(
        "--my-server",
        "is_mine",
        is_flag=True,
        help="Allow an address that is not loopback. Methods that delete are called too.",
    ),
    click.option(
        "--restart-wait",
        type=click.FloatRange(0),
        default=10,
        show_default=True,
        metavar="SECONDS",
        help="The time that a dead or stuck server has to come back.",
    ),
    click.option(
        "--rate", type=_POSITIVE, default=100, show_default=True, help="The most calls a second."
    ),
    click.option(
        "--timeout",
        type=_POSITIVE,
        default=5,
        show_default=True,
        metavar="SECONDS",
        help="An input that takes longer is a hang.",
    ),
    click.option(
        "--memory-limit",
        type=click.IntRange(min=1),
        default=2048,
        show_default=True,
        metavar="MIB",
        help="An input that takes more is a finding.",
    ),
    click.argument(
        "program", nargs=-1, metavar="[ADDRESS | -- COMMAND...]", type=click.UNPROCESSED
    ),
]


def target_options(command: _Command) -> _Command:
    """Add the options that are the fields of `TargetOptions`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@define
class TargetOptions:
    function: str | None
    rejects: tuple[str, ...]
    class_name: str | None
    failing_statuses: tuple[int, ...]
    address: str | None
    methods: tuple[str, ...]
    is_mine: bool
    restart_wait: float
    rate: float
    timeout: float
    memory_limit: int
    program: tuple[str, ...]

    def __attrs_post_init__(self) -> None:
        if not self.address and len(self.program) == 1 and is_address(self.program[0]):
            self.address, self.program = self.program[0], ()
        if sum(map(bool, (self.function, self.address, self.program))) != 1:
            raise click.UsageError(
                "Give one target: --function, an address, or a command after --."
            )
        if self.methods and not self.address:
            raise click.UsageError("--method needs the address of a server.")

    def server(self, pool: Callable[[], DescriptorPool | None]) -> fuzz.Server:
        assert self.address is not None
        # The address is judged before a schema is asked for, perhaps of that very server.
        server = fuzz.Server(self.address, **self._server_keywords())
        server.pool = pool()
        return server

    def _server_keywords(self) -> dict[str, Any]:
        own = {"rate": self.rate, "restart_wait": self.restart_wait, "is_mine": self.is_mine}
        return own | connection()

    def target(self, pool: Callable[[], DescriptorPool | None]) -> Any:
        if self.function:
            return self._imported(self.function, callable, "a function")
        if self.address:
            if len(self.methods) != 1:
                raise click.UsageError("Name the one method that takes the message, with --method.")
            given = self.server(pool).pool
            return fuzz.Method(self.address, self.methods[0], given, **self._server_keywords())
        return fuzz.Command(self.program, failing_statuses=self.failing_statuses)

    def message_class(self, target: Any) -> Any:
        """Return the class that the options or the target name, if they do."""
        if self.class_name:
            return self._imported(self.class_name, _is_message_class, "a message class")
        return target.request_class if isinstance(target, fuzz.Method) else None

    def keywords(self) -> dict[str, Any]:
        rejects = [self._imported(name, _is_exception, "an exception") for name in self.rejects]
        return {"rejects": rejects, "timeout": self.timeout, "memory_limit": self.memory_limit}

    def _imported(self, name: str, fits: Callable[[Any], bool], noun: str) -> Any:
        home, _, attributes = name.rpartition(":")
        is_script = home.endswith(".py")
        folder = os.path.abspath(os.path.dirname(home) if is_script else "")
        if folder not in sys.path:
            sys.path.insert(0, folder)
        try:
            module = _script(home) if is_script else import_module(home or "builtins")
            found = reduce(getattr, attributes.split("."), module)
        except (ImportError, AttributeError) as error:
            raise click.ClickException(f"cannot find {name}: {error}") from None
        if not fits(found):
            raise click.ClickException(f"{name} is not {noun}")
        return found


def _script(path: str) -> Any:
    """Import a file once, under its path, which is also how a finding names it."""
    if path not in sys.modules:
        loader = SourceFileLoader(path, path)
        sys.modules[path] = module = module_from_spec(ModuleSpec(path, loader, origin=path))
        module.__file__ = path
        loader.exec_module(module)
    return sys.modules[path]


def _is_message_class(value: Any) -> bool:
    return isinstance(value, type) and hasattr(value, "FromString")


def _is_exception(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, BaseException)


@contextmanager
def explaining() -> Iterator[None]:
    """Show the kit's complaints about its arguments as the command's own."""
    try:
        yield
    except (dynproto.NotFoundError, ValueError) as error:
        raise click.ClickException(str(error)) from None


def split_options(values: dict[str, Any]) -> TargetOptions:
    """Take the target's options out of a command's keywords."""
    return TargetOptions(**{each.name: values.pop(each.name) for each in fields(TargetOptions)})


def own_descriptor(message_class: Any) -> Descriptor:
    """Return the type of a class, which may be Google's."""
    descriptor = message_class.DESCRIPTOR
    if isinstance(descriptor, Descriptor):
        return descriptor
    return dynproto.load(message_class).FindMessageTypeByName(descriptor.full_name)


def read_messages(paths: Iterable[str], reading: Reading, message_class: Any) -> Iterator[Any]:
    """Yield the messages of files in any form, and of the files in folders."""
    descriptor = reading.named_type = own_descriptor(message_class)
    for path in paths:
        files = sorted(Path(path).glob("[!.]*")) if os.path.isdir(path) else [path]
        for file in filter(lambda file: not os.path.isdir(file), files):
            with open_input(str(file), reading) as source:
                for message in source.messages(descriptor):
                    yield message_class.FromString(message.SerializePartialToString())
