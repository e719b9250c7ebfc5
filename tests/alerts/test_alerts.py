# D-Bus signatures are written as annotations.
# ruff: noqa: F722, F821
import asyncio
import subprocess

import pytest
from dbus_fast.aio import MessageBus
from dbus_fast.service import ServiceInterface, method

from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.programs import program
from tests.support.services.server import Receiver, Response
from tests.support.workflows import finish, step


@pytest.fixture
def receiver():
    with Receiver(secure=False) as receiver:
        yield receiver


def test_a_question_and_a_finish_are_two_alerts_that_link_to_the_task(own_iwf, repo, receiver):
    own_iwf.client.alert.add("hook", "webhook", url=f"{receiver.url}/in?key=secret")
    assert "secret" not in own_iwf.http("GET", "/api/alerts").text
    task = own_iwf.wait(own_iwf.add(repo, "Ask me", runtime="demo", finish=True), "waiting")
    eventually(lambda: receiver.requests)
    own_iwf.task.answer(task.id, "Brief")
    eventually(lambda: len(receiver.requests) > 1)
    own_iwf.client.alert.test("hook")
    asked, finished, test = (request.json for request in receiver.requests)
    assert (asked["event"], finished["event"], test["text"]) == (
        "waiting",
        "finished",
        "iwf: This is a test.",
    )
    assert all(f"/?task={task.id}" in alert["url"] for alert in (asked, finished))
    assert asked.keys() == {
        "event",
        "text",
        "run",
        "url",
        "sentAt",
        "source",
        "message",
        "critical",
        "timestamp",
        "active_specs",
    }
    assert receiver.requests[0].query == {"key": "secret"}


def test_each_service_gets_its_shape_and_a_title_pings_nobody(own_iwf, repo, receiver):
    for kind in ("ntfy", "slack", "discord"):
        own_iwf.client.alert.add(kind, kind, url=f"{receiver.url}/{kind}")
    own_iwf.add(repo, title="<!channel> @everyone <@U1> [a](b)", command="false")
    eventually(lambda: len(receiver.requests) == 3)
    got = {request.path: request for request in receiver.requests}
    slack, discord, ntfy = got["/slack"].json, got["/discord"].json, got["/"]
    assert (
        slack.keys() == {"text"} and "<" not in slack["text"] and "@everyone" not in slack["text"]
    )
    assert discord["allowed_mentions"] == {"parse": []} and "[a](b)" not in discord["content"]
    assert (ntfy.json["topic"], ntfy.headers["X-Priority"]) == ("ntfy", "max")
    assert "?task=" in ntfy.headers["X-Click"]


def test_an_alert_waits_through_an_outage_and_a_restart(own_iwf, repo, receiver):
    alerts = own_iwf.client.alert
    alerts.add("hook", "webhook", url=receiver.url)
    receiver.faults["POST .*"] = Response(b"", 500)
    own_iwf.reviewed(repo, "true")
    eventually(lambda: alerts.list()[0].problem)
    own_iwf.kill()
    receiver.faults.clear()
    own_iwf.start()
    eventually(lambda: not alerts.list()[0].problem)
    assert receiver.statuses.count(200) == 1


def test_a_kill_just_after_a_task_fails_loses_no_alert_and_repeats_none(own_iwf, repo, receiver):
    own_iwf.client.alert.add("hook", "webhook", url=receiver.url)
    own_iwf.wait(own_iwf.add(repo, title="Doomed", command="false"), "failed")
    own_iwf.restart()  # within the second that pages have to say that they show it
    eventually(lambda: receiver.requests)
    own_iwf.reviewed(repo, "true", title="Later")
    eventually(lambda: len(receiver.requests) > 1)
    assert [r.json["text"].partition(":")[0] for r in receiver.requests] == ["Doomed", "Later"]


def test_the_end_of_a_run_is_one_alert(own_iwf, repo, receiver):
    own_iwf.client.alert.add("hook", "webhook", url=receiver.url)
    runs = [finish(own_iwf, repo, step("a", script)) for script in ("false", "touch a", "true")]
    own_iwf.restart()
    eventually(lambda: len(receiver.requests) == 3)
    alerts = {request.json["run"]: request.json for request in receiver.requests}
    assert [alerts[run.id]["critical"] for run in runs] == [True, False, False]
    assert "ready for review" in alerts[runs[1].id]["text"]


def test_a_bad_url_is_refused(iwf):
    for kind, url in [("slack", "hooks"), ("ntfy", ""), ("apprise", "nothing://known")]:
        with pytest.raises(Refusal, match="not a URL"):
            iwf.client.alert.add("bad", kind, url=url)


class Desktop(ServiceInterface):
    def __init__(self):
        super().__init__("org.freedesktop.Notifications")
        self.shown = []

    @method()
    def GetServerInformation(self) -> "ssss":
        return ["stand-in", "iwf", "1", "1.2"]

    @method()
    def GetCapabilities(self) -> "as":
        return ["body"]

    @method()
    def Notify(
        self,
        app: "s",
        old: "u",
        icon: "s",
        title: "s",
        body: "s",
        actions: "as",
        hints: "a{sv}",
        timeout: "i",
    ) -> "u":
        self.shown.append((app, body))
        return 1


def test_the_desktop_shows_it(new_iwf, tmp_path_factory):
    address = f"unix:path={tmp_path_factory.mktemp('bus')}/bus"
    command = [program("dbus-daemon"), "--session", "--print-address", f"--address={address}"]
    iwf = new_iwf(DBUS_SESSION_BUS_ADDRESS=address).start()
    iwf.client.alert.add("here", "desktop")
    with pytest.raises(Refusal, match="desktop"):
        iwf.client.alert.test("here")

    async def show(desktop):
        bus = await MessageBus(address).connect()
        bus.export("/org/freedesktop/Notifications", desktop)
        await bus.request_name(desktop.name)
        await asyncio.to_thread(iwf.client.alert.test, "here")

    with subprocess.Popen(command, env=iwf.env, stdout=subprocess.PIPE) as daemon:
        try:
            daemon.stdout.readline()
            asyncio.run(show(desktop := Desktop()))
        finally:
            daemon.kill()
    assert [(app, body.partition("\n")[0]) for app, body in desktop.shown] == [
        ("iwf", "This is a test.")
    ]
