"""How fast `tools.sizes` and `tools.walk` are, from bytes, against Google's `MessageToDict`.

Usage: python -m benchmarks.tools [FOLDER]

FOLDER has a manifest.json: a list of {"file", "schema", "type", "encoding"}.
"""

import json
import sys
from collections import deque
from pathlib import Path
from statistics import geometric_mean
from timeit import Timer

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

import dynproto
from benchmarks.timing import best_times, figure
from dynproto import tools

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "corpus"
SIZES = range(30_000, 400_000)


def ratios(folder, row):
    data, schema = ((folder / row[key]).read_bytes() for key in ("file", "schema"))
    ours = dynproto.load(schema).message_class(row["type"])
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(schema).file:
        pool.Add(file)
    theirs = message_factory.GetMessageClass(pool.FindMessageTypeByName(row["type"]))
    jobs = (
        lambda: json_format.MessageToDict(theirs.FromString(data), descriptor_pool=pool),
        lambda: tools.sizes(ours.FromString(data)),
        lambda: deque(tools.walk(ours.FromString(data)), 0),
    )
    peer, *others = best_times(
        *(Timer(job, "import gc; gc.enable()").timeit for job in jobs), rounds=3
    )
    return [peer / each for each in others]


def main(folder):
    print("| File | `sizes` | `walk` |\n|---|---|---|")
    results = []
    for row in json.loads((folder / "manifest.json").read_text()):
        if row["encoding"] == "binary" and (folder / row["file"]).stat().st_size in SIZES:
            results.append(ratios(folder, row))
            print(f"| {row['file']} | {' | '.join(map(figure, results[-1]))} |")
    means = map(geometric_mean, zip(*results, strict=True))
    print(f"| Geometric mean | {' | '.join(map(figure, means))} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_FOLDER)
