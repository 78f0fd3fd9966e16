"""How often `tools.identify` puts the right type first, on a folder of real files.

Usage: python benchmarks/identify_corpus.py [FOLDER]

FOLDER has a manifest.json: a list of {"file", "schema", "type", "encoding"}.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import dynproto
from dynproto import tools

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "corpus"
PARTS_PER_TYPE = 3
LIKELY = 0.5


def place_of(data, pool, full_name):
    """Return "first", "tied" or "missed". A tie counts as such even if the right type leads it."""
    candidates = tools.identify(data, pool)
    tied = [each for each in candidates if each.reason.startswith("a tie")]
    if any(each.descriptor.full_name == full_name for each in tied):
        return "tied"
    return "first" if candidates and candidates[0].descriptor.full_name == full_name else "missed"


def parts_of(message, chooser):
    """Yield a few of the inner messages of each type. They are small, and so much harder."""
    by_type = defaultdict(list)
    for _, _, value in tools.walk(message):
        if isinstance(value, dynproto.DynamicMessage) and value.ListFields():
            by_type[value.DESCRIPTOR.full_name].append(value)
    for full_name, parts in by_type.items():
        for part in chooser.sample(parts, min(PARTS_PER_TYPE, len(parts))):
            yield full_name, part.SerializePartialToString()


def is_claimed(data, pool, full_name):
    """Tell whether a pool that lacks the type calls one of its own likely."""
    short_name = full_name.rpartition(".")[2]
    return any(
        each.score > LIKELY and each.descriptor.name != short_name
        for each in tools.identify(data, pool)[:1]
    )


def main(folder):
    rows = json.loads((folder / "manifest.json").read_text())
    pools = {name: dynproto.load(folder / name) for name in {row["schema"] for row in rows}}
    chooser = random.Random(0)
    files, parts, claims = [], [], []
    for row in rows:
        if row["encoding"] != "binary":
            continue
        data, pool = (folder / row["file"]).read_bytes(), pools[row["schema"]]
        files.append(place_of(data, pool, row["type"]))
        print(f"{files[-1]:7}{row['file']}")
        message = pool.message_class(row["type"]).FromString(data)
        parts += [place_of(part, pool, name) for name, part in parts_of(message, chooser)]
        others = [other for other in pools.values() if other is not pool]
        claims += [is_claimed(data, other, row["type"]) for other in others]
    for label, places in (("Files", files), ("Inner messages", parts)):
        counts = ", ".join(f"{places.count(each)} {each}" for each in ("first", "tied", "missed"))
        print(f"{label}: {counts}, of {len(places)}")
    print(f"Files with the wrong schema: {sum(claims)} given a likely type, of {len(claims)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_FOLDER)
