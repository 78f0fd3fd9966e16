import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.differential.parsing", "tests.differential.operations")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=30)
settings.register_profile("thorough", database=None, deadline=None, max_examples=2000)
settings.load_profile("seeded")
