"""Finds credentials in text: by their shape, by the name they are given, or by where they stand.

The search runs on a copy of one byte a character, where a plain `find` rules out nearly everything.
Every pattern is anchored or bounded, so the time is linear.
"""

import re
import string
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

Span = tuple[int, int]

SHORTEST_TEXT = 8  # nothing shorter holds a credential and what gives it away


def run_mask(characters: str) -> bytes:
    """A table for `bytes.translate` that turns these characters into "x" and all others into spaces."""
    return bytes(ord("x" if chr(code) in characters else " ") for code in range(256))


def runs(masked: bytes, shortest: bytes) -> Iterator[Span]:
    start = masked.find(shortest)
    while start >= 0:
        end = masked.find(b" ", start)
        end = len(masked) if end < 0 else end
        yield start, end
        start = masked.find(shortest, end)


_WORD_MASK = run_mask(string.ascii_letters + string.digits + "_-.")
_LONG_WORD = b"x" * 20
_SHAPES = re.compile(
    rb"""
    sk-(?:ant|proj|svcacct)-[\w-]{13,} | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,}
    | glpat-[\w.-]{16,} | xox[abeprs]-[\w-]{15,} | AIza[\w-]{30,} | GOCSPX-[\w-]{20,}
    | AGE-SECRET-KEY-\w{20,}
    | (?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) | (?<=%[0-9A-F]{2}) ) (?:
        sk-(?=[\w-]{0,32}?[A-Za-z0-9]{16})[\w-]{17,} | [sr]k_(?:live|test)_\w{12,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9]) | ya29\.[\w.-]{20,} | pypi-Ag[\w-]{30,}
        | (?:whsec|npm|hf|gsk|r8|sbp|shpat|lin_api|ntn|do[opr]_v1)_[A-Za-z0-9]{30,}
        | (?:xai|pplx|tvly)-[A-Za-z0-9]{30,} | xapp-\d-[\w-]{20,} | hvs\.[\w-]{24,}
        | SG\.[\w-]{20,24}\.[\w-]{40,}
        | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
    )
    """,
    re.VERBOSE,
)

# A word that must be in the lowered text, and a pattern whose group is the credential.
_IN_CONTEXT = [
    (
        b"://",
        re.compile(
            rb"""://[^\s/:@"'<>]{0,128}+:(?!\d+[/?#,)])([^\s"'<>]{1,128}?)@(?!sha256:|[^\s/@"']{0,64}@)"""
        ),
    ),
    (b"://", re.compile(rb"://([a-z0-9]{32,128}+)@")),
    (
        b"://",
        re.compile(rb"://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"),
    ),
    (b"bearer", re.compile(rb"bearer {1,4}((?=[\w.~+/-]{0,64}\d)[\w.~+/-]{8,}=*|[a-z]{20,})")),
    (
        b"auth",
        re.compile(
            rb"""authorization\\?["']?\]?[ :=,]{1,4}\\?["']?(?:bearer|basic|token|bot|apikey) {1,4}([\w.~+/|:-]{6,}=*)"""
        ),
    ),
    (b"cookie", re.compile(rb"""cookie\\?["']?: {0,4}\\?["']?([\w.-]{1,64}+=[^\r\n"'\\]{8,})""")),
    (b"curl ", re.compile(rb""" (?:-u ?|--user[ =])["']?[\w.@-]{1,64}+:(?!\d+\s)([^\s"']{3,})""")),
    (b"mysql", re.compile(rb"""mysql\w{0,8} [^\n|;&]{0,120}?(?<= )-p["']?([^\s"']{3,})""")),
]

_NAME_ENDS = (b"pass", b"pwd", b"secret", b"token", b"key", b"auth", b"credential")
_ASSIGNMENTS = [
    (
        word,
        re.compile(
            word
            + rb"""(?:word|wd|phrase|orization|_base|s)?+(?P<close>\\?["']\]?)?+
            (?P<sign>(?::\ ?str(?:ing)?)?[ \t]{0,24}+(?::=|=>|=(?!=)|:(?!:))[ \t]{0,24}+ | \ is\ | \ )""",
            re.VERBOSE,
        ),
    )
    for word in _NAME_ENDS
]
_NAME_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_VALUE = re.compile(
    rb"""\\"([^"\\\n]{1,4096}+)\\" | "((?:[^"\\\n]|\\.){1,4096}+)" | '([^'\n]{1,4096}+)'
    | ["']?+(?P<bare>[^\s"'`,;&()\[\]{}<>\\]++)""",
    re.VERBOSE,
)

