from tests.ingest.conftest import running  # noqa: F401
