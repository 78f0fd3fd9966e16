"""Usage: python -m fuzz_targets TARGET CORPUS_FOLDER [LIBFUZZER_FLAG...]"""

import sys
from pathlib import Path

import atheris

from fuzz_targets import all_targets

# The binary parser is all native code, which brings its own coverage.
with atheris.instrument_imports(
    include=["fuzz_targets" if sys.argv[1] == "binary" else "dynproto"]
):
    TARGETS = all_targets()

check, seeds = TARGETS[sys.argv[1]]
for index, seed in enumerate(seeds()):
    Path(sys.argv[2], f"seed-{index}").write_bytes(seed)
atheris.Setup([sys.argv[0], *sys.argv[2:]], atheris.instrument_func(check))
atheris.Fuzz()
