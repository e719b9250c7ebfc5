"""How specs, teams and manual steps are printed, and taking over IWO's variables."""

import os

import click

from ...api import declarations
from ...api.ops import OpsAction
from ...api.specs import Handoff, Spec, Turn
from ...api.teams import Team
from ...client import Client
from ...settings import Settings
from ..display import describe, describe_all, plain, show, table
from ..operations import command
from ..words import clipped, money

_NEXT = {
    "deploy": "Decide with: iwf spec approve {id}, or iwf spec reject {id}",
    "resume": "Go on with: iwf spec resume {id}",
    "answer": "Answer with: iwf task answer {task} TEXT",
    "review": "Read it with: iwf task diff {task}. Merge it with: iwf spec merge {id}",
}


@command
@click.option("--workspace", help="A name or a path; by default the current folder.")
def take_over(workspace: str | None, as_json: bool, yes: bool) -> None:
    """Take over IWO's variables, from here and from the project's .env, and its ops register."""
    env = {name: value for name, value in os.environ.items() if name.startswith("IWO_")}
    notes = Client(Settings()).invoke(
        declarations()["team.import"], {"workspace": workspace, "env": env}
    )
    show(notes if notes or as_json else "There are no IWO_ variables.", as_json)


COMMANDS = {"team.import": take_over}


def _cost(usd: float | None) -> str:
    return money(usd) if usd else ""


def _turn(turn: Turn) -> tuple[str, ...]:
    handoff = turn.handoff
    if turn.kind != "turn":
        return turn.task, turn.kind, "done" if turn.decision else "waiting", "", turn.decision or ""
    said = f"to {handoff.target}: {handoff.action}" if handoff else turn.error or turn.activity
    back = f"(sent back by iwf: {', '.join(s.kind for s in turn.setbacks)}) " * bool(turn.setbacks)
    state = clipped(handoff.outcome, 20) if handoff else turn.state or ""
    return turn.task, turn.role, state, _cost(turn.cost_usd), clipped(f"{back}{said or ''}")


@describe.register
def _spec(spec: Spec) -> str:
    head = table([(spec.id or spec.key, spec.state, spec.title)], header=False)
    turns = table([("TASK", "ROLE", "STATE", "COST", "HANDOFF"), *map(_turn, spec.turns)])
    question = spec.turns[-1].question if spec.needs == "deploy" else None
    notes = [
        *spec.warnings,
        *(f"{each.url} {each.problem or 'answered 200'}." for each in spec.health),
        question or spec.reason,
        spec.needs and _NEXT[spec.needs].format(id=spec.id or spec.key, task=spec.task),
    ]
    return "\n\n".join(filter(None, [head, turns, plain("\n".join(filter(None, notes)))]))


@describe_all.register
def _specs(_: Spec, specs: list[Spec]) -> str:
    rows = [
        (
            s.id or s.key,
            s.state,
            s.role or "",
            s.workspace,
            str(s.rejections),
            _cost(s.cost_usd),
            s.title,
        )
        for s in specs
    ]
    return table([("ID", "STATE", "ROLE", "WORKSPACE", "REJECTIONS", "COST", "TITLE"), *rows])


@describe.register
def _handoff(handoff: Handoff) -> str:
    return plain(
        f"It is filed as {handoff.file}, and goes to {handoff.target} when your turn ends."
    )


@describe_all.register
def _handoffs(_: Handoff, handoffs: list[Handoff]) -> str:
    rows = [
        (str(h.number), h.spec, h.role, h.target, clipped(h.outcome, 20), clipped(h.action))
        for h in handoffs
    ]
    return table([("NUMBER", "SPEC", "FROM", "TO", "OUTCOME", "ACTION"), *rows])


@describe.register
def _action(action: OpsAction) -> str:
    return _actions(action, [action])


@describe_all.register
def _actions(_: OpsAction, actions: list[OpsAction]) -> str:
    rows = [
        (
            a.id,
            a.status,
            a.priority_override or a.priority,
            a.category,
            a.spec_id,
            clipped(a.title, 120),
        )
        for a in actions
    ]
    return table([("ID", "STATUS", "PRIORITY", "CATEGORY", "SPEC", "STEP"), *rows])


@describe.register
def _team(team: Team) -> str:
    facts = {
        "workspace": team.workspace + ", paused" * team.paused,
        "auto-deploy": team.auto_deploy,
        "auto-continue": "on" if team.auto_continue else "off",
        "spec budget": _cost(team.spec_budget),
        "health URLs": ", ".join(team.health_urls),
        "not started": clipped(", ".join(each.id for each in team.backlog)),
        "manual steps": f"{team.open_ops} open" * bool(team.open_ops),
        "problem": team.problem or "",
    }
    rows = [
        (
            m.role,
            m.agent,
            " ".join(filter(None, (m.runtime, m.model))),
            m.permissions,
            ", ".join([*m.working, *(f"({name})" for name in m.queued)]),
        )
        for m in team.members
    ]
    settings = table([fact for fact in facts.items() if fact[1]], header=False)
    return f"{settings}\n\n{table([('ROLE', 'AGENT', 'RUNTIME', 'PERMISSIONS', 'SPECS'), *rows])}"
