import asyncio
import importlib.util
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import watchdog.observers  # noqa: F401 - it must see the real platform

from iwf.edits import events
from iwf.edits.watch import WorktreeWatch
from tests.support.instance import eventually
from tests.support.repo import Repo


@pytest.fixture(params=["linux", "darwin"] if sys.platform == "linux" else ["darwin"])
def folder_events(request, monkeypatch):
    """On Linux the code for macOS runs too, on watchdog's inotify observer."""
    spec = importlib.util.spec_from_file_location("events", events.__file__)
    module = importlib.util.module_from_spec(spec)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", request.param)
        spec.loader.exec_module(module)
    return module.FolderEvents


def test_edits_wake_it_and_ignored_files_do_not(folder_events, tmp_path):
    repo = Repo.create(tmp_path / "repo", {".gitignore": "node_modules/\n*.log\n", "src/a.py": ""})
    repo.git("worktree", "add", "-q", tmp_path / "work")
    work = Repo(tmp_path / "work")
    work.write({"node_modules/x/y.js": "", "logs/old.log": ""})

    async def wakes(watch, files, seconds=30):
        work.write(files)
        return (await asyncio.wait([asyncio.create_task(watch.changed())], timeout=seconds))[0]

    async def story():
        source = folder_events()
        watch = WorktreeWatch(source, work.path)
        await watch.changed()
        assert await wakes(watch, {"logs/new.txt": "in a folder of ignored files"})
        assert await wakes(watch, {"new/deep/:file": "1"})
        assert await wakes(watch, {"new/deep/:file": "2"})
        assert await wakes(watch, {"node_modules/x/y.js": "2", "src/a.py": "2"})
        while not (waiting := asyncio.create_task(watch.changed())).done():
            if not (await asyncio.wait([waiting], timeout=0.5))[0]:
                break  # the events so far are used up
        work.write({"node_modules/x/z.js": "", "src/debug.log": "1", "logs/old.log": "2"})
        assert not (await asyncio.wait([waiting], timeout=1))[0]
        work.write({".gitignore": ""})
        await waiting
        assert await wakes(watch, {"node_modules/x/z.js": "no longer ignored"})
        source.close()

    with ThreadPoolExecutor() as thread:  # Playwright may have a loop running on this one
        thread.submit(asyncio.run, asyncio.wait_for(story(), 40)).result()


def test_a_running_task_shows_its_edits_and_outlives_its_folder(iwf, repo):
    task = iwf.wait(iwf.add(repo, command="sleep 600"), "running")
    before = eventually(lambda: iwf.task.show(task.id).files_tree)
    Path(task.worktree, "README.md").write_text("one\n")
    eventually(lambda: iwf.task.show(task.id).lines_removed == 2)
    assert before != iwf.task.show(task.id).files_tree == iwf.task.diff(task.id).tree
    iwf.task.abort(task.id)
    shutil.rmtree(task.worktree)
    iwf.task.finish(task.id)
    Path(task.worktree, "new.txt").write_text("1\n2\n3\n")
    eventually(lambda: iwf.task.show(task.id).lines_added == 3)
