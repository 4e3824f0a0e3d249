"""The manual's links lead somewhere, and its reference page is complete."""

import re
from pathlib import Path

import pytest

from observatory.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs/settings.md").read_text()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(page, link)] == []


def test_every_command_is_listed():
    assert set(re.findall(r"`observatory ([a-z]+)", REFERENCE)) == set(COMMANDS)


def test_every_environment_variable_is_listed():
    source = "".join(path.read_text() for path in (ROOT / "observatory").rglob("*.py"))
    read = set(re.findall(r'"((?:OBSERVATORY|PROXY)_[A-Z_]+)"', source))
    assert set(re.findall(r"`((?:OBSERVATORY|PROXY)_[A-Z_]+)`", REFERENCE)) == read
