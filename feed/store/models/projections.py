"""What the writer derives from events. Times are microseconds, as in `feed.domain.clock`."""

from django.db import models
from django.db.models import Q

from feed.domain.verdict import Verdict, verdict_of
from feed.store.models.columns import owner


class Session(models.Model):
    key = models.TextField(unique=True)  # the client's session id
    revision = models.BigIntegerField(default=0, db_index=True)  # of the last change to it or its parts
    reset_revision = models.BigIntegerField(default=0)  # items went away then: a page must load it afresh

    stored_format = models.IntegerField(default=1, db_index=True)  # whose rules filed and projected it

    source = models.TextField(default="")
    title = models.TextField(default="")
    cwd = models.TextField(default="")  # the first one seen
    repository = models.TextField(default="")  # the main checkout's folder
    remote = models.TextField(default="")
    worktree = models.TextField(default="")
    project = models.TextField(default="")  # the repository's name; "job/api" where there are two "api"s
    branch = models.TextField(default="")
    model = models.TextField(default="")
    machine = models.TextField(default="")
    person = models.TextField(default="")
    claims = models.TextField(default="{}")  # JSON: the writer's notes, such as each fact's best evidence
    has_activity = models.BooleanField(default=False)  # false while only facts about it are known
    hooked = models.BooleanField(default=False)  # a hook has reported, so permission prompts are seen
    pid = models.IntegerField(default=0)  # of its client while that is known to run, on `machine`
    tty = models.TextField(default="")
    tmux = models.TextField(default="")
    has_copies = models.BooleanField(default=False)  # see `write.copies`
    started_at = models.BigIntegerField(default=0)
    last_event_at = models.BigIntegerField(default=0)

    state = models.TextField(default="finished")  # a `feed.domain.state.State`
    state_since = models.BigIntegerField(default=0)
    deadline = models.BigIntegerField(null=True)  # when the clock alone changes the state
    wait_kind = models.TextField(default="")  # a `feed.domain.state.WaitKind`; it outlasts a dismissal
    wait_tool = models.TextField(default="")
    wait_text = models.TextField(default="")  # the command to approve, the question or the error
    wait_item = models.BigIntegerField(null=True)  # the item to link to
    wait_request = models.BigIntegerField(null=True)  # the permission request, with the input as it was asked
    dismissed_at = models.BigIntegerField(default=0)  # a record, not a projection: earlier waits are over
    reply_item = models.BigIntegerField(null=True)  # the message that ended the last turn; null in mid-turn
    reply_gist = models.TextField(default="")
    question = models.TextField(default="")  # what that message asks, until it is dismissed

    call_count = models.BigIntegerField(default=0)
    failure_count = models.BigIntegerField(default=0)
    last_chain = models.BigIntegerField(null=True)  # `Item.chain` of the latest call outside a spawning one
    model_ms = models.BigIntegerField(default=0)
    tool_ms = models.BigIntegerField(default=0)
    waiting_ms = models.BigIntegerField(default=0)

    files_changed = models.BigIntegerField(default=0)
    lines_added = models.BigIntegerField(default=0)
    lines_removed = models.BigIntegerField(default=0)
    writing_calls = models.BigIntegerField(default=0)  # also those whose files are not known
    test_item = models.BigIntegerField(null=True)  # the run that decides the verdict
    test_result = models.TextField(default="")  # its `TestResult`; empty if none ran
    test_partial = models.BooleanField(default=False)
    edited_after_tests = models.BooleanField(default=False)
    commit_count = models.BigIntegerField(default=0)
    push_count = models.BigIntegerField(default=0)
    pull_request_count = models.BigIntegerField(default=0)
    risky_calls = models.BigIntegerField(default=0)

    input_tokens = models.BigIntegerField(default=0)
    cache_read_tokens = models.BigIntegerField(default=0)
    cache_write_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    cost = models.BigIntegerField(default=0)  # billionths of a dollar, for the priced responses
    priced_responses = models.BigIntegerField(default=0)
    unpriced_responses = models.BigIntegerField(default=0)
    context_tokens = models.BigIntegerField(null=True)  # what the main agent's last request held
    context_window = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["last_event_at"], name="session_recent"),
            models.Index(fields=["project"], name="session_project"),
            models.Index(fields=["repository", "remote", "project"], name="session_repository"),
            models.Index(fields=["cwd"], name="session_copies", condition=Q(has_copies=True)),
            models.Index(fields=["source"], name="session_source"),
            models.Index(fields=["deadline"], name="session_deadline", condition=Q(deadline__isnull=False)),
        ]

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens + self.output_tokens

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.test_result, self.edited_after_tests)


