"""Tasks that start from given commits. Only other services set those, so the test edits the row."""

import json
import sqlite3
from contextlib import closing

from tests.support.repo import Repo


def test_tasks_start_from_several_commits_and_show_only_their_own_changes(own_iwf, repo):
    iwf = own_iwf
    a, b, c = (
        iwf.reviewed(repo, command).head
        for command in ("echo a > README.md", "echo b > b", "echo c > README.md")
    )
    clean = iwf.add(repo, command="cat README.md b > seen", start=False)
    clash = iwf.add(repo, command="grep -q markers && cat b > README.md", start=False)
    iwf.kill()
    with closing(sqlite3.connect(iwf.home / "iwf.db")) as database, database:
        edit = "UPDATE task SET document = json_set(document, '$.start_from', json(?)) WHERE id = ?"
        database.execute(edit, (json.dumps([a, b]), clean.id))
        database.execute(edit, (json.dumps([a, c, b]), clash.id))
    iwf.start()

    clean = iwf.wait(iwf.task.start(clean.id), "awaiting_review")
    assert Repo(clean.worktree).read("seen") == "a\nb\n"
    assert [file.path for file in iwf.task.diff(clean.id).files] == ["seen"]
    assert "README.md" in iwf.wait(iwf.task.start(clash.id), "conflict").error
    clash = iwf.wait(iwf.task.resume(clash.id), "awaiting_review")
    assert Repo(clash.worktree).read("README.md") == "b\n"
    assert [file.path for file in iwf.task.diff(clash.id).files] == ["README.md"]
