"""Which agent works on a task, how, and within what limits."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from .operation import about

Permissions = Literal["plan", "ask", "edits", "auto"]
Amount = Annotated[float, Meta(ge=0, le=1e9)]


class Limits(Struct, kw_only=True, forbid_unknown_fields=True):
    """One that is left out is the workspace's. Zero means none."""

    max_cost: Annotated[Amount | None, about("Limit: US dollars for the whole task.")] = None
    max_minutes: Annotated[Amount | None, about("Limit: minutes of work in one turn.")] = None
    max_silence: Annotated[Amount | None, about("Limit: minutes without any output.")] = None
    max_memory: Annotated[Amount | None, about("Limit: MB for all its processes.")] = None
    max_cpu: Annotated[Amount | None, about("Limit: CPU cores for all its processes.")] = None
    sandbox: Annotated[bool | None, about("Let it write only to its worktree.")] = None


LimitName = Literal["max_cost", "max_minutes", "max_silence", "max_memory", "max_cpu"]
Inherit = Annotated[
    list[LimitName], about("A limit to take from its saved agent or its workspace again.")
]


class AgentOptions(Limits, kw_only=True):
    runtime: Annotated[str | None, about("The agent CLI; by default the workspace's.")] = None
    command: Annotated[str | None, about("A shell line to run as the agent.")] = None
    model: Annotated[str | None, about("The model; by default the CLI's own.")] = None
    effort: Annotated[str | None, about("How hard the model thinks, such as low or high.")] = None
    permissions: Annotated[
        Permissions | None, about("What the agent may do unasked; by default edits.")
    ] = None
    profile: Annotated[str | None, about("A Gentle AI profile.")] = None
    agents_file: Annotated[str | None, about("Instructions from the AGENTS.md library.")] = None
    fallback: Annotated[str | None, about("A saved agent that takes over at a rate limit.")] = None
    runner: Annotated[
        str | None, about("Where it runs: a runner, labels such as gpu,linux, any or local.")
    ] = None


class AgentChoice(AgentOptions, kw_only=True):
    agent: Annotated[str | None, about("A saved agent, which gives the defaults.")] = None


def given_in(value: Struct, kind: type[Struct]) -> dict[str, Any]:
    """Those fields of `kind` that are set in `value`."""
    fields = ((name, getattr(value, name)) for name in kind.__struct_fields__)
    return {name: field for name, field in fields if field is not None}
