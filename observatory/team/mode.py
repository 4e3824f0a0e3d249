"""Whether this process has authentication. It is decided before Django's settings load."""

from urllib.parse import urlsplit

from observatory import environment

_DEFAULT_PORTS = {"http": 80, "https": 443}

_required = False


def require_authentication() -> None:
    global _required
    _required = True


def has_authentication() -> bool:
    return _required or bool(public_url())


def public_url() -> str:
    """As a browser writes it in an Origin header, or empty."""
    if not (value := environment.url("OBSERVATORY_PUBLIC_URL")):
        return ""
    parts = urlsplit(value)
    if parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc or not value.isascii():
        problem = "must be a scheme and an ASCII host name alone, such as https://observatory.example.com"
        raise environment.BadSetting("OBSERVATORY_PUBLIC_URL", problem)
    host = parts.netloc.lower().removesuffix(f":{_DEFAULT_PORTS[parts.scheme]}")
    return f"{parts.scheme}://{host}"


def public_host() -> str:
    """As in a Host header, but without the port."""
    host = urlsplit(public_url()).hostname or ""
    return f"[{host}]" if ":" in host else host
