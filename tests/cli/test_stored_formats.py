"""Every version opens, whole, what each earlier one stored or exported."""

import gzip
import json

import pytest

from tests.cli.stored_fixture import KEEP_ALL, STORED, answers

pytestmark = pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda folder: folder.name)


def as_far_as(now, then):
    """`now` without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_far_as(now[name], then[name]) for name in now.keys() & then.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return now


def assert_whole(server, folder):
    expected = json.loads((folder / "answers.json").read_text())
    assert all(expected["found"].values())
    assert as_far_as(answers(server), expected) == expected


def test_a_database_opens_and_can_be_changed(folder, start_server, tmp_path):
    (tmp_path / "data").mkdir()
    stored = gzip.decompress((folder / "observatory.sqlite3.gz").read_bytes())
    (tmp_path / "data" / "observatory.sqlite3").write_bytes(stored)
    server = start_server("--no-watch", **KEEP_ALL)
    assert_whole(server, folder)
    server.cli("rebuild", check=True)
    assert_whole(server, folder)
    server.cli("prune", "--days", "1", check=True)
    assert answers(server)["ids"] == []


def test_an_export_imports(folder, start_server):
    server = start_server("--no-watch", **KEEP_ALL)
    server.cli("import", folder / "export.jsonl", check=True)
    assert_whole(server, folder)
