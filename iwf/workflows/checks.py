"""The faults of a workflow that no single field shows."""

import re
from collections.abc import Callable, Iterable

import networkx as nx

from ..errors import Refusal
from ..runners.choice import ANY, LOCAL
from .definition import MAX_ITEMS, PROVIDERS, Agent, Step, Workflow
from .faults import Faults, Path, quoted
from .graph import StepGraph
from .templates import names_in, parse_assertion, parse_condition

RUN_NAMES = ("run.id", "run.name", "workflow.name")
ITEM_NAMES = ("item", "index")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_NOT_FOR_APPROVALS = ("check", "forEach", "bestOf", "judge", "retries", "workDir", "timeoutSec")


def template_names(workflow: Workflow) -> list[str]:
    inputs = (f"inputs.{entry.key}" for entry in workflow.inputs)
    steps = (f"steps.{step.id}.{part}" for step in workflow.steps for part in ("output", "status"))
    return [*inputs, *steps, *RUN_NAMES]


def check_meaning(workflow: Workflow, faults: Faults) -> None:
    _unique("inputs", "key", (entry.key for entry in workflow.inputs), faults)
    _unique("agents", "name", (agent.name.casefold() for agent in workflow.agents), faults)
    _unique("steps", "id", (step.id for step in workflow.steps), faults)
    checker = _Checker(workflow, faults)
    for number, agent in enumerate(workflow.agents):
        checker.agent(agent, ("agents", number))
    for number, step in enumerate(workflow.steps):
        checker.step(step, ("steps", number))
    checker.cycles()


def _unique(section: str, field: str, names: Iterable[str], faults: Faults) -> None:
    first: dict[str, int] = {}
    for number, name in enumerate(names):
        if name and first.setdefault(name, number) != number:
            line = faults.nodes[section, first[name], field].line
            message = f"Duplicate {field} {quoted(name)}: it is also on line {line}."
            faults.error((section, number, field), message, "Rename one of the two.")


