"""The agents that a workflow's steps get, and what the user is shown of them beforehand."""

import hashlib
import shlex
from collections.abc import Collection, Mapping
from typing import Literal

import msgspec
from msgspec.structs import replace

from ..agents.runtimes import checked_choice, runtime_named
from ..agents.starting import masked_arguments
from ..api.agent_choice import AgentChoice, AgentOptions, given_in
from ..api.saved_agents import SavedAgent
from ..api.workflow import AgentPreview, Fault, Preview
from ..errors import Refusal, invalid
from ..roster.setup import checked_setup, concealed
from ..runners.choice import ANY, LOCAL, REMOTE
from .definition import PROVIDERS, Agent, Step, Workflow

Cast = dict[str, SavedAgent]
"""By name in lower case."""

_POWERS = {
    "plan": "may only read",
    "ask": "asks before it edits or runs anything",
    "edits": "edits files, and asks before it runs commands",
    "auto": "edits files and runs any command without asking",
}


def declared(workflow: Workflow) -> dict[str, Agent]:
    """Every agent that it uses. An undeclared one has the format's defaults."""
    own = {agent.name.casefold(): agent for agent in workflow.agents}
    return {key: own.get(key) or Agent(name) for key, name in workflow.agent_names().items()}


def cast_of(workflow: Workflow, saved: Mapping[str, SavedAgent], kept: Collection[str]) -> Cast:
    """A saved agent stands in for one that the file does not declare, or that is `kept`."""
    by_key = {name.casefold(): agent for name, agent in saved.items()}
    own = {agent.name.casefold() for agent in workflow.agents} - set(map(str.casefold, kept))
    return {
        key: by_key[key] if key in by_key and key not in own else _from_file(agent)
        for key, agent in declared(workflow).items()
    }


def _from_file(agent: Agent) -> SavedAgent:
    runtime = PROVIDERS[agent.provider]
    try:
        made = SavedAgent(
            name=agent.name,
            runtime=runtime,
            command=agent.command if runtime in ("command", "acp") else None,
            model=agent.model or None,
            effort=_effort(runtime, agent.effort),
            permissions=agent.permissions or ("auto" if agent.auto_approve else "edits"),
            max_minutes=agent.timeout_sec / 60,
            runner=agent.runner or (REMOTE if agent.location == "remote" else None),
            role=agent.role,
            args=agent.extra_args or None,
            # An export leaves values empty, which must not blank the user's own variables.
            env={name: value for name, value in agent.env.items() if value} or None,
            concurrency=min(agent.max_concurrent, 10_000),
        )
        choice_for(made)
        return checked_setup(made)
    except Refusal as refusal:
        raise invalid(f"The agent {agent.name!r}: {refusal.cause}", refusal.remedy) from None


def _effort(runtime_name: str | None, effort: str) -> str | None:
    """The format has the same levels for every CLI, but the CLIs do not."""
    runtime = runtime_named(runtime_name)
    if runtime.name == "command" or effort in runtime.efforts:
        return effort or None
    if not runtime.efforts or effort in ("", "medium"):
        return None
    return runtime.efforts[-1] if effort == "max" else effort


def choice_for(agent: SavedAgent, step: Step | None = None) -> AgentChoice:
    choice = AgentChoice(**given_in(agent, AgentOptions))
    if step:
        choice.runner = step.runner or choice.runner
        choice.model = step.model or choice.model
        choice.effort = _effort(choice.runtime, step.effort) if step.effort else choice.effort
        choice.sandbox = step.sandbox or choice.sandbox
        if step.permissions:  # never more, as it is the agent's that the user has agreed to
            levels = step.permissions, choice.permissions or "edits"
            choice.permissions = min(levels, key=list(_POWERS).index)
        if step.timeout_sec is not None:
            choice.max_minutes = step.timeout_sec / 60
    return replace(checked_choice(choice, "claude"), agent=agent.name)


def refuse_unfit(workflow: Workflow, cast: Cast, has_runners: bool) -> None:
    """Before any agent starts."""
    for step in (step for step in workflow.steps if step.type == "agent"):
        try:
            choices = [choice_for(cast[step.agent.casefold()], step)]
        except Refusal as refusal:
            raise invalid(f"The step {step.id}: {refusal.cause}", refusal.remedy) from None
        choices += [choice_for(cast[step.judge.casefold()])] if step.judge else []
        if not has_runners and any(choice.runner not in (None, ANY, LOCAL) for choice in choices):
            raise invalid(
                f"The step {step.id} is for a remote runner, and this iwf has none.",
                "Add one with: iwf runner add NAME. To run it here, remove location and runner.",
            )


def preview_of(
    workflow: Workflow,
    warnings: list[Fault],
    cast: Cast,
    origins: Mapping[str, Literal["new", "kept", "file"]],
) -> Preview:
    folders = [
        *(agent.work_dir for agent in workflow.agents),
        *(s.work_dir for s in workflow.steps),
    ]
    notes = [f"Line {fault.line}: {fault.message}" for fault in warnings[:50]]
    if workflow.settings.hook_token:
        notes.append("It has a hookToken: once imported, whoever has the file can start it.")
    # With an agent that runs commands unasked, a prompt is as good as a command.
    everything = msgspec.json.encode((workflow, cast), order="sorted")
    return Preview(
        name=workflow.name,
        agents=[_describe(cast[key], origins[key]) for key in cast],
        checks=list(
            dict.fromkeys(s.check for s in workflow.steps if s.check and s.type == "agent")
        ),
        folders=list(dict.fromkeys(filter(None, folders))),
        warnings=notes,
        digest=hashlib.sha256(everything).hexdigest(),
        agreed=False,
    )


def _describe(agent: SavedAgent, origin: Literal["new", "kept", "file"]) -> AgentPreview:
    runtime, own = runtime_named(agent.runtime), origin == "kept"
    # A file's values are shown, as NODE_OPTIONS or PATH can run code, but not its secrets.
    env = [
        name if own else f"{name}={value}" for name, value in (concealed(agent).env or {}).items()
    ]
    args = masked_arguments(agent.args or []) if own else agent.args or []
    program = agent.command or ("iwf's demo agent" if runtime.name == "demo" else runtime.program)
    powers = _POWERS[agent.permissions or "edits"]
    if runtime.name in ("command", "demo"):
        powers = "runs this line as you" if agent.command else "writes a note in its worktree"
    command = f"{program} {shlex.join(args)}".strip()
    if remote := agent.runner not in (None, LOCAL):
        powers += f", on the runner: {agent.runner}"
    return AgentPreview(agent.name, origin, runtime.name, command, powers, env, remote)
