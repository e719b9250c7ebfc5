import shutil
import zipfile

import pytest

from iwf.api.events import Output
from tests.support import workflows
from tests.support.instance import eventually
from tests.support.programs import stand_in
from tests.support.repo import Repo

BUSY = (
    "echo 1 > committed; git add .; git commit -qm One; echo 2 > loose; echo Begun; n=0;"
    "until [ -e {go} ]; do git commit -q --allow-empty -m $((n += 1)) || exit; sleep 0.05; done"
)


def busy(iwf, repo, go):
    task = iwf.add(repo, command=BUSY.format(go=go))
    eventually(lambda: iwf.events(task, Output))
    return iwf.task.show(task.id)


def lose(iwf):
    iwf.close()
    shutil.rmtree(iwf.home)


def test_after_the_loss_of_the_whole_disk_all_work_goes_on(new_iwf, repo, tmp_path):
    old, new = new_iwf(), new_iwf()
    for iwf in (old, new):
        iwf.env["IWF_CLAUDE_BIN"] = stand_in(iwf.folder, "flawed_claude")
    old.home.mkdir()
    (old.home / ".env").write_text(
        f"\ufeffIWF_WORKTREES_DIR={tmp_path}/trees\r\nIWF_PARK_SECONDS=9\r\n"
    )
    old.start().client.instructions.save("style", "Be brief.")
    (note := tmp_path / "note.txt").write_text("Attached")
    old.task.merge(old.reviewed(repo, "echo m > merged").id)
    discarded = old.task.discard(old.reviewed(repo, "echo d > discarded").id)
    reviewed = old.reviewed(repo, "echo r > reviewed", attach=[note])
    old.task.comment(reviewed.id, "reviewed", 1, "Why?")
    idle = old.wait(old.add(repo, "! Path('修复 it').write_text('idle')"), "idle")
    running = busy(old, repo, go := tmp_path / "go")
    steps = [workflows.step("a", "echo a > a"), workflows.approval("ok", "a")]
    run = workflows.start(old, None, *steps, workflows.step("b", "cat a", "ok"))
    workflows.rest(old, run, "waiting")

    (rescued := tmp_path / "trees" / idle.workspace / "_rescued").mkdir()
    (rescued / "tool").touch(0o755)

    made = old.json("backup", tmp_path / "saved.zip")
    assert made["lacking"] == []
    go.touch()
    old.wait(running, "awaiting_review")  # none of its commits met a lock
    token = old.server.token
    lose(old)
    for folder in (repo.path, tmp_path / "trees"):
        shutil.rmtree(folder)
    with zipfile.ZipFile(made["path"]) as archive:
        assert not any(token.encode() in archive.read(name) for name in archive.namelist())
    assert (tmp_path / "saved.zip").stat().st_mode & 0o777 == 0o600

    assert "is made anew" in new.run("restore", made["path"]).stdout
    assert (new.home / ".env").read_text("utf-8-sig").split() == ["IWF_PARK_SECONDS=9"]
    assert next(new.home.glob("worktrees/*/_rescued/tool")).stat().st_mode & 0o100
    new.start()
    assert new.client.instructions.show("style") == "Be brief."
    assert [c.text for c in new.task.comments(reviewed.id)] == ["Why?"]
    assert [p.read_text() for p in new.home.glob("attachments/*/note.txt")] == ["Attached"]
    running = new.wait(running, "interrupted")
    assert running.worktree.startswith(str(new.home))
    assert Repo(running.worktree).git("status", "--porcelain") == "A  loose"
    assert [event.text for event in new.events(running, Output)] == ["Begun"]
    new.task.finish(running.id)
    new.task.restore(discarded.id)
    new.client.queue.add([task.id for task in (running, discarded, reviewed, idle)])
    names = ("merged", "discarded", "reviewed", "committed", "loose", "修复 it")
    assert "".join(map(repo.read, names)) == "m\nd\nr\n1\n2\nidle"
    assert repo.git("status", "--porcelain") == ""
    repo.git("fsck", "--strict")
    new.client.run.approve(run.id)
    assert workflows.outputs(workflows.rest(new, run, "succeeded"))["b"] == "a"


def test_a_trial_restore_leaves_the_original_and_its_agents_alone(new_iwf, repo, tmp_path):
    old, new = new_iwf().start(), new_iwf()
    running = busy(old, repo, go := tmp_path / "go")
    file, before = old.json("backup")["path"], repo.fingerprint()
    assert "is in use" in new.run("restore", file).stdout
    copy = new.start().wait(running, "interrupted")
    assert (copy.branch, copy.worktree) != (running.branch, running.worktree)
    new.task.discard(copy.id)
    assert old.task.show(running.id).state == "running"
    assert repo.fingerprint() == before
    go.touch()
    old.task.merge(old.wait(running, "awaiting_review").id)
    assert repo.read("loose") == "2\n"


