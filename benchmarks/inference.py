"""How often `raw.infer` gives a field the right kind, and how fast it is.

Usage: python -m benchmarks.inference [--misses] [--no-speed] [FOLDER]...

Each FOLDER has a manifest.json: a list of {"file", "schema", "type", "encoding"}. Each binary file
is inferred alone. Its score is the share of its distinct field paths, by number, whose kind is
that of the true schema. bbpb is scored too, if it is installed.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from pathlib import Path

import dynproto
from dynproto import FieldDescriptor, raw, wire

try:
    import blackboxprotobuf
except ImportError:
    blackboxprotobuf = None

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "corpus"
LARGE = 100_000_000
F = FieldDescriptor
KINDS = {
    **dict.fromkeys((F.TYPE_MESSAGE, F.TYPE_GROUP), "message"),
    **dict.fromkeys((F.TYPE_SINT32, F.TYPE_SINT64), "zigzag"),
    **dict.fromkeys((F.TYPE_FLOAT, F.TYPE_DOUBLE), "float"),
    **dict.fromkeys((F.TYPE_FIXED32, F.TYPE_FIXED64, F.TYPE_SFIXED32, F.TYPE_SFIXED64), "fixed"),
    F.TYPE_STRING: "string",
    F.TYPE_BYTES: "bytes",
}
BBPB_KINDS = {"int": "varint", "uint": "varint", "sint": "zigzag", "double": "float"}


def kind_of(field, is_packed):
    return "packed" if is_packed else KINDS.get(field.type, "varint")


def true_kinds(descriptor, data):
    """Return the kind of each path that the data has and the schema declares."""
    kinds, pending = {}, [((), descriptor, 0, len(data))]
    fields = {}
    while pending:
        path, holder, start, end = pending.pop()
        if holder not in fields:
            fields[holder] = {field.number: field for field in holder.all_fields}
        for record in wire.read_records(data, start, end):
            if field := fields[holder].get(record.number):
                here = (*path, record.number)
                kinds[here] = kind_of(field, record.wire_type != field.wire_type)
                if kinds[here] == "message":
                    bounds = record.payload_start, record.payload_end
                    pending.append((here, field.message_type, *bounds))
    return kinds


def our_kind(descriptor, path):
    for number in path:
        field = descriptor and descriptor.fields_by_number.get(number)
        if not field:
            return "absent"
        descriptor = field.message_type
    return kind_of(field, field.is_packed)


def bbpb_kind(typedef, path):
    for number in path:
        field = typedef.get(str(number), {})
        typedef = field.get("message_typedef", {})
    name = field.get("type", "absent")
    return (
        "fixed"
        if "fixed" in name
        else name.partition("_")[0]
        if "packed" in name
        else BBPB_KINDS.get(name, name)
    )


def binary_files(folder):
    for row in json.loads((folder / "manifest.json").read_text()):
        if row["encoding"] == "binary":
            yield row, (folder / row["file"]).read_bytes()


def score(folder, show_misses):
    tallies, pools = defaultdict(Counter), {}
    for row, data in binary_files(folder):
        if row["schema"] not in pools:
            pools[row["schema"]] = dynproto.load(folder / row["schema"])
        true_class = pools[row["schema"]].message_class(row["type"])
        inferred = raw.infer([data], keep_order=False)
        again = inferred.FromString(data).SerializeToString()
        if true_class.FromString(again) != true_class.FromString(data):
            print(f"CHANGED BY A ROUND TRIP: {row['file']}")
        theirs = blackboxprotobuf.decode_message(data)[1] if blackboxprotobuf else {}
        for path, kind in true_kinds(true_class.DESCRIPTOR, data).items():
            found = our_kind(inferred.DESCRIPTOR, path)
            for label in (Path(row["file"]).parts[0], "All"):
                tallies[label].update(
                    paths=1, ours=found == kind, bbpb=bbpb_kind(theirs, path) == kind
                )
            if show_misses and found != kind:
                print(f"{row['file']} {'.'.join(map(str, path))}: {kind}, not {found}")
    tallies["All"] = tallies.pop("All")
    print("| Format | Paths | dynproto | bbpb |\n|---|---|---|---|")
    for label, tally in tallies.items():
        peer = f"{tally['bbpb'] / tally['paths']:.1%}" if blackboxprotobuf else "not installed"
        print(f"| {label} | {tally['paths']} | {tally['ours'] / tally['paths']:.1%} | {peer} |")


def speed(folder):
    """Time the three largest files, each repeated to 10 MB and to 100 MB."""
    print("\n| Samples | 10 MB | 100 MB |\n|---|---|---|")
    for row, data in sorted(binary_files(folder), key=lambda each: -len(each[1]))[:3]:
        seconds = []
        for size in (LARGE // 10, LARGE):
            start = time.process_time()
            raw.infer([data] * (size // len(data) + 1))
            seconds.append(time.process_time() - start)
        print(f"| {row['file']} | {seconds[0]:.1f} s | {seconds[1]:.1f} s |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="*", type=Path, default=[DEFAULT_FOLDER])
    parser.add_argument("--misses", action="store_true", help="list the paths that are wrong")
    parser.add_argument("--no-speed", action="store_true")
    arguments = parser.parse_args()
    for each in arguments.folders:
        score(each, arguments.misses)
    if not arguments.no_speed:
        speed(arguments.folders[0])
