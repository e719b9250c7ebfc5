"""Which of a landed task's refs hold nothing that anybody could miss."""

import re
from collections import defaultdict

from ..api.task import Task
from ..git import command as git
from ..git.repository import Repository

_DRAFT = re.compile(r"turn-\d+|live")


async def by_task(repository: Repository) -> dict[str, dict[str, str]]:
    """The commit of each `refs/iwf/ID/NAME`, by id and name."""
    refs: dict[str, dict[str, str]] = defaultdict(dict)
    for ref, commit in (await repository.refs("refs/iwf/")).items():
        task_id, _, name = ref.removeprefix("refs/iwf/").partition("/")
        refs[task_id][name] = commit
    return refs


async def spent(repository: Repository, task: Task, refs: dict[str, str]) -> dict[str, str]:
    """Those that the base contains, and the drafts of what it got. All others stay."""
    # After a rewind, a later turn is no draft of the result but a way that was not taken.
    if any(name.startswith("before-rewind") for name in refs):
        return {}
    on_base = await repository.refs(f"--merged=refs/heads/{task.base}", f"refs/iwf/{task.id}/")
    return {
        name: commit
        for name, commit in refs.items()
        if commit in on_base.values()
        or _DRAFT.fullmatch(name)
        # Of a squashed task one ref stays, as the base does not have its commits.
        or (name != "latest" and commit == refs.get("latest") == task.head)
    }


async def drop(repository: Repository, task: Task, refs: dict[str, str]) -> None:
    """All or none, and only while each is still at its commit."""
    if refs:
        orders = (f"delete refs/iwf/{task.id}/{name} {commit}\n" for name, commit in refs.items())
        await git.run(repository.path, "update-ref", "--stdin", stdin="".join(orders).encode())
