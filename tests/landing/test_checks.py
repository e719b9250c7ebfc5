from pathlib import Path

import psutil
import pytest

from iwf.api import events
from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.repo import Repo


def count(file):
    return len(file.read_text().split()) if file.exists() else 0


def test_a_failure_goes_back_to_the_agent_with_its_output(iwf, repo):
    iwf.run("workspace", "add", repo.path, "--check", "test -f a")
    command = "echo a > a; if grep -q 'b is mis''sing'; then echo b > b; fi"
    check = "test -f b || { echo b is mis''sing; exit 3; }"
    added = iwf.json(
        "task", "add", "Go", "--command", command, "--check", check, "--start", cwd=repo.path
    )
    task = iwf.task.wait(added["id"], timeout=90)
    assert (task.state, task.turns) == ("awaiting_review", 2)
    assert [(c.command, c.passed, c.commit) for c in task.checks] == [
        ("test -f a", True, task.head),
        (check, True, task.head),
    ]
    assert "exited with code 3" in iwf.events(task, events.Message)[-1].text
    assert task.head[:10] in iwf.run("task", "checks", task.id).stdout


@pytest.mark.parametrize(("retries", "turns"), [(None, 3), (0, 1)])
def test_a_person_is_asked_once_the_retries_are_used_up(iwf, repo, retries, turns):
    options = {"check": "echo it is broken; false", "check_retries": retries}
    task = iwf.wait(iwf.add(repo, command="echo a >> a", **options), "failed")
    assert (task.turns, task.checks[0].passed) == (turns, False)
    assert "it is broken" in task.error
    assert iwf.task.checks(task.id)[0].output == "it is broken\n"
    with pytest.raises(Refusal, match="it is failed"):
        iwf.task.merge(task.id)
    iwf.task.edit(task.id, check="")
    iwf.wait(iwf.task.resume(task.id), "awaiting_review")
    assert "it is broken" in iwf.events(task, events.Message)[-1].text


def test_an_agent_that_was_sent_back_returns_to_review_by_itself(iwf, repo, tmp_path):
    check = f"! mkdir {tmp_path}/once"
    task = iwf.wait(iwf.add(repo, "Notes", runtime="demo", check=check), "idle")
    with pytest.raises(Refusal, match="gone back to its agent"):
        iwf.task.merge(task.id)
    assert iwf.wait(task, "awaiting_review").checks[0].passed
    assert iwf.wait(iwf.task.send(task.id, "More"), "idle").turns == 3


def test_a_tree_that_passed_is_not_checked_again(iwf, repo, tmp_path):
    repo.commit({".gitignore": "cache\nvenv/\n"})
    check = f"touch cache venv/pyc litter; echo run >> {tmp_path}/runs"
    iwf.client.workspace.add(repo.path, setup="mkdir -p venv; touch venv/python tool", check=check)
    task = iwf.reviewed(repo, "echo a > a")
    assert iwf.task.finish(task.id).checks[0].reused
    iwf.task.merge(task.id)
    assert count(tmp_path / "runs") == 1


@pytest.mark.parametrize(
    "hiding",
    ["echo good > lib", "git update-index --assume-unchanged README.md; echo good > README.md"],
)
def test_a_pass_that_is_owed_to_an_uncommitted_file_does_not_land(iwf, repo, hiding):
    repo.commit({".gitignore": "lib\n"})
    iwf.client.workspace.add(repo.path, check="cat * | grep good")
    task = iwf.reviewed(repo, f"touch a; {hiding}")
    with pytest.raises(Refusal, match="may need a file that git ignores"):
        iwf.task.merge(task.id)


def test_what_a_check_leaves_is_not_work_and_what_it_formats_is(iwf, repo):
    check = "mkdir -p cache; date +%N > 'cache/a [1]*'; echo tidy > a; date +%N > README.md"
    task = iwf.reviewed(repo, "echo messy > a", check=check)
    assert [file.path for file in iwf.task.diff(task.id).files] == ["README.md", "a"]
    assert (Path(task.worktree) / "cache").exists()
    iwf.task.merge(task.id)
    assert (repo.git("ls-files").split(), repo.read("a")) == (["README.md", "a"], "tidy\n")


def test_a_check_can_be_aborted_and_has_a_time_limit(iwf, repo, tmp_path):
    pid = tmp_path / "pid"
    check = f"setsid sleep 600 & echo $! > {pid}; wait"
    task = iwf.add(repo, command="echo a > a", check=check, check_retries=0)
    sleeper = psutil.Process(int(eventually(lambda: count(pid) and pid.read_text())))
    assert iwf.task.abort(task.id).state == "interrupted"
    eventually(lambda: not sleeper.is_running() or sleeper.status() == "zombie")
    iwf.client.workspace.add(repo.path, check_minutes=0.005)
    with pytest.raises(Refusal, match="stopped at the limit"):
        iwf.task.finish(task.id)
    assert Repo(iwf.task.show(task.id).worktree).read("a") == "a\n"


def test_a_flood_of_output_keeps_its_end(iwf, repo):
    check = r"seq 500000; printf '\033[31mbad \377 byte\n'; false"
    task = iwf.wait(iwf.add(repo, command="true", check=check, check_retries=0), "failed")
    output = iwf.task.checks(task.id)[0].output
    assert output.endswith("500000\nbad \ufffd byte\n")
    assert len(output) < 100_000 and len(task.error) < 3000
