from pathlib import Path

from tests.support.repo import Repo
from tests.support.workflows import changed


def test_the_live_diff_follows_what_is_ignored_and_what_is_tracked_anyway(iwf, repo):
    repo.commit({"kept.log": "kept\n", "was.txt": "tracked\n"})
    repo.commit({".gitignore": "*.log\n"})
    task = iwf.wait(iwf.add(repo, command="exec sleep 600"), "running")
    files = Repo(task.worktree)
    files.git("rm", "-q", "--cached", "was.txt")
    files.write({"new.txt": "new\n"})
    Path(task.worktree, "kept.log").unlink()
    assert sorted(changed(iwf, task.id)) == ["kept.log", "new.txt"]
    files.write({"kept.log": "kept\n"})
    assert changed(iwf, task.id) == ["new.txt"]
    files.write({".gitignore": "*.log\n*.txt\n"})
    assert sorted(changed(iwf, task.id)) == [".gitignore", "was.txt"]
    iwf.task.discard(task.id)
