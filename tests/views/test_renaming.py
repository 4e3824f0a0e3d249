import pytest

from feed.domain.events import Kind
from feed.store.write import writer
from tests import recorded
from tests.events import at, event, prompt

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_persons_title_outlasts_the_clients_and_a_rebuild_until_it_is_withdrawn(client, set_clock):
    writer.record([prompt(0, "Fix the cart")])
    assert 'value="Fix the cart"' in client.get("/rename/s1").text
    assert client.post("/rename/s1", {"title": " <b>Cart</b>\nwork "}).url == "/sessions/s1"
    set_clock(200)
    writer.record([event(Kind.SESSION, 150, title="The client's name")])
    writer.rebuild("s1")
    assert (recorded.session().title, recorded.session().last_event_at) == ("<b>Cart</b> work", at(0))
    assert "<b>Cart</b>" not in client.get("/sessions/s1").text
    client.post("/rename/s1", {"title": ""})
    assert recorded.session().title == "The client's name"


@pytest.mark.parametrize(
    ("came_from", "back"),
    [
        ("http://testserver/review/s1?view=changes", "/review/s1"),
        ("http://testserver/sessions/s1", "/sessions/s1"),
        ("https://elsewhere.example/", "/sessions/s1"),
    ],
)
def test_the_forms_lead_back_to_the_page_that_opened_them(client, came_from, back):
    writer.record([prompt(0, "Fix the cart")])
    form = client.get("/rename/s1", headers={"Referer": came_from}).text
    assert f'href="{back}">Cancel' in form
    assert f'name="back" value="{back}"' in form
    assert client.post("/rename/s1", {"title": "Cart", "back": came_from}).url == back
    form = client.get("/delete/s1", headers={"Referer": came_from}).text
    assert f'href="{back}">Keep it' in form
    assert f'name="back" value="{back}"' in form  # for the page that a failed deletion shows


def test_an_unknown_session_cannot_be_renamed(client):
    assert client.post("/rename/nobody", {"title": "x"}).status_code == 404
