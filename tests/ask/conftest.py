import pytest

from tests.ask.site import running


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with running(tmp_path_factory.mktemp("ask")) as started:
        yield started
