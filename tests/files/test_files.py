import os
import random
from pathlib import Path

import pytest

from iwf.errors import Refusal
from iwf.files.text import editable, rewrite


@pytest.fixture
def here(iwf, repo):
    return {"workspace": iwf.client.workspace.add(repo.path).name}


@pytest.mark.parametrize(
    "content",
    [
        "café\nold\nend".encode(),
        "\ufeffcafé\r\nold\r\n".encode(),
        "café\r\nold\nmixed\r\nlone\rend\n".encode(),
        "café\nold\n".encode("latin-1") + b"\x81",
        "café €\nold\n".encode("cp1252"),
        "\ufeffcafé\r\nold\r\n".encode("utf-16-le"),
    ],
    ids=["plain", "bom-crlf", "mixed", "latin-1", "windows", "utf-16"],
)
def test_saving_changes_only_what_was_edited(iwf, repo, here, content):
    file = repo.path / "run me"
    file.write_bytes(content)
    file.chmod(0o751)
    read = iwf.client.files.read("run me", **here)
    assert read.text.startswith("café") and "\r\n" not in read.text
    iwf.client.files.save("run me", read.text.replace("café", "thé"), version=read.version, **here)
    encoding = "utf-16-le" if b"\0" in content else "ascii"
    assert file.read_bytes() == content.replace("caf".encode(encoding), "th".encode(encoding))
    assert file.stat().st_mode & 0o777 == 0o751


def test_any_text_survives_the_round_trip():
    chance = random.Random(3)
    pieces = [b"\r\n", b"\n", b"\r", b"a", b"b", b"\xe9", b"\xc3\xa9", b"\xef\xbb\xbf", b"\xff\xfe"]
    for _ in range(2000):
        content = b"".join(chance.choices(pieces, k=chance.randrange(9)))
        assert rewrite(content, editable(content)) == content


def test_a_change_on_disk_is_never_overwritten(iwf, repo, here):
    read = iwf.client.files.read("README.md", **here)
    repo.write({"README.md": "Theirs\n"})
    for version in (read.version, None):
        with pytest.raises(Refusal, match="changed on disk"):
            iwf.client.files.save("README.md", "Mine\n", version=version, **here)
    assert repo.read("README.md") == "Theirs\n"
    assert repo.git("status", "--porcelain") == " M README.md"


def test_paths_cannot_leave_the_root(iwf, repo, here, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("Private\n")
    (repo.path / "link").symlink_to(outside)
    (repo.path / "up").symlink_to(tmp_path)
    for path in (
        "../outside",
        str(outside),
        "link",
        "up/outside",
        "up/new",
        ".git/config",
        ".GIT/x",
    ):
        with pytest.raises(Refusal, match=r"leads out|belongs to git"):
            iwf.client.files.read(path, **here)
        with pytest.raises(Refusal, match=r"leads out|belongs to git"):
            iwf.client.files.save(path, "Mine\n", **here)
    assert outside.read_text() == "Private\n"


def test_what_is_not_text_is_refused(iwf, repo, here):
    (repo.path / "binary").write_bytes(b"\0\1")
    (repo.path / "large").write_bytes(b"a" * 5_000_001)
    os.mkfifo(repo.path / "pipe")
    for path, cause in [("binary", "not a text"), ("large", "limit of 5 MB"), ("pipe", "regular")]:
        with pytest.raises(Refusal, match=cause):
            iwf.client.files.read(path, **here)


def test_listing_and_finding(iwf, repo, here):
    repo.commit({"src/shop/cart.py": "", "docs/scart.md": "", "gone": "", ".gitignore": "built\n"})
    repo.write({"README.md": "Changed\n", "new é": "", "built": ""})
    (repo.path / "gone").unlink()
    listing = iwf.client.files.list(**here)
    assert listing.status == {"README.md": "modified", "gone": "deleted", "new é": "added"}
    assert "built" not in listing.paths
    assert iwf.client.files.find(query="Cart", **here) == ["src/shop/cart.py", "docs/scart.md"]
    assert iwf.client.files.find(query="sshcp", **here) == ["src/shop/cart.py"]
    assert iwf.client.files.find(query="]^\\", **here) == []


def test_edits_are_noticed_in_new_folders_but_not_in_ignored_ones(iwf, repo):
    repo.commit({".gitignore": "built/\n"})
    task = iwf.reviewed(repo, "mkdir -p built/deep")

    def settled():
        revision, latest = None, iwf.client.files.wait(task=task.id, wait=30)
        while revision != latest:
            revision, latest = latest, iwf.client.files.wait(task=task.id, after=latest, wait=1)
        return revision

    before = settled()
    Path(task.worktree, "built/deep/out").touch()
    assert settled() == before
    Path(task.worktree, "a/b").mkdir(parents=True)
    assert iwf.client.files.wait(task=task.id, after=before, wait=30) != before
    before = settled()
    Path(task.worktree, "a/b/c").touch()
    assert iwf.client.files.wait(task=task.id, after=before, wait=30) != before
