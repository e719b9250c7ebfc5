"""Line comments: following their lines through edits, and putting them into one message."""

import asyncio

from ..api.review import Comment
from ..git import diff
from ..git.diff import Change
from ..git.repository import Repository
from .tables import CommentRow


async def place(
    repository: Repository, rows: list[CommentRow], old: str, new: str
) -> list[Comment]:
    """The comments, numbered as in the trees `old` and `new`."""

    async def changes(side: str, path: str, blob: str) -> list[Change] | None:
        now = await repository.resolve(f"{old if side == 'old' else new}:{path}")
        if now == blob or (now is None and side == "old"):  # the old side of a renamed file
            return []
        if now and await repository.resolve(f"{blob}^{{blob}}"):
            return await diff.blob_changes(repository, blob, now)
        return None

    versions = list({(row.side, row.path, row.blob) for row in rows})
    found = dict(zip(versions, await asyncio.gather(*(changes(*v) for v in versions)), strict=True))
    return [shown(row, _follow(row.line, found[row.side, row.path, row.blob])) for row in rows]


def shown(row: CommentRow, line: int | None) -> Comment:
    old = row.side == "old"
    return Comment(row.id, row.path, "old" if old else "new", line, row.quote, row.text, row.author)


def _follow(line: int, changes: list[Change] | None) -> int | None:
    if changes is None or any(line - 1 in change.old for change in changes):
        return None
    return line + sum(len(new) - len(old) for old, new in changes if old.stop < line)


def as_message(summary: str, comments: list[Comment]) -> str:
    ordered = sorted(comments, key=lambda comment: (comment.path, comment.line or 0))
    opening = ["Address these review comments on your changes."] if comments else []
    return "\n\n".join(filter(None, [summary.strip(), *opening, *map(_paragraph, ordered)]))


def _paragraph(comment: Comment) -> str:
    if comment.line is None:
        where = f"{comment.path} (this line has changed since)"
    else:
        removed = " (as it was before your change)" if comment.side == "old" else ""
        where = f"{comment.path}:{comment.line}{removed}"
    author = f"{comment.author}: " if comment.author else ""
    return f"{where}\n> {comment.quote}\n{author}{comment.text.strip()}"
