"""Which of a landed task's refs hold nothing that anybody could miss, and removing those."""

import re
from collections import defaultdict

from ..api.task import Task
from ..git import command as git
from ..git.repository import Repository
from ..git.worktree import IWF_AUTHOR

RETAINED = "refs/iwf/retained"
"""One ref for the ends of old diffs that no base has, such as the heads of squashed tasks."""
_DRAFT = re.compile(r"turn-\d+|live")


async def by_task(repository: Repository) -> dict[str, dict[str, str]]:
    """The commit of each `refs/iwf/ID/NAME`, by id and name."""
    refs: dict[str, dict[str, str]] = defaultdict(dict)
    for ref, commit in (await repository.refs("refs/iwf/")).items():
        task_id, _, name = ref.removeprefix("refs/iwf/").partition("/")
        refs[task_id][name] = commit
    return refs


async def thin_out(repository: Repository, task: Task, refs: dict[str, str]) -> None:
    """Remove the drafts of what landed, and the refs whose commits are held otherwise."""
    # After a rewind, a later turn is no draft of the result but a way that was not taken.
    if not refs or any(name.startswith("before-rewind") for name in refs):
        return
    merged = await repository.refs(f"--merged=refs/heads/{task.base}", f"refs/iwf/{task.id}/")
    on_base = set(merged.values())
    ends = {task.head, task.fork_commit} & set(refs.values()) - on_base
    orders = [
        f"delete refs/iwf/{task.id}/{name} {commit}\n"
        for name, commit in refs.items()
        if commit in on_base | ends or _DRAFT.fullmatch(name)
    ]
    if ends:
        old = await repository.resolve(RETAINED)
        parents = [word for commit in (old, *ends) if commit for word in ("-p", commit)]
        join = ("commit-tree", "--no-gpg-sign", *parents, "-m", task.id, f"{task.head}^{{tree}}")
        new = (await git.run(repository.path, *join, env=IWF_AUTHOR)).text
        orders.append(f"update {RETAINED} {new} {old or ''}\n")
    if orders:  # all or none, and only while each ref is still at its commit
        await git.run(repository.path, "update-ref", "--stdin", stdin="".join(orders).encode())
