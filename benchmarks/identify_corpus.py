"""How often `tools.identify` is right, and how often when it is sure, on real files.

Usage: python -m benchmarks.identify_corpus [FOLDER]

FOLDER has a manifest.json: a list of {"file", "schema", "type", "encoding"}. The payloads are its
binary files, and some small messages from inside them. Each is tried with its own schema, as with
--schema, and with the bundled ones, which mostly lack its type.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

import dynproto
from dynproto import tools

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "corpus"
PARTS_PER_TYPE = 3


def parts_of(message, chooser):
    """Yield a few of the inner messages of each type. They are small, and so much harder."""
    by_type = defaultdict(dict)
    for _, _, value in tools.walk(message):
        if isinstance(value, dynproto.DynamicMessage) and value.ByteSize():
            by_type[value.DESCRIPTOR][value.SerializePartialToString()] = None
    for descriptor, parts in by_type.items():
        for part in chooser.sample(list(parts), min(PARTS_PER_TYPE, len(parts))):
            yield descriptor, part


def payloads(folder):
    """Yield whether each is a whole file, its type and its bytes."""
    rows = json.loads((folder / "manifest.json").read_text())
    pools = {name: dynproto.load(folder / name) for name in {row["schema"] for row in rows}}
    chooser, seen = random.Random(0), set()
    for row in rows:
        if row["encoding"] == "binary":
            data = (folder / row["file"]).read_bytes()
            message = pools[row["schema"]].message_class(row["type"]).FromString(data)
            yield True, message.DESCRIPTOR, data
            for part in parts_of(message, chooser):
                if part not in seen:
                    seen.add(part)
                    yield False, *part


def main(folder):
    bundled = dynproto.load("bundled:all")
    tallies = defaultdict(Counter)
    for is_file, descriptor, data in payloads(folder):
        for label, pool in (("own schema", descriptor.file.pool), ("bundled schemas", bundled)):
            choice = tools.choose_type([data], pool, is_expected=pool is not bundled)
            # A copy of a schema in another package, as TensorBoard has, is the same type.
            is_right = choice.descriptor is not None and choice.descriptor.name == descriptor.name
            tallies[f"{'Files' if is_file else 'Inner messages'}, {label}"].update(
                tried=1, right=is_right, sure=choice.is_sure, both=is_right and choice.is_sure
            )
    print("| Payloads | Tried | Right | Sure | Sure and right |\n|---|---|---|---|---|")
    for label, tally in sorted(tallies.items()):
        figures = (str(int(tally[key])) for key in ("tried", "right", "sure", "both"))
        print(f"| {label} | {' | '.join(figures)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_FOLDER)
