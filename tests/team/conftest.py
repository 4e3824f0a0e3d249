import pytest

from tests.team.site import Site
from tests.upstream import Upstream


@pytest.fixture(scope="package")
def upstream():
    with Upstream() as running:
        yield running


@pytest.fixture(scope="package")
def site(tmp_path_factory, upstream):
    """Its own client reads as ada. A test that changes a user enrols one of its own."""
    server = Site(tmp_path_factory.mktemp("site"), OBSERVATORY_UPSTREAM=upstream.url)
    server.enrol("ada", "bob")
    server.http.headers.update(server.bearer("ada", "read"))
    server.start("--no-watch")
    yield server
    server.stop()
