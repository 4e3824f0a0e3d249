from tests.fake_clock import set_clock  # noqa: F401