_PASSWORD_NAME = re.compile(r"(?:password|passwd|passphrase|[_-]pass|[_-]pwd)$")
_TOKEN_NAME = re.compile(
    r"(?:secret|credentials?|authorization|cookie|(?:^|[_-])auth|key_base"
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)token"
    r"|(?:api|access|private|secret|signing|encryption|auth|license|master|account|subscription)[_-]?key)$"
)
_KEY_VARIABLE = re.compile(r"(?<!PUBLIC)(?<!CACHE)(?<!IDEMPOTENCY)_KEY$")
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Za-z_]+\d?$|\$[A-Z_\d]+$|[{<]|%[s(]|%\w+%$|\[redacted\]|\[…|[*x.…]+$|~?\.{0,2}/[a-z._-]+(?:/|$)"
    r"|(?i:true|false|none|null|nil|undefined|string|required|optional|include|same-origin|omit)$"
    r"|[A-Z]+(?:_[A-Z]+)+$|(?i:(?:new|old|current|confirm)?[ _-]?pass(?:word|wd):?)$"
)
_CODE = re.compile(r"[A-Za-z_]\w{0,30}(?:\??\.[A-Za-z_]\w{0,30})+!?|[a-z]+\d{0,3}(?:_[a-z]+\d{0,3})+")
_DIGIT = re.compile(r"\d")

_KEY_MARKER = re.compile(rb"-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = re.compile(rb"[A-Za-z0-9+/=]{24,}")
_LAST_KEY_LINE = re.compile(rb"(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?![ \w])")
_GAP_IN_KEY = 160  # room for line numbers, a file name or the headers of an encrypted key


class Secrecy(Enum):
    PASSWORD = auto()  # may be any word
    TOKEN = auto()  # is long or has digits


@lru_cache(maxsize=2048)
def secrecy_of(name: str) -> Secrecy | None:
    """What kind of credential a variable, flag or field of this name holds, if any."""
    lowered = name.lower()
    if _PASSWORD_NAME.search(lowered) or name == "Pwd":
        return Secrecy.PASSWORD
    if _TOKEN_NAME.search(lowered) or _KEY_VARIABLE.search(name):
        return Secrecy.TOKEN
    return None


def is_secret(secrecy: Secrecy, literal: str) -> bool:
    """Whether a literal value under a secret name is a credential, and no placeholder or plain word."""
    if _PLACEHOLDER.match(literal):
        return False
    if secrecy is Secrecy.PASSWORD:
        return len(literal) >= 3
    if " " in literal or "://" in literal:
        return False
    return len(literal) >= 16 or (len(literal) >= 6 and bool(_DIGIT.search(literal)))


def find(text: str) -> list[Span]:
    """Where the credentials are. The spans are in no order and may overlap."""
    raw = text.encode("ascii", "replace")
    lowered = raw.lower()
    spans: list[Span] = []
    masked = raw.translate(_WORD_MASK)
    if _LONG_WORD in masked:
        for start, end in runs(masked, _LONG_WORD):
            spans += (match.span() for match in _SHAPES.finditer(raw, start, end))
    if b" " not in raw and b":" not in raw and b"=" not in raw:
        return spans
    for word, pattern in _IN_CONTEXT:
        if word in lowered:
            found = (match.span(1) for match in pattern.finditer(lowered))
            spans += (span for span in found if not _PLACEHOLDER.match(text, *span))
    for word, pattern in _ASSIGNMENTS:
        if word in lowered:
            spans += _assigned(text, raw, pattern.finditer(lowered))
    if b"PRIVATE KEY" in raw:
        spans += _private_keys(raw)
    return spans


def _assigned(text: str, raw: bytes, assignments: Iterator[re.Match[bytes]]) -> Iterator[Span]:
    read_to = 0
    for assignment in assignments:
        if assignment.start() < read_to:
            continue
        name_end = assignment.start("close" if assignment["close"] else "sign")
        before = raw[max(name_end - 48, 0) : name_end]
        name = before[len(before.rstrip(_NAME_CHARACTERS)) :].decode()
        sign = assignment["sign"]
        if sign == b" " and not name.startswith("--"):
            continue
        secrecy = secrecy_of(name)
        value = secrecy and _VALUE.match(raw, assignment.end())
        if not secrecy or not value:
            continue
        start, end = value.span(value.lastindex or 0)
        literal = text[start:end]
        if is_secret(secrecy, literal) and _is_literal(value, name, sign):
            read_to = end
            yield start, end
        elif end - start > 256:
            read_to = end  # or a long value would be read again for each name inside it


def _is_literal(value: re.Match[bytes], name: str, sign: bytes) -> bool:
    """Tells `TOKEN=abc` and `password: hunter2` from `token = make_token()` and `password: str`."""
    if value["bare"] is None:
        # In `input("Password: ") + "x"`, what stands between the quotes is code.
        return value[value.lastindex or 0][:1] not in b"),; +"
    bare = value["bare"].decode()
    following = value.string[value.end() : value.end() + 1]
    if following in (b"(", b"[", b"<", b"{") or bare.startswith("-"):
        return False
    if name.startswith("--") or (sign == b"=" and name.isupper()):
        return sign != b" " or not bare.isupper() or bool(_DIGIT.search(bare))
    if _CODE.fullmatch(bare):
        return False
    if sign == b"=" and following not in (b",", b")") and secrecy_of(bare) is None:
        return True
    return len(bare) >= 6 and bool(_DIGIT.search(bare))


def _private_keys(raw: bytes) -> Iterator[Span]:
    """Also finds the part of a key that is left when a client has cut off its beginning or its end."""
    for opening, closing in pairwise([None, *_KEY_MARKER.finditer(raw), None]):
        start = opening.end() if opening else 0
        end = closing.start() if closing else len(raw)
        begun = opening is not None and opening[1] == b"BEGIN"
        ended = closing is not None and closing[1] == b"END"
        if not (begun or ended):
            continue
        blocks = _base64_blocks(raw, start, end)
        first = blocks[0] if blocks and begun and blocks[0][0] - start <= _GAP_IN_KEY else None
        last = blocks[-1] if blocks and ended and end - blocks[-1][1] <= _GAP_IN_KEY else None
        if first:
            rest = _LAST_KEY_LINE.match(raw, first[1], end)
            yield first[0], rest.end() if rest else first[1]
        if last:
            yield last[0], end


def _base64_blocks(raw: bytes, start: int, end: int) -> list[Span]:
    blocks: list[Span] = []
    for line in _KEY_LINE.finditer(raw, start, end):
        if blocks and line.start() - blocks[-1][1] <= _GAP_IN_KEY:
            blocks[-1] = blocks[-1][0], line.end()
        else:
            blocks.append(line.span())
    return blocks
