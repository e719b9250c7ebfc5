"""What a workflow file holds. The reader and the JSON Schema both follow these classes."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from ..api.agent_choice import Permissions
from ..api.operation import about

MAX_STEPS = 2000
MAX_ITEMS = 200
"""Of one forEach."""

NAME = r"[A-Za-z_][A-Za-z0-9_-]{0,63}"
Name = Annotated[str, Meta(pattern=f"^{NAME}$")]
Text = Annotated[str, Meta(min_length=1)]
Seconds = Annotated[float, Meta(ge=0, le=31_536_000)]

PROVIDERS = {
    "claude-code": "claude",
    "custom": "command",
    **{name: name for name in ("claude", "codex", "gemini", "opencode", "pi", "gentle-shell")},
    **{name: name for name in ("cursor", "acp", "command", "demo")},
}
"""The runtime of each provider."""


class Part(Struct, rename="camel", omit_defaults=True):
    pass


class Input(Part):
    key: Annotated[Name, about("Its name in {{inputs.KEY}}.")]
    label: Annotated[str, about("What the form calls it.")] = ""
    description: str = ""
    default: str = ""
    required: bool = False


class Agent(Part):
    name: Annotated[Text, about("What steps call it, in any case.")]
    description: str = ""
    role: Annotated[str, about("Instructions that come before each of its prompts.")] = ""
    provider: Annotated[
        str, Meta(description="The agent CLI.", extra_json_schema={"enum": list(PROVIDERS)})
    ] = "claude-code"
    model: str = ""
    effort: Annotated[str, about("Such as low, medium, high or max.")] = "medium"
    location: Literal["local", "remote"] = "local"
    runner: Annotated[str, about("Where it runs: a runner, labels, any or local.")] = ""
    work_dir: Annotated[str, about("Its folder. One in a repository means the worktree.")] = ""
    command: Annotated[str, about("The shell line of a custom agent.")] = ""
    extra_args: Annotated[list[str], about("More arguments for the CLI.")] = []
    env: Annotated[dict[str, str], about("Variables. An export leaves out their values.")] = {}
    auto_approve: Annotated[bool, about("It runs any command without asking.")] = True
    permissions: Annotated[Permissions | None, about("Takes the place of autoApprove.")] = None
    timeout_sec: Annotated[Seconds, about("The time that one try may take.")] = 1800
    max_concurrent: Annotated[int, about("How many steps it works on at once.", ge=1)] = 1
    color: str = ""


class Loop(Part):
    to: Annotated[Name, about("The earlier step to go back to when this one falls short.")]
    until: Annotated[str, about("The condition that ends the loop.")] = ""
    max: Annotated[int, about("The most rounds, the first included.", ge=1, le=50)] = 3


class Step(Part):
    id: Annotated[Name, about("Its name in dependsOn and {{steps.ID.output}}.")]
    name: Text
    prompt: Annotated[Text, about("What the agent is to do, or what the approver is asked.")]
    type: Literal["agent", "approval"] = "agent"
    agent: str = ""
    depends_on: Annotated[list[str], about("The steps whose work it starts from.")] = []
    expected_output: Annotated[str, about("Added to the prompt.")] = ""
    model: str = ""
    effort: str = ""
    runner: Annotated[str, about("Where it runs, if not where its agent does.")] = ""
    permissions: Annotated[Permissions | None, about("Fewer than its agent's.")] = None
    sandbox: Annotated[bool, about("Let it write only to its worktree.")] = False
    timeout_sec: Seconds | None = None
    retries: Annotated[int, about("More tries after a failure.", ge=0, le=5)] = 0
    continue_on_error: Annotated[bool, about("Later steps run even if it fails.")] = False
    work_dir: str = ""
    check: Annotated[str, about("A shell line that must exit with 0.")] = ""
    when: Annotated[str, about("If false, it and the steps after it are skipped.")] = ""
    assert_output: Annotated[str, about("A test of its output, such as: contains 'OK'")] = ""
    for_each: Annotated[
        list[str] | str | None,
        about("Run once for each {{item}} of a list, or of a template's JSON array or lines."),
    ] = None
    loop: Loop | None = None
    best_of: Annotated[int, about("Make this many attempts and keep one.", ge=1, le=10)] = 1
    pick: Annotated[Literal["smallest", "cheapest", "ask"], about("Which to keep.")] = "smallest"
    judge: Annotated[str, about("An agent that picks the attempt instead.")] = ""


class Settings(Part):
    max_cost_usd: Annotated[
        Annotated[float, Meta(ge=0)] | None, about("A run that spends more fails.")
    ] = None
    hook_token: Annotated[str, about("The webhook's token. An export leaves it out.")] = ""


class Workflow(Part):
    """A repeatable pipeline of agents."""

    name: Text
    steps: Annotated[list[Step], Meta(min_length=1, max_length=MAX_STEPS)]
    description: str = ""
    inputs: list[Input] = []
    agents: list[Agent] = []
    settings: Settings = field(default_factory=Settings)

    def agent_names(self) -> dict[str, str]:
        """Every agent that is declared or used, by its name in lower case."""
        used = [
            name for step in self.steps if step.type == "agent" for name in (step.agent, step.judge)
        ]
        names: dict[str, str] = {}
        for name in filter(None, [*(agent.name for agent in self.agents), *used]):
            names.setdefault(name.casefold(), name)
        return names


def json_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Workflow)
    top = schema["$defs"].pop("Workflow")
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **top, "title": "iwf workflow", "$defs": schema["$defs"]}
