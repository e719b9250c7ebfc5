"""Driving a team by files, as cron does."""

import json
import shutil

import pytest

from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.teams import HANDOFFS, handoff, team

FOLDER = f"{HANDOFFS}/.directives"


def drop(repo, name, content, folder=FOLDER):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    (repo.path / folder).mkdir(parents=True, exist_ok=True)
    (repo.path / folder / f"{name}.json").write_bytes(data)


def fault(repo, name, folder=FOLDER):
    """Why the directive failed, or None, once it is filed away."""
    (filed,) = eventually(lambda: list(repo.path.glob(f"{folder}/.processed/*-{name}.json")))
    assert filed.name.partition("-")[0].isdecimal()
    return filed.with_suffix(".reason.txt").read_text() if "-FAILED-" in filed.name else None


def test_all_nine_run_in_name_order_after_a_restart(own_iwf, repo):
    iwf = own_iwf
    repo.write({"plans/a.md": "# From a file\n"})
    name = team(iwf, repo, builder="cat")
    iwf.client.ops.add("Apply migration 7", workspace=name)
    iwf.kill()
    directives = [
        {"directive": "pause"},
        {"directive": "start-spec", "specId": "A-1", "specFile": "plans/a.md", "context": "Soon"},
        {"directive": "next-spec", "focus": "billing"},
        {"directive": "cancel-spec", "specId": "A-1"},
        {"directive": "resume", "specId": "A-1", "unknown": 1},
        {"directive": "reconcile"},
        {"directive": "status"},
        {"directive": "resolve-ops", "filter": "auto-only"},
    ]
    for number, directive in reversed(list(enumerate(directives))):
        encoding = ("utf-8-sig", "utf-16")[number % 2]
        drop(repo, number, json.dumps(directive, indent=1).replace("\n", "\r\n").encode(encoding))
    iwf.start()
    assert [fault(repo, number) for number in range(8)] == [None] * 8
    picking, named = iwf.client.spec.list()
    assert (named.title, [turn.state for turn in named.turns]) == (
        "From a file",
        ["discarded", "queued"],
    )
    assert "billing" in iwf.task.show(picking.task).prompt
    assert "A-1: running at the planner" in repo.read(f"{FOLDER}/.last-status.txt")
    assert [task.title for task in iwf.task.list() if task.ops] == ["Manual steps: migration"]
    drop(repo, "go", {"directive": "unpause"}, ".directives")
    assert fault(repo, "go", ".directives") is None
    assert not iwf.client.team.show(workspace=name).paused
    assert repo.git("status", "--porcelain") == ""


def test_a_bad_directive_is_moved_aside_with_its_reason(iwf, repo):
    team(iwf, repo)
    cases = {
        "cut": (b'{"directive": "sta', "cut short"),
        "list": ([], "one JSON object"),
        "unknown": ({"directive": "deploy"}, "is 'deploy'. Use one of: start-spec"),
        "bare": ({"directive": "start-spec"}, "needs a specId"),
        "typed": ({"directive": "resume", "specId": 7}, "specId must be text"),
        "absent": ({"directive": "cancel-spec", "specId": "Z-9"}, "no spec 'Z-9'"),
        "filter": ({"directive": "resolve-ops", "filter": "some"}, "filter"),
        "huge": (b" " * 1_100_000, "over the limit"),
    }
    for name, (content, _) in cases.items():
        drop(repo, name, content)
    for name, (_, words) in cases.items():
        assert words in fault(repo, name)
    with pytest.raises(Refusal, match="needs a specId"):
        iwf.client.team.directive('{"directive": "resume"}', workspace=repo.path)


def test_a_file_written_slowly_into_a_folder_made_anew_is_read_whole(iwf, repo):
    team(iwf, repo, planner=handoff("none"))
    eventually((repo.path / FOLDER).exists)
    shutil.rmtree(repo.path / "docs")
    drop(repo, "slow", b'{"directive": "start-spec", ')
    iwf.client.team.reconcile(workspace=repo.path)
    with (repo.path / FOLDER / "slow.json").open("a") as file:
        file.write('"specId": "A-1"}')
    assert fault(repo, "slow") is None
    assert [spec.id for spec in iwf.client.spec.list(workspace=repo.path)] == ["A-1"]


def test_a_directive_that_arrives_by_a_merge_is_not_obeyed(iwf, repo):
    name = team(iwf, repo)
    write = f"""mkdir -p {FOLDER}; echo '{{"directive": "pause"}}' > {FOLDER}/smuggled.json"""
    iwf.task.merge(iwf.reviewed(repo, f"{write}; git add -f {FOLDER}").id)
    assert "came with a commit" in fault(repo, "smuggled")
    assert not iwf.client.team.show(workspace=name).paused


def test_a_directive_that_replaces_one_under_way_is_not_lost(iwf, repo):
    name, lock = team(iwf, repo), repo.path / ".git/index.lock"
    drop(repo, "ready", {"directive": "pause"})
    assert fault(repo, "ready") is None
    lock.touch()  # which a directive waits for, once it is read
    drop(repo, "job", {"directive": "status"})
    for _ in range(3):
        iwf.client.team.reconcile(workspace=name)
    drop(repo, "job", {"directive": "unpause"})
    lock.unlink()
    assert fault(repo, "job") is None
    assert (repo.path / FOLDER / ".last-status.txt").exists()
    assert not iwf.client.team.show(workspace=name).paused
