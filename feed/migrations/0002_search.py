"""The full-text index, which each database does its own way. See `feed.store.search_index`."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE feed_search USING fts5"
        "(text, files, tags, content='', columnsize=0, tokenize='ascii')",
        # Each commit adds a small segment. Merging eight at a time, not four, rewrites each word less often.
        "INSERT INTO feed_search (feed_search, rank) VALUES ('automerge', 8)",
        "CREATE VIRTUAL TABLE feed_search_words USING fts5vocab(feed_search, instance)",
    ],
    "postgresql": [
        "CREATE TABLE feed_search (place bigint PRIMARY KEY, item_id bigint NOT NULL,"
        " lexemes tsvector NOT NULL, text text NOT NULL, files text NOT NULL)",
        "CREATE INDEX search_lexemes ON feed_search USING gin (lexemes)",
    ],
}


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE IF EXISTS feed_search_words")
    editor.execute("DROP TABLE feed_search")


class Migration(migrations.Migration):
    dependencies = [("feed", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
