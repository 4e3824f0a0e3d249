import pytest
from click.testing import CliRunner

from observatory.cli import main


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, with no client on PATH."""
    folder = tmp_path / "home"
    (folder / "bin").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", str(folder / "bin"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def data(tmp_path, monkeypatch, settings):
    folder = tmp_path / "Jo's data"
    folder.mkdir()
    monkeypatch.setenv("OBSERVATORY_HOME", str(folder))
    settings.OBSERVATORY_HOME = folder
    return folder


@pytest.fixture
def cli(home, data, monkeypatch):
    monkeypatch.setattr("observatory.cli.startup.prepare", lambda: None)  # pytest has set Django up
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)
