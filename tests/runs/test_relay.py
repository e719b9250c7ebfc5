"""A step or a turn that takes over the worktree of the one before it."""

from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.instance import eventually
from tests.support.teams import handoff, run, team
from tests.support.workflows import finish, outputs, rest, start, step

INSTALL = "mkdir -p node_modules/left && pwd > node_modules/left/place"


@pytest.fixture
def set_up(iwf, repo, tmp_path):
    """Gives the workspace a set-up. Returns a count of its runs in a task's folder."""

    def give(line, **options):
        repo.commit({".gitignore": "node_modules\nbuilt\n*.local\n", "package.json": "{}"})
        log = tmp_path / "set-ups"
        log.touch()
        iwf.client.workspace.add(repo.path, setup=f"{line}; pwd >> {log}", **options)
        return lambda task: log.read_text().split("\n").count(iwf.task.show(task).worktree)

    return give


def test_a_chain_is_set_up_once_and_nothing_else_that_is_ignored_travels(iwf, repo, set_up):
    repo.write({"key.local": "mine"})
    runs_in = set_up(INSTALL, copy=["key.local"])
    first = "pwd; touch a.local code; mkdir node_modules/.cache; touch node_modules/.cache/x"
    look = "cat node_modules/left/place; ls *.local code; echo {{steps.a.output}}"
    steps = step("a", first), step("b", "touch more", "a"), step("c", look, "b")
    ended = finish(iwf, repo, *steps)
    place = outputs(ended)["a"]
    assert outputs(ended)["c"].split() == [place, "code", "key.local", place]
    assert runs_in(ended.steps[2].task_id) == 1

    iwf.task.wait(ended.steps[2].task_id)
    iwf.client.run.send(ended.id, "a", "cat node_modules/left/place")
    assert set(outputs(rest(iwf, ended))["a"].split()) == {place}
    folders = [iwf.task.show(each.task_id).worktree for each in ended.steps]
    assert len(set(folders)) == 3


def test_a_step_that_works_again_leaves_its_heirs_folder_alone(iwf, repo, set_up, tmp_path):
    set_up(INSTALL)
    wait = f"touch {tmp_path}/begun mine; until test -e {tmp_path}/go; do sleep 0.05; done; ls"
    started = start(iwf, repo, step("a", "touch code"), step("b", wait, "a"))
    eventually((tmp_path / "begun").exists)
    iwf.client.run.send(started.id, "a", f"ls; touch {tmp_path}/go")
    said = outputs(rest(iwf, started))
    assert "code" in said["a"] and "mine" not in said["a"] and "mine" in said["b"]


@pytest.mark.parametrize(
    "edit",
    [
        "touch node_modules/left/patch",
        "rm -r node_modules",
        "touch node_modules/left/patch; touch -t 200001010000 node_modules/left/patch; "
        "echo '[]' > package.json",
        "git update-index --skip-worktree README.md; echo patch >> README.md",
    ],
    ids=["patched", "removed", "manifest", "hidden from git"],
)
def test_a_worktree_that_a_set_up_would_not_give_is_not_passed_on(iwf, repo, set_up, edit):
    set_up(INSTALL)
    look = "ls node_modules/left; cat README.md"
    ended = finish(iwf, repo, step("a", f"touch code; {edit}"), step("b", look, "a"))
    assert outputs(ended)["b"].split() == ["place", "one", "two", "three"]


def test_what_a_set_up_builds_follows_the_source(iwf, repo, set_up):
    set_up("cp READ* built")
    ended = finish(iwf, repo, step("a", "echo new > README.md"), step("b", "cat built", "a"))
    assert outputs(ended)["b"] == "new"


def test_a_teams_roles_share_one_set_up_but_for_the_deployer(iwf, repo, set_up, tmp_path):
    set_up(INSTALL)
    roles = ["planner", "builder", "reviewer", "tester", "deployer", "human"]
    note = f"cat node_modules/left/place >> {tmp_path}/places"
    scripts = {role: f"{note}; {handoff(target)}" for role, target in pairwise(roles)}
    iwf.client.team.set(workspace=team(iwf, repo, 5, **scripts), auto_deploy="always")
    assert run(iwf, repo).state == "review"
    *shared, deployers = (tmp_path / "places").read_text().splitlines()
    assert len(shared) == 4 and len(set(shared)) == 1 and deployers not in shared
    eventually(lambda: not Path(shared[0]).exists())
