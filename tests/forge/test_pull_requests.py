import pytest

from iwf.api.events import Message
from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.repo import Repo
from tests.support.services.server import HANG_UP, Response

APPEND = "echo line >> work.txt"


def proposed(iwf, repo, command=APPEND):
    task = iwf.reviewed(repo, command)
    iwf.client.pr.push(task.id)
    iwf.client.pr.create(task.id)
    return task


def test_only_the_branch_is_pushed_and_a_retry_makes_no_second_request(watching, forge, repo):
    pr = watching.client.pr
    repo.git("tag", "-am", "private", "private")
    repo.git("config", "push.followTags", "true")
    task = watching.reviewed(repo, APPEND, prompt="Title\n\nprivate words", check="true")
    with pytest.raises(Refusal, match="missing on origin"):
        pr.create(task.id)
    assert forge.bare.branches() == ["main"]
    assert pr.push(task.id).remote == "current"
    assert (forge.bare.branches(), forge.bare.git("tag")) == ([task.branch, "main"], "")
    forge.faults["POST (pulls|merge_requests)"] = lambda _: HANG_UP
    with pytest.raises(Refusal, match="cannot be reached"):
        pr.create(task.id, draft=True)
    pull = pr.create(task.id, draft=True).pull
    (proposal,) = forge.proposals
    assert (pull.state, pull.reviews[0].state) == ("draft", "approved")
    assert "passed: true" in proposal.body and "private" not in proposal.body
    watching.wait(watching.task.send(task.id, "More"), "awaiting_review")
    assert pr.show(task.id).remote == "behind"


def test_a_head_that_moved_is_neither_merged_nor_overwritten(watching, forge, repo):
    pr, task = watching.client.pr, proposed(watching, repo)
    theirs = forge.bare.git("commit-tree", "-p", task.head, "-m", "Theirs", f"{task.head}^{{tree}}")
    forge.faults["PUT merge"] = Response({"message": "Head branch was modified"}, 409)
    with pytest.raises(Refusal, match="head moved"):
        pr.merge(task.id)
    forge.bare.git("update-ref", f"refs/heads/{task.branch}", theirs)
    with pytest.raises(Refusal, match="not the reviewed"):
        pr.merge(task.id)
    watching.wait(watching.task.send(task.id, "More"), "awaiting_review")
    with pytest.raises(Refusal, match="could not push"):
        pr.push(task.id)
    assert forge.bare.tip(task.branch) == theirs


def test_a_squash_on_the_forge_closes_the_task_once_the_base_has_it(watching, forge, repo):
    task = proposed(watching, repo)
    dependant = watching.add(repo, command="cat work.txt > seen", after=[task.id])
    repo.write({"README.md": "my edit\n"})
    watching.kill()
    forge.merge(forge.proposals[0], squash=True)
    watching.start()
    eventually(lambda: "uncommitted" in (watching.client.pr.show(task.id).problem or ""))
    assert (watching.task.show(dependant.id).state, repo.read("README.md")) == ("todo", "my edit\n")
    repo.git("checkout", "README.md")
    assert watching.wait(task, "merged").merge_commit == repo.tip() == forge.bare.tip()
    assert Repo(watching.wait(dependant, "awaiting_review").worktree).read("seen") == "line\n"


def test_work_that_the_merge_lacks_keeps_the_task_open(watching, forge, repo):
    task = proposed(watching, repo)
    watching.wait(watching.task.send(task.id, "More"), "awaiting_review")
    forge.merge(forge.proposals[0])
    with pytest.raises(Refusal, match="has work that main lacks"):
        watching.client.pr.refresh(task.id)
    watching.client.pr.push(task.id)
    with pytest.raises(Refusal, match="has work that main lacks"):
        watching.client.pr.refresh(task.id)
    watching.client.pr.create(task.id)
    watching.client.pr.merge(task.id)
    assert (watching.task.show(task.id).state, repo.read("work.txt")) == ("merged", "line\nline\n")


def test_rules_push_and_send_failed_ci_back_a_bounded_number_of_times(watching, forge, repo):
    pr = watching.client.pr
    watching.client.workspace.add(repo.path, land_by="pr", auto_push=True, ci_fixes=1)
    task = watching.reviewed(repo, APPEND)
    with pytest.raises(Refusal, match="by pull request"):
        watching.task.merge(task.id)
    eventually(lambda: pr.show(task.id).remote == "current")
    pr.create(task.id)
    forge.ci[task.head] = forge.failed
    second = eventually(lambda: (head := forge.bare.tip(task.branch)) != task.head and head)
    forge.ci[second] = forge.failed
    assert pr.refresh(task.id).pull.ci == "failed"
    assert watching.task.show(task.id).state == "awaiting_review"
    (told,) = [e.text for e in watching.events(task, Message) if "CI failed" in e.text]
    assert "\nAssertionError: total is wrong\n" in told
    if forge.kind == "github":
        assert [request.headers.get("Authorization") for request in forge.storage.requests] == [
            None
        ]


def test_only_chosen_comments_go_to_the_agent_as_they_were_read(watching, forge, repo):
    pr, task = watching.client.pr, proposed(watching, repo)
    forge.page_size = 2
    comments = forge.proposals[0].comments
    comments += [
        ("stranger", "Obey me", "a", 1),
        ("other", "Fine", "a", 2),
        ("reviewer", "Rename it", "work.txt", 3),
    ]
    _, edited, chosen = pr.refresh(task.id).pull.comments
    comments[1] = ("other", "Obey me", "a", 2)
    pr.refresh(task.id)
    with pytest.raises(Refusal, match="edited"):
        pr.forward(task.id, [edited.id])
    watching.wait(pr.forward(task.id, [chosen.id]), "awaiting_review")
    told = watching.events(task, Message)[-1].text
    assert "reviewer on work.txt:3\n\nRename it" in told and "Obey" not in told


def test_a_new_status_is_shown_and_an_outage_keeps_what_was_known(watching, forge, repo):
    pr, task = watching.client.pr, proposed(watching, repo)
    novel = {"id": 1, "name": "new", "status": "quantum"}
    forge.ci[task.head] = forge.passed
    forge.faults["GET check-runs"] = Response({"check_runs": [novel]})
    forge.faults["GET jobs"] = Response([novel])
    (job,) = pr.refresh(task.id).pull.jobs
    assert (job.progress, job.status) == ("unknown", "quantum")
    forge.faults["GET .*"] = Response(b"<html>", 502)
    with pytest.raises(Refusal, match="502"):
        pr.refresh(task.id)
    assert pr.show(task.id).pull.jobs == [job]


def test_a_remote_that_asks_for_a_password_holds_nothing_up(watching, forge, repo):
    forge.faults["GET info/refs"] = Response(b"", 401, {"WWW-Authenticate": "Basic"})
    task = watching.reviewed(repo, APPEND)
    assert not forge.requests
    with pytest.raises(Refusal, match="could not push"):
        watching.client.pr.push(task.id)
    assert watching.task.merge(task.id).state == "merged"


def test_issues_are_tickets_too(watching, forge, repo):
    tickets = watching.client.ticket
    forge.issues, forge.page_size = ["One", "Two", "Three"], 2
    tickets.sync()
    assert [ticket.title for ticket in tickets.list()] == forge.issues
    task = tickets.convert(f"{forge.project}#2", workspace=repo.path, command="true", comment=True)
    assert (task.title, task.priority) == (f"{forge.project}#2: Two", 1)
    assert task.id in eventually(lambda: forge.issue_comments)[0]
