"""Claude Code: its hooks and its transcripts. Its telemetry is read in `feed.sources.otlp`."""

SOURCE = "claude-code"
