"""Edits of a workspace's graph that are made, and undone, as a whole."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation
from .task import Condition, TaskId

Coordinate = Annotated[float, about("Pixels at full zoom.", ge=-1e9, le=1e9)]


class Arrow(Struct):
    source: TaskId
    target: TaskId
    on: Condition = "merged"


@operation("board.edit", "POST /board/edits", command=False)
class EditBoard(Operation[str]):
    """Change places and arrows in one transaction, starting no task. Returns the edit's id."""

    positions: dict[str, tuple[Coordinate, Coordinate] | None] = {}
    unlink: list[Arrow] = []
    link: list[Arrow] = []
    loosen: Annotated[list[TaskId], about("These lose their place and all their arrows.")] = []


@operation("board.undo", "POST /board/edits/{edit}/undo", command=False)
class UndoEdit(Operation[None]):
    """Take back a recent edit of the board."""

    edit: Annotated[str, about("The edit's id.", min_length=1)]
