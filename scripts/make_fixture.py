"""Keep a small data folder of this release, for later ones to open: python -m scripts.make_fixture

The archive holds the folder, its repository, and what the API said of them.
"""

import json
import os
import shutil
import signal
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from iwf import __version__
from iwf.store.upgrade import known_revisions
from tests.support import workflows
from tests.support.instance import ROOT, Instance, eventually
from tests.support.programs import stand_in
from tests.support.repo import Repo

PLACE = Path("/tmp/iwf-fixture")  # its paths are stored, so they must say nothing of this machine
LEFT_OUT = ("token", "secret", "server.json", "owner", "lock", "bin", "hooks", "pid")
OF_ALL = ("workspaces", "tasks", "runs", "history", "agents", "instructions", "workflows", "config")
OF_A_TASK = ("", "/log", "/diff", "/comments", "/checkpoints")


def fill(iwf, repo):
    client, task = iwf.client, iwf.task
    client.workspace.add(repo.path, check="test -s README.md", setup="true")
    client.config.set(max_agents=7)
    client.instructions.save("house-style", "Write plainly.")
    client.agent.add("Careful", runtime="claude", role="Test first.", env={"TONE": "calm"})

    def reviewed(title, command, **options):
        return iwf.reviewed(repo, command, title=title, **options)

    task.merge(reviewed("Merged", "echo a > a; echo Done.").id)
    task.merge(reviewed("Squashed", "echo b > b").id, squash=True)
    task.revert(task.merge(reviewed("Reverted", "echo c > c").id).id)
    task.discard(reviewed("Discarded", "echo d > d").id)
    (PLACE / "brief.txt").write_text("An attachment.\n")
    ready = reviewed("In review", "echo 修复 > é.txt", attach=[PLACE / "brief.txt"])
    task.comment(ready.id, "é.txt", 1, "Why?")
    iwf.add(repo, title="Waits", command="echo f > f", start=False, after=[ready.id])
    iwf.wait(iwf.add(repo, title="Failed", command="echo g > g; exit 3"), "failed")
    clashing = reviewed("In conflict", "echo theirs > README.md")
    repo.commit({"README.md": "mine\n"})
    iwf.run("task", "merge", clashing.id, check=False)
    iwf.wait(clashing, "conflict")

    talk = "! Path('turn').write_text('{}'); costs(0.25); say('Written.')".format
    idle = iwf.wait(iwf.add(repo, talk(1), title="Idle", agent="Careful"), "idle")
    task.send(idle.id, talk(2))
    eventually(lambda: task.show(idle.id).turns == 2)
    task.rewind(iwf.wait(idle, "idle").id, 1)

    steps = [workflows.step("one", "echo 1 > one"), workflows.step("two", "echo 2 > two", "one")]
    client.workflow.add(text=workflows.flow(*steps), agree="yes")
    client.run.merge(workflows.finish(iwf, repo, *steps).id)
    last = workflows.step("last", "echo 3 > three", "ok")
    workflows.rest(iwf, workflows.start(iwf, repo, workflows.approval("ok"), last), "waiting")


def answers_of(iwf):
    paths = [f"/api/{name}" for name in OF_ALL]
    paths += [f"/api/tasks/{task.id}{part}" for task in iwf.task.list() for part in OF_A_TASK]
    replies = {path: iwf.http("GET", path) for path in paths}
    return {path: reply.json() for path, reply in replies.items() if reply.is_success}


def cut_off_in_mid_turn(iwf, repo):
    """As a power cut would, so that a launch's checkpoint is among what is stored."""
    iwf.wait(iwf.add(repo, "! Path('h').touch(); ask('make')", title="Cut off"), "waiting")
    iwf.kill()
    with closing(sqlite3.connect(iwf.home / "iwf.db")) as database:
        for (launch,) in database.execute("SELECT id FROM launch WHERE ended_at IS NULL"):
            os.killpg(int((iwf.home / "launches" / launch / "pid").read_text()), signal.SIGKILL)
        database.execute("VACUUM")


def plain(member):
    # What was sent to an agent names this machine's Python.
    if Path(member.name).name in LEFT_OUT or "/input-" in member.name or member.isfifo():
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    PLACE.mkdir()
    iwf = Instance(PLACE, IWF_CLAUDE_BIN=stand_in(PLACE, "flawed_claude")).start()
    try:
        fill(iwf, repo := Repo.create(PLACE / "shop"))
        (PLACE / "answers.json").write_text(json.dumps(answers_of(iwf)))
        cut_off_in_mid_turn(iwf, repo)
        folder = ROOT / "tests" / "store" / "released"
        folder.mkdir(exist_ok=True)
        target = folder / f"{max(known_revisions())}-iwf-{__version__}.tar.xz"
        with tarfile.open(target, "w:xz") as archive:
            for name in ("data", "shop", "answers.json"):
                archive.add(PLACE / name, name, filter=plain)
        print(target)
    finally:
        iwf.close()
        shutil.rmtree(PLACE)


if __name__ == "__main__":
    main()
