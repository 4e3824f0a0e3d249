"""What a token may do."""

from enum import StrEnum


class TokenScope(StrEnum):
    INTAKE = "intake"
    READ = "read"
    GATEWAY = "gateway"