class _Checker:
    def __init__(self, workflow: Workflow, faults: Faults) -> None:
        self.faults = faults
        self.graph = StepGraph(workflow)
        self.numbers = {step.id: number for number, step in enumerate(workflow.steps)}
        self.names = dict.fromkeys(template_names(workflow))
        self.agents = {agent.name.casefold(): agent.name for agent in workflow.agents}
        self._ancestors: tuple[str, set[str]] | None = None

    def agent(self, agent: Agent, path: Path) -> None:
        faults = self.faults
        if agent.provider not in PROVIDERS:
            message = f"There is no provider {quoted(agent.provider)}."
            faults.error((*path, "provider"), message, faults.guess(agent.provider, PROVIDERS))
        elif PROVIDERS[agent.provider] in ("command", "acp"):
            if not agent.command.strip():
                message = f"The {agent.provider} agent {quoted(agent.name)} has no command."
                faults.error((*path, "command"), message, "Add the field command.")
        elif agent.command:
            message = f"A {agent.provider} agent ignores its command."
            faults.warn((*path, "command"), message, "Set provider: custom to run it.")
        if agent.runner not in ("", ANY, LOCAL) or agent.location == "remote":
            runner = f"the runner {quoted(agent.runner)}" if agent.runner else "a remote runner"
            message = f"The agent {quoted(agent.name)} needs {runner}, which no file can provide."
            hint = "Its steps wait for one. See those that you have with: iwf runner list"
            faults.warn((*path, "runner" if agent.runner else "location"), message, hint)
        for name in agent.env:
            if not _VARIABLE.fullmatch(name):
                message = f"{quoted(name)} cannot name a variable."
                faults.error((*path, "env", name), message, "Use letters, digits and _.")
        self._template(agent.work_dir, (*path, "workDir"), None)
        self._shell_line(agent.command, (*path, "command"))

    def step(self, step: Step, path: Path) -> None:
        faults = self.faults
        for number, source in enumerate(step.depends_on):
            if source not in self.numbers:
                message = f"{quoted(step.id)} depends on the unknown step {quoted(source)}."
                hint = faults.guess(source, self.numbers)
                faults.error((*path, "dependsOn", number), message, hint)
        if step.type == "approval":
            for field in _NOT_FOR_APPROVALS:
                if (*path, field) in faults.nodes:
                    faults.warn((*path, field), f"An approval ignores {field}.", "Remove it.")
        else:
            self._work(step, path)
        self._template(step.prompt, (*path, "prompt"), step)
        self._template(step.expected_output, (*path, "expectedOutput"), step)
        self._template(step.work_dir, (*path, "workDir"), step)
        self._condition(parse_condition, step.when, (*path, "when"), step)
        self._condition(parse_assertion, step.assert_output, (*path, "assertOutput"), step)
        if step.loop:
            self._condition(parse_condition, step.loop.until, (*path, "loop", "until"), step)
            if not self.graph.loops.get(step.id):
                message = f"The loop goes to {quoted(step.loop.to)}, which is not an earlier step."
                hint = faults.guess(step.loop.to, [*step.depends_on, step.id])
                faults.error((*path, "loop", "to"), message, hint)

    def cycles(self) -> None:
        arrows = self.graph.arrows
        by_loops = nx.is_directed_acyclic_graph(arrows)
        graph = self.graph.order if by_loops else arrows
        for group in nx.strongly_connected_components(graph):
            first = min(group, key=self.numbers.__getitem__)
            if len(group) > 1 or graph.has_edge(first, first):
                keys = [edge[0] for edge in nx.find_cycle(graph.subgraph(group), first)]
                chain = " → ".join([*keys[:20], *["…"] * (len(keys) > 20), keys[0]])
                message = f"These steps wait for each other in a cycle: {chain}."
                hint = "Remove one of these dependencies. To repeat steps, use loop."
                if by_loops:
                    hint = "Their loops overlap. Put one wholly inside the other, or after it."
                self.faults.error(("steps", self.numbers[keys[0]], "dependsOn"), message, hint)

    def _work(self, step: Step, path: Path) -> None:
        faults = self.faults
        if not step.agent.strip():
            hint = "Add the field agent, or set type: approval."
            faults.error((*path, "agent"), f"The step {quoted(step.id)} has no agent.", hint)
        for field, name in (("agent", step.agent), ("judge", step.judge)):
            if name.strip() and name.casefold() not in self.agents:
                usual = "Your saved agent of that name is used, or else Claude Code."
                hint = faults.guess(name, self.agents.values(), usual)
                faults.warn((*path, field), f"The agent {quoted(name)} is not declared.", hint)
        if step.for_each is not None and step.best_of > 1:
            message = "A step cannot have both forEach and bestOf."
            faults.error((*path, "bestOf"), message, "Split it into two steps.")
        if isinstance(step.for_each, list) and len(step.for_each) > MAX_ITEMS:
            message = f"forEach has over {MAX_ITEMS} items."
            faults.error((*path, "forEach"), message, "Give each item more to do.")
        lists = [step.for_each] if isinstance(step.for_each, str) else step.for_each or []
        self._template(" ".join(lists), (*path, "forEach"), step)
        self._shell_line(step.check, (*path, "check"))

    def _shell_line(self, line: str, path: Path) -> None:
        for name in names_in(line):
            if name.startswith(("inputs.", "steps.")):
                message = f"{{{{{name}}}}} is not filled in here, as a shell would run it."
                self.faults.warn(path, message, "Put it in the prompt, or use workDir.")

    def _condition(self, parse: Callable[[str], object], text: str, path: Path, step: Step) -> None:
        if text.strip():
            try:
                parse(text)
            except Refusal as refusal:
                self.faults.error(path, refusal.cause, refusal.remedy)
            self._template(text, path, step)

    def _template(self, text: str, path: Path, step: Step | None) -> None:
        for name in dict.fromkeys(names_in(text)):
            shown = f"{{{{{name}}}}}"
            if name in ITEM_NAMES:
                if step and (step.for_each is None or path[-1] in ("when", "forEach")):
                    self.faults.warn(path, f"{shown} is empty here.", "It needs forEach.")
            elif name not in self.names:
                if name.startswith("inputs."):
                    hint = self.faults.guess(name, self.names, "Declare it under inputs.")
                    self.faults.warn(path, f"The input in {shown} is not declared.", hint)
                else:
                    hint = self.faults.guess(name, self.names)
                    self.faults.warn(path, f"{shown} is unknown, and will be empty.", hint)
            elif step and name.startswith("steps."):
                source = name.split(".")[1]
                if not self._comes_before(source, step):
                    message = f"{shown} may be empty: this step does not wait for {source}."
                    self.faults.warn(path, message, f"Add {source} to dependsOn.")

    def _comes_before(self, source: str, step: Step) -> bool:
        loops = self.graph.loops.values()
        if source in step.depends_on or any({source, step.id} <= body for body in loops):
            return True
        if not self._ancestors or self._ancestors[0] != step.id:
            self._ancestors = step.id, nx.ancestors(self.graph.arrows, step.id)
        return source in self._ancestors[1]
