"""What a runner's token reaches, and what becomes of what it sends."""

import asyncio
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iwf.errors import Refusal
from iwf.git.objects import present
from iwf.git.repository import Repository
from iwf.runners import bundles, files, protocol
from iwf.runners.gateway import Gateway, Subjects, Trespass
from tests.support import workflows
from tests.support.instance import eventually
from tests.support.repo import Repo

OWN = Subjects("x.orders.a", "x.reports.a", "x.inbox.a", "x_orders", "a")
ALLOWED = (
    b"PING\r\nSUB x.inbox.a.orders  1\r\nPUB x.reports.a x.inbox.a.1 12\r\nSUB > 1\r\n\r\nx\r\n"
    b"PUB $JS.ACK.x_orders.a.1.2.3.4.0  0\r\n\r\nUNSUB 1 \r\nPONG\r\n"
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, len(ALLOWED) + 12)))
def test_the_gateway_passes_a_runners_own_commands_however_they_are_split(cuts):
    data, gateway = b"CONNECT {}\r\n" + ALLOWED, Gateway(OWN)
    edges = [0, *sorted(cuts), len(data)]
    assert b"".join(gateway.admit(data[a:b]) for a, b in pairwise(edges)) == ALLOWED


@pytest.mark.parametrize(
    "command",
    [
        "SUB > 1",
        "SUB x.inbox.ab.orders 1",
        "SUB x.inbox.*.orders 1",
        "sub x.inbox.b.orders 1",
        "PING\nSUB > 1",
        "PUB x.reports.b 0\r\n",
        "PUB x.orders.a 0\r\n",
        "PUB x.reports.a x.orders.b 0\r\n",
        "PUB x.reports.a 1\r\nabc",
        "PUB x.reports.a 2000000",
        "HPUB x.reports.a 0 0\r\n",
        "PUB $JS.API.STREAM.DELETE.x_orders 0\r\n",
        "PUB $JS.ACK.x_orders.b.1.2.3.4.0 0\r\n",
        "x" * 5000,
    ],
    ids=lambda command: command[:40],
)
def test_the_gateway_passes_nothing_else(command):
    with pytest.raises(Trespass):
        Gateway(OWN).admit(f"{command}\r\n".encode())


def test_a_token_opens_neither_the_api_nor_another_runners_jobs(hub, far, new_runner, repo):
    other = new_runner(hub, "other").start()
    task = hub.wait(hub.add(repo, "ask", runtime="demo", runner="far"), "waiting")
    (launch,) = hub.home.glob(f"launches/{task.id}-*")

    def status(machine, path):
        headers = {
            "Authorization": f"Bearer {machine.env['IWF_RUNNER_TOKEN']}",
            protocol.VERSION_HEADER: protocol.VERSION,
            protocol.MACHINE_HEADER: (machine.data / "machine").read_text(),
        }
        return hub.http("GET", path, headers=headers).status_code

    closed = ("/", "/api/tasks", f"/api/tasks/{task.id}", f"/runners/api/tasks/{task.id}")
    assert {status(far, path) for path in closed} == {401}
    own = f"/runners/launches/{launch.name}"
    assert (status(far, f"{own}/inputs/1"), status(other, f"{own}/inputs/1")) == (200, 410)
    assert status(far, f"{own}/attachments/..%2F..%2Ftoken") == 404
    assert hub.http("GET", "/runners/nats").status_code == 401


def test_its_work_moves_no_other_branch_and_runs_no_hook_here(hub, far, repo, tmp_path):
    ran = tmp_path / "ran"
    repo.git("config", "core.hooksPath", "hooks")
    repo.git("branch", "release")
    before = repo.git("for-each-ref", "refs/heads/main", "refs/heads/release", "refs/tags")
    hooks = "pre-commit post-index-change reference-transaction post-checkout"
    line = f"""mkdir hooks; for h in {hooks}; do
    printf '#!/bin/sh\\ntouch {ran}' > hooks/$h; chmod +x hooks/$h; done
    git add -A; git commit -qm Hooks; git tag v1; git branch -f main; git switch -qc release
    touch more"""
    task = hub.reviewed(repo, line, runner="far")
    eventually(Path(task.worktree, "more").exists)
    assert task.files_changed == 5
    assert repo.git("for-each-ref", "refs/heads/main", "refs/heads/release", "refs/tags") == before
    assert not ran.exists()


def packed(sender, revisions, *options):
    line = ["git", "-C", sender.path, "pack-objects", "-q", "--revs", "--stdout", *options]
    file = sender.path.with_name("work.pack")
    file.write_bytes(subprocess.check_output(line, input=f"{revisions}\n".encode()))
    return file


