import sqlite3
from contextlib import closing

import pytest

from iwf.api.connection import DEFAULT_JQL
from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.services.jira import JiraStandIn
from tests.support.services.server import HANG_UP, Response


@pytest.fixture
def jira(own_iwf):
    with JiraStandIn() as jira:
        for number in range(1, 4):
            jira.add(f"A-{number}", f"Issue {number}", "Café ``` text" * (number == 2), "Blocker")
        jira.connect(own_iwf)
        own_iwf.client.ticket.sync()
        yield jira


def test_marks_survive_and_only_a_whole_sync_drops_tickets(own_iwf, jira, repo):
    tickets = own_iwf.client.ticket
    assert jira.requests[0].json["jql"] == DEFAULT_JQL
    assert [ticket.key for ticket in tickets.list(search="CAFÉ issue")] == ["A-2"]
    tickets.mark("a-1", "ignored")
    task = tickets.convert("A-2", workspace=repo.path, command="true")
    assert (task.priority, "````\nIssue 2" in own_iwf.task.show(task.id).prompt) == (2, True)
    with pytest.raises(Refusal, match=task.id):
        tickets.convert("A-2", workspace=repo.path)
    jira.issues.clear()
    for fault in (Response(b"<html>"), Response({"total": 3, "issues": []}), Response({}, 500)):
        jira.faults["POST /search"] = fault
        with pytest.raises(Refusal):
            tickets.sync()
        assert [ticket.mark for ticket in tickets.list()] == ["ignored", "converted", "new"]
    jira.faults.clear()
    tickets.sync()
    assert [ticket.mark for ticket in tickets.list()] == ["ignored", "converted"]


def test_a_ticket_and_its_task_are_stored_together_or_not_at_all(own_iwf, jira, repo):
    with closing(sqlite3.connect(own_iwf.home / "iwf.db", isolation_level=None)) as database:
        database.execute("CREATE TRIGGER bad BEFORE UPDATE ON ticket BEGIN DELETE FROM gone; END")
        with pytest.raises(Refusal):
            own_iwf.client.ticket.convert("A-2", workspace=repo.path, command="true", start=True)
        database.execute("DROP TRIGGER bad")
    assert own_iwf.task.list() == []
    task = own_iwf.client.ticket.convert("A-2", workspace=repo.path, command="true")
    assert own_iwf.client.ticket.show("A-2").ticket.task_id == task.id


@pytest.mark.parametrize(("count", "more"), [(500, False), (620, True)])
def test_at_most_500_are_taken(own_iwf, jira, count, more):
    for number in range(4, count + 1):
        jira.add(f"A-{number}", "More")
    assert own_iwf.client.ticket.sync()[0].more is more
    assert [ticket.key for ticket in own_iwf.client.ticket.list()] == list(jira.issues)[:500]


def test_a_retried_comment_is_made_once(own_iwf, jira):
    tickets = own_iwf.client.ticket
    for text in ("One", "Two"):
        tickets.comment("A-1", text)
    jira.faults["POST /comment"] = lambda _: HANG_UP
    with pytest.raises(Refusal):
        tickets.comment("A-1", "Three")
    assert [c.body for c in tickets.comment("A-1", "Three").comments] == ["One", "Two", "Three"]


def test_a_ticket_moves_by_hand_and_with_its_task(own_iwf, jira, repo):
    tickets = own_iwf.client.ticket
    assert tickets.move("A-1", "done").ticket.status == "Done"
    with pytest.raises(Refusal, match="It can move to: To Do, In Progress"):
        tickets.move("A-1", "Nowhere")
    own_iwf.client.connection.set("jira", on_start="In Progress", on_merge="Done")
    task = tickets.convert("A-2", workspace=repo.path, command="true", start=True)
    eventually(lambda: jira.status("A-2") == "In Progress")
    jira.faults["POST /transitions"] = Response({}, 503)
    own_iwf.task.merge(own_iwf.wait(task, "awaiting_review").id)
    eventually(lambda: "503" in (tickets.show("A-2").ticket.problem or ""))
    own_iwf.kill()
    jira.faults.clear()
    own_iwf.start()
    eventually(lambda: jira.status("A-2") == "Done")
