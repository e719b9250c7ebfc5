"""Code flows along the arrows, and never into the user's checkout."""

import pytest

from iwf.errors import Refusal
from tests.support.repo import Repo
from tests.support.workflows import (
    SHELL,
    changed,
    finish,
    flow,
    outputs,
    reach,
    rest,
    start,
    states,
    step,
)


def test_a_join_gets_both_branches_and_the_run_lands_as_one_diff(iwf, repo):
    before = repo.fingerprint()
    run = finish(
        iwf,
        repo,
        step("a", "echo a > a.txt"),
        step("left", "echo left > left.txt; ls *.txt", "a"),
        step("right", "echo right > right.txt; ls *.txt", "a"),
        step("join", "cat left.txt right.txt | tee both.txt", "left", "right"),
        step("aside", "echo aside > aside.txt"),
    )
    assert run.state == "succeeded", run.error
    assert outputs(run)["right"] == "a.txt\nright.txt"
    assert outputs(run)["join"] == "left\nright"
    assert changed(iwf, run.steps[3].task_id) == ["both.txt"]
    assert changed(iwf, run.task_id) == ["a.txt", "aside.txt", "both.txt", "left.txt", "right.txt"]
    assert repo.fingerprint() == before
    assert iwf.json("run", "merge", run.id)["task_state"] == "merged"
    assert repo.read("both.txt") == "left\nright\n"
    assert repo.branches() == ["main"]


def test_a_clash_at_a_join_waits_and_can_go_to_the_agent(iwf, repo):
    mender = {"name": "mend", "provider": "custom", "command": "cat; echo both > README.md"}
    run = start(
        iwf,
        repo,
        step("left", "echo left > README.md"),
        step("right", "echo right > README.md"),
        step("join", "Join them", "left", "right", agent="mend"),
        agents=[SHELL, mender],
    )
    join = reach(iwf, run, "join", "conflict")
    assert "README.md" in join.error
    assert rest(iwf, run).state == "waiting"
    iwf.client.run.retry(run.id)
    run = rest(iwf, run, "succeeded")
    assert "Resolve the conflict markers in README.md" in outputs(run)["join"]
    iwf.client.run.merge(run.id)
    assert repo.read("README.md") == "both\n"


def test_last_steps_that_clash_leave_the_result_in_conflict(iwf, repo):
    run = start(iwf, repo, step("a", "echo a > README.md"), step("b", "echo b > README.md"))
    run = rest(iwf, run)
    assert (run.state, run.task_state) == ("waiting", "conflict")
    assert "README.md" in run.error
    with pytest.raises(Refusal):
        iwf.client.run.merge(run.id)


@pytest.mark.parametrize("work_dir", ["{{inputs.repo}}", ""])
def test_a_repository_as_an_input_means_each_steps_worktree(iwf, repo, work_dir):
    before = repo.fingerprint()
    run = finish(
        iwf,
        None,
        step("a", "echo new > '{{inputs.repo}}/new.txt'; echo \"$PWD/new.txt\"", workDir=work_dir),
        step("b", "echo more >> '{{steps.a.output}}'", "a"),
        given={"repo": str(repo.path)},
    )
    assert run.state == "succeeded", run.error
    assert repo.fingerprint() == before
    iwf.client.run.merge(run.id)
    assert repo.read("new.txt") == "new\nmore\n"


def test_a_folder_of_the_repository_as_work_dir(iwf, repo):
    repo.commit({"pkg/old.txt": "old"})
    run = finish(iwf, None, step("a", "ls; touch new", workDir=f"{repo.path}/pkg", check="ls new"))
    assert outputs(run)["a"] == "old.txt"
    assert changed(iwf, run.task_id) == ["pkg/new"]


def test_a_second_repository_is_refused_unless_the_user_chooses_in_place(iwf, repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    text = flow(step("a", "touch made", workDir=str(other.path)))
    with pytest.raises(Refusal, match="--in-place"):
        iwf.client.workflow.run(text=text, workspace=repo.path, agree="yes")
    assert not (other.path / "made").exists()
    run = rest(iwf, iwf.client.workflow.run(text=text, in_place=True, agree="yes"))
    assert (run.state, run.task_id) == ("succeeded", None)
    assert (other.path / "made").exists()


def test_a_run_needs_no_repository(iwf, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    run = finish(
        iwf,
        None,
        step("a", "echo notes > notes.txt"),
        step("b", "cat notes.txt", "a"),
        step("c", "touch here", workDir=str(folder)),
    )
    assert outputs(run)["b"] == "notes"
    assert (folder / "here").exists()
    iwf.client.run.merge(run.id)
    assert outputs(finish(iwf, None, step("a", "ls")))["a"] == ""


def test_an_unknown_name_in_work_dir_fails_the_step(iwf, repo):
    run = finish(iwf, repo, step("a", "touch x", workDir="{{inputs.typo}}"))
    assert states(run) == {"a": "failed"}
    assert "inputs.typo" in run.error


def test_a_workspace_check_judges_the_result_and_not_each_step(iwf, repo):
    iwf.client.workspace.add(repo.path, check="test -e fixed")
    run = finish(
        iwf, repo, step("reproduce", "touch test"), step("fix", "touch fixed", "reproduce")
    )
    assert run.state == "succeeded", run.error
    assert [check.passed for check in iwf.task.show(run.task_id).checks] == [True]
    run = finish(iwf, repo, step("reproduce", "touch test"))
    assert (run.state, states(run)) == ("failed", {"reproduce": "done"})


def test_a_step_starts_clean_even_in_the_folder_of_the_one_before(iwf, repo):
    first = step("a", "echo built > .gitignore; touch built kept; ls -i kept")
    run = finish(iwf, repo, first, step("b", "ls; ls -i kept; git status -sb", "a"))
    branch = iwf.task.show(run.steps[1].task_id).branch
    same_file = outputs(run)["a"]
    assert {line.strip() for line in outputs(run)["b"].split("\n")} == {
        "README.md",
        "kept",
        same_file,
        f"## {branch}",
    }
    iwf.client.run.send(run.id, "a", "ls kept")
    assert outputs(rest(iwf, run))["a"].endswith("\nkept")


def test_a_checkout_on_no_branch_runs_from_its_commit(iwf, repo):
    repo.git("switch", "-q", "--detach")
    repo.git("branch", "-D", "main")
    run = finish(iwf, repo, step("a", "touch made"))
    assert [file.path for file in iwf.client.run.diff(run.id).files] == ["made"]
    assert repo.tip(run.base) == repo.tip()
