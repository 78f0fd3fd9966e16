"""Fuzz testing for any schema: a fuzzer, Hypothesis strategies, a mutator, a driver for atheris.

`messages`, `schemas` and `encodings` need the `fuzz` extra, and `run_atheris` the `atheris` extra.
"""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.fuzz._atheris import run_atheris as run_atheris
    from dynproto.fuzz._generation.bounds import BoundsError as BoundsError
    from dynproto.fuzz._guidance.words import read_dictionary as read_dictionary
    from dynproto.fuzz._minimize import minimize as minimize
    from dynproto.fuzz._mutation.mutator import Mutator as Mutator
    from dynproto.fuzz._running.commands import Command as Command
    from dynproto.fuzz._running.corpus import write_corpus as write_corpus
    from dynproto.fuzz._running.findings import Finding as Finding
    from dynproto.fuzz._running.findings import saved_findings as saved_findings
    from dynproto.fuzz._running.reports import Report as Report
    from dynproto.fuzz._running.reports import to_junit as to_junit
    from dynproto.fuzz._runs import replay as replay
    from dynproto.fuzz._runs import run as run
    from dynproto.fuzz._runs import run_server as run_server
    from dynproto.fuzz._servers.targets import Method as Method
    from dynproto.fuzz._servers.targets import Server as Server
    from dynproto.fuzz._strategies import encodings as encodings
    from dynproto.fuzz._strategies import messages as messages
    from dynproto.fuzz._strategies import schemas as schemas

offer(
    __name__,
    {
        "_atheris": "run_atheris",
        "_generation.bounds": "BoundsError",
        "_guidance.words": "read_dictionary",
        "_minimize": "minimize",
        "_mutation.mutator": "Mutator",
        "_running.commands": "Command",
        "_running.corpus": "write_corpus",
        "_running.findings": "Finding saved_findings",
        "_running.reports": "Report to_junit",
        "_runs": "replay run run_server",
        "_servers.targets": "Method Server",
        "_strategies": "encodings messages schemas",
    },
    needs={"_strategies": ("hypothesis", "the fuzz extra: pip install hypothesis")},
)
