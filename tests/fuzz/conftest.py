import pytest

from tests.support import kitchen, schemas
from tests.support.oracle import both_pools, compile_with_protoc


@pytest.fixture(scope="session")
def pools():
    return both_pools(compile_with_protoc(kitchen.SOURCES | schemas.CASES))


@pytest.fixture(scope="session")
def class_of(pools):
    return pools[0].message_class
