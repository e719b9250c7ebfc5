from pathlib import Path

import pytest

from iwf.api.events import Message, Text
from iwf.errors import Refusal
from tests.support.repo import Repo

LAST_LINE = 'eval "$(tail -n 1)"'


def turns(iwf, repo, first, *others):
    """A task in review that has run each of these shell lines as a turn."""
    task = iwf.reviewed(repo, LAST_LINE, prompt=first)
    for line in others:
        iwf.task.send(task.id, line)
        task = iwf.wait(task, "awaiting_review")
    return task, Repo(task.worktree)


def files(work):
    found = (path for path in work.path.rglob("*") if path.is_file() and path.name != ".git")
    return {str(path.relative_to(work.path)): path.read_text() for path in found}


def test_a_rewind_and_its_undo_are_exact(iwf, repo):
    second = "rm README.md; mkdir d; echo 2 > d/two; echo 2 >> one"
    task, work = turns(iwf, repo, "echo 1 > one", second)
    listed = iwf.task.checkpoints(task.id).checkpoints
    assert [(c.turn, c.files, c.added, c.removed) for c in listed] == [
        *((0, 0, 0, 0), (1, 1, 1, 0), (2, 3, 2, 3))
    ]
    work.write({"by hand": "not in any turn\n"})
    before, head = files(work), work.tip()

    assert iwf.json("task", "rewind", task.id, 1)["state"] == "idle"
    assert files(work) == {"README.md": "one\ntwo\nthree\n", "one": "1\n"}
    iwf.task.rewind(task.id, 0)
    assert not iwf.task.diff(task.id).files
    assert "rewind to turn 0 can be undone" in iwf.run("task", "checkpoints", task.id).stdout
    iwf.run("task", "undo-rewind", task.id)
    assert set(files(work)) == {"README.md", "one"}
    iwf.task.undo_rewind(task.id)
    assert (files(work), work.tip()) == (before, head)
    with pytest.raises(Refusal, match="no rewind to undo"):
        iwf.task.undo_rewind(task.id)


def test_the_agent_is_told_with_its_next_message(iwf, repo):
    task = iwf.wait(iwf.add(repo, "Notes", runtime="demo"), "idle")
    iwf.task.rewind(task.id, 0)
    assert len(iwf.events(task, Message)) == 1
    iwf.task.send(task.id, "Once more")
    iwf.wait(task, "idle")
    _, told, sent = (event.text for event in iwf.events(task, Message))
    assert "rewound" in told and "notes.md" in told and sent == "Once more"


def test_what_was_rewound_stays_out_of_the_history_and_the_base_is_not_undone(iwf, repo):
    task, _ = turns(iwf, repo, "echo 1 > one", "echo key > secret")
    repo.commit({"theirs": "The base moves on\n"})
    iwf.task.update(task.id)
    iwf.task.rewind(task.id, 1)
    iwf.task.merge(task.id)
    assert repo.read("theirs") and repo.read("one")
    assert "secret" not in repo.git("log", "-m", "--name-only")
    assert repo.git("show", f"refs/iwf/{task.id}/turn-2:secret") == "key"


def test_ignored_files_are_neither_removed_nor_overwritten(iwf, repo):
    hide = "echo .env > .gitignore; git rm -q --cached .env; echo real > .env"
    task, work = turns(iwf, repo, "echo sample > .env", hide)
    with pytest.raises(Refusal, match=r"overwrite ignored files.*\.env"):
        iwf.task.rewind(task.id, 1)
    assert iwf.task.show(task.id).state == "awaiting_review"
    iwf.task.rewind(task.id, 0)
    assert work.read(".env") == "real\n"
    iwf.task.undo_rewind(task.id)
    assert work.read(".env") == "real\n"
    assert [file.path for file in iwf.task.diff(task.id).files] == [".gitignore"]


def test_a_rewind_leaves_a_conflict_and_its_undo_returns_to_it(iwf, repo):
    task, work = turns(iwf, repo, "echo mine > README.md")
    tip = repo.commit({"README.md": "theirs\n"})
    with pytest.raises(AssertionError):
        work.git("merge", tip)
    iwf.task.rewind(task.id, 1)
    assert work.read("README.md") == "mine\n"
    iwf.task.undo_rewind(task.id)
    assert work.tip("MERGE_HEAD") == tip
    with pytest.raises(Refusal, match="markers remain"):
        iwf.task.finish(task.id)


