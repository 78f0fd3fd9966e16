"""Every target of fuzz_targets/ passes its own seeds, so that a long run can start."""

import pytest

from fuzz_targets import all_targets


@pytest.mark.slow
def test_every_target_passes_its_seeds():
    for name, (check, seeds) in all_targets().items():
        inputs = list(seeds())
        assert inputs, name
        for each in inputs:
            check(each)
