"""Loading a big tree, whole and for one type, and the start-up of a small `decode`.

Usage: python -m benchmarks.schema_trees [FOLDER TYPE]

Without a folder, the tree is many renamed copies of the googleapis files that are installed.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from grpc_tools import protoc

COPIES = 100
MODEL = Path(__file__).parents[1] / "examples" / "tiny.onnx"
COMMAND = [sys.executable, "-m", "dynproto"]
PROTOC = [sys.executable, "-m", "grpc_tools.protoc"]


def cost(*command: object, rounds: int = 1) -> tuple[float, float]:
    """Return the least seconds of CPU that a command takes, and its peak memory in MB."""
    costs = []
    for _ in range(rounds):
        null = subprocess.DEVNULL
        with subprocess.Popen(list(map(str, command)), stdin=null, stdout=null, stderr=null) as run:
            _, status, usage = os.wait4(run.pid, 0)
        assert status == 0, command
        costs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000))
    return min(costs)


def grow_tree(folder: Path) -> str:
    """Fill the folder, and return the name of a type in it."""
    site = Path(sysconfig.get_path("purelib"))
    for path in (p for part in ("api", "rpc", "type") for p in site.glob(f"google/{part}/*.proto")):
        text = path.read_text(encoding="utf-8")
        # Only one copy could have the numbers of the custom options.
        text = re.sub(r"(?ms)^extend google\.protobuf.*?^}", "", text)
        for copy in range(COPIES):
            target = folder / f"copy{copy}" / path.relative_to(site / "google")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(
                re.sub(r"google(?=[./](api|rpc|type)\b)", f"copy{copy}", text), "utf-8"
            )
    return "copy7.api.Distribution"


def main(folder: Path, type_name: str, scratch: Path) -> None:
    # googleapis keeps second versions of some files here, which protoc cannot take with the rest.
    paths = [p for p in folder.rglob("*.proto") if p.relative_to(folder).parts[0] != "preview"]
    (scratch / "names").write_text("".join(f"{path}\n" for path in paths))
    includes = [f"-I{folder}", f"-I{Path(protoc.__file__).with_name('_proto')}"]
    theirs = cost(*PROTOC, *includes, f"-o{scratch}/set", f"@{scratch}/names")
    whole = cost(*COMMAND, "schema", folder, "--to", "binpb")
    one = cost(*COMMAND, "decode", "-", "-s", folder, "-t", type_name, rounds=3)
    named = cost(*COMMAND, "decode", MODEL, "-t", "ModelProto", rounds=7)
    unnamed = cost(*COMMAND, "decode", MODEL, rounds=7)
    print("| Job | CPU | Memory | Compared with |\n|---|---|---|---|")
    for job, (seconds, memory), comparison in (
        (f"All {len(paths):,} files, by protoc", theirs, ""),
        (
            "All of them, by `dynproto schema`",
            whole,
            f"{whole[0] / theirs[0]:.1f} times protoc's time",
        ),
        ("One type of them, by `decode --type`", one, f"1/{whole[0] / one[0]:.0f} of all of them"),
        ("A small model, by `decode --type`", named, ""),
        ("The same, with its type worked out", unnamed, ""),
    ):
        print(f"| {job} | {seconds:.2f} s | {memory:,.0f} MB | {comparison} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        tree = Path(sys.argv[1]).resolve() if sys.argv[1:] else Path(temporary, "tree")
        main(tree, sys.argv[2] if sys.argv[1:] else grow_tree(tree), Path(temporary))
