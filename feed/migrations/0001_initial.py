import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="HistoryRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("files_done", models.BigIntegerField()),
                ("files_total", models.BigIntegerField()),
                ("bytes_done", models.BigIntegerField()),
                ("bytes_total", models.BigIntegerField()),
                ("at", models.BigIntegerField()),
            ],
            options={
                "db_table": "feed_history",
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                ("cause", models.TextField(primary_key=True, serialize=False)),
                ("attempts", models.IntegerField()),
                ("retry_at", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="PendingErasure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
            options={
                "db_table": "feed_pending_erasure",
            },
        ),
        migrations.CreateModel(
            name="PositionRow",
            fields=[
                ("path", models.TextField(primary_key=True, serialize=False)),
                ("version", models.TextField()),
                ("inode", models.TextField()),
                ("offset", models.BigIntegerField()),
                ("lines", models.BigIntegerField()),
                ("fingerprint", models.TextField()),
                ("format", models.TextField()),
                ("state", models.TextField()),
            ],
            options={
                "db_table": "feed_position",
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.BigIntegerField(default=0)),
                ("last_item", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="SessionAlias",
            fields=[
                ("alias", models.TextField(primary_key=True, serialize=False)),
                ("session_key", models.TextField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("session_key", models.TextField(primary_key=True, serialize=False)),
                ("until", models.BigIntegerField()),
                ("ignored_path", models.TextField(default="")),
                ("revision", models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="UnreadableRow",
            fields=[
                ("place", models.TextField(primary_key=True, serialize=False)),
                ("source", models.TextField()),
                ("cause", models.TextField()),
                ("at", models.BigIntegerField()),
                ("line", models.BigIntegerField(null=True)),
                ("count", models.BigIntegerField()),
            ],
            options={
                "db_table": "feed_unreadable",
            },
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("response_id", models.TextField(unique=True)),
                ("session_key", models.TextField(db_index=True)),
                ("source", models.TextField()),
                ("project", models.TextField()),
                ("model", models.TextField()),
                ("at", models.BigIntegerField()),
                ("input", models.BigIntegerField()),
                ("cache_read", models.BigIntegerField()),
                ("cache_write", models.BigIntegerField()),
                ("output", models.BigIntegerField()),
                ("cache_write_1h", models.BigIntegerField()),
                ("cost", models.BigIntegerField(null=True)),
                ("presumed", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="GatewayLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("session_key", models.TextField()),
                ("at", models.BigIntegerField(db_index=True)),
                ("fingerprint", models.TextField()),
                ("calls", models.TextField()),
            ],
            options={
                "indexes": [models.Index(fields=["key", "at"], name="gateway_link_latest")],
                "constraints": [
                    models.UniqueConstraint(fields=("key", "session_key"), name="gateway_link_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="HeardRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField()),
                ("channel", models.TextField()),
                ("at", models.BigIntegerField()),
            ],
            options={
                "db_table": "feed_heard",
                "constraints": [models.UniqueConstraint(fields=("source", "channel"), name="heard_source")],
            },
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(unique=True)),
                ("revision", models.BigIntegerField(db_index=True, default=0)),
                ("reset_revision", models.BigIntegerField(default=0)),
                ("source", models.TextField(default="")),
                ("title", models.TextField(default="")),
                ("cwd", models.TextField(default="")),
                ("project", models.TextField(default="")),
                ("branch", models.TextField(default="")),
                ("model", models.TextField(default="")),
                ("machine", models.TextField(default="")),
                ("person", models.TextField(default="")),
                ("claims", models.TextField(default="{}")),
                ("has_activity", models.BooleanField(default=False)),
                ("hooked", models.BooleanField(default=False)),
                ("started_at", models.BigIntegerField(default=0)),
                ("last_event_at", models.BigIntegerField(default=0)),
                ("state", models.TextField(default="finished")),
                ("state_since", models.BigIntegerField(default=0)),
                ("deadline", models.BigIntegerField(null=True)),
                ("wait_kind", models.TextField(default="")),
                ("wait_tool", models.TextField(default="")),
                ("wait_text", models.TextField(default="")),
                ("wait_item", models.BigIntegerField(null=True)),
                ("dismissed_at", models.BigIntegerField(default=0)),
                ("call_count", models.BigIntegerField(default=0)),
                ("failure_count", models.BigIntegerField(default=0)),
                ("last_chain", models.BigIntegerField(null=True)),
                ("model_ms", models.BigIntegerField(default=0)),
                ("tool_ms", models.BigIntegerField(default=0)),
                ("waiting_ms", models.BigIntegerField(default=0)),
                ("files_changed", models.BigIntegerField(default=0)),
                ("lines_added", models.BigIntegerField(default=0)),
                ("lines_removed", models.BigIntegerField(default=0)),
                ("test_result", models.TextField(default="")),
                ("test_item", models.BigIntegerField(null=True)),
                ("edited_after_tests", models.BooleanField(default=False)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("cache_read_tokens", models.BigIntegerField(default=0)),
                ("cache_write_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("cost", models.BigIntegerField(default=0)),
                ("priced_responses", models.BigIntegerField(default=0)),
                ("unpriced_responses", models.BigIntegerField(default=0)),
                ("context_tokens", models.BigIntegerField(null=True)),
                ("context_window", models.BigIntegerField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["last_event_at"], name="session_recent"),
                    models.Index(fields=["project"], name="session_project"),
                    models.Index(fields=["source"], name="session_source"),
                    models.Index(
                        condition=models.Q(("deadline__isnull", False)),
                        fields=["deadline"],
                        name="session_deadline",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("revision", models.BigIntegerField(default=0)),
                ("kind", models.TextField()),
                ("client_id", models.TextField()),
                ("agent_id", models.TextField(default="")),
                ("turn_id", models.TextField(default="")),
                ("at", models.BigIntegerField()),
                ("input", models.BigIntegerField(null=True)),
                ("output", models.BigIntegerField(null=True)),
                ("tool_name", models.TextField(default="")),
                ("tool_kind", models.TextField(default="")),
                ("argument", models.TextField(default="")),
                ("signature", models.BigIntegerField(null=True)),
                ("polls", models.BooleanField(default=False)),
                ("status", models.TextField(default="")),
                ("settled", models.BooleanField(default=True)),
                ("asked_at", models.BigIntegerField(null=True)),
                ("asks_about", models.BigIntegerField(null=True)),
                ("ran_at", models.BigIntegerField(null=True)),
                ("ended_at", models.BigIntegerField(null=True)),
                ("duration_ms", models.BigIntegerField(null=True)),
                ("timeout_ms", models.BigIntegerField(null=True)),
                ("error_line", models.TextField(default="")),
                ("note", models.TextField(default="")),
                ("lines_added", models.BigIntegerField(null=True)),
                ("lines_removed", models.BigIntegerField(null=True)),
                ("test_result", models.TextField(default="")),
                ("spawns", models.BooleanField(default=False)),
                ("chain", models.BigIntegerField(null=True)),
                ("position", models.IntegerField(default=0)),
                ("busy_until", models.BigIntegerField(null=True)),
                ("model_ms", models.BigIntegerField(default=0)),
                ("tool_ms", models.BigIntegerField(default=0)),
                ("waiting_ms", models.BigIntegerField(default=0)),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="items",
                        to="feed.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.TextField()),
                ("agent_id", models.TextField(default="")),
                ("message", models.TextField()),
                ("evidence", models.TextField()),
                ("at", models.BigIntegerField()),
                ("live", models.BooleanField(default=False)),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="feed.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EventRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.TextField()),
                ("at", models.BigIntegerField()),
                ("data", models.TextField()),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="feed.session",
                    ),
                ),
            ],
            options={
                "db_table": "feed_event",
            },
        ),
        migrations.CreateModel(
            name="Edit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("at", models.BigIntegerField()),
                ("added", models.BigIntegerField()),
                ("removed", models.BigIntegerField()),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="edits",
                        to="feed.item",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="edits",
                        to="feed.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Body",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.BigIntegerField()),
                ("data", models.BinaryField()),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="feed.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("revision", models.BigIntegerField(default=0)),
                ("type", models.TextField(default="")),
                ("title", models.TextField(default="")),
                ("spawned_by", models.TextField(default="")),
                ("background", models.BooleanField(default=False)),
                ("started_at", models.BigIntegerField(null=True)),
                ("ended_at", models.BigIntegerField(null=True)),
                ("running", models.BooleanField(default=False)),
                ("call_count", models.BigIntegerField(default=0)),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="agents",
                        to="feed.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SessionBucket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("span", models.IntegerField()),
                ("start", models.BigIntegerField()),
                ("responses", models.BigIntegerField()),
                ("unpriced", models.BigIntegerField()),
                ("input", models.BigIntegerField()),
                ("cache_read", models.BigIntegerField()),
                ("cache_write", models.BigIntegerField()),
                ("output", models.BigIntegerField()),
                ("cost", models.BigIntegerField()),
                ("session_key", models.TextField()),
            ],
            options={
                "db_table": "feed_session_bucket",
                "indexes": [
                    models.Index(
                        condition=models.Q(("span", 1073741824)),
                        fields=["span", "cost"],
                        name="session_bucket_cost",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("span", "start", "session_key"), name="session_bucket_key"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ToolBucket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("span", models.IntegerField()),
                ("start", models.BigIntegerField()),
                ("tool_name", models.TextField()),
                ("band", models.SmallIntegerField()),
                ("calls", models.BigIntegerField()),
                ("failures", models.BigIntegerField()),
                ("total_ms", models.BigIntegerField()),
            ],
            options={
                "db_table": "feed_tool_bucket",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("span", "start", "tool_name", "band"), name="tool_bucket_key"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="TotalBucket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("span", models.IntegerField()),
                ("start", models.BigIntegerField()),
                ("responses", models.BigIntegerField()),
                ("unpriced", models.BigIntegerField()),
                ("input", models.BigIntegerField()),
                ("cache_read", models.BigIntegerField()),
                ("cache_write", models.BigIntegerField()),
                ("output", models.BigIntegerField()),
                ("cost", models.BigIntegerField()),
            ],
            options={
                "db_table": "feed_total_bucket",
                "constraints": [models.UniqueConstraint(fields=("span", "start"), name="total_bucket_key")],
            },
        ),
        migrations.CreateModel(
            name="UsageBucket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("span", models.IntegerField()),
                ("start", models.BigIntegerField()),
                ("responses", models.BigIntegerField()),
                ("unpriced", models.BigIntegerField()),
                ("input", models.BigIntegerField()),
                ("cache_read", models.BigIntegerField()),
                ("cache_write", models.BigIntegerField()),
                ("output", models.BigIntegerField()),
                ("cost", models.BigIntegerField()),
                ("project", models.TextField()),
                ("model", models.TextField()),
            ],
            options={
                "db_table": "feed_usage_bucket",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("span", "start", "project", "model"), name="usage_bucket_key"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["session", "agent_id", "at", "key"], name="item_lane"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["session", "revision"], name="item_revision"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("settled", False)), fields=["session", "ended_at"], name="item_unsettled"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("kind", "call"), _negated=True),
                fields=["session", "kind", "at"],
                name="item_marker",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("test_result__gt", "")), fields=["session", "at"], name="item_test"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("session", "key"), name="item_key"),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(fields=("session", "kind", "agent_id"), name="finding_key"),
        ),
        migrations.AddIndex(
            model_name="eventrow",
            index=models.Index(fields=["session", "subject"], name="event_subject"),
        ),
        migrations.AddIndex(
            model_name="edit",
            index=models.Index(fields=["session", "at"], name="edit_time"),
        ),
        migrations.AddIndex(
            model_name="edit",
            index=models.Index(fields=["session", "path"], name="edit_path"),
        ),
        migrations.AddConstraint(
            model_name="body",
            constraint=models.UniqueConstraint(fields=("session", "digest"), name="body_digest"),
        ),
        migrations.AddIndex(
            model_name="agent",
            index=models.Index(fields=["session", "spawned_by"], name="agent_spawned_by"),
        ),
        migrations.AddIndex(
            model_name="agent",
            index=models.Index(
                condition=models.Q(("running", True)), fields=["session"], name="agent_running"
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("session", "key"), name="agent_key"),
        ),
    ]
