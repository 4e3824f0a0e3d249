"""Many rows fetched as one value of JSON.

The driver gives up the GIL for every row, and in a busy server may wait long to get it back.
"""

from feed.store import sql


def as_json(columns: str) -> str:
    """An aggregate: a list that holds a list of these columns for each row, in no particular order."""
    if sql.is_postgres():
        return f"json_agg(json_build_array({columns}))::text"
    return f"json_group_array(json_array({columns}))"
