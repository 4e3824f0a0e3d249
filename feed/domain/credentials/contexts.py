"""Credentials that have a fixed place in a URL, a header, a command, a call or a statement."""

import re
from collections.abc import Iterator

from feed.domain.credentials.masks import Span
from feed.domain.credentials.values import is_placeholder

_ARGUMENT = r"""["']?([^\s"']{3,})"""
_SAME_COMMAND = r"[^\n|;&]{0,120}?(?<= )"
_USER_AND_PASSWORD = (
    r"""\(\s{0,80}+[^\s,()]{1,128}+,\s{0,80}+\\?["']([^\s"'\\]{3,128}+)\\?["'],?\s{0,80}+\)"""
)

# Under a word that the text must hold, patterns for the lowered text. The group is the credential.
_PATTERNS = {
    "://": {
        "password in a URL": (
            r"://(?=[^@]{1,256}+@)"  # quick to refuse the usual URL
            r"""[^\s/:@"'<>]{0,128}+(?:@[\w.-]{1,128}+)?+"""  # the user, who may be a mail address
            r""":(?!\d+[/?#,)])([^\s"'<>]{1,128}?)@(?!sha256:|[^\s@"':,]{0,64}(?<!/)@)"""
        ),
        "token as a URL's user": r"://([a-z0-9]{32,128}+)@",
        "webhook": r"://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
        "signed URL": r"=(?:(?<=[?&](?:key|sig)=)|(?<=-signature=))([\w%+/-]{20,})",
    },
    "bearer": {"bearer token": r"bearer {1,4}((?=[\w.~+/-]{0,64}\d)[\w.~+/-]{8,}=*|[a-z]{20,})"},
    "authorization": {
        "Authorization header": (
            r"""authorization\\?["']?\]?[ :=,]{1,4}\\?["']?"""
            r"(?:bearer|basic|token|bot|apikey) {1,4}([\w.~+/|:-]{6,}=*)"
        )
    },
    "auth": {
        "user and password, as a pair": (
            rf"auth(?: ?= ?|(?<=basicauth)|(?<=basic_auth)|(?<=digestauth)){_USER_AND_PASSWORD}"
        )
    },
    ".login(": {"a call that logs in": rf"\.login{_USER_AND_PASSWORD}"},
    "credential": {
        "user and password, to a class": (
            r"credential(?:(?<=networkcredential)|(?<=plaincredential)|(?<=passwordcredential))"
            rf"s?{_USER_AND_PASSWORD}"
        )
    },
    "cookie": {"Cookie header": r"""cookie\\?["']?: {0,4}\\?["']?([\w.-]{1,64}+=[^\r\n"'\\]{8,})"""},
    "identified ": {
        "SQL, quoted": r"""identified (?:with \w{1,40} )?by \\?["']([^\n"'\\]{3,128}+)\\?["']""",
        "SQL, bare": r"identified by ((?=[a-z_]{0,64}\d)[\w#$]{6,64}+);",
    },
    "curl ": {"curl -u": r""" (?:-u ?|--user[ =])["']?[\w.@+-]{1,64}+:(?!\d+\s)([^\s"']{3,})"""},
    "docker login": {"docker login -p": rf"docker login {_SAME_COMMAND}-p +{_ARGUMENT}"},
    "sshpass -p": {"sshpass -p": rf"sshpass -p ?{_ARGUMENT}"},
    "redis-cli ": {"redis-cli -a": rf"redis-cli {_SAME_COMMAND}-a +{_ARGUMENT}"},
    "mysql": {
        "mysql -p": (
            r"mysql(?:(?<!/mysql)|(?<=bin/mysql))"  # the program, not a folder
            rf"\w{{0,8}} {_SAME_COMMAND}-p"
            r"(?!(?:rint[0f]?|rune|ath|erm|\d{4,5}(?::\d+)?)(?!\S))"  # an option of `find`, or a port
            rf"{_ARGUMENT}"
        )
    },
}
WORDS = {
    word: [re.compile(pattern.encode()) for pattern in patterns.values()]
    for word, patterns in _PATTERNS.items()
}


def find(word: str, text: str, lowered: bytes) -> Iterator[Span]:
    for pattern in WORDS[word]:
        for match in pattern.finditer(lowered):
            start, end = match.span(1)
            if not is_placeholder(text[start:end]):
                yield start, end
