"""The ways in: HTTP, the hook spool and log files."""
