import pytest

from tests.gateway.client import Gateway
from tests.upstream import Upstream


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as scripted:
        yield scripted


@pytest.fixture(scope="package")
def _plain(tmp_path_factory):
    with Upstream() as scripted, Gateway(tmp_path_factory.mktemp("gateway"), scripted) as gateway:
        yield gateway


@pytest.fixture
def gateway(_plain):
    """With every flag at its default. Tests share it, since a server takes seconds to start."""
    _plain.upstream.has_responses = False
    return _plain


@pytest.fixture(scope="class")
def flagged(request, tmp_path_factory, upstream):
    """With the settings in the test class's `env`."""
    with Gateway(tmp_path_factory.mktemp("gateway"), upstream, **request.cls.env) as gateway:
        yield gateway
