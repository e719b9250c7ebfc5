"""All that the screen shows, kept current from the stream of changes."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from ..api.inbox import InboxItem, ListInbox
from ..api.operation import Gateway
from ..api.ops import ListOps, OpsAction
from ..api.specs import ListSpecs, Spec
from ..api.task import Task
from ..api.teams import ListTeams, ShowTeam, Team
from ..client.following import Follower

MAX_ROWS = 300
_TEAM_TOPICS = {"specs", "team", "ops", "workspaces"}


@dataclass
class Picture:
    tasks: dict[str, Task] = field(default_factory=dict)
    inbox: list[InboxItem] = field(default_factory=list)
    specs: list[Spec] = field(default_factory=list)
    teams: dict[str, Team] = field(default_factory=dict)
    ops: dict[str, list[OpsAction]] = field(default_factory=dict)


async def pictures(gateway: Gateway, workspace: str | None) -> AsyncIterator[Picture]:
    follower = Follower(gateway, workspace=workspace)
    picture = Picture(follower.tasks)
    states: dict[str, object] = {}
    async for changes in follower:
        news = {task.id: (task.state, task.question and task.question.id) for task in changes.tasks}
        moved = changes.reset or changes.removed or news.items() - states.items()
        states |= news
        if moved:
            inbox = await gateway.call(ListInbox(10_000 if workspace else MAX_ROWS))
            picture.inbox = [i for i in inbox.items if workspace in (None, i.task.workspace)]
        if changes.reset or _TEAM_TOPICS.intersection(changes.topics) or (moved and picture.specs):
            picture.specs = await gateway.call(ListSpecs(workspace))
            names = {team.workspace for team in await gateway.call(ListTeams())}
            names = {workspace} & names if workspace else names
            picture.teams = {name: await gateway.call(ShowTeam(name)) for name in sorted(names)}
            picture.ops = {name: await gateway.call(ListOps(name)) for name in picture.teams}
        yield picture
