"""Running a task's commands under bubblewrap, where they can change only that task's work."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import Refusal
from ..settings import Settings
from .environment import user_environment
from .sandbox_git import bound, git_folders, git_mounts

# They hold other programs' sockets, through which a command could have things done outside.
_PRIVATE = ("/tmp", "/var/tmp", "/run")
_ISOLATION = ("--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--ro-bind", "/", "/")
_LOGINS = (
    ".ssh",
    ".gnupg",
    ".git-credentials",
    ".config/git/credentials",
    ".config/gh",
    ".config/glab-cli",
)
"""In the home folder. With these an agent could push, or sign as the user."""
_NO_UPKEEP = "'gc.auto=0' 'maintenance.auto=false'"
_UNSIGNED = f"{_NO_UPKEEP} 'commit.gpgsign=false'"

confined: dict[Path, "Sandbox | Hookless"] = {}
"""The worktrees in which git itself runs sandboxed, because their files can make it run code."""


def find_bubblewrap(settings: Settings) -> str:
    if found := shutil.which(settings.get("BWRAP_BIN") or "bwrap"):
        return found
    raise Refusal(
        "The sandbox needs bubblewrap, which was not found. It runs only on Linux.",
        "Install the package bubblewrap, or set IWF_BWRAP_BIN to its path.",
    )


def sandbox_problem(settings: Settings) -> str | None:
    """Why no sandbox can start here, found by trying one."""
    try:
        trial = [find_bubblewrap(settings), *_ISOLATION, "--proc", "/proc", "/bin/sh", "-c", ":"]
    except Refusal as refusal:
        return str(refusal)
    done = subprocess.run(trial, capture_output=True)
    words = done.stderr.decode(errors="replace").strip()
    return f"bubblewrap cannot start here: {words}" if done.returncode else None


def git_prefix(folder: Path, env: Mapping[str, str]) -> list[str]:
    """What goes before a git command in this folder."""
    for candidate in (folder, *folder.parents) if confined else ():
        if sandbox := confined.get(candidate):
            return sandbox.for_git(env)
    return []


class Hookless:
    """For a worktree whose files come from another machine: git runs no hook there."""

    def for_git(self, env: Mapping[str, str]) -> list[str]:
        no_hooks = "GIT_CONFIG_PARAMETERS='core.hooksPath=/dev/null' 'core.fsmonitor=false'"
        # Its .lfsconfig could name any address to download from.
        return ["env", no_hooks, "GIT_LFS_SKIP_SMUDGE=1"]


class Sandbox:
    def __init__(self, settings: Settings, worktree: Path, branch: str | None) -> None:
        self._settings = settings
        self._worktree = worktree
        self._branch = branch

    def prefix(self) -> list[str]:
        """What goes before a set-up or a check, which may have private packages to fetch."""
        return self._build((), (), _UNSIGNED)

    def for_agent(self, writable: Iterable[Path], readable: Iterable[Path]) -> list[str]:
        logins = [path.resolve() for name in _LOGINS if (path := Path.home() / name).exists()]
        return self._build(writable, readable, _UNSIGNED, logins)

    def for_git(self, env: Mapping[str, str]) -> list[str]:
        scratch = [Path(index).parent] if (index := env.get("GIT_INDEX_FILE")) else []
        signers = (os.environ.get("SSH_AUTH_SOCK"), f"/run/user/{os.getuid()}/gnupg")
        return self._build(scratch, map(Path, filter(None, signers)), _NO_UPKEEP)

    def _build(
        self,
        writable: Iterable[Path],
        readable: Iterable[Path],
        git: str,
        secret: Iterable[Path] = (),
    ) -> list[str]:
        program = find_bubblewrap(self._settings)
        cache = self._worktree.with_name("_cache")
        cache.mkdir(parents=True, exist_ok=True)
        private = [path for path in map(Path, _PRIVATE) if path.is_dir() and not path.is_symlink()]
        hidden = self._hidden_folders()
        mounts = {path: ["--tmpfs", str(path)] for path in (*private, *hidden)}
        worktree = self._worktree.resolve()
        folders = git_folders(worktree)
        checkout = [folders[1].parent] if folders and folders[1].name == ".git" else []
        for path in (*checkout, *self._needed(), *readable):
            for form in {path, path.resolve()} - mounts.keys():
                if any(form.is_relative_to(cover) for cover in (*private, *hidden)):
                    mounts |= bound([form])
        mounts |= bound([path.resolve() for path in (worktree, cache, *writable)], writable=True)
        if folders:
            mounts |= git_mounts(worktree, *folders, self._branch)
        if not (database := self._settings.database.resolve()).is_relative_to(self._settings.home):
            secret = [*secret, *database.parent.glob(f"{database.name}*")]
        for path in secret:
            mounts[path] = [
                *(["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]),
                str(path),
            ]
        env = {
            **{name: "/tmp" for name in ("TMPDIR", *os.environ) if name.endswith("TMPDIR")},
            "XDG_CACHE_HOME": str(cache),
            "npm_config_cache": str(cache / "npm"),
            "GIT_CONFIG_PARAMETERS": git,
        }
        return [
            program,
            *_ISOLATION,
            *("--dev", "/dev", "--proc", "/proc"),
            # Outer folders first, since each mount covers whatever is below it.
            *(word for path in sorted(mounts, key=lambda p: len(p.parts)) for word in mounts[path]),
            *(word for path in hidden for word in ("--remount-ro", str(path))),
            *(word for pair in env.items() for word in ("--setenv", *pair)),
            "--",
        ]

    def _hidden_folders(self) -> list[Path]:
        settings = self._settings
        folders = {
            settings.home,
            Path("~/.iwf").expanduser().resolve(),
            settings.worktrees,
            settings.folder("ATTACHMENTS_DIR", "attachments"),
        }
        return [f for f in folders if f.is_dir() and not folders.intersection(f.parents)]

    def _needed(self) -> list[Path]:
        """What stays readable even if it lies in a folder that is covered."""
        return [
            Path.home(),
            Path("/etc/resolv.conf"),
            Path("/run/current-system"),
            Path(sys.prefix),
            Path(__file__).parents[1],
            self._settings.home / "bin",
            *(
                Path(p)
                for p in user_environment().get("PATH", "").split(os.pathsep)
                if p[:1] == "/"
            ),
        ]
