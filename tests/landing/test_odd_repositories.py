import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from iwf.errors import Refusal
from tests.support.programs import program
from tests.support.repo import Repo

COMMIT = "git add -A && git commit -qm agent"


def names(iwf, task):
    return [file.path for file in iwf.task.diff(task.id).files]


@pytest.mark.parametrize(
    "then", ["true", f"(cd app; {COMMIT})", f"(cd app; {COMMIT}); {COMMIT}"], ids=range(3)
)
def test_a_repository_that_an_agent_made_lands_as_files_and_keeps_its_history(iwf, repo, then):
    task = iwf.reviewed(repo, f"git init -q app; echo a > app/a; {then}; echo b > app/b")
    assert names(iwf, task) == ["app/a", "app/b"]
    iwf.task.merge(task.id)
    assert repo.git("show", "main:app/a") == "a"
    (kept,) = (iwf.home / "worktrees" / task.workspace / "_rescued").glob("*/app")
    assert Repo(kept).git("log", "--all", "--format=%s") == ("" if then == "true" else "agent")
    assert str(kept.parent) in iwf.run("task", "log", task.id).stdout


@pytest.fixture
def library(repo, tmp_path):
    origin = Repo.create(tmp_path / "library", {"lib.txt": "v1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(origin.path), "my lib")
    repo.commit({})
    shutil.rmtree(origin.path)  # as good as a remote that cannot be reached
    return Repo(repo.path / "my lib")


def test_submodules_are_there_and_their_new_commits_outlive_the_worktree(iwf, repo, library):
    config = repo.read(".git/config")
    iwf.client.workspace.add(repo.path, check="cat 'my lib/lib.txt'")
    task = iwf.add(repo, command="cp 'my lib/lib.txt' seen; echo v2 > 'my lib/lib.txt'")
    task = iwf.wait(task, "failed")
    assert "submodule my lib has uncommitted changes" in task.error
    other = iwf.reviewed(repo, "touch other")
    Repo(Path(task.worktree, "my lib")).commit({})
    iwf.task.finish(task.id)
    iwf.task.merge(task.id)
    iwf.task.merge(other.id)
    assert library.git("show", f"{repo.tip('main:my lib')}:lib.txt") == "v2"
    assert (repo.read("seen"), repo.read(".git/config")) == ("v1\n", config)


def test_a_submodule_that_the_user_lacks_is_said_to_be_empty(iwf, repo, library):
    repo.git("submodule", "deinit", "-f", "my lib")
    task = iwf.reviewed(repo, "true")
    assert "the submodule my lib" in iwf.run("task", "log", task.id).stdout
    assert names(iwf, task) == []


def test_large_files_are_checked_out_and_committed_through_lfs(iwf, repo):
    program("git-lfs")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    repo.commit({"old.bin": "large\n"})
    iwf.task.merge(iwf.reviewed(repo, "cat old.bin old.bin > new.bin").id)
    assert repo.read("new.bin") == "large\nlarge\n"
    assert "oid sha256:" in repo.git("show", "main:new.bin")


def test_no_agent_runs_on_a_checkout_whose_filter_failed(iwf, repo):
    repo.commit({".gitattributes": "*.md filter=crypt\n"})
    repo.git("config", "filter.crypt.smudge", "echo no key >&2; false")
    repo.git("config", "filter.crypt.required", "true")
    iwf.client.workspace.add(repo.path, spare=False)
    assert "no key" in iwf.wait(iwf.add(repo, command="true"), "failed").error
    assert (repo.branches(), len(repo.git("worktree", "list").splitlines())) == (["main"], 1)


def test_a_sparse_checkout_stays_sparse_and_loses_nothing(iwf, repo):
    repo.commit({"in/a": "a\n", "out/b": "b\n"})
    repo.git("sparse-checkout", "set", "in")
    task = iwf.reviewed(repo, "ls -d */ > in/seen; mkdir out; echo c > out/c")
    assert names(iwf, task) == ["in/seen", "out/c"]
    iwf.task.merge(task.id)
    assert (repo.read("in/seen"), repo.git("ls-files", "out")) == ("in/\n", "out/b\nout/c")


def test_iwf_never_commits_on_a_branch_that_the_agent_switched_to(iwf, repo):
    repo.git("branch", "mine")
    task = iwf.reviewed(repo, "git switch -q mine; echo a > a")
    assert (repo.tip("mine"), repo.tip(task.branch)) == (repo.tip("main"), task.head)


@pytest.mark.parametrize(
    ("mess", "cause"),
    [
        (f"echo a > a; {COMMIT}; git rebase -x false HEAD^", "rebase is half done"),
        (
            f"echo 1 > README.md; s=$(git stash create); echo 2 > README.md; {COMMIT}; "
            "git stash apply $s",
            "markers remain in README.md",
        ),
    ],
)
def test_half_done_git_work_does_not_reach_review(iwf, repo, mess, cause):
    assert cause in iwf.wait(iwf.add(repo, command=f"{mess}; true"), "failed").error


def test_a_task_starts_from_the_local_base_whatever_the_remote(iwf, repo, tmp_path):
    repo.git("branch", "-m", "develop")
    repo.git("remote", "add", "origin", str(tmp_path / "nowhere"))
    repo.git("update-ref", "refs/remotes/origin/develop", "HEAD")
    repo.git("branch", "-u", "origin/develop")
    repo.git("tag", "develop")
    unpushed = repo.commit({"unpushed": ""})
    task = iwf.task.merge(iwf.reviewed(repo, "touch a").id)
    assert (task.base, task.start_commit, repo.tip()) == ("develop", unpushed, task.merge_commit)


def test_a_relative_hooks_path_is_used_and_no_setting_changes(iwf, repo, tmp_path):
    repo.write({"hooks/commit-msg": f'#!/bin/sh\nhead -1 "$1" >> {tmp_path}/seen\n'})
    (repo.path / "hooks/commit-msg").chmod(0o755)
    repo.commit({})
    for setting in ("core.hooksPath hooks", "merge.ff only", "status.showUntrackedFiles no"):
        repo.git("config", *setting.split())
    config = repo.read(".git/config")
    iwf.task.merge(iwf.reviewed(repo, "touch a", title="Add a").id)
    assert (tmp_path / "seen").read_text().splitlines() == ["Add a", "Merge: Add a"]
    assert repo.read(".git/config") == config


def test_commits_are_signed_or_not_made(iwf, repo, tmp_path):
    signer = tmp_path / "signer"
    signer.write_text("#!/bin/sh\nread answer < /dev/tty\n")
    signer.chmod(0o755)
    task, tip = iwf.reviewed(repo, "touch a"), repo.tip()
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", str(signer))
    with pytest.raises(Refusal, match="sign"):
        iwf.task.merge(task.id)
    assert repo.tip() == tip
    signer.write_text(
        "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo sealed\n"
    )
    iwf.task.merge(task.id)
    assert "gpgsig sealed" in repo.git("cat-file", "commit", "main")


def test_outcomes_do_not_depend_on_gits_words(new_iwf, repo, tmp_path):
    wrapper = tmp_path / "bin" / "git"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\n{shutil.which("git")} "$@" 2>/dev/null || {{ s=$?; echo Fehler >&2; exit $s; }}\n')  # fmt: skip  # noqa: E501
    wrapper.chmod(0o755)
    iwf = new_iwf(LANGUAGE="de", PATH=f"{wrapper.parent}:/usr/bin:/bin").start()
    task = iwf.reviewed(repo, "echo agent > README.md; git init -q app; touch app/a")
    assert names(iwf, task) == ["README.md", "app/a"]
    repo.commit({"README.md": "user\n"})
    with pytest.raises(Refusal, match=r"conflicts with main in README\.md"):
        iwf.task.merge(task.id)
    Repo(tmp_path / "empty").write({"file": ""})
    with pytest.raises(Refusal, match="not in a git repository"):
        iwf.client.workspace.add(tmp_path / "empty")
    Repo(tmp_path / "empty").git("init", "-q")
    with pytest.raises(Refusal, match="has no commits"):
        iwf.client.workspace.add(tmp_path / "empty")
    with pytest.raises(Refusal, match="no folder"):
        iwf.client.workspace.add(tmp_path / "absent")


def test_reading_the_diff_takes_no_lock_from_those_who_commit(iwf, repo):
    agent = f"for n in $(seq 100); do echo $n > a; {COMMIT} || exit 1; done"
    task = iwf.wait(iwf.add(repo, command=agent), "running", "awaiting_review")
    with ThreadPoolExecutor() as pool:
        user = pool.submit(lambda: [repo.commit({"mine": str(n)}) for n in range(100)])
        while not user.done():
            iwf.task.diff(task.id)
    assert len(set(user.result())) == 100
    iwf.wait(task, "awaiting_review")
    (lock := repo.path / ".git/index.lock").touch()
    with pytest.raises(Refusal, match=r"index\.lock"):
        iwf.task.merge(task.id)
    assert lock.exists()


def test_a_bare_repository_and_odd_file_names_work(iwf, repo, tmp_path):
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "bare.git"))
    bare = Repo(tmp_path / "bare.git")
    iwf.client.workspace.add(bare.path, setup=r"touch -- $(printf 'caf\351') '#x' '!y'", copy=["*"])
    iwf.task.merge(iwf.reviewed(bare, "touch -- -n 修").id)
    assert bare.git("ls-tree", "-z", "--name-only", "main") == "-n\0README.md\0修\0"
