import pytest

from tests.rpc.servers import needs_node, reflecting, serving, serving_on_node


@pytest.fixture(scope="package")
def on_grpcio():
    with serving(reflecting("v1alpha")) as address:
        yield address


@pytest.fixture(scope="package")
def on_node():
    with serving_on_node("keep-case") as address:
        yield address


@pytest.fixture(params=["on_grpcio", pytest.param("on_node", marks=needs_node)])
def address(request):
    return request.getfixturevalue(request.param)
