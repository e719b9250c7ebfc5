from iwf.api.events import Notice, TurnEnded
from tests.support.guarded import processes_of, said, with_fake_claude
from tests.support.instance import eventually
from tests.support.programs import claude_environment


def test_a_real_agent_is_parked_and_resumed_unnoticed(new_iwf, model_port, repo):
    iwf = new_iwf(IWF_PARK_SECONDS="0.3")
    iwf.env |= claude_environment(iwf.folder, model_port)
    task = iwf.start().wait(iwf.add(repo, "@say one"), "idle")
    before = iwf.events(task, Notice)
    eventually(lambda: not processes_of(task))
    assert iwf.task.show(task.id).state == "idle"
    iwf.wait(iwf.task.send(task.id, "@recall"), "idle")
    assert "@say one" in said(iwf, task) and iwf.events(task, Notice) == before
    assert [event.outcome for event in iwf.events(task, TurnEnded)] == ["completed"] * 2


def test_an_agent_with_a_background_command_stays_until_that_ends(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path, IWF_PARK_SECONDS="0.3")
    line = f"until [ -e {tmp_path}/end ]; do sleep 0.05; done"
    busy = iwf.wait(iwf.add(repo, f"! background({line!r})"), "idle")
    later = iwf.wait(iwf.add(repo), "idle")
    eventually(lambda: not processes_of(later))
    assert processes_of(busy)
    (tmp_path / "end").touch()
    eventually(lambda: not processes_of(busy))


def test_messages_that_race_with_parking_arrive_once(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path, IWF_PARK_SECONDS="0.01")
    task = iwf.wait(iwf.add(repo, "0"), "idle")
    for number in range(1, 12):
        iwf.wait(iwf.task.send(task.id, str(number)), "idle")
    assert said(iwf, task) == "".join(f"Read: {number}" for number in range(12))


def test_an_agent_that_will_not_exit_or_leaves_a_child_still_finishes(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path)
    stubborn = iwf.add(repo, "! import signal; signal.signal(15, signal.SIG_IGN)", finish=True)
    careless = iwf.add(repo, command="sleep 600 & echo started")
    for task in stubborn, careless:
        assert not processes_of(iwf.wait(task, "awaiting_review"))
