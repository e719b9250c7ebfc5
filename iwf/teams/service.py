"""Showing and setting a team as a whole."""

import time
from contextlib import suppress
from urllib.parse import urlsplit

import httpx

from ..api import teams as api
from ..api.agent_choice import given_in
from ..api.task import State
from ..api.teams import Member, Team, TeamSettings
from ..api.workspace import Workspace
from ..directives.service import FOLDER, Directives
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..lifecycle.transitions import Trigger
from ..ops.extraction import OPEN
from ..ops.register import Register
from ..ops.service import Resolving
from ..roster.service import Roster
from ..tasks.text import one_line
from ..workspaces.service import Workspaces
from . import book, importing, inspection, lanes, reserving, showing  # noqa: F401 - the engine finds a service once it is imported
from .charter import checked_role
from .documents import iso
from .records import DEPLOYER, Role, SpecRecord
from .steering import Steering
from .teams import Teams
from .watch import Watch

_MOST_URLS = 20
_REPORTED = 50


class TeamDesk(Service):
    def open(self) -> None:
        self._teams = self.engine.service(Teams)

    @handles(api.ShowTeam)
    async def show(self, request: api.ShowTeam) -> Team:
        return self._shown(await self.engine.service(Workspaces).find(request.workspace))

    @handles(api.ListTeams)
    async def list_all(self, _: api.ListTeams) -> list[TeamSettings]:
        teams = (self._teams.of(workspace.name) for workspace in self._teams.enrolled())
        return [TeamSettings(**given_in(team, TeamSettings)) for team in teams]

    @handles(api.SetTeam)
    async def set(self, request: api.SetTeam) -> Team:
        workspace = await self._teams.find(request.workspace)
        plain = ("auto_deploy", "auto_continue", "spec_budget", "stall_minutes")
        fields = {name: value for name in plain if (value := getattr(request, name)) is not None}
        if request.health_url is not None:
            fields["health_urls"] = _checked_urls(request.health_url)
        if request.agent:
            fields["agents"] = self._cast(workspace, request.agent)
        if request.auto_continue is False:
            fields["continues_at"] = None
        if request.permissions:
            fields["permissions"] = None if request.permissions == "own" else request.permissions
        self._teams.update(workspace.name, **fields)
        return self._shown(workspace)

    @handles(api.PauseTeam)
    async def pause(self, request: api.PauseTeam) -> Team:
        workspace = await self._teams.find(request.workspace)
        self._teams.update(workspace.name, paused=True)
        self.engine.changes.publish("specs")
        return self._shown(workspace)

    @handles(api.UnpauseTeam)
    async def unpause(self, request: api.UnpauseTeam) -> Team:
        workspace = await self._teams.find(request.workspace)
        self._teams.update(workspace.name, paused=False)
        self.ledger.admit()
        self.engine.service(Watch).time_continuation(workspace.name)
        return self._shown(workspace)

    @handles(api.ReconcileTeam)
    async def reconcile(self, request: api.ReconcileTeam) -> Team:
        workspace = await self._teams.find(request.workspace)
        self.engine.service(Directives).look(workspace)
        self.engine.service(Register).sync(workspace)
        with self.ledger.change() as change:
            for turn in (spec.current for spec in book.open_specs(change.session, workspace.name)):
                lost = turn and change[turn.task].state is State.INTERRUPTED
                if turn and lost and not turn.stopped and turn.role != DEPLOYER:
                    change.report(turn.task, Trigger.RESUME)
        self.engine.service(Watch).audit(workspace.name)
        return self._shown(workspace)

    @handles(api.ReportTeam)
    async def status(self, request: api.ReportTeam) -> str:
        workspace = await self._teams.find(request.workspace)
        team = self._shown(workspace)
        with self.engine.database.transaction() as session:
            specs = book.specs(session, workspace.name, _REPORTED)
        lines = [
            f"{workspace.name} at {iso(time.time())}: {'paused' if team.paused else 'not paused'}, "
            f"deploy rule {team.auto_deploy}, "
            f"auto-continue {'on' if team.auto_continue else 'off'}",
            *map(self._line, specs),
            f"{len(team.active_specs)} active, {len(team.backlog)} not taken, "
            f"open manual steps: {team.open_ops}",
        ]
        text = "\n".join(lines)
        self._teams.write(workspace, f"{FOLDER}/.last-status.txt", f"{text}\n")
        return text

    def _line(self, spec: SpecRecord) -> str:
        state, _, reason = showing.standing(self.ledger.plan, spec)
        at = f" at the {spec.current.role}" if spec.current else ""
        counts = f"handoffs: {len(spec.routed)}, rejections: {spec.rejections_total}"
        return f"{spec.label}: {state}{at} ({counts}) {one_line(reason or '')[:200]}".rstrip()

    def _cast(self, workspace: Workspace, chosen: dict[str, str]) -> dict[str, str]:
        charter, roster = self._teams.charter(workspace), self.engine.service(Roster)
        agents = self._teams.of(workspace.name).agents | {
            checked_role(charter, role): name and roster.named(name).name
            for role, name in chosen.items()
        }
        return {role: name for role, name in agents.items() if name}

    def _shown(self, workspace: Workspace) -> Team:
        name, team = workspace.name, self._teams.of(workspace.name)
        with self.engine.database.transaction() as session:
            specs = [spec for spec in reversed(book.open_specs(session, name)) if spec.current]
            actions = self.engine.service(Register).actions(session, name)
        members, backlog, problem = [], [], None
        try:
            charter = self._teams.charter(workspace)
            members = [self._member(name, role, specs) for role in charter.roles.values()]
            backlog = self.engine.service(Steering).backlog(workspace, charter)
        except Refusal as refusal:
            problem = str(refusal)
        return Team(
            **given_in(team, TeamSettings),
            enrolled=name in self._teams.by_workspace,
            members=members,
            active_specs=[spec.label for spec in specs],
            backlog=backlog,
            open_ops=sum(action.status in OPEN for action in actions),
            ops_awaiting=[a.id for a in self.engine.service(Resolving).awaiting(actions)],
            continues_at=team.continues_at,
            problem=problem,
        )

    def _member(self, workspace: str, role: Role, specs: list[SpecRecord]) -> Member:
        agent = self._teams.agent_for(workspace, role.name)
        turns = [(self.ledger[spec.turns[-1].task], spec.label) for spec in specs]
        own = sorted(
            ((task, label) for task, label in turns if task.step == role.name),
            key=lambda each: (-each[0].priority, each[0].changed_at),
        )
        return Member(
            role.name,
            agent.name,
            agent.runtime or "",
            agent.model,
            self._teams.of(workspace).permissions or agent.permissions or "edits",
            lanes.in_words(role),
            [label for task, label in own if task.state is not State.QUEUED],
            [label for task, label in own if task.state is State.QUEUED],
        )


def _checked_urls(given: list[str]) -> list[str]:
    urls = list(dict.fromkeys(filter(None, map(str.strip, given))))
    if len(urls) > _MOST_URLS:
        raise invalid(f"There can be {_MOST_URLS} health URLs.", "Leave some out.")
    for url in urls:
        with suppress(httpx.InvalidURL, ValueError):
            if httpx.URL(url).scheme in ("http", "https") and urlsplit(url).hostname:
                urlsplit(url).port  # noqa: B018 - raises if it is out of range
                continue
        raise invalid(f"{url[:200]!r} is not a health URL.", "Write it like https://host/health.")
    return urls
