"""The compiler against protoc, and the scan of a large program against a plain search of it.

Usage: python -m benchmarks.loading
"""

import sysconfig
import tempfile
from importlib.metadata import files
from pathlib import Path
from timeit import Timer

from grpc_tools import _protoc_compiler, protoc

import dynproto
from benchmarks.timing import best_times

PROGRAM_SIZE = 200 * 2**20


def compile_googleapis() -> None:
    root = sysconfig.get_path("purelib")
    names = [str(each) for each in files("googleapis-common-protos") if each.suffix == ".proto"]
    # The wheel has one file under two names, and they cannot share a pool.
    names = [name for name in names if not name.endswith("operations_proto.proto")]
    builtin = Path(protoc.__file__).with_name("_proto")
    with tempfile.TemporaryDirectory() as folder:
        command = ["protoc", f"-I{root}", f"-I{builtin}", f"-o{folder}/out", *names]
        assert protoc.main(command) == 0
        ours, theirs = best_times(
            Timer(lambda: dynproto.load(*(Path(root, n) for n in names), include=root)).timeit,
            Timer(lambda: protoc.main(command)).timeit,
        )
    print(f"Compiling {len(names)} googleapis files: {ours / theirs:.1f} times as long as protoc")


def scan_a_program() -> None:
    library = Path(_protoc_compiler.__file__).read_bytes()
    program = (library * (PROGRAM_SIZE // len(library) + 1))[:PROGRAM_SIZE]
    ours, search = best_times(
        Timer(lambda: dynproto.load(program)).timeit,
        Timer(lambda: program.count(b".proto")).timeit,
        rounds=3,
    )
    print(f"Loading a 200 MB program: {ours:.2f} s, {ours / search:.0f} times one search of it")


if __name__ == "__main__":
    compile_googleapis()
    scan_a_program()
