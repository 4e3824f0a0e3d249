"""Whose sessions are whose, on a team's server."""

from typing import NamedTuple, Protocol

from django.db.models import Count, Max, QuerySet

from feed.store.models import Session


class Owned(Protocol):
    @property
    def person(self) -> str: ...
    @property
    def machine(self) -> str: ...


class Whose(NamedTuple):
    """Narrows the Live page to a person, a machine or both. An empty field lets every session through."""

    person: str = ""
    machine: str = ""

    def includes(self, session: Owned) -> bool:
        return self.person in ("", session.person) and self.machine in ("", session.machine)

    def among(self, sessions: QuerySet[Session]) -> QuerySet[Session]:
        return sessions.filter(**{name: value for name, value in self._asdict().items() if value})


EVERYONES = Whose()


class ForwardingMachine(NamedTuple):
    person: str
    machine: str
    sessions: int
    last_event_at: int


def forwarders() -> list[ForwardingMachine]:
    """Returns each machine that has sent sessions, the latest active first."""
    machines = Session.objects.exclude(machine="").values_list("person", "machine")
    summed = machines.annotate(sessions=Count("pk"), last=Max("last_event_at")).order_by("-last")
    return [ForwardingMachine(*row) for row in summed]
