"""The rules, free of Django and of any client's format."""
