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
_PART_MASK = run_mask(string.ascii_letters + string.digits + "-")
_LONG_PART = b"x" * 10
# These need no gap before them.
_UNMISTAKABLE = r"""
    sk-(?:ant|proj|svcacct)-[\w-]{13,}  gh[pousr]_[A-Za-z0-9]{20,}  github_pat_\w{20,}  glpat-[\w.-]{16,}
    xox[abeprs]-[\w-]{15,}  AIza[\w-]{30,}  GOCSPX-[\w-]{20,}  AGE-SECRET-KEY-\w{20,}
"""
_AT_WORD_START = r"""
    sk-(?=[\w-]{0,32}?[A-Za-z0-9]{16})[\w-]{17,}  sk_(?:live|test)_\w{12,}  rk_(?:live|test)_\w{12,}
    A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])  ya29\.[\w.-]{20,}  pypi-Ag[\w-]{30,}  xapp-\d-[\w-]{20,}
    hvs\.[\w-]{24,}  SG\.[\w-]{20,24}\.[\w-]{40,}  eyJ(?<![_-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
"""
_BEFORE_RANDOM_LETTERS = "whsec_ npm_ hf_ gsk_ r8_ sbp_ shpat_ ntn_ do[opr]_v1_ xai- pplx-"


def _at_word_start(shape: str) -> str:
    """The check follows the first letter, because a pattern that starts with a letter is searched faster."""
    return shape[0] + r"(?:(?<![A-Za-z0-9].)|(?<=\\[nrt].)|(?<=%[0-9A-F]{2}.))" + shape[1:]


_SHAPES = re.compile(
    "|".join(
        [
            *_UNMISTAKABLE.split(),
            *map(_at_word_start, _AT_WORD_START.split()),
            *(_at_word_start(prefix + "[A-Za-z0-9]{30,}") for prefix in _BEFORE_RANDOM_LETTERS.split()),
        ]
    ).encode()
)

# A word that must be in the lowered text, and patterns whose group is a credential.
_IN_CONTEXT = {
    "://": (
        rb"://(?=[^@]{1,256}+@)"  # quick to refuse the usual URL
        rb"""[^\s/:@"'<>]{0,128}+:(?!\d+[/?#,)])([^\s"'<>]{1,128}?)@(?!sha256:|[^\s@"':,]{0,64}(?<!/)@)""",
        rb"://([a-z0-9]{32,128}+)@",
        rb"://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
        rb"=(?:(?<=[?&](?:key|sig)=)|(?<=-signature=))([\w%+/-]{20,})",
    ),
    "bearer": (rb"bearer {1,4}((?=[\w.~+/-]{0,64}\d)[\w.~+/-]{8,}=*|[a-z]{20,})",),
    "authoriz": (
        rb"""authorization\\?["']?\]?[ :=,]{1,4}\\?["']?"""
        rb"(?:bearer|basic|token|bot|apikey) {1,4}([\w.~+/|:-]{6,}=*)",
    ),
    "cookie": (rb"""cookie\\?["']?: {0,4}\\?["']?([\w.-]{1,64}+=[^\r\n"'\\]{8,})""",),
    "curl ": (rb""" (?:-u ?|--user[ =])["']?[\w.@-]{1,64}+:(?!\d+\s)([^\s"']{3,})""",),
    "</pass": (rb"<pass(?:word|phrase)>([^<\s]{3,256}+)</pass",),
    "docker login": (rb"""docker login [^\n|;&]{0,120}?(?<= )-p +["']?([^\s"']{3,})""",),
    "sshpass": (rb"""sshpass -p ?["']?([^\s"']{3,})""",),
    "mysql": (rb"""mysql\w{0,8} [^\n|;&]{0,120}?(?<= )-p["']?([^\s"']{3,})""",),
}
_CONTEXTS = [(word, [re.compile(each) for each in patterns]) for word, patterns in _IN_CONTEXT.items()]