@pytest.fixture
def private(repo):
    """A commit on another branch than the base."""
    repo.git("switch", "-qc", "private")
    repo.commit({"diary": "".join(f"Day {n}\n" for n in range(500))})
    repo.git("switch", "-q", "main")
    return repo.tip("private")


def test_a_runner_cannot_build_on_what_it_was_not_given(repo, private, tmp_path):
    server, main = Repository(repo.path), repo.tip()
    given = protocol.Files((main,), repo.tip("main^{tree}"))
    job = protocol.Sync(None, None, given, "main", main, [], {}, [], "", [])
    diary = repo.tip("private^{tree}")
    child = repo.git("commit-tree", "-p", private, "-m", "On top", given.tree)

    async def accepted(head, tree, *sent):
        result = protocol.Files((head,), tree)
        own = await files.carrier(server, result, await files.carrier(server, given))
        return await bundles.accounts_for(server, job, result, {*map(str.encode, (own, *sent))})

    for claim in ((private, given.tree), (main, diary, diary), (child, given.tree, child)):
        assert not asyncio.run(accepted(*claim))
    assert asyncio.run(accepted(main, diary, diary, repo.tip("private:diary")))


def test_a_pack_cannot_copy_from_what_the_server_has(repo, private):
    repo.git("switch", "-qc", "copy", "private")
    repo.commit({"diary": repo.read("diary") + "More\n"})
    with pytest.raises(Refusal, match="corrupt"):
        asyncio.run(bundles.unpack(Repository(repo.path), packed(repo, "copy\n^private", "--thin")))


def test_a_judge_gets_the_attempts_but_no_commit_that_they_name(hub, far, repo, private):
    hub.client.agent.add("judge", command="false", runner="far")
    task = hub.add(repo, command=f"echo {private} $IWF_TASK > note", attempts=2, judge="judge")
    eventually(lambda: (v := hub.client.attempts.show(task.id).judge) and v.state == "failed")
    clone = Repo(next(far.data.glob(f"clones/{task.workspace}-*.git")))
    known = clone.git("cat-file", "--batch-all-objects", "--batch-check")
    assert hub.task.show(task.id).head in known and private not in known


def test_a_rescue_task_there_can_read_the_work_that_failed(hub, far, repo):
    failed = hub.wait(hub.add(repo, command="echo half > work; false"), "failed")
    line = 'eval "$(grep -o "git diff HEAD.*")" | grep -q +half'
    rescue = hub.add(repo, command=line, after=[failed.id], on="failed", runner="far")
    hub.wait(rescue, "awaiting_review")


def test_a_pack_with_a_malformed_tree_is_refused(repo, tmp_path):
    sender = Repo.create(tmp_path / "sender")
    blob = bytes.fromhex(sender.tip("HEAD:README.md"))
    (raw := tmp_path / "tree").write_bytes(b"100644 .git\0" + blob)
    tree = sender.git("hash-object", "-w", "--literally", "-t", "tree", raw)
    sender.git("branch", "bad", sender.git("commit-tree", "-m", "Bad", tree))
    with pytest.raises(Refusal, match="corrupt"):
        asyncio.run(bundles.unpack(Repository(repo.path), packed(sender, "bad")))
    assert asyncio.run(present(Repository(repo.path), [tree])) == []


def test_a_pack_of_too_many_objects_is_refused_unread(repo, tmp_path):
    (file := tmp_path / "work.pack").write_bytes(b"PACK\0\0\0\2" + (10**6).to_bytes(4))
    with pytest.raises(Refusal, match="over the limit of 2000 MB"):
        asyncio.run(bundles.unpack(Repository(repo.path), file))


def test_a_small_tree_that_stands_for_huge_files_is_refused(repo, tmp_path):
    (big := tmp_path / "big").write_text("0" * 10**7)
    blob = repo.git("hash-object", "-w", big)
    (raw := tmp_path / "tree").write_bytes(
        b"".join(b"100644 %03d\0%b" % (n, bytes.fromhex(blob)) for n in range(201))
    )
    tree = repo.git("hash-object", "-w", "-t", "tree", raw)
    with pytest.raises(Refusal, match="over the limit of 2000 MB"):
        asyncio.run(bundles.refuse_if_huge(Repository(repo.path), repo.tip("HEAD^{tree}"), tree))


def test_a_workflows_result_is_checked_on_the_runner_until_it_is_merged(hub, far, repo, tmp_path):
    trail = tmp_path / "trail"
    hub.client.workspace.add(repo.path, check="sh check.sh")
    script = f"echo 'echo ${{WHERE:-server}} >> {trail}' > check.sh"
    run = workflows.finish(hub, repo, workflows.step("a", script, runner="far"))
    assert trail.read_text() == "far\n"
    hub.client.run.merge(run.id)
    assert trail.read_text() == "far\nserver\n"
