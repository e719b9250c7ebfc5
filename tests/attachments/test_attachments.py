import base64
import json

import pytest

from iwf.api.events import Message
from iwf.errors import Refusal
from tests.support.guarded import printed, said, with_fake_claude

PNG = b"\x89PNG\r\n\x1a\n picture"
READ_ALL = "sed -n 's/^- //p' | while read -r path; do cat \"$path\"; echo; done; touch work"


def test_files_reach_the_agent_survive_a_discard_and_go_at_the_merge(iwf, repo, tmp_path):
    (tmp_path / "my notes.txt").write_text("from a path")
    upload = iwf.client.attachment.upload("../../my notes.txt", b"uploaded")
    options = ("--attach", "my notes.txt", "--attach", upload.id, "--workspace", repo.path)
    added = iwf.json(
        "task", "add", "Read", *options, "--command", READ_ALL, "--start", cwd=tmp_path
    )
    task = iwf.wait(iwf.task.show(added["id"]), "awaiting_review")
    assert printed(iwf, task) == ["from a path", "uploaded"] and task.files_changed == 1
    assert task.attachments == iwf.events(task, Message)[0].attachments
    folder = iwf.home / "attachments" / task.id
    iwf.task.discard(task.id)
    assert sorted(path.name for path in folder.iterdir()) == ["my_notes-2.txt", "my_notes.txt"]
    iwf.task.restore(task.id)
    iwf.task.merge(task.id)
    assert not folder.exists()


def test_a_refusal_keeps_the_upload_and_deleting_the_task_removes_it(iwf, repo):
    upload = iwf.client.attachment.upload("a.txt", b"a")
    with pytest.raises(Refusal, match="no task"):
        iwf.add(repo, attach=[upload.id], after=["nobody"])
    task = iwf.add(repo, start=False, attach=[upload.id, repo.path / "README.md"])
    assert iwf.task.edit(task.id, detach=["README.md"]).attachments == ["a.txt"]
    iwf.task.delete(task.id)
    assert not (iwf.home / "attachments" / task.id).exists()


def test_what_cannot_be_attached_is_refused(iwf, repo, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(26_000_000)
    for path, words in {tmp_path / "huge": "25 MB", tmp_path: "no file"}.items():
        with pytest.raises(Refusal, match=words):
            iwf.add(repo, attach=[path])
    task = iwf.reviewed(repo, "iwf task add idea --attach README.md 2>&1; true")
    assert "may not attach" in printed(iwf, task)[0]


def test_a_picture_goes_as_one_only_if_it_is_one(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path)
    files = {"shot.jpg": PNG, "fake.png": b"text"}
    ids = [iwf.client.attachment.upload(name, data).id for name, data in files.items()]
    task = iwf.wait(iwf.add(repo, "See", attach=ids), "idle")
    blocks = json.loads(said(iwf, task).removeprefix("Read: "))
    (image,) = [block["source"] for block in blocks if block["type"] == "image"]
    assert (image["media_type"], base64.b64decode(image["data"])) == ("image/png", PNG)
