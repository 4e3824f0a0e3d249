"""`observatory forward`: this machine's spool and log files, sent to a team's server."""
