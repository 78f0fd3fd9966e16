"""Usage: python -m fuzz_targets TARGET CORPUS_FOLDER [LIBFUZZER_FLAG...]"""

import sys
from pathlib import Path

import atheris

from fuzz_targets import all_targets

# The binary parser is all native code, which brings its own coverage.
with atheris.instrument_imports(
    include=["fuzz_targets" if sys.argv[1] == "binary" else "dynproto"]
):
    check, seeds = all_targets()[sys.argv[1]]
    for index, seed in enumerate(seeds()):
        Path(sys.argv[2], f"seed-{index}").write_bytes(seed)
        # Most modules are imported at their first use, which must be here to be instrumented.
        check(seed)

atheris.Setup([sys.argv[0], *sys.argv[2:]], atheris.instrument_func(check))
atheris.Fuzz()
