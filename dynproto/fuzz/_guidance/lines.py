"""The lines of a Python target that no input has reached."""

import linecache
import sysconfig
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dis import get_instructions
from inspect import CO_OPTIMIZED
from itertools import dropwhile
from types import CodeType


def unreached_lines(reached: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    """Return by file the other lines of functions, in the files that were entered.

    The standard library is left out, and so is a file whose source cannot be had.
    """
    by_file = defaultdict(set)
    for file, line in reached:
        by_file[file].add(line)
    missed = {
        file: sorted(set(_lines_of(file)) - lines)
        for file, lines in sorted(by_file.items())
        if not _is_standard(file)
    }
    return {file: lines for file, lines in missed.items() if lines}


def _is_standard(file: str) -> bool:
    return file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file


def _lines_of(file: str) -> Iterator[int]:
    try:
        with warnings.catch_warnings(action="ignore"):
            codes = [compile("".join(linecache.getlines(file)), file, "exec")]
    except (SyntaxError, ValueError):
        return
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        # What runs at import, such as a comprehension, is no part of a target.
        if code.co_flags & CO_OPTIMIZED and not code.co_name.startswith("<"):
            _, *body = dropwhile(lambda step: step.opname != "RESUME", get_instructions(code))
            lines = {step.positions.lineno for step in body if step.positions}
            yield from filter(None, lines - {code.co_firstlineno})
