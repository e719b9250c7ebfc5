import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.json import encode
from playwright.sync_api import expect

from iwf.api.events import Question
from iwf.api.notifications import Notice
from iwf.api.task import State, Task
from iwf.errors import Refusal
from iwf.notifications.rule import brief, notice_for
from tests.support.devices import Device
from tests.support.instance import eventually
from tests.support.local_http import push_service

# Stands in for the operating system's notifications, and for a browser with no push service.
NO_PUSH = "PushManager.prototype.subscribe = async () => { throw new Error('No push service') }"
TITLES = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
    .map(({ title }) => title)"""


@pytest.fixture
def push(own_iwf):
    with push_service() as service:
        service.device = Device(own_iwf).id
        own_iwf.client.push.subscribe(service.device, service.endpoint, **service.keys)
        yield service


def all_sent(iwf, repo, push):
    """Everything that was pushed before a last task's failure, which shows that no more comes."""
    iwf.add(repo, title="The end", command="false")
    eventually(lambda: any(notice["title"] == "The end" for notice in push.received))
    return [(notice["kind"], notice["query"]) for notice in push.received[:-1]]


def test_a_question_and_an_end_make_two_pushes_through_a_restart(own_iwf, repo, push):
    iwf = own_iwf
    task = iwf.add(repo, "Please ask", runtime="demo", title="Notes <b>", finish=True)
    eventually(lambda: push.received)
    iwf.restart()
    iwf.task.answer(task.id, "Brief")
    eventually(lambda: len(push.received) == 2)
    assert all_sent(iwf, repo, push) == [
        ("question", f"task={task.id}"),
        ("finished", f"task={task.id}&view=diff"),
    ]
    assert push.received[0]["title"] == "Notes <b>"
    assert push.received[1]["body"].startswith("Ready for review: 1 file, +")
    assert push.signers == {iwf.client.push.key()}


def test_what_a_person_does_and_muted_kinds_are_not_announced(own_iwf, repo, push):
    iwf = own_iwf
    task = iwf.add(repo, runtime="demo")
    eventually(lambda: push.received)
    iwf.task.finish(task.id)
    iwf.run("notifications", "set", "--off", "finished,proposal")
    iwf.reviewed(repo, "true")
    iwf.run("notifications", "set", "--on", "finished")
    iwf.task.merge(task.id)
    assert all_sent(iwf, repo, push) == [("finished", f"task={task.id}")]


def test_the_task_on_screen_is_not_announced_and_another_is(own_iwf, repo, push, visit):
    iwf = own_iwf
    watched = iwf.add(repo, "Please ask", start=False, runtime="demo", title="Watched")
    page = visit(iwf, "?screen=settings&section=notifications", permissions=["notifications"])
    page.evaluate(f"() => {{ {NO_PUSH} }}")
    page.get_by_role("switch", name="Notify this device").click()
    expect(page.get_by_text("On, for as long as iwf is open here.")).to_be_visible()
    with page.expect_websocket(lambda socket: socket.url.endswith("/notices")):
        page.goto(f"{iwf.server.url}/?task={watched.id}")
    expect(page.get_by_label("Task title")).to_have_value("Watched")
    iwf.wait(iwf.task.start(watched.id), "waiting")
    assert all_sent(iwf, repo, push) == []
    assert eventually(lambda: page.evaluate(TITLES)) == ["The end"]


def test_a_push_is_tried_again_and_a_dead_subscription_is_told(own_iwf, repo, push):
    iwf = own_iwf
    push.statuses = [503]
    assert all_sent(iwf, repo, push) == []
    eventually(lambda: iwf.client.notifications.show().subscribers[0].problem is None)
    push.statuses = [410]
    with pytest.raises(Refusal, match="subscription has ended"):
        iwf.client.push.test(push.device)
    [subscriber] = iwf.client.notifications.show().subscribers
    assert not subscriber.active and "on again" in subscriber.problem
    assert push.endpoint not in iwf.log

    for bad in [
        {"endpoint": "file:///etc/passwd"},
        {"endpoint": "https://["},
        {"p256dh": "AAAA"},
        {"auth": "é"},
    ]:
        with pytest.raises(Refusal, match="not a Web Push subscription"):
            iwf.client.push.subscribe(
                push.device, **{"endpoint": push.endpoint, **push.keys, **bad}
            )
    assert iwf.client.notifications.show().subscribers == [subscriber]


@pytest.mark.parametrize(
    ("state", "fields", "worked", "kind"),
    [
        ("waiting", {"question": Question("1", "Go on?"), "step": "approve"}, False, "question"),
        ("draft", {}, False, "proposal"),
        ("failed", {}, False, "problem"),
        ("failed", {"step": "build"}, True, None),
        ("interrupted", {}, True, "problem"),
        ("interrupted", {}, False, None),
        ("awaiting_review", {"error": "A hook refused."}, False, "problem"),
        ("awaiting_review", {}, False, None),
        ("idle", {"serves": "other"}, True, None),
        ("discarded", {}, True, None),
    ],
)
def test_the_rule(state, fields, worked, kind):
    task = Task(id="a", title="A", workspace="w", base="main", state=State(state), **fields)
    assert getattr(notice_for(task, worked), "kind", None) == kind


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(), min_size=1, max_size=5))
def test_any_notice_fits_one_push(text):
    notice = brief(Notice(kind="question", title=text * 5000, body=text * 5000, query="task=a"))
    assert len(encode(notice)) < 3900 and "\n" not in notice.title + notice.body
