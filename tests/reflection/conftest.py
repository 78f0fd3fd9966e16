import pytest

from tests.support import kitchen, schemas
from tests.support.oracle import both_pools, compile_with_protoc


@pytest.fixture(scope="session")
def pool():
    return both_pools(compile_with_protoc(kitchen.SOURCES | schemas.CASES))[0]


def _class_fixture(name, full_name):
    @pytest.fixture(scope="session", name=name)
    def message_class(pool):
        return pool.message_class(full_name)

    return message_class


two = _class_fixture("Two", "two.Sink")
three = _class_fixture("Three", "three.Sink")
edition = _class_fixture("Edition", "edition.Sink")
strict = _class_fixture("Strict", "two.Strict")
box = _class_fixture("Box", "y.Box")
lamp = _class_fixture("Lamp", "z.Lamp")
