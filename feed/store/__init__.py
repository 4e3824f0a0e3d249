"""The write path, the projections and the queries."""
