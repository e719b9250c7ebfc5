"""A repository's unmerged work as a git bundle. Making one changes no ref of the repository."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..errors import Refusal
from ..git import command as git
from ..git.objects import present
from ..git.repository import Repository
from .archive import SavedRepository


async def save(
    repository: Repository,
    branches: set[str] | None,
    snapshots: dict[str, str],
    commits: Iterable[str],
    bundle: Path,
) -> SavedRepository:
    """Save iwf's refs, `branches`, and those of `commits` that exist. None is all, with config."""
    facts = ("--show-object-format", "--path-format=absolute", "--git-common-dir")
    object_format, common = (await git.run(repository.path, "rev-parse", *facts)).text.split("\n")
    refs = await repository.refs("refs/iwf/", "refs/heads/")
    if branches is not None:
        wanted = {f"refs/heads/{branch}" for branch in branches}
        refs = {r: c for r, c in refs.items() if r in wanted or r.startswith("refs/iwf/")}
    saved = SavedRepository(
        path=str(repository.path),
        object_format=object_format,
        checked_out=next((b for b in await repository.branches() if f"refs/heads/{b}" in refs), ""),
        refs=refs,
        snapshots=snapshots,
        # Any other branch of the remote may be gone by the time of a restore.
        remote_has=await repository.resolve("refs/remotes/origin/HEAD"),
        config=Path(common, "config").read_text() if branches is None else None,
    )
    with tempfile.TemporaryDirectory(dir=bundle.parent) as name:
        # It borrows the objects, and has refs that hold still while agents commit.
        view = Path(name)
        await git.run(view, "init", "-q", "--bare", f"--object-format={object_format}")
        (view / "objects" / "info" / "alternates").write_text(f"{common}/objects\n")
        if Path(common, "shallow").exists():
            shutil.copy(Path(common, "shallow"), view)
        held = refs | {f"refs/iwf/{task}/backup": commit for task, commit in snapshots.items()}
        named = await present(repository, set(commits) - set(held.values()))
        held |= {f"refs/named/{commit}": commit for commit in named}
        (view / "packed-refs").write_bytes(git_lines(f"{c} {ref}" for ref, c in held.items()))
        choice = ["--all", *([f"^{saved.remote_has}"] if saved.remote_has else [])]
        if (await git.run(view, "--git-dir=.", "rev-list", "-1", *choice)).text:
            await git.run(view, "--git-dir=.", "bundle", "create", "-q", bundle, *choice)
            saved.bundle = bundle.name
    return saved


def git_lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


async def check(repository: Repository, saved: SavedRepository, name: str, staged: Path) -> None:
    """Refuse unless the repository can take the work in, or can be made anew."""
    if _is_absent(repository):
        if not saved.remote_has:
            return
        cause = f"The repository of {name} is not at {repository.path}."
    elif not await _fits(repository, saved, staged):
        cause = f"{repository.path} lacks the history that the work in {name} builds on."
    else:
        return
    raise Refusal(
        cause,
        f"Clone or fetch it there, name its place with --repository {name}=PATH, "
        f"or add --without {name}. Nothing was changed.",
    )


def _is_absent(repository: Repository) -> bool:
    return not repository.path.exists() or not any(repository.path.iterdir())


async def _fits(repository: Repository, saved: SavedRepository, staged: Path) -> bool:
    # Git would take a plain folder for part of any repository above it.
    place = await git.attempt(repository.path, "rev-parse", "--show-prefix")
    if not place.ok or place.text:
        return False
    if saved.bundle:
        bundle = staged / Path(saved.bundle).name
        return (await git.attempt(repository.path, "bundle", "verify", "-q", bundle)).ok
    commits = git_lines([*saved.refs.values(), *saved.snapshots.values()])
    return (await git.attempt(repository.path, "rev-list", "-1", "--stdin", stdin=commits)).ok


async def take_in(repository: Repository, saved: SavedRepository, staged: Path) -> list[str]:
    """Add the commits, and those of iwf's refs that are missing. Returns notes for the user."""
    if is_new := _is_absent(repository):
        repository.path.mkdir(parents=True, exist_ok=True)
        first = f"--initial-branch={saved.checked_out or 'main'}"
        await git.run(
            repository.path, "init", "-q", first, f"--object-format={saved.object_format}"
        )
        if saved.config:
            (repository.path / ".git" / "config").write_text(saved.config)
    if saved.bundle:
        await git.run(repository.path, "bundle", "unbundle", staged / Path(saved.bundle).name)
    here = await repository.refs("refs/iwf/", "refs/heads/")
    orders = (f"create {ref} {commit}" for ref, commit in saved.refs.items() if ref not in here)
    await git.run(repository.path, "update-ref", "--stdin", stdin=git_lines(orders))
    if is_new and saved.checked_out:
        await git.run(repository.path, "reset", "-q", "--hard")
        return [] if saved.config else [f"{repository.path} was gone, and is made anew."]
    notes = []
    for ref, commit in saved.refs.items():
        moved = ref.startswith("refs/heads/") and here.get(ref, commit) != commit
        if moved and not await repository.contains(ref, commit):
            branch = ref.removeprefix("refs/heads/")
            await repository.keep(kept := f"backup/{commit[:10]}", commit)
            notes.append(
                f"In {repository.path}, {branch} lacks commits that it had at the backup. "
                f"To get them there: git merge refs/iwf/{kept}"
            )
    return notes