def test_a_rewind_cut_short_is_completed_and_can_be_undone(new_iwf, repo):
    iwf = new_iwf().start()
    task, work = turns(iwf, repo, "echo 1 > one", "echo 2 > two")
    work.write({"by hand": "kept\n"})
    kill = f'[ "$1" = committed ] && grep -q refs/heads/iwf && rm "$0" && kill -9 {iwf.process.pid}'
    repo.hook("reference-transaction", f"{kill}; true")
    with pytest.raises(Refusal):
        iwf.task.rewind(task.id, 1)
    iwf.restart()
    assert iwf.wait(task, "idle").files_changed == 1
    iwf.task.undo_rewind(task.id)
    assert work.read("by hand") == "kept\n" and work.read("two") == "2\n"


def test_a_fork_has_the_turns_files_as_its_own_work(iwf, repo):
    task, _ = turns(iwf, repo, "echo 1 > one", "echo 2 > two")
    iwf.task.discard(task.id)
    fork = iwf.json("task", "fork", task.id, "Other way", "--turn", 1, "--agent", "command:cat > p")
    fork = iwf.task.wait(fork["id"], until=["awaiting_review"], timeout=90)
    assert [file.path for file in iwf.task.diff(fork.id).files] == ["one", "p"]
    assert "> echo 1 > one" in Path(fork.worktree, "p").read_text()
    iwf.task.rewind(fork.id, 0)
    iwf.task.merge(fork.id)
    assert repo.read("one") == "1\n" and "iwf snapshot" not in repo.git("log")


def test_refusals_say_what_is_possible(iwf, repo):
    waiting = iwf.add(repo, command="true", start=False)
    assert iwf.task.checkpoints(waiting.id).checkpoints == []
    with pytest.raises(Refusal, match="has not started"):
        iwf.task.fork(waiting.id, "More")
    running = iwf.wait(iwf.add(repo, command="sleep 600"), "running")
    with pytest.raises(Refusal, match="abort it"):
        iwf.task.rewind(running.id, 0)
    iwf.task.abort(running.id)
    with pytest.raises(Refusal, match=r"no checkpoint for turn 7\. It has them for: 0, 1"):
        iwf.task.rewind(running.id, 7)


def test_a_rewind_ends_a_half_done_rebase_and_moves_no_branch_of_the_users(iwf, repo):
    task, work = turns(iwf, repo, "echo mine > README.md")
    tip = repo.commit({"README.md": "theirs\n"})
    repo.git("branch", "release")
    work.git("switch", "-q", "release")
    iwf.task.rewind(task.id, 1)
    assert repo.tip("release") == tip and work.git("branch", "--show-current") == task.branch
    iwf.task.finish(task.id)
    with pytest.raises(AssertionError):
        work.git("rebase", "main")
    iwf.task.rewind(task.id, 1)
    assert iwf.task.finish(task.id).state == "awaiting_review"
    assert work.read("README.md") == "mine\n"


def test_what_the_set_up_placed_outlasts_a_rewind(iwf, repo):
    repo.write({"local.cfg": "mine\n"})
    iwf.client.workspace.add(repo.path, setup="echo built > built", copy=["local.cfg"])
    task, work = turns(iwf, repo, "echo 1 > one")
    iwf.task.rewind(task.id, 0)
    assert set(files(work)) == {"README.md", "built", "local.cfg"}
    assert not iwf.task.diff(task.id).files


def test_claude_code_goes_on_from_the_rewound_files(claude_iwf, repo):
    iwf = claude_iwf
    task = iwf.wait(iwf.add(repo, "@write first.txt 1"), "idle")
    iwf.task.rewind(task.id, 0)
    iwf.task.send(task.id, "@write second.txt 2")
    iwf.wait(task, "idle")
    assert [file.path for file in iwf.task.diff(task.id).files] == ["second.txt"]
    iwf.task.send(task.id, "@recall")
    iwf.wait(task, "idle")
    recalled = "".join(event.text for event in iwf.events(task, Text))
    assert "@write first.txt" in recalled and "rewound the files" in recalled
