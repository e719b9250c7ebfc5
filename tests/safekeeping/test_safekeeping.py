"""A careless clean-up in a sandbox, in a repository that the test made."""

from pathlib import Path

import pytest

from tests.support.guarded import printed
from tests.support.instance import eventually
from tests.support.programs import program

# The user's checkout can be read from inside, so a file there says when to go on.
CLEAN_UP = """echo started; common=$(git rev-parse --git-common-dir)
until [ -e "$common/../go" ]; do sleep 0.1; done
rm -rf "$common"/objects/?? "$common"/lfs/objects; echo cleaned"""


@pytest.fixture(autouse=True)
def bubblewrap():
    program("bwrap")


def kept(repo, revision):
    object_id = repo.git("rev-parse", revision)
    return Path(repo.path, ".git/iwf-kept/objects", object_id[:2], object_id[2:])


@pytest.mark.parametrize("server_away", [False, True])
def test_a_commit_made_meanwhile_and_unpushed_lfs_files_come_back(own_iwf, repo, server_away):
    program("git-lfs")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    repo.commit({"before.bin": "never pushed"})
    task = own_iwf.add(repo, command=CLEAN_UP, sandbox=True)
    eventually(lambda: printed(own_iwf, task))
    repo.commit({"meanwhile.txt": "precious", "meanwhile.bin": "large"})
    eventually(kept(repo, "main").exists)
    eventually(lambda: len(list(Path(repo.path, ".git/iwf-kept/lfs").glob("*/*/*/*"))) == 2)

    if server_away:
        own_iwf.kill()
    Path(repo.path, "go").touch()
    if server_away:
        eventually(lambda: not Path(repo.path, ".git/lfs/objects").exists())
        own_iwf.start()
    own_iwf.wait(task, "awaiting_review", "failed")
    assert printed(own_iwf, task) == ["started", "cleaned"]
    eventually(lambda: not Path(repo.path, ".git/iwf-kept").exists())
    assert repo.git("show", "main:meanwhile.txt") == "precious"
    repo.git("fsck", "--no-dangling", "main")
    stored = Path(repo.path, ".git/lfs/objects").glob("*/*/*")
    assert {path.read_text() for path in stored} == {"never pushed", "large"}


def test_what_git_packs_is_not_put_back(iwf, repo):
    task = iwf.add(repo, command=CLEAN_UP, sandbox=True)
    eventually(lambda: printed(iwf, task))
    repo.commit({"meanwhile.txt": "precious"})
    eventually((link := kept(repo, "main")).exists)
    repo.git("repack", "-adq")
    eventually(lambda: not link.exists())
    assert not Path(str(link).replace("/iwf-kept", "")).exists()
    iwf.task.discard(task.id)
