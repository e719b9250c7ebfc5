"""The order of a workflow's steps."""

import networkx as nx

from .definition import Step, Workflow


class StepGraph:
    def __init__(self, workflow: Workflow) -> None:
        self.steps = {step.id: step for step in workflow.steps}
        self.arrows: nx.DiGraph[str] = nx.DiGraph()
        self.arrows.add_nodes_from(self.steps)
        self.arrows.add_edges_from(
            (source, step.id)
            for step in self.steps.values()
            for source in step.depends_on
            if source in self.steps
        )
        self.loops = {step.id: self._body(step) for step in self.steps.values() if step.loop}
        """The steps that each loop repeats, by its last step. Empty if it leads nowhere."""
        self.order = self.arrows.copy()
        """The arrows, and more that hold back what follows a loop's body until the loop ends."""
        for last, body in self.loops.items():
            outside = {after for key in body for after in self.arrows.succ[key]} - body
            self.order.add_edges_from((last, key) for key in sorted(outside))
        self.waits_for = {key: list(self.order.pred[key]) for key in self.steps}

    def _body(self, last: Step) -> set[str]:
        assert last.loop
        before = nx.ancestors(self.arrows, last.id) | {last.id}
        if last.loop.to not in before:
            return set()
        return before & (nx.descendants(self.arrows, last.loop.to) | {last.loop.to})

    def stages(self) -> dict[str, int]:
        """How many steps come before each, at most. Those of a cycle share a stage."""
        groups = nx.condensation(self.arrows)
        return {
            key: stage
            for stage, layer in enumerate(nx.topological_generations(groups))
            for group in layer
            for key in groups.nodes[group]["members"]
        }
