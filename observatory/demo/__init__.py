"""Simulated agents."""