class Agent(models.Model):
    """A subagent. The main agent has no row."""

    session = owner("feed.Session", related_name="agents")
    key = models.TextField()  # the client's agent id, as in `Item.agent_id`
    revision = models.BigIntegerField(default=0)
    type = models.TextField(default="")
    title = models.TextField(default="")
    spawned_by = models.TextField(default="")  # `Item.client_id` of a call
    background = models.BooleanField(default=False)
    started_at = models.BigIntegerField(null=True)  # null until it has done something
    ended_at = models.BigIntegerField(null=True)
    running = models.BooleanField(default=False)
    call_count = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "key"], name="agent_key")]
        indexes = [
            models.Index(fields=["session", "spawned_by"], name="agent_spawned_by"),
            models.Index(fields=["session"], name="agent_running", condition=Q(running=True)),
        ]


class Item(models.Model):
    """A call, prompt, message or marker. One agent's items, by `at` and then `key`, are its lane."""

    session = owner("feed.Session", related_name="items")
    key = models.TextField()  # `feed.domain.items.item_key`
    revision = models.BigIntegerField(default=0)
    kind = models.TextField()  # a `feed.domain.items.ItemKind`
    client_id = models.TextField()
    agent_id = models.TextField(default="")
    turn_id = models.TextField(default="")
    at = models.BigIntegerField()

    # Digests of bodies. The text of a prompt, message, notice or error is its `output`.
    input = models.BigIntegerField(null=True)
    output = models.BigIntegerField(null=True)
    patch = models.BigIntegerField(null=True)  # as in `Event`

    tool_name = models.TextField(default="")
    tool_kind = models.TextField(default="")  # a `feed.domain.tools.ToolKind`
    argument = models.TextField(default="")  # the path, command, pattern or URL that tells the call
    cwd = models.TextField(default="")  # of a call or a permission request: the agent's folder at the time
    signature = models.BigIntegerField(null=True)  # equal for calls with the same name and canonical input
    polls = models.BooleanField(default=False)  # it waits for a job, so repeating it is no loop
    status = models.TextField(default="")
    settled = models.BooleanField(default=True)  # false while the end of its turn may still decide it
    asked_at = models.BigIntegerField(null=True)  # when a person was asked to allow it
    asks_about = models.BigIntegerField(null=True)  # of a permission request: the id of its call's row
    ran_at = models.BigIntegerField(null=True)  # of a permission request: its own stated answer
    ended_at = models.BigIntegerField(null=True)  # of a permission request: when it was answered
    duration_ms = models.BigIntegerField(null=True)
    timeout_ms = models.BigIntegerField(null=True)
    error_line = models.TextField(default="")
    note = models.TextField(default="")
    lines_added = models.BigIntegerField(null=True)
    lines_removed = models.BigIntegerField(null=True)

    # What the call did. See `feed.domain.commands.effects`.
    result = models.BigIntegerField(null=True)  # equal for the same call with the same result, timings aside
    change = models.IntegerField(default=0)  # a `ChangeLevel`
    code_edited_at = models.BigIntegerField(null=True)  # just after `at` where it edited after its own tests
    test_result = models.TextField(default="")
    test_partial = models.BooleanField(default=False)
    test_scope = models.TextField(default="")  # JSON: a `RunScope`
    has_outcomes = models.BooleanField(default=False)
    risk = models.TextField(default="")  # the reasons of its risky steps, such as "force push"
    risky_step = models.TextField(default="")  # the first of them, shortened

    # Carried along the lane, so that no change recounts it. See `feed.domain.lanes`.
    spawns = models.BooleanField(default=False)  # a subagent's block: in no chain, and ends the one before
    chain = models.BigIntegerField(null=True)  # the id of the chain's first call
    position = models.IntegerField(default=0)  # in the chain, from 1
    busy_until = models.BigIntegerField(null=True)
    model_ms = models.BigIntegerField(default=0)
    tool_ms = models.BigIntegerField(default=0)
    waiting_ms = models.BigIntegerField(default=0)

    # How the search index worded it, which must be known to take it out again. Format 1 has no notices.
    index_format = models.SmallIntegerField(default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "key"], name="item_key")]
        indexes = [
            models.Index(fields=["session", "agent_id", "at", "key"], name="item_lane"),
            models.Index(fields=["session", "revision"], name="item_revision"),
            models.Index(fields=["session", "ended_at"], name="item_unsettled", condition=Q(settled=False)),
            models.Index(fields=["session", "kind", "at"], name="item_marker", condition=~Q(kind="call")),
            models.Index(fields=["session", "at"], name="item_test", condition=Q(test_result__gt="")),
            models.Index(fields=["session", "at"], name="item_risk", condition=Q(risk__gt="")),
            models.Index(
                fields=["session", "code_edited_at"],
                name="item_code",
                condition=Q(code_edited_at__isnull=False),
            ),
            models.Index(fields=["asked_at"], name="item_asked", condition=Q(asked_at__isnull=False)),
        ]


