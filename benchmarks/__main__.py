"""Runs the benchmark, and prints its tables as Markdown."""

import argparse
import platform
import re
import tempfile
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

from google.protobuf.internal import api_implementation

import dynproto
from benchmarks import chart, processes, rows, scaling, workloads
from benchmarks.timing import Result, compare, figure


def _speed(only: str) -> Iterator[Result]:
    for group, inputs, suffix in (
        (rows.BINARY + rows.FORMATS + rows.SCHEMAS, workloads.canonical, ""),
        *(([row], inputs, "") for row, inputs in rows.SINGLE_JOBS),
        (rows.NOT_CANONICAL, workloads.not_canonical, "; not canonical"),
        (rows.LARGE, workloads.large, "; 90 MB"),
    ):
        if chosen := [row for row in group if re.search(only, row.label + suffix)]:
            yield from compare(chosen, inputs(), suffix)
    if re.search(only, "Pure engine"):
        yield from processes.pure_engines()
    if re.search(only, "Start Python"):
        yield from processes.first_message()


def _cells(result: Result) -> list[str]:
    name, worst = min(result.ratios.items(), key=lambda item: item[1])
    lowest = f"{figure(worst)} ({Path(name).name})" if len(result.ratios) > 1 else ""
    return [result.label, result.peer, figure(result.mean), lowest]


def _print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _print_heading(*cells: str) -> None:
    print()
    _print_row(cells)
    print("|---" * len(cells) + "|")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the rows to run")
    parser.add_argument("--each", action="store_true", help="show every workload's ratio")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="where to draw the chart")
    options = parser.parse_args()
    if (dynproto.ENGINE, api_implementation.Type()) != ("native", "upb"):
        parser.error("it needs dynproto's native engine and protobuf with upb")
    peers = ", ".join(f"{name} {version(name)}" for name in ("protobuf", "protobuf-py"))
    print(f"Python {platform.python_version()}, {peers}, {platform.machine()}")
    _print_heading("Operation", "Peer", "Times as fast", "Lowest workload")
    results = []
    for result in _speed(options.only):
        results.append(result)
        _print_row(_cells(result))
        if options.each:
            print("    " + " ".join(map(figure, result.ratios.values())))
    if options.chart:
        options.chart.write_text(chart.draw(results))
    if re.search(options.only, "Memory") and platform.system() == "Linux":
        _print_heading("Bytes for each message", "dynproto", "upb")
        label, *figures = processes.wide_memory()
        _print_row([label, *map(figure, figures)])
        _print_heading("Peak memory, in sizes of the file", "dynproto", "upb")
        with tempfile.TemporaryDirectory() as folder:
            for label, *figures in processes.memory(Path(folder)):
                _print_row([label, *map(figure, figures)])
    if re.search(options.only, "Scaling"):
        _print_heading("Ten times the input", "Time", "Memory")
        for label, *figures in scaling.growth():
            _print_row([label, *map(figure, figures)])


if __name__ == "__main__":
    main()
