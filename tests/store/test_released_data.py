"""What a release has stored opens whole, and its work can be carried on."""

import json
import lzma
import re

import pytest

from iwf.store.upgrade import known_revisions
from tests.support import released, workflows
from tests.support.instance import eventually
from tests.support.programs import stand_in
from tests.support.repo import Repo

# These are worked out anew by each server.
NOT_STORED = {"verbs", "files_tree", "risk", "conflicts_with", "base_conflicts", "activity"}


def differences(old, new, at=""):
    """Where `new` lacks or changes something that `old` said. It may say more."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - NOT_STORED:
            yield from differences(old[key], new.get(key, "(missing)"), f"{at}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and old and isinstance(old[0], dict):
        for item in old:
            closest = min((list(differences(item, other, at)) for other in new or [None]), key=len)
            yield from closest
    elif old != new:
        yield f"{at}: {old!r} has become {new!r}"


def test_the_folders_begin_with_the_first_format_and_hold_no_key_or_real_path():
    assert released.ARCHIVES[0].name.startswith(min(known_revisions()))
    for archive in released.ARCHIVES:
        content = lzma.decompress(archive.read_bytes())
        assert not re.findall(rb"/(?:home|Users|root|opt)/.{9}|data/(?:token|secret)", content)


@pytest.mark.parametrize("archive", released.ARCHIVES, ids=lambda path: path.name)
def test_a_released_folder_opens_whole_and_its_work_goes_on(new_iwf, archive):
    iwf = new_iwf()
    answers = released.unpack(archive, iwf.folder)
    iwf.env["IWF_CLAUDE_BIN"] = stand_in(iwf.folder, "flawed_claude")
    iwf.start()
    assert len(answers) > 50
    answers["/api/workflows"] = [w for w in answers["/api/workflows"] if w["name"] == "Flow"]
    for path, old in answers.items():
        new = json.loads(iwf.http("GET", path).text.replace(str(iwf.folder), released.MADE_IN))
        assert list(differences(old, new, path)) == []

    named, repo = {task.title: task for task in iwf.task.list()}, Repo(iwf.folder / "shop")
    iwf.task.merge(named["In review"].id)
    iwf.task.merge(iwf.wait(named["Waits"], "awaiting_review").id)
    iwf.task.merge(iwf.task.restore(named["Discarded"].id).id)
    iwf.task.undo_rewind(named["Idle"].id)
    for title in ("Idle", "Cut off"):
        task = iwf.wait(named[title], "idle", "interrupted")
        iwf.task.send(task.id, "Go on")
        eventually(lambda task=task: iwf.task.show(task.id).turns > task.turns)
        iwf.task.merge(iwf.wait(task, "idle").id)
    (waiting,) = iwf.client.run.list(state=["waiting"])
    iwf.client.run.merge(workflows.rest(iwf, iwf.client.run.approve(waiting.id), "succeeded").id)
    landed = {"é.txt": "修复\n", "f": "f\n", "d": "d\n", "turn": "2", "h": "", "three": "3\n"}
    assert {name: repo.read(name) for name in landed} == landed
