"""What a team does by the clock, and where its alerts go."""

import json

from tests.reliability.prelude import with_prelude
from tests.reliability.test_time import WRONG_CLOCK
from tests.support.guarded import with_fake_claude
from tests.support.instance import eventually
from tests.support.local_http import serving
from tests.support.repo import Repo
from tests.support.teams import HANDOFFS, handoff, rest, run, team


def warnings(iwf, spec):
    iwf.client.team.reconcile(workspace=spec.workspace)
    return iwf.client.spec.show(spec.key).warnings


def alerts(iwf, words):
    bodies = {
        each.id: each.notice.body for each in iwf.client.notifications.read(after=1).announcements
    }
    return [body for body in bodies.values() if words in body]


def test_silence_and_a_long_wait_are_each_warned_of_once(new_iwf, repo, tmp_path):
    iwf, clock, go = new_iwf(IWF_SILENT_SECONDS="0.2"), tmp_path / "clock", tmp_path / "go"

    def move_on(minutes):
        (tmp_path / "next").write_text(str(60 * minutes))
        (tmp_path / "next").rename(clock)

    move_on(0)
    with_prelude(iwf, WRONG_CLOCK.format(path=str(clock))).start()
    team(iwf, repo, 5, planner=f"until test -e {go}; do sleep 0.05; done; {handoff('deployer')}")
    spec = iwf.client.spec.start("A-1", workspace=repo.path)
    eventually(lambda: iwf.task.show(spec.task).silent_since)
    move_on(25)
    assert warnings(iwf, spec) == []
    move_on(31)
    silent = ["The planner has been silent for over 30 minutes."]
    assert warnings(iwf, spec) == warnings(iwf, spec) == silent
    assert json.loads(repo.read(f"{HANDOFFS}/.audit/heartbeat.json"))["warnings"] == {"A-1": silent}
    go.touch()
    assert rest(iwf, spec).warnings == []
    move_on(31 + 235)
    assert warnings(iwf, spec) == []
    move_on(31 + 241)
    assert "over 4 hours" in warnings(iwf, spec)[0]
    assert iwf.client.spec.cancel(spec.key).warnings == []
    assert len(alerts(iwf, "30 minutes")) == len(alerts(iwf, "4 hours")) == 1


def test_a_long_queue_is_one_alert(own_iwf, repo):
    iwf, name = own_iwf, team(own_iwf, repo)
    iwf.client.team.pause(workspace=name)
    specs = [iwf.client.spec.start(f"A-{n}", workspace=name) for n in range(5)]
    assert warnings(iwf, specs[0]) == []
    specs.append(iwf.client.spec.start("A-5", workspace=name))
    assert all(warnings(iwf, s) == ["More than 5 specs wait for the planner."] for s in specs)
    assert len(alerts(iwf, "More than 5")) == 1


def test_auto_continue_stops_at_the_daily_budget(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path, IWF_CONTINUE_SECONDS="0.2")
    repo.write({f"specs/A-{n}.md": "# Thing" for n in (1, 2)})
    name = team(iwf, repo, planner=handoff("human"))
    iwf.wait(iwf.add(repo, "! costs(1.5)"), "idle")
    iwf.client.limits.set(daily_budget=1)
    iwf.client.team.set(workspace=name, auto_continue=True)
    run(iwf, repo)
    assert eventually(lambda: alerts(iwf, "daily budget of $1.00 is spent"))
    assert len(iwf.client.spec.list()) == 1
    assert iwf.client.team.show(workspace=name).continues_at is None


def test_an_imported_ntfy_topic_gets_only_its_projects_alerts(own_iwf, repo, tmp_path):
    iwf, posts = own_iwf, []
    with serving(lambda _, __, body: (posts.append(json.loads(body)) or 200, b"{}")) as url:
        repo.write({".env": f"IWO_NTFY_SERVER={url}/\nIWO_NTFY_TOPIC=shop-team\n"})
        said = iwf.run("team", "init", "--yes", "--commit", cwd=repo.path).stdout
        assert "This workspace's alerts go to 127.0.0.1" in said
        other = Repo.create(tmp_path / "other")
        iwf.wait(iwf.add(other, title="Private", command="false"), "failed")
        eventually(lambda: iwf.client.notifications.read(after=1).announcements[1:])
        iwf.client.team.pause(workspace=repo.path)
        iwf.client.spec.start("A-1", workspace=repo.path)
        eventually(lambda: posts)
    assert [(post["topic"], post["title"]) for post in posts] == [("shop-team", "A-1")]
