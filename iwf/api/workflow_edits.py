"""Edits of a workflow's text that keep it whole. Each gives the new text, and saves nothing."""

from typing import Annotated, Literal

from .operation import Operation, about, operation
from .workflow import Source

Section = Literal["steps", "inputs", "agents"]
Number = Annotated[int, about("Its place in its section, from 0.", ge=0)]


@operation("workflow.add-entry", "POST /workflows/edit/add", command=False)
class AddEntry(Operation[str]):
    """Add a step, an input or an agent with a free name."""

    text: Source
    section: Section
    after: Annotated[str | None, about("The step that a new step depends on.")] = None


@operation("workflow.arrow", "POST /workflows/edit/arrow", command=False)
class SetArrow(Operation[str]):
    """Make the target step depend on the source step, or no longer."""

    text: Source
    source: str
    target: str
    wanted: bool = True


@operation("workflow.remove-step", "POST /workflows/edit/remove-step", command=False)
class RemoveStep(Operation[str]):
    """Remove a step. Those that came after it then come after its predecessors."""

    text: Source
    number: Number


@operation("workflow.rename", "POST /workflows/edit/rename", command=False)
class RenameEntry(Operation[str]):
    """Rename a step, an input or an agent, also wherever the workflow uses its name."""

    text: Source
    section: Section
    number: Number
    name: Annotated[str, about("The new id, key or name.", min_length=1)]
