"""Answers questions about recorded agents. The names here are the chain runner: see docs/ask.md."""

from observatory.ask.registry import Result, Tool
from observatory.ask.runner import Answer, Runner, Step

__all__ = ["Answer", "Result", "Runner", "Step", "Tool"]