def test_work_done_since_the_backup_is_kept_and_pointed_to(own_iwf, repo, tmp_path):
    iwf = own_iwf
    same, changed = (iwf.reviewed(repo, f"echo x >> {name}") for name in "ab")
    file = iwf.json("backup", tmp_path)["path"]
    iwf.task.send(changed.id, "Again")
    eventually(lambda: iwf.task.show(changed.id).turns == 2)
    later = iwf.wait(changed, "awaiting_review").head
    lose(iwf)
    said = iwf.run("restore", file).stdout
    assert f"refs/iwf/{changed.id}/before-restore" in said
    assert repo.tip(changed.branch) == repo.tip(f"refs/iwf/{changed.id}/before-restore") == later
    assert iwf.start().task.show(same.id).branch == same.branch
    iwf.client.queue.add([same.id, changed.id])
    assert (repo.read("a"), repo.read("b"), repo.tip(changed.branch)) == ("x\n", "x\n", later)


@pytest.mark.parametrize("options", [(), ("--depth=1",), ("--filter=blob:none",)])
def test_what_the_remote_has_is_left_out_and_any_clone_takes_the_rest(
    own_iwf, new_iwf, repo, tmp_path, options
):
    repo.commit({"large": "".join(f"{n**9:x}" for n in range(40_000))})
    repo.commit({"large": "small"})
    repo.git("config", "uploadpack.allowFilter", "true")
    first, second = Repo(tmp_path / "first"), Repo(tmp_path / "second")
    repo.git("clone", "-q", *options, repo.path.as_uri(), first.path)
    unpushed = own_iwf.task.merge(own_iwf.reviewed(first, "echo a > a").id).merge_commit
    task = own_iwf.reviewed(first, "echo b > b")
    made, new = own_iwf.json("backup", tmp_path), new_iwf()
    assert made["bytes"] < 100_000
    lose(own_iwf)
    shutil.rmtree(first.path)

    assert "--repository first=PATH" in new.run("restore", made["path"], check=False).stderr
    other = Repo.create(tmp_path / "other", {"unrelated": ""})
    wrong = new.run("restore", made["path"], "--repository", f"first={other.path}", check=False)
    assert "lacks the history" in wrong.stderr
    repo.git("clone", "-q", repo.path, second.path)
    said = new.run("restore", made["path"], "--repository", f"first={second.path}").stdout
    assert second.tip() == repo.tip()
    second.git("merge", f"refs/iwf/backup/{unpushed[:10]}")
    assert f"git merge refs/iwf/backup/{unpushed[:10]}" in said
    new.start().task.merge(task.id)
    assert (second.read("a"), second.read("b")) == ("a\n", "b\n")


def test_what_cannot_be_done_is_refused_and_changes_nothing(own_iwf, new_iwf, repo, tmp_path):
    def refusal(iwf, *args):
        done = iwf.run(*args, check=False)
        assert done.returncode
        return done.stderr

    task, file, new = own_iwf.reviewed(repo, "echo a > a"), tmp_path / "saved.zip", new_iwf()
    own_iwf.run("backup", file.name, cwd=tmp_path)
    whole = file.read_bytes()
    assert "exists already" in refusal(own_iwf, "backup", file)
    assert "no folder" in refusal(own_iwf, "backup", tmp_path / "no" / "such.zip")
    assert "iwf stop" in refusal(own_iwf, "restore", file)
    repo.path.rename(away := tmp_path / "unplugged")
    assert "is not in it" in refusal(own_iwf, "backup", tmp_path / "partly.zip")
    away.rename(repo.path)
    own_iwf.run("stop")
    assert "of its own" in refusal(own_iwf, "restore", file)
    assert "no workspace 'x'" in refusal(new, "restore", file, "--without", "x")
    for damaged in (b"", whole[:-200], whole[:300] + b"?" * 9 + whole[309:]):
        (bad := tmp_path / "bad.zip").write_bytes(damaged)
        assert "not a whole backup" in refusal(new, "restore", bad)
    assert [path.name for path in new.home.iterdir() if path.name != "lock"] == []

    new.start().run("stop")  # a folder that was only looked at is no obstacle
    new.run("restore", file)
    assert new.start().task.show(task.id).state == "awaiting_review"
