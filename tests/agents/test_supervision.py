import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from iwf.api.events import Message, Output
from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.repo import Repo


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def first_line(iwf, task):
    return iwf.task.log(task.id, start=1, wait=60).events[0].text


def test_output_is_kept_once_through_crashes(own_iwf, repo, tmp_path):
    count = f"n=0; until [ -e {tmp_path}/end ]; do n=$((n+1)); echo $n; sleep 0.002; done"
    task = own_iwf.add(repo, command=f"echo x >> {tmp_path}/starts; {count}; echo $n > total")
    for _ in range(3):  # the first kill comes while the task is starting
        own_iwf.restart()
    first_line(own_iwf, task)
    own_iwf.kill()
    (tmp_path / "end").touch()
    task = own_iwf.start().wait(task, "awaiting_review")
    total = int(Repo(task.worktree).read("total"))
    assert [e.text for e in own_iwf.events(task, Output)] == [str(n + 1) for n in range(total)]
    assert (tmp_path / "starts").read_text() == "x\n"


def test_an_agent_that_died_with_the_server_is_interrupted(own_iwf, repo):
    task = own_iwf.add(repo, command="[ -e work ] && exit; echo kept > work; echo $$; sleep 600")
    pid = int(first_line(own_iwf, task))
    own_iwf.kill()
    os.killpg(os.getpgid(pid), signal.SIGKILL)
    own_iwf.start().wait(task, "interrupted")
    assert [e.text for e in own_iwf.events(task, Output)] == [str(pid)]
    task = own_iwf.wait(own_iwf.task.resume(task.id), "awaiting_review")
    assert Repo(task.worktree).read("work") == "kept\n"


def test_a_question_outlives_the_server_and_the_first_answer_wins(own_iwf, repo):
    task = own_iwf.wait(own_iwf.add(repo, "Ask me", runtime="demo"), "waiting")
    own_iwf.run("stop")
    assert own_iwf.start().task.show(task.id).question == task.question
    assert own_iwf.task.answer(task.id, "Brief", question=task.question.id).state == "running"
    with pytest.raises(Refusal, match="answered elsewhere"):
        own_iwf.task.answer(task.id, "Detailed", question=task.question.id)
    assert "Style: Brief" in Repo(own_iwf.wait(task, "idle").worktree).read("ask-me.md")


def test_messages_arrive_once_and_in_order(iwf, repo):
    task = iwf.add(repo, "zero", runtime="demo")
    iwf.task.send(task.id, "one")
    iwf.wait(task, "running")
    iwf.task.send(task.id, "two " + "x" * 3_000_000)
    iwf.wait(task, "idle")
    iwf.task.finish(task.id)
    iwf.task.send(task.id, "three")
    notes = Repo(iwf.wait(task, "idle").worktree).read("zero.md").splitlines()[2:]
    sent = [event.text for event in iwf.events(task, Message)]
    assert (
        [n.split()[1] for n in notes]
        == [t.split()[0] for t in sent]
        == ["zero", "one", "two", "three"]
    )


def test_a_start_up_error_is_shown(iwf, repo):
    error = iwf.wait(iwf.add(repo, command="echo no such model >&2; exit 3"), "failed").error
    assert "code 3" in error and "\nno such model\n" in error and "sh -c" in error


def test_a_missing_program_says_how_to_get_it(iwf, repo):
    assert "IWF_CLAUDE_BIN" in iwf.wait(iwf.add(repo), "failed").error


def test_stopping_ends_stubborn_children_and_nobody_elses(iwf, repo):
    code = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    detach = f"{sys.executable} -c '{code}'"
    tasks = [iwf.add(repo, command=f"trap '' TERM; {detach} & wait") for _ in range(2)]
    pids = [int(first_line(iwf, task)) for task in tasks]
    iwf.task.discard(tasks[0].id)
    assert [gone(pid) for pid in pids] == [True, False]
    os.kill(pids[1], signal.SIGKILL)


def test_stop_leaves_agents_running_unless_told(own_iwf, repo):
    task = own_iwf.add(repo, command="echo $$; exec sleep 600")
    pid = int(first_line(own_iwf, task))
    own_iwf.run("stop")
    assert not gone(pid)
    own_iwf.run("stop", "--agents")
    eventually(lambda: gone(pid))
    assert own_iwf.start().task.show(task.id).state == "interrupted"


def test_odd_output_is_all_kept(iwf, repo):
    script = r"printf 'caf\351\n'; head -c 3000000 /dev/zero | tr '\0' x; printf '\nno newline'"
    texts = [event.text for event in iwf.events(iwf.reviewed(repo, script), Output)]
    assert texts == ["caf\ufffd", "x" * 3_000_000, "no newline"]


@pytest.mark.parametrize(
    "form",
    [
        "{{prompt}}",
        '"{{prompt}}"',
        "'{{ prompt }}'",
        '"$(printf %s {{prompt}})"',
        '"$(cat {{promptFile}})"',
    ],
)
def test_a_placeholder_is_never_read_as_shell(iwf, repo, form):
    prompt = """it's  "$(touch hacked)" `touch hacked`; * {{model}}"""
    task = iwf.reviewed(repo, f"printf %s {form} > got", prompt=prompt)
    assert Repo(task.worktree).read("got") == prompt
    assert task.files_changed == 1


def test_an_agent_has_the_users_environment_and_a_restricted_credential(new_iwf, repo):
    iwf = new_iwf(MINE="yes", IWF_RUNNER_TOKEN="secret")
    iwf.env["PATH"] = f"{Path(sys.executable).parent}:{iwf.env['PATH']}"
    other = iwf.start().reviewed(repo, "true")
    script = f"""env > env; iwf task add idea --start --command true; iwf task show $IWF_TASK > own
    for verb in "task merge {other.id}" "task show {other.id}" status; do
        iwf $verb 2>> refused
    done; true"""
    worktree = Repo(iwf.reviewed(repo, script).worktree)
    env = worktree.read("env")
    assert "MINE=yes" in env and "secret" not in env and iwf.server.token not in env
    assert str(Path(sys.executable).parent) not in env or sys.prefix == sys.base_prefix
    assert worktree.read("refused").count("An agent may not") == 3
    assert "running" in worktree.read("own")
    assert [task.title for task in iwf.task.list(state=["draft"])] == ["idea"]
