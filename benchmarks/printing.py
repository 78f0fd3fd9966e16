"""From fresh bytes to JSON, text and dicts, against Google's library.

Usage: python -m benchmarks.printing [--each]
"""

import gc
import sys
from statistics import geometric_mean
from time import process_time
from timeit import Timer

from google.protobuf import json_format as google_json
from google.protobuf import text_format as google_text

from benchmarks import libraries, workloads
from benchmarks.timing import best_times, figure
from dynproto import json_format, text_format, tools

# The peer's statement is timed once, for all the rows that share it.
PEERS = {
    "google_json.MessageToJson(parse(data))": {"JSON": "json_format.MessageToJson(parse(data))"},
    "google_text.MessageToString(parse(data))": {
        "Text": "text_format.MessageToString(parse(data))"
    },
    "google_json.MessageToDict(parse(data))": {
        "`MessageToDict`": "json_format.MessageToDict(parse(data))",
        "`to_python`": "tools.to_python(parse(data))",
    },
}
MODULES = {
    "gc": gc,
    "google_json": google_json,
    "google_text": google_text,
    "json_format": json_format,
    "text_format": text_format,
    "tools": tools,
}


def ratios_of(workload: workloads.Workload) -> dict[str, float]:
    ours, theirs = (
        {**MODULES, "parse": library(workload)["parse"], "data": workload.data}
        for library in (libraries.ours, libraries.google)
    )
    ratios = {}
    for peer, rows in PEERS.items():
        statements = [(peer, theirs), *((statement, ours) for statement in rows.values())]
        timers = [
            Timer(text, "gc.enable()", process_time, names).timeit for text, names in statements
        ]
        their_time, *our_times = best_times(*timers, rounds=3)
        ratios |= {label: their_time / time for label, time in zip(rows, our_times, strict=True)}
    return ratios


def main() -> None:
    labels = [label for rows in PEERS.values() for label in rows]
    print("| Times as fast, from bytes to |", " | ".join(labels), "|")
    print("|---|" + "---:|" * len(labels))
    groups = {"Canonical": workloads.canonical(), "Not canonical": workloads.not_canonical()}
    for title, group in groups.items():
        results = {workload.name: ratios_of(workload) for workload in group}
        rows = dict(results) if "--each" in sys.argv else {}
        for name, summarise in (("mean", geometric_mean), ("worst", min)) if group else ():
            rows[f"{title}, {name} of {len(group)}"] = {
                label: summarise([each[label] for each in results.values()]) for label in labels
            }
        for name, ratios in rows.items():
            print(f"| {name} |", " | ".join(figure(ratios[label]) for label in labels), "|")


if __name__ == "__main__":
    main()
