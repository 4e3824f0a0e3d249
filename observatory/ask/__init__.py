"""A guarded tool-chain runner, and the page that answers questions with it."""
