"""Operations that help a person read transcripts."""

from typing import Annotated

from msgspec import Struct

from .events import Event
from .operation import Operation, about, operation
from .review import Hunks, Line
from .task import TaskId

Passage = Annotated[str, about("Some text.", max_length=1_000_000)]


class Hit(Struct):
    task: str
    title: str
    event: Annotated[int, about("The number of the event in which the match begins.")]
    kind: str
    before: str
    match: str
    after: str


class Hits(Struct):
    hits: list[Hit]
    complete: Annotated[bool, about("False if the search stopped before it had read everything.")]


@operation("log.search", "GET /search")
class SearchLogs(Operation[Hits]):
    """Find text in transcripts, whatever its case, the newest first."""

    query: Annotated[str, about("The text to find.", min_length=1, max_length=500)]
    id: Annotated[str | None, about("Only in this task's, and then in all of it.")] = None
    end: Annotated[int | None, about("With a task: only before this event.")] = None
    limit: Annotated[int, about("At most this many hits.", ge=1, le=1000)] = 50


@operation("log.standing", "GET /tasks/{id}/standing", command=False)
class ReadStanding(Operation[list[Event]]):
    """The latest to-do list, context use, slash commands and sub-agents of a transcript."""

    id: TaskId


@operation("text.colour", "POST /text/colour", command=False)
class ColourText(Operation[list[Line]]):
    """Colour a block of code."""

    language: Annotated[str, about("A name that Pygments knows.", max_length=100)]
    text: Passage


@operation("text.compare", "POST /text/compare", command=False)
class CompareTexts(Operation[Hunks]):
    """Compare two passages of a file."""

    path: Annotated[str, about("Chooses the language.")]
    old: Passage
    new: Passage
    limit: Annotated[int, about("At most this many lines.", ge=1, le=10_000)] = 400
