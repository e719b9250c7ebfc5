"""A workspace's team: its settings, its roles, and the directives that drive it."""

from typing import Annotated, Literal

from msgspec import Struct

from .agent_choice import Amount, Permissions
from .operation import Operation, about, operation
from .workspace import Here

DeployRule = Literal["ask", "safe", "always"]
_DEPLOY = "ask; safe: unasked if no migration, secret or deploy setting changed; always."


class TeamSettings(Struct, kw_only=True):
    """Kept by iwf, never in the repository, where an agent could change them."""

    workspace: str
    paused: Annotated[bool, about("No turn starts. Those under way go on.")] = False
    auto_deploy: Annotated[DeployRule, about(_DEPLOY)] = "ask"
    auto_continue: Annotated[bool, about("A spec that succeeds is followed by the next.")] = False
    health_urls: Annotated[list[str], about("Each must answer 200 after a deploy.")] = []
    spec_budget: Annotated[float, about("US dollars at which a spec halts; 0 for none.")] = 0
    stall_minutes: Annotated[float, about("Silence after which a turn is tried again.")] = 60
    agents: Annotated[dict[str, str], about("Saved agents by role, if not its namesake.")] = {}
    permissions: Annotated[Permissions | None, about("In place of its saved agents' own.")] = None
    imported: Annotated[list[str], about("What became of its IWO_ variables.")] = []


class Member(Struct):
    role: str
    agent: Annotated[str, about("The saved agent. It is made when first needed.")]
    runtime: str
    model: str | None
    permissions: Permissions
    writes: Annotated[str, about("What it may change, in words.")]
    working: Annotated[list[str], about("The specs that it works on.")]
    queued: Annotated[list[str], about("The specs that wait for it, in order.")]


class Candidate(Struct):
    id: str
    file: str


class Team(TeamSettings, kw_only=True):
    enrolled: Annotated[bool, about("iwf follows its directives.")]
    members: list[Member]
    active_specs: list[str]
    backlog: Annotated[list[Candidate], about("Spec files that no team has taken.")]
    open_ops: int
    ops_awaiting: Annotated[list[str], about("Steps that an agent will take once approved.")]
    continues_at: Annotated[float | None, about("When auto-continue takes the next spec.")]
    problem: Annotated[str | None, about("Why no spec can start.")]


@operation("team.show", "GET /team")
class ShowTeam(Operation[Team]):
    """Show a team's settings, and what each role is doing."""

    workspace: Here = None


@operation("team.list", "GET /teams")
class ListTeams(Operation[list[TeamSettings]]):
    """List the workspaces that have a team."""


@operation("team.set", "PATCH /team")
class SetTeam(Operation[Team]):
    """Change a team's settings. A new deploy rule does not open a gate that already waits."""

    workspace: Here = None
    auto_deploy: Annotated[DeployRule | None, about(_DEPLOY)] = None
    auto_continue: Annotated[bool | None, about("Take the next spec after a success.")] = None
    health_url: Annotated[list[str] | None, about("Must answer 200 after a deploy.")] = None
    spec_budget: Annotated[Amount | None, about("US dollars for one spec; 0 lifts it.")] = None
    stall_minutes: Annotated[Amount | None, about("Silence that counts as a stall.")] = None
    agent: Annotated[dict[str, str] | None, about("ROLE=SAVED-AGENT.")] = None
    permissions: Annotated[
        Literal[Permissions, "own"] | None, about("Of all its roles; own: as each agent is saved.")
    ] = None


@operation("team.pause", "POST /team/pause")
class PauseTeam(Operation[Team]):
    """Start no more turns. Those under way go on."""

    workspace: Here = None


@operation("team.unpause", "POST /team/unpause")
class UnpauseTeam(Operation[Team]):
    """Start turns again."""

    workspace: Here = None


@operation("team.reconcile", "POST /team/reconcile")
class ReconcileTeam(Operation[Team]):
    """Read the directives and .ops-actions.json now, and take up turns that stand idle."""

    workspace: Here = None


@operation("team.status", "POST /team/status")
class ReportTeam(Operation[str]):
    """Say where each spec stands, and write that to .directives/.last-status.txt."""

    workspace: Here = None


@operation("team.directive", "POST /team/directives")
class RunDirective(Operation[str]):
    """Carry out a directive, such as {"directive": "start-spec", "specId": "A-1"}."""

    directive: Annotated[str, about("Its JSON; - reads stdin.", reads="stdin")]
    workspace: Here = None


@operation("team.import", "POST /team/import", command=False)
class ImportTeam(Operation[list[str]]):
    """Take over a project's IWO_ variables and ops register. Says what became of each."""

    workspace: Here = None
    env: Annotated[dict[str, str], about("IWO_ variables, which beat the project's .env.")] = {}
