"""A session's id as one segment of a URL's path.

Clients drop the segments `.` and `..` however they are encoded, so those ids take a `~` after them.
So does such an id that already ends in tildes, which keeps every id apart from every other.
"""

import re
from urllib.parse import quote

_DOTS = re.compile(r"\.\.?~*")


def segment(session_key: str) -> str:
    return f"{session_key}~" if _DOTS.fullmatch(session_key) else quote(session_key, safe="")


def session_key(decoded_segment: str) -> str:
    return decoded_segment.removesuffix("~") if _DOTS.fullmatch(decoded_segment) else decoded_segment