class Edit(models.Model):
    """One file that one successful call changed."""

    session = owner("feed.Session", related_name="edits")
    item = owner("feed.Item", related_name="edits")
    path = models.TextField()  # absolute where the working folder is known
    at = models.BigIntegerField()
    added = models.BigIntegerField()
    removed = models.BigIntegerField()
    skips = models.BigIntegerField(default=0)  # markers that switch a test off: added, less removed
    agent_id = models.TextField(default="")
    file = models.BigIntegerField(null=True)  # a digest of `paths.identity`
    shared = models.BooleanField(default=False)  # the file's last or next edit is another agent's

    class Meta:
        indexes = [
            models.Index(fields=["session", "at"], name="edit_time"),
            models.Index(fields=["session", "path"], name="edit_path"),
            models.Index(fields=["file", "at"], name="edit_file"),
            models.Index(fields=["session", "at"], name="edit_shared", condition=Q(shared=True)),
            models.Index(fields=["session"], name="edit_skips", condition=~Q(skips=0)),
        ]


class Outcome(models.Model):
    """A commit, a push or a pull request, as in `feed.domain.commands.outcomes`."""

    session = owner("feed.Session", related_name="+")
    item = owner("feed.Item", related_name="+", null=True)  # null where only the client names it
    at = models.BigIntegerField()
    kind = models.TextField()
    name = models.TextField(default="")
    subject = models.TextField(default="")

    class Meta:
        indexes = [models.Index(fields=["session", "item"], name="outcome_item")]


class Finding(models.Model):
    """A loop. The other findings are worked out when read: see `feed.store.read.findings`."""

    session = owner("feed.Session", related_name="+")
    kind = models.TextField()  # a `feed.domain.findings.FindingKind`
    agent_id = models.TextField(default="")
    message = models.TextField()  # a command or a path in it stands between backticks
    evidence = models.TextField()  # JSON: the ids of the calls that prove it
    at = models.BigIntegerField()  # when it first held
    live = models.BooleanField(default=False)  # a loop that its agent has not left

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "kind", "agent_id"], name="finding_key")]
