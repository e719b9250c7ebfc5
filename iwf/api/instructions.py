"""The AGENTS.md library: named instructions that a task can use without their being committed."""

from typing import Annotated

from .operation import Operation, about, operation

Name = Annotated[str, about("The name, without .md.", min_length=1)]


@operation("instructions.list", "GET /instructions")
class ListInstructions(Operation[list[str]]):
    """List the names in the AGENTS.md library."""


@operation("instructions.show", "GET /instructions/{name}")
class ShowInstructions(Operation[str]):
    """Print one file of the library."""

    name: Name


@operation("instructions.save", "PUT /instructions/{name}")
class SaveInstructions(Operation[None]):
    """Add a file to the library, or replace one. A task uses it with --agents-file NAME."""

    name: Name
    text: Annotated[str, about("The instructions.", reads="stdin")]
    replaces: Annotated[
        str | None, about("Refuse unless this is its text now. Empty: unless it is new.")
    ] = None


@operation("instructions.remove", "DELETE /instructions/{name}", confirm="Delete this file?")
class RemoveInstructions(Operation[None]):
    """Delete a file of the library that no open task or saved agent uses."""

    name: Name
