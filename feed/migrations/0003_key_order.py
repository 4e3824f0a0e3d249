"""Items of one instant sort by key. PostgreSQL must do so by code point, as SQLite and Python do."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def sort_by_code_point(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute('ALTER TABLE feed_item ALTER COLUMN key TYPE text COLLATE "C"')


class Migration(migrations.Migration):
    dependencies = [("feed", "0002_search")]
    operations = [migrations.RunPython(sort_by_code_point, migrations.RunPython.noop)]
