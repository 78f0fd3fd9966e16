"""Starting other programs on the drop-in. They wait for this module, so it imports little."""

import os
import signal
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_startup")


def environment(base: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return `base`, by default `os.environ`, changed so that every Python has the drop-in.

    Each installs it when it first imports protobuf, and pays nothing until then.
    """
    variables = dict(os.environ if base is None else base)
    inherited = variables.get("PYTHONPATH")
    others = [path for path in inherited.split(os.pathsep) if path != _STARTUP] if inherited else []
    variables["PYTHONPATH"] = os.pathsep.join([_STARTUP, *others])
    return variables


def run(words: Sequence[str]) -> None:
    """Become a command that has `environment()`. It never returns, but may raise OSError.

    Where a process cannot be replaced, as on Windows, it waits, and exits as the command did.
    """
    if not words or not words[0]:
        raise FileNotFoundError("the command is empty")
    if os.name != "posix" or not (hasattr(os, "execve") and hasattr(os, "execvpe")):
        sys.exit(_wait_for(words))
    # Python ignores these as it starts, and a program would inherit that.
    numbers = [getattr(signal, name) for name in ("SIGPIPE", "SIGXFSZ") if hasattr(signal, name)]
    former = {number: signal.signal(number, signal.SIG_DFL) for number in numbers}
    try:
        os.execvpe(words[0], list(words), environment())
    finally:
        for number, handler in former.items():
            signal.signal(number, handler)


def _wait_for(words: Sequence[str]) -> int:
    # Windows itself would find only .exe files, and no script such as pytest.cmd.
    program = import_module("shutil").which(words[0]) or words[0]
    child = import_module("subprocess").Popen([program, *words[1:]], env=environment())
    # The terminal sends these to the command too, which decides what comes of them.
    for name in ("SIGINT", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    status: int = child.wait()
    return status if status >= 0 else 128 - status
