import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from iwf.errors import Refusal
from tests.support.repo import Repo
from tests.support.workflows import approval, finish, rest, start, step


def test_a_run_goes_once_its_changes_are_merged_and_their_task_stays(own_iwf, repo):
    runs = own_iwf.client.run
    run = finish(own_iwf, repo, step("a", "touch a; sleep 1"), step("b", "true", "a"))
    with pytest.raises(Refusal, match="not merged"):
        runs.delete(run.id)
    assert "delete" in runs.merge(run.id).verbs
    own_iwf.run("run", "delete", run.id, "--yes")
    own_iwf.restart()
    assert runs.list() == []
    assert {ref.split("/")[2] for ref in repo.git("for-each-ref", "refs/iwf").split("\n")} == {
        run.task_id
    }
    assert [(t.id, t.state, t.run) for t in own_iwf.task.list()] == [(run.task_id, "merged", None)]


def test_a_failed_runs_worktrees_go_and_its_files_stay_in_git(iwf, repo):
    run = finish(iwf, repo, step("a", "echo half > a; false"))
    task = iwf.task.show(run.steps[0].task_id)
    iwf.client.run.delete(run.id)
    assert not Path(task.worktree).exists()
    assert repo.branches() == ["main"]
    assert repo.git("show", f"refs/iwf/{task.id}/latest:a") == "half"


def test_a_run_is_deleted_from_its_page_but_not_while_it_waits(iwf, visit):
    run = rest(iwf, start(iwf, None, approval("ok")))
    with pytest.raises(Refusal, match="is waiting"):
        iwf.client.run.delete(run.id)
    iwf.client.run.approve(run.id)
    page = visit(iwf, f"?screen=runs&run={run.id}")
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page).not_to_have_url(re.compile(run.id))
    assert run.id not in [each.id for each in iwf.client.run.list()]
    assert run.base not in Repo(iwf.home / "scratch").branches()
