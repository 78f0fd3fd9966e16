"""Fuzz testing for any schema: a fuzzer, Hypothesis strategies, a mutator, a driver for atheris.

`messages`, `schemas` and `encodings` need the `fuzz` extra, and `run_atheris` the `atheris` extra.
"""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.fuzz._atheris import run_atheris as run_atheris
    from dynproto.fuzz._generation.bounds import BoundsError as BoundsError
    from dynproto.fuzz._minimize import minimize as minimize
    from dynproto.fuzz._mutation.mutator import Mutator as Mutator
    from dynproto.fuzz._running.campaign import replay as replay
    from dynproto.fuzz._running.campaign import run as run
    from dynproto.fuzz._running.findings import Finding as Finding
    from dynproto.fuzz._running.findings import Report as Report
    from dynproto.fuzz._running.methods import Method as Method
    from dynproto.fuzz._running.targets import Command as Command
    from dynproto.fuzz._strategies import encodings as encodings
    from dynproto.fuzz._strategies import messages as messages
    from dynproto.fuzz._strategies import schemas as schemas

offer(
    __name__,
    {
        "_atheris": "run_atheris",
        "_generation.bounds": "BoundsError",
        "_minimize": "minimize",
        "_mutation.mutator": "Mutator",
        "_running.campaign": "replay run",
        "_running.findings": "Finding Report",
        "_running.methods": "Method",
        "_running.targets": "Command",
        "_strategies": "encodings messages schemas",
    },
    needs={"_strategies": ("hypothesis", "the fuzz extra: pip install hypothesis")},
)
