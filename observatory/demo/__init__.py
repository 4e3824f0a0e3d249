"""Simulated agents, for `observatory demo`."""
