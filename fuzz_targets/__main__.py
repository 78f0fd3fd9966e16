"""Usage: python -m fuzz_targets TARGET CORPUS_FOLDER [LIBFUZZER_FLAG...]"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dynproto"]):
    from fuzz_targets.targets import TARGETS

check, seeds = TARGETS[sys.argv[1]]
for index, seed in enumerate(seeds()):
    Path(sys.argv[2], f"seed-{index}").write_bytes(seed)
atheris.Setup([sys.argv[0], *sys.argv[2:]], atheris.instrument_func(check))
atheris.Fuzz()
