"""Shows the gateway's traffic in the feed."""
