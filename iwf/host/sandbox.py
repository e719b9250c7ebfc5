"""Running a task's commands under bubblewrap, where they can change only that task's work."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import Refusal
from ..settings import Settings
from .environment import user_environment

OWN_BRANCH_SUFFIX = "/work"
"""Git moves a branch by renaming a file beside it, so a sandboxed one needs a folder to itself."""
# Git deletes empty folders of refs, and ignores a file with such a name.
_KEEPER = "iwf.lock"
# They hold other programs' sockets, through which a command could have things done outside.
_PRIVATE = ("/tmp", "/var/tmp", "/run")
_ISOLATION = ("--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--ro-bind", "/", "/")
_NO_UPKEEP = "'gc.auto=0' 'maintenance.auto=false'"

confined: dict[Path, "Sandbox"] = {}
"""The worktrees in which git itself runs sandboxed, because their files can make it run code."""


def find_bubblewrap(settings: Settings) -> str:
    if found := shutil.which(settings.get("BWRAP_BIN") or "bwrap"):
        return found
    raise Refusal(
        "The sandbox needs bubblewrap, which was not found. It runs only on Linux.",
        "Install the package bubblewrap, or set IWF_BWRAP_BIN to its path.",
    )


def trial_command(settings: Settings) -> list[str]:
    """Exits 0 where a sandbox can start."""
    return [find_bubblewrap(settings), *_ISOLATION, "--proc", "/proc", "/bin/sh", "-c", ":"]


def git_prefix(folder: Path, env: Mapping[str, str]) -> list[str]:
    """What goes before a git command in this folder."""
    for candidate in (folder, *folder.parents) if confined else ():
        if sandbox := confined.get(candidate):
            return sandbox.for_git(env)
    return []


class Sandbox:
    def __init__(self, settings: Settings, worktree: Path, branch: str | None) -> None:
        self._settings = settings
        self._worktree = worktree
        self._branch = branch

    def prefix(self, writable: Iterable[Path] = (), readable: Iterable[Path] = ()) -> list[str]:
        """What goes before a command. The signing keys are out of its reach."""
        return self._build(writable, readable, f"{_NO_UPKEEP} 'commit.gpgsign=false'")

    def for_git(self, env: Mapping[str, str]) -> list[str]:
        scratch = [Path(index).parent] if (index := env.get("GIT_INDEX_FILE")) else []
        signers = (os.environ.get("SSH_AUTH_SOCK"), f"/run/user/{os.getuid()}/gnupg")
        return self._build(scratch, map(Path, filter(None, signers)), _NO_UPKEEP)

    def _build(self, writable: Iterable[Path], readable: Iterable[Path], git: str) -> list[str]:
        program = find_bubblewrap(self._settings)
        cache = self._worktree.with_name("_cache")
        cache.mkdir(parents=True, exist_ok=True)
        private = [path for path in map(Path, _PRIVATE) if path.is_dir() and not path.is_symlink()]
        hidden = self._hidden_folders()
        mounts = {path: ["--tmpfs", str(path)] for path in (*private, *hidden)}
        git_writable, git_fixed = self._git_paths()
        for path in (*self._needed(), *readable):
            for form in {path, path.resolve()} - mounts.keys():
                if any(form.is_relative_to(cover) for cover in (*private, *hidden)):
                    mounts[form] = ["--ro-bind-try", str(form), str(form)]
        for how, paths in (
            ("--bind-try", (self._worktree, cache, *writable, *git_writable)),
            ("--ro-bind-try", git_fixed),
        ):
            mounts |= {path: [how, str(path), str(path)] for path in map(Path.resolve, paths)}
        if not (database := self._settings.database.resolve()).is_relative_to(self._settings.home):
            for path in database.parent.glob(f"{database.name}*"):
                mounts[path] = ["--ro-bind", os.devnull, str(path)]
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
        common = self._git_folders()[1]
        return [
            *([common.parent if common.name == ".git" else common] if common else []),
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

    def _git_folders(self) -> tuple[Path, Path] | tuple[None, None]:
        """The worktree's own and the repository's, by files that the sandbox cannot change."""
        try:
            pointer = (self._worktree / ".git").read_text().removeprefix("gitdir: ").rstrip("\n")
            own = (self._worktree / pointer).resolve()
            return own, (own / (own / "commondir").read_text().rstrip("\n")).resolve()
        except OSError:
            return None, None

    def _git_paths(self) -> tuple[list[Path], list[Path]]:
        """What a commit writes to, and the parts of that which must not change."""
        own, common = self._git_folders()
        if not (own and common):
            return [], []
        if (common / "reftable").is_dir():
            raise Refusal(
                "This repository keeps all its branches in one reftable, so a sandbox cannot "
                "write to one of them alone.",
                "Convert it with: git refs migrate --ref-format=files",
            )
        branch = _branch_folders(common, self._branch)
        for folder in branch:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / _KEEPER).touch()
        (own / "config.worktree").touch()
        objects = common / "objects"
        pointers = [own / name for name in ("commondir", "gitdir", "config.worktree")]
        return (
            [own, objects, common / "lfs", common / "rr-cache", *branch],
            [self._worktree / ".git", *pointers, objects / "info", objects / "pack"],
        )


def release_branch(repository: Path, branch: str) -> None:
    """Remove what kept the folders of a deleted branch in place."""
    for common in (repository / ".git", repository):
        for folder in _branch_folders(common, branch):
            with suppress(OSError):
                (folder / _KEEPER).unlink()
                folder.rmdir()


def _branch_folders(common: Path, branch: str | None) -> list[Path]:
    if not (branch and branch.endswith(OWN_BRANCH_SUFFIX)):
        return []
    folder = branch.removesuffix(OWN_BRANCH_SUFFIX)
    return [common / "refs" / "heads" / folder, common / "logs" / "refs" / "heads" / folder]
