"""Login, tokens and the forwarder."""
