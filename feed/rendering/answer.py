"""Renders Ask's answers. Recorded text may have steered the model, so no link leads off the site."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from django.utils.html import escape
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from feed.rendering.markdown import Renderer

# Pages that only show something.
_OWN_PAGE = re.compile(r"/(?:(?:sessions|changes)/[^?#]+|sessions|search|usage|)(?:[?#].*)?")
_DOT_SEGMENT = re.compile(r"[/\\]\.\.?(?:[/\\?#]|$)")
# Small models paste a link as it is.
BARE_LINK = re.compile(r"(?<![\w/.:~-])(/sessions/[\w%.~-]*[\w%~-](?:\?call=[\w%.~-]*[\w%~-])?)", re.ASCII)
_UNFINISHED_LINK = re.compile(r"\[([^\[\]\n]*)(?:\](?:\([^\s()\[]*)?)?\Z")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PATH = r"(?P<path>/(?:[^\s<>()\[\]`]*[^\s<>()\[\]`.,;:!?*])?)?"


def _is_own_page(url: str) -> bool:
    return bool(_OWN_PAGE.fullmatch(url)) and not _DOT_SEGMENT.search(unquote(url))


class _AnswerParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _is_own_page(url)


class _AnswerRenderer(Renderer):
    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        env["in_link"] = True
        return f'<a href="{escape(tokens[idx].attrGet("href") or "/")}">'

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        env["in_link"] = False
        return "</a>"

    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        if env.get("in_link"):
            return escape(tokens[idx].content)
        pieces = BARE_LINK.split(tokens[idx].content)
        return "".join(
            f'<a href="{piece}">{piece}</a>' if n % 2 and _is_own_page(piece) else escape(piece)
            for n, piece in enumerate(pieces)
        )


_parser = _AnswerParser("js-default", {"breaks": True}, renderer_cls=_AnswerRenderer)


def to_html(text: str) -> SafeString:
    return SafeString(_parser.render(text))


def with_local_links(text: str, site: str) -> str:
    """Takes the server's own address off each link to one of its pages. Models like to put it there."""
    if not site:
        return text
    own = urlsplit(site)
    hosts = _LOOPBACK if own.hostname in _LOOPBACK else [own.hostname or ""]
    host = "|".join(re.escape(f"[{name}]" if ":" in name else name) for name in hosts)
    address = rf"https?://(?:{host}){f':{own.port}' if own.port else ''}(?![\w@-]|[.:]\w)"
    links = re.compile(rf"(?P<lead>\]\(|[\[`])?<?{address}{_PATH}>?", re.IGNORECASE)

    def local(link: re.Match[str]) -> str:
        path, lead = link["path"] or "/", link["lead"] or ""
        if not _is_own_page(path):
            return link[0]
        return lead + path if lead or BARE_LINK.fullmatch(path) else f"[{link[0].strip('<>')}]({path})"

    return links.sub(local, text)


def without_unfinished_link(text: str) -> str:
    """Replaces a link that is still streaming in with its words."""
    return _UNFINISHED_LINK.sub(r"\1", text)
