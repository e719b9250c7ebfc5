"""Two worktrees that are both edited end up alike, and no edit is lost."""

import asyncio
import random

import pytest
from msgspec.structs import replace

from iwf.agents.runtimes.dialogue import Dialogue
from iwf.agents.runtimes.permissions import needs_no_asking
from iwf.api.events import ToolCall
from iwf.git.repository import Repository
from iwf.git.worktree import Worktree
from iwf.runners import bundles, files
from iwf.runners.protocol import Sync, Twin
from tests.support.repo import Repo


@pytest.mark.parametrize("seed", range(4))
def test_edits_on_both_sides_all_arrive(repo, seed):
    chance, repository, written = random.Random(seed), Repository(repo.path), set()

    def edit(worktree):
        for _ in range(chance.randrange(3)):
            written.add(word := f"word{len(written)}")
            with (worktree.path / chance.choice(["a", "b", "README.md"])).open("a") as file:
                file.write(f"{word}\n")

    async def play():
        twin, mirror = (Worktree(repository, repo.path.with_name(name)) for name in "tm")
        for worktree in (twin, mirror):
            await worktree.create(repo.tip(), worktree.path.name)
        base = await files.at_head(mirror)
        for turn in range(5):
            edit(twin)
            edit(mirror)
            if chance.random() < 0.3:
                Repo(twin.path).commit({"turn": str(turn)})
            theirs, ours = await files.look(twin), await files.look(mirror)
            base = await files.combine(repository, base, theirs, ours)
            await files.apply(twin, "t", theirs, base, staged=False)
            await files.apply(mirror, "m", ours, base, staged=True)
            assert await files.look(twin) == await files.look(mirror) == base
        return " ".join(file.read_text() for file in mirror.path.glob("[!.]*")).split()

    assert set(asyncio.run(play())) >= written


def test_a_bundle_holds_only_what_the_other_side_lacks(repo, tmp_path):
    repo.write({"pending": random.Random(0).randbytes(300_000).hex()})
    repository, file = Repository(repo.path), tmp_path / "bundle"

    async def sizes():
        twin = Worktree(repository, tmp_path / "twin")
        await twin.create(repo.commit({}), "twin")
        old, tip = await files.at_head(twin), repo.tip()
        for name, text in (("large", random.Random(1).randbytes(100_000).hex()), ("small", "1")):
            (twin.path / name).write_text(text)
            named, new = Twin("t", "k", "r", "twin", False), await files.look(twin)
            job = Sync(named, old, new, "main", tip, [], {}, [], "", [])
            await bundles.write(repository, job, [await files.carrier(repository, old)], file)
            back = await bundles.pack(repository, replace(job, files=old), new, tmp_path)
            old = new
            yield file.stat().st_size, back.stat().st_size

    async def both():
        return [size async for size in sizes()]

    large, small = asyncio.run(both())
    assert all(100_000 < size < 130_000 for size in large) and max(small) < 1000


def test_an_edit_through_a_link_on_the_runner_is_asked_about(tmp_path):
    (tmp_path / "out").symlink_to("/etc")
    top = "/on/the/runner"
    codec = Dialogue(worktree=top, cwd=top, mirror=str(tmp_path), unmirrored=["node_modules/"])
    call = ToolCall("1", "Write", "", kind="edit")
    paths = ["src/new.py", f"{top}/a", "out/passwd", "node_modules/x/y", "out/../a", "/etc/passwd"]
    assert [path for path in paths if needs_no_asking(codec, call, [path])] == paths[:2]
