"""Claude Code: its hooks and its transcripts. Its telemetry is read in `feed.sources.otlp`."""

from feed.sources.claude_code.hooks import EVENTS, read_hook
from feed.sources.claude_code.subagent_meta import SUBAGENT_META
from feed.sources.claude_code.transcript import TRANSCRIPT

__all__ = ["EVENTS", "SUBAGENT_META", "TRANSCRIPT", "read_hook"]
