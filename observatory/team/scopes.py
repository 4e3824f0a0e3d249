"""How a token is recognised, and what it may do."""

from enum import StrEnum

TOKEN_PREFIX = "obs_"


class TokenScope(StrEnum):
    INTAKE = "intake"
    READ = "read"
    GATEWAY = "gateway"
