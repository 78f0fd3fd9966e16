import gc
import os
import sys

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.differential.parsing", "tests.differential.operations")

# The tests start hundreds of interpreters, each of which would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=30)
settings.register_profile("thorough", database=None, deadline=None, max_examples=2000)
settings.load_profile("seeded")

# Hypothesis also draws the literals of whichever of our modules are imported by then, so a seeded
# test would depend on the tests that ran before it.
providers = sys.modules.get("hypothesis.internal.conjecture.providers")
if hasattr(providers, "_get_local_constants"):
    providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """Keep the collector away from the loaded libraries and from earlier tests' objects."""
    gc.collect()
    gc.freeze()
