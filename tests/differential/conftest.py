import pytest

from tests.differential.other_engine import OtherEngine


@pytest.fixture(scope="package")
def other_engine():
    engine = OtherEngine()
    yield engine
    engine.close()


@pytest.fixture(scope="package")
def on_both_engines(other_engine):
    """Call a function here and, if the native engine is built, require the same of the other."""

    def call(function, *arguments):
        result = function(*arguments)
        if other_engine.is_available:
            assert other_engine.call(function, *arguments) == result, "the engines differ"
        return result

    return call
