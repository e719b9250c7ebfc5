"""What teams have done before: searching it, measuring it, and where else it is stored."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .workspace import Here

Store = Literal["qdrant", "neo4j"]
OnlyWorkspace = Annotated[str | None, about("Only this workspace's.", reads="workspace")]
Limit = Annotated[int, about("At most this many.", ge=1, le=500)]
Word = Annotated[str, about("", max_length=2000)]
LOCAL = "local"


class Remark(Struct):
    severity: Annotated[str, about("blocking, medium, low or unresolved.")]
    text: str


class Episode(Struct, kw_only=True):
    """One role's turn at a spec, as its handoff told it."""

    id: str = ""
    previous: Annotated[str | None, about("The episode before it in its spec.")] = None
    workspace: str
    spec: str
    title: Annotated[str, about("The spec's title.")] = ""
    sequence: int
    role: str
    target: Annotated[str, about("The role that it handed to.")]
    outcome: str
    rejected: bool = False
    final: Annotated[bool, about("It ended the spec.")] = False
    began_at: Annotated[float, about("When the role was handed the spec, in Unix seconds.")]
    at: Annotated[float, about("When it handed the spec on.")]
    summary: str = ""
    findings: list[Remark] = []
    files: list[str] = []
    tests_passed: int | None = None
    tests_failed: int | None = None
    task: Annotated[str | None, about("The task that has its transcript.")] = None


@operation("memory.search", "GET /memory/search")
class SearchMemory(Operation[list[Episode]]):
    """Search the teams' past handoffs, best match first. An empty query lists the newest."""

    query: Word
    meaning: Annotated[bool, about("Search by meaning, through Qdrant.")] = False
    workspace: OnlyWorkspace = None
    spec: Annotated[Word | None, about("Only this spec's.")] = None
    role: Annotated[Word | None, about("Only those from this role.")] = None
    rejected: Annotated[bool, about("Only rejections.")] = False
    limit: Limit = 20


class PastFinding(Struct):
    severity: str
    text: str
    files: list[str]
    spec: str
    role: str
    at: float


@operation("memory.findings", "GET /memory/findings")
class ListFindings(Operation[list[PastFinding]]):
    """List what earlier reviews found in these files, newest first."""

    # Tornado turns away an address with over 1,000 arguments, without a reason.
    files: Annotated[list[Word], about("Paths from the repository's root.", max_length=900)]
    workspace: Here = None
    limit: Limit = 20


class RoleFigures(Struct):
    role: str
    turns: int
    seconds: Annotated[float, about("The time that specs spent with it, waits included.")]
    median_seconds: float
    rejections: Annotated[int, about("How often it sent work back.")]
    sent_back: Annotated[int, about("How often work was sent back to it.")]


class PipelineFigures(Struct):
    specs: int
    finished: int
    handoffs: int
    rejections: int
    cycle_seconds: Annotated[float | None, about("The median from a spec's start to its end.")]
    rejection_rate: Annotated[float | None, about("The share of handoffs that reject, 0 to 1.")]
    bottleneck: Annotated[str | None, about("The role with which specs spent most time.")]
    roles: list[RoleFigures]


@operation("memory.stats", "GET /memory/stats")
class ShowPipelineFigures(Operation[PipelineFigures]):
    """Show the teams' cycle time, rejection rate and bottleneck."""

    workspace: OnlyWorkspace = None
    days: Annotated[int, about("Count the handoffs of this many days.", ge=1, le=3660)] = 30


class MemorySettings(Struct):
    offer_findings: bool = False
    qdrant_url: str = ""
    qdrant_collection: str = "iwf_pipeline_history"
    ollama_url: str = ""
    ollama_model: str = ""
    neo4j_uri: str = ""
    neo4j_user: str = "neo4j"
    only: Annotated[list[str], about("The workspaces that the stores get; empty for all.")] = []


class StoreStatus(Struct):
    store: Store
    address: str
    behind: Annotated[int, about("How many handoffs it has yet to get.")]
    problem: str | None


class MemoryStatus(Struct):
    handoffs: int
    settings: MemorySettings
    stores: list[StoreStatus]


@operation("memory.show", "GET /memory")
class ShowMemory(Operation[MemoryStatus]):
    """Show the memory's settings, and whether Qdrant and Neo4j are up to date."""


@operation("memory.set", "PATCH /memory")
class SetMemory(Operation[MemoryStatus]):
    """Change the memory's settings. An empty address turns that store off."""

    offer_findings: Annotated[
        bool | None, about("Tell planners and reviewers of past findings on the same files.")
    ] = None
    qdrant_url: Annotated[Word | None, about(f"A server's URL, or `{LOCAL}` for none.")] = None
    qdrant_key: Annotated[Word | None, about("Its API key.", reads="stdin")] = None
    qdrant_collection: Annotated[Word | None, about("The collection to write to.")] = None
    ollama_url: Annotated[Word | None, about("By default http://localhost:11434.")] = None
    ollama_model: Annotated[Word | None, about("Embed with this model of Ollama's.")] = None
    neo4j_uri: Annotated[Word | None, about("Such as bolt://localhost:7687.")] = None
    neo4j_user: Annotated[Word | None, about("By default neo4j.")] = None
    neo4j_password: Annotated[Word | None, about("That user's password.", reads="stdin")] = None
    only: Annotated[list[Word] | None, about("Store only this workspace's; '' for all.")] = None


@operation("memory.sync", "POST /memory/sync", progress="Sending")
class SyncMemory(Operation[MemoryStatus]):
    """Send Qdrant and Neo4j what they lack now, and wait for the result."""

    all: Annotated[bool, about("Send everything again, as after a store was emptied.")] = False


class GraphRows(Struct):
    columns: list[str]
    rows: list[list[Any]]
    complete: Annotated[bool, about("False if the limit cut it short.")]


@operation("memory.graph", "POST /memory/graph")
class QueryGraph(Operation[GraphRows]):
    """Run a Cypher query on the history in Neo4j. Whatever it writes is rolled back."""

    cypher: Annotated[str, about("The query.", reads="stdin", min_length=1, max_length=100_000)]
    limit: Limit = 100
