"""The result of a check, and the options that set checks."""

from typing import Annotated

from msgspec import Struct

from .operation import about

ShellLine = Annotated[str, about("A shell line.", max_length=10_000, pattern=r"^[^\x00]*$")]
Retries = Annotated[int, about("How often a failed check goes back to the agent.", ge=0, le=100)]


class CheckResult(Struct):
    command: str
    commit: Annotated[str, about("The commit that was checked.")]
    tree: str
    passed: bool
    run: Annotated[int, about("Its number, by which its output is read.")]
    seconds: float
    reused: Annotated[bool, about("The same files had passed before.")] = False
