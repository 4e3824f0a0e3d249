"""Hook installation for each client, and the checks that it works."""
