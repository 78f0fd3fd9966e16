import pytest

from tests.json_format.schemas import classes


@pytest.fixture
def Sink():
    return classes("three.Sink")[0]


@pytest.fixture
def Sink2():
    return classes("two.Sink")[0]


@pytest.fixture
def Known():
    return classes("j.Known")[0]


@pytest.fixture
def Lamp():
    return classes("z.Lamp")[0]
