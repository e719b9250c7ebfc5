"""Tasks of the board as a workflow."""

from collections.abc import Callable

import networkx as nx

from ..api.task import Task
from ..errors import invalid
from ..host.local import slug
from ..names import free_name
from .definition import PROVIDERS, Agent, Step, Workflow


def workflow_from(name: str, tasks: list[Task], prompt_of: Callable[[str], str]) -> Workflow:
    by_id = {task.id: task for task in tasks if task.runtime}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(by_id)
    graph.add_edges_from((s, t.id) for t in by_id.values() for s in t.after if s in by_id)
    providers = {runtime: provider for provider, runtime in reversed(PROVIDERS.items())}
    agents: dict[object, Agent] = {}
    steps: dict[str, Step] = {}
    for key in nx.lexicographical_topological_sort(graph, lambda key: by_id[key].created_at):
        task = by_id[key]
        kind = (task.runtime, task.command, task.permissions)
        if not task.agent and kind not in agents:
            provider = providers[task.runtime or ""]
            agents[kind] = Agent(
                free_name(provider, {agent.name for agent in agents.values()}),
                provider=provider,
                command=task.command or "",
                effort="",
                permissions=task.permissions,
                max_concurrent=len(by_id),
            )
        sources = [source for source in task.after if source in by_id]
        failures = [steps[source] for source in sources if task.after[source] == "failed"]
        if len(failures) > 1:
            cause = f"“{task.title}” waits for several tasks to fail; a step can test only one."
            raise invalid(cause, "Remove some of its arrows first.")
        stem = slug(task.title) or "step"
        steps[key] = Step(
            free_name(
                stem if stem[0].isalpha() else f"step-{stem}", {s.id for s in steps.values()}
            ),
            task.title,
            prompt_of(key),
            agent=task.agent or agents[kind].name,
            depends_on=[steps[source].id for source in sources],
            model=task.model or "",
            effort=task.effort or "",
            permissions=task.permissions if task.agent else None,
            sandbox=bool(task.sandbox),
            check=task.check or "",
        )
        for failure in failures:
            failure.continue_on_error = True
            steps[key].when = f"{{{{steps.{failure.id}.status}}}} == 'failed'"
    return Workflow(name, list(steps.values()), agents=list(agents.values()))
