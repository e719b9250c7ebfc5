"""A rescue task starts from the base, and is told what failed and where that work is kept."""

from ..api.task import State, Task
from ..engine.ledger import Change
from ..store.tables import PromptRow

_MOST_LETTERS = 8000


def brief_rescuers(change: Change) -> None:
    for task in change.changed.values():
        if task and task.state is State.QUEUED and not task.start_commit:
            for failed in (change[key] for key, on in task.after.items() if on == "failed"):
                prompt = change.session.get_one(PromptRow, task.id)
                heading = f"\n\nYou were started because task {failed.id} failed."
                if heading not in prompt.text:
                    asked = change.session.get_one(PromptRow, failed.id).text
                    prompt.text += f"{heading} {_account(failed, asked)}"


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text[:_MOST_LETTERS].replace("\0", "").splitlines())


def _account(failed: Task, asked: str) -> str:
    parts = [f"It was asked:\n{quoted(asked)}", f"It ended with:\n{quoted(failed.error or '')}"]
    if failed.start_commit:
        parts.append(
            "Its work is not in your folder. Take from it what is of use: "
            f"git diff HEAD...refs/iwf/{failed.id}/latest"
        )
    return "\n\n".join(parts)