_NAME_ENDS = ("pass", "pwd", "secret", "token", "key", "auth", "credential")
_ASSIGNMENTS = [
    (
        word,
        re.compile(
            word.encode()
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

_VARIABLE_VALUE = re.compile(rb"""(?!["'\\])([^\s"'`]{1,512}+)(?<![,;)\]}])(?=[\r\n]|\Z)""")

_PASSWORD_NAME = re.compile(r"(?:password|passwd|passphrase|[_-]pass|[_-]pwd)$")
_TOKEN_NAME = re.compile(
    r"(?:secret|credentials?|authorization|cookie|(?:^|[_-])auth|key_base"
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)token"
    r"|(?:api|access|private|secret|signing|encryption|auth|license|master|account|subscription)[_-]?key)$"
)
_KEY_VARIABLE = re.compile(r"(?<!PUBLIC)(?<!CACHE)(?<!IDEMPOTENCY)_KEY$")
_PLACEHOLDER = re.compile(r"\$[{(]|\$[A-Za-z_]+\d?$|\$[A-Z_\d]+$|[{<]|%[s(]|%\w+%$|\[redacted\]|\[…|[*x.…]+$")
# What a secret name often holds in code: a keyword, a label, a variable's name, a path or a colour.
_ORDINARY_VALUE = re.compile(
    r"(?i:true|false|none|null|nil|undefined|string|required|optional|include|same-origin|omit)$"
    r"|(?i:(?:new|old|current|confirm)?[ _-]?pass(?:word|wd):?)$"
    r"|[A-Z]+(?:_[A-Z]+)+$|~?\.{0,2}/[a-z._-]+(?:/|$)|#[0-9a-fA-F]{6}$"
)
_RANDOM_RUN = re.compile(r"(?=[A-Za-z]{0,32}\d)[A-Za-z0-9+/]{16}")
_CODE = re.compile(r"[A-Za-z_]\w{0,30}(?:\??\.[A-Za-z_]\w{0,30})+!?|[a-z]+\d{0,3}(?:_[a-z]+\d{0,3})+")
_DIGIT = re.compile(r"\d")

_KEY_MARKER = re.compile(rb"-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = re.compile(rb"[A-Za-z0-9+/=]{24,}")
_LAST_KEY_LINE = re.compile(rb"(?:\r?\n|\\n)(?: *+\d++[\t?])?[A-Za-z0-9+/=]++(?![ \w])")
_GAP_IN_KEY = 160  # room for line numbers, a file name or the headers of an encrypted key


class Secrecy(Enum):
    PASSWORD = auto()  # may be any word
    TOKEN = auto()  # is long or has digits
    KEY = auto()  # may be a key into a table, unless it looks random


@lru_cache(maxsize=2048)
def secrecy_of(name: str) -> Secrecy | None:
    """What kind of credential a variable, flag or field of this name holds, if any."""
    lowered = name.lower()
    if _PASSWORD_NAME.search(lowered) or name == "Pwd":
        return Secrecy.PASSWORD
    if _TOKEN_NAME.search(lowered):
        return Secrecy.TOKEN
    return Secrecy.KEY if _KEY_VARIABLE.search(name) else None


def is_secret(secrecy: Secrecy, literal: str) -> bool:
    """Whether a literal value under a secret name is a credential, and no placeholder or plain word."""
    if _PLACEHOLDER.match(literal) or _ORDINARY_VALUE.match(literal):
        return False
    if secrecy is Secrecy.KEY:
        return bool(_RANDOM_RUN.search(literal))
    if secrecy is Secrecy.PASSWORD:
        return len(literal) >= 3
    if " " in literal or "://" in literal:
        return False
    return len(literal) >= 16 or (len(literal) >= 6 and bool(_DIGIT.search(literal)))


def find(text: str) -> list[Span]:
    """Where the credentials are. The spans are in no order and may overlap."""
    raw = text.encode("ascii", "replace")
    spans: list[Span] = []
    masked = raw.translate(_WORD_MASK)
    if masked.find(_LONG_WORD) >= 0:
        spans += _shaped(raw, masked)
    if " " not in text and ":" not in text and "=" not in text and "<" not in text:
        return spans
    lowered = raw.lower()
    searched = lowered.decode()  # `in` is quicker on a short str than on bytes
    for word, patterns in _CONTEXTS:
        if word in searched:
            found = (match.span(1) for pattern in patterns for match in pattern.finditer(lowered))
            spans += (span for span in found if not _PLACEHOLDER.match(text, *span))
    for word, pattern in _ASSIGNMENTS:
        if word in searched:
            spans += _assigned(text, raw, pattern.finditer(lowered))
    if "PRIVATE KEY" in text:
        spans += _private_keys(raw)
    return spans


def _shaped(raw: bytes, masked: bytes) -> Iterator[Span]:
    unbroken = raw.translate(_PART_MASK)
    for start, end in runs(masked, _LONG_WORD):
        # Most long words are names in code, made of short parts.
        if unbroken.find(_LONG_PART, start, end) >= 0:
            for match in _SHAPES.finditer(raw, start, end):
                yield match.span()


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
        secrecy = secrecy_of("api_key" if before.lower().endswith(b"api key") else name)
        if not secrecy:
            continue
        # A line of a .env file has no quotes, whatever signs its value holds.
        whole_line = sign == b"=" and name.isupper() and _VARIABLE_VALUE.match(raw, assignment.end())
        value = whole_line or _VALUE.match(raw, assignment.end())
        if not value:
            continue
        start, end = value.span(value.lastindex or 0)
        literal = text[start:end]
        if is_secret(secrecy, literal) and (whole_line or _is_literal(value, name, sign)):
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
    if name.isupper() and sign.startswith(b":") and following in (b"\r", b"\n", b""):
        return not bare.istitle() and bare not in ("str", "bytes", "SecretStr")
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
