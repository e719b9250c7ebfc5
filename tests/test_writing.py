from pathlib import Path

import pytest

from iwf.writing import write_whole


def test_a_write_that_is_cut_short_leaves_nothing_in_the_worktree(tmp_path, monkeypatch):
    def die(*_):
        raise SystemExit

    (worktree := tmp_path / "worktree").mkdir()
    write_whole(file := worktree / "handoff.json", b"old", outside=worktree)
    monkeypatch.setattr(Path, "replace", die)
    with pytest.raises(SystemExit):
        write_whole(file, b"new", outside=worktree)
    assert (list(worktree.iterdir()), file.read_bytes()) == ([file], b"old")
