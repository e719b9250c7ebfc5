"""What each key does. The engine decides what is allowed: keys follow a task's `verbs`."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from textual.content import Content

from ..api import conversation, declarations, landing, ops, specs, teams
from ..api.events import Question
from ..api.operation import Gateway, Operation
from ..api.review import Diff, ReadDiff
from ..api.task import AcceptTask, AddTask, StartTask, Task
from ..api.teams import Team
from ..errors import Refusal
from ..teams.records import DEPLOYER
from .dialogs import Ask, Confirm, Dialog
from .picture import Picture
from .rows import Row
from .text import MUTED, facts, lines, shown

MAX_DIFF_LINES = 3000
_DIFF_STYLES = {"+": "$green", "-": "$red", "@": "$teal", "d": "bold"}


class Scene(NamedTuple):
    """What was on the screen when a key was pressed."""

    gateway: Gateway
    picture: Picture
    row: Row | None
    workspace: str

    @property
    def task(self) -> Task:
        assert self.row and self.row.task
        return self.row.task

    @property
    def team(self) -> Team:
        known = self.picture.teams
        if self.workspace in known or len(known) == 1:
            return known.get(self.workspace) or next(iter(known.values()))
        if known:
            raise Refusal("There are several teams.", "Select one's spec or role first.")
        raise Refusal("No workspace has a team.", "Set one up with: iwf team init")

    def can(self, *verbs: str) -> bool:
        return bool(self.row and self.row.task and set(verbs) & set(self.row.task.verbs))

    def calling(self, request: Operation[Any]) -> Callable[[], Awaitable[Any]]:
        return partial(self.gateway.call, request)


class Key(NamedTuple):
    key: str
    label: str
    help: str
    act: Callable[[Scene], Awaitable[Dialog | str]]
    """Gives a dialog to open, or says what it did."""
    offered: Callable[[Scene], object] = lambda _: True


def _patch(text: str) -> Content:
    rows = text.rstrip("\n").split("\n")
    styled = [shown(row[:2000], _DIFF_STYLES.get(row[:1], "")) for row in rows[:MAX_DIFF_LINES]]
    if (more := len(rows) - MAX_DIFF_LINES) > 0:
        styled.append(shown(f"… {more} more lines, which iwf task diff prints", "$amber"))
    return Content("\n").join(styled)


def _question(question: Question) -> Content:
    edits = (
        lines(shown(e.path, "bold"), shown(e.old, "$red"), shown(e.new, "$green"))
        for e in question.edits
    )
    return lines(shown(question.text), shown(question.detail), *edits)


def _answering(scene: Scene, question: Question) -> Callable[[str], Awaitable[Any]]:
    answer = partial(conversation.AnswerQuestion, scene.task.id, question=question.id)
    return lambda text: scene.gateway.call(answer(text))


async def reply(scene: Scene) -> Dialog:
    task = scene.task
    if asked := task.question:
        answer = _answering(scene, asked)
        return Ask(task.title, _question(asked), answer, "Your answer", asked.options)
    send = partial(conversation.SendMessage, task.id)
    return Ask(task.title, Content(), lambda text: scene.gateway.call(send(text)), "A message")


def _yes_and_no(scene: Scene) -> list[str]:
    """The two options of a permission or an approval."""
    asked = scene.task.question if scene.can("answer") else None
    options = asked.options if asked else []
    pair = [option.lower() for option in options] in (["allow", "deny"], ["approve", "reject"])
    return options if pair else []


async def approve(scene: Scene) -> Dialog:
    task = scene.task
    if not task.question:
        return Confirm(task.title, Content(), "accepts", scene.calling(AcceptTask(task.id)))
    yes = _yes_and_no(scene)[0]
    act = partial(_answering(scene, task.question), yes)
    return Confirm(task.title, _question(task.question), f"{yes.lower()}s", act)


async def refuse(scene: Scene) -> Dialog:
    asked, no = scene.task.question, _yes_and_no(scene)[1]
    assert asked
    answer = _answering(scene, asked)
    return Ask(
        f"{no.title()}: {scene.task.title}",
        _question(asked),
        lambda why: answer(f"{no}: {why}" if why.strip() else no),
        "The reason, if you like",
    )


def _changes(diff: Diff) -> Content:
    counts = f"+{sum(f.added for f in diff.files)} −{sum(f.removed for f in diff.files)}"
    head = facts(counts, f"files: {len(diff.files)}")
    return lines(head, _patch(diff.patch or "")) if diff.files else shown("No changes.", MUTED)


async def review(scene: Scene) -> Dialog:
    task = scene.task
    diff = await scene.gateway.call(ReadDiff(task.id))
    if not scene.can("merge"):
        return Dialog(task.title, _changes(diff))
    merge = scene.calling(landing.MergeTask(task.id, tree=diff.tree))
    return Confirm(task.title, _changes(diff), f"merges into {task.base}", merge)


async def go(scene: Scene) -> Dialog | str:
    spec = scene.row and scene.row.spec
    if (
        (turn := scene.row and scene.row.task)
        and turn.spec
        and turn.step == DEPLOYER
        and scene.can("resume")
    ):
        body = shown(f"It may be half done. {turn.error or ''}")
        return Confirm(
            turn.title, body, "deploys again", scene.calling(conversation.ResumeTask(turn.id))
        )
    if spec and spec.needs == "resume":
        await scene.gateway.call(specs.ResumeSpec(spec.key))
        return f"Resumed {spec.id}."
    task = scene.task
    starts = scene.can("start")
    await scene.gateway.call(StartTask(task.id) if starts else conversation.ResumeTask(task.id))
    return f"{'Started' if starts else 'Resumed'} {task.title}."


def _can_go(scene: Scene) -> bool:
    spec = scene.row and scene.row.spec
    return scene.can("start", "resume") or bool(spec and spec.needs == "resume")


async def finish(scene: Scene) -> Dialog:
    if scene.row and (step := scene.row.step):
        done = ops.SetOps(step.id, scene.row.workspace, status="completed")
        return Confirm(step.id, scene.row.about(), "marks it done", scene.calling(done))
    act = scene.calling(landing.FinishTask(scene.task.id))
    return Confirm(scene.task.title, Content(), "commits and checks it for review", act)


async def abort(scene: Scene) -> Dialog:
    act = scene.calling(conversation.AbortTask(scene.task.id))
    return Confirm(scene.task.title, Content(), "stops its turn, and keeps the work", act)


async def create(scene: Scene) -> Dialog:
    def add(prompt: str) -> Awaitable[Task]:
        return scene.gateway.call(AddTask(prompt, workspace=scene.workspace, start=True))

    return Ask(f"New task in {scene.workspace}", Content(), add, "What the agent is to do")


async def deploy(scene: Scene) -> Dialog | str:
    waiting = [spec for spec in scene.picture.specs if spec.needs == "deploy"]
    if not waiting:
        return "No deploy waits."
    selected = scene.row and scene.row.spec
    spec = next((s for s in waiting if selected and s.key == selected.key), waiting[-1])
    gate = scene.picture.tasks.get(spec.task or "")
    body = _question(gate.question) if gate and gate.question else shown(spec.reason or "")
    act = scene.calling(specs.ApproveDeploy(spec.key, task=spec.task))
    return Confirm(f"Deploy {spec.id} of {spec.workspace}?", body, "deploys", act)


async def approve_ops(scene: Scene) -> Dialog | str:
    team = scene.team
    steps = [s for s in scene.picture.ops[team.workspace] if s.id in team.ops_awaiting]
    if not steps:
        return "No manual step awaits approval."
    body = lines(*(shown(f"• {step.description or step.title}") for step in steps))

    async def act() -> None:
        now = await scene.gateway.call(teams.ShowTeam(team.workspace))
        if set(now.ops_awaiting) != {step.id for step in steps}:
            raise Refusal("Other steps await approval by now.", "Press Esc, then o again.")
        await scene.gateway.call(ops.ApproveOps(team.workspace))

    return Confirm(f"Let an agent take these steps in {team.workspace}?", body, "approves", act)


async def rescan(scene: Scene) -> str:
    team = await scene.gateway.call(teams.ReconcileTeam(scene.team.workspace))
    return f"Rescanned {team.workspace}."


async def pause(scene: Scene) -> str:
    kind = teams.UnpauseTeam if scene.team.paused else teams.PauseTeam
    team = await scene.gateway.call(kind(scene.team.workspace))
    return f"The team of {team.workspace} {'is paused' if team.paused else 'goes on'}."


async def auto_deploy(scene: Scene) -> Dialog | str:
    name = scene.team.workspace
    if scene.team.auto_deploy != "ask":
        await scene.gateway.call(teams.SetTeam(name, auto_deploy="ask"))
        return f"Every deploy of {name} now waits for you."

    def choose(rule: str) -> Awaitable[Any]:
        fields = {"workspace": name, "auto_deploy": rule.strip()}
        return scene.gateway.call(declarations()["team.set"].parse(fields))

    body = shown("safe: if no migration, secret or deploy setting changed\nalways: every time")
    return Ask(f"When may {name} deploy unasked?", body, choose, "", ["safe", "always"])


async def auto_continue(scene: Scene) -> str:
    request = teams.SetTeam(scene.team.workspace, auto_continue=not scene.team.auto_continue)
    team = await scene.gateway.call(request)
    return f"Auto-continue is {'on' if team.auto_continue else 'off'} in {team.workspace}."


ON_A_ROW = (
    Key("enter", "reply", "answer, or send a message", reply, lambda s: s.can("answer", "send")),
    Key(
        "y",
        "approve",
        "allow, approve or accept",
        approve,
        lambda s: _yes_and_no(s) or s.can("accept"),
    ),
    Key("n", "refuse", "deny or reject, with a reason", refuse, _yes_and_no),
    Key(
        "v",
        "diff",
        "read the diff, and merge it",
        review,
        lambda s: s.row and s.row.task and s.task.start_commit,
    ),
    Key("s", "run", "start or resume", go, _can_go),
    Key(
        "f",
        "finish",
        "finish a task, or tick a step",
        finish,
        lambda s: s.row and (s.row.step or s.can("finish")),
    ),
    Key("x", "abort", "abort the turn", abort, lambda s: s.can("abort")),
    Key("c", "new", "start a new task", create),
)
ON_A_TEAM = (
    Key("d", "deploy", "approve a deploy", deploy),
    Key("o", "approve ops", "approve manual steps", approve_ops),
    Key("r", "rescan", "rescan directives and handoffs", rescan),
    Key("p", "pause", "pause the team, or unpause it", pause),
    Key("D", "auto-deploy", "set or lift auto-deploy", auto_deploy),
    Key("a", "auto-continue", "switch auto-continue", auto_continue),
)
