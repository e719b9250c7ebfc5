"""Placing a workspace's tasks: chains from left to right, lone tasks in a grid below."""

from collections.abc import Iterable
from math import ceil, sqrt
from statistics import fmean

import networkx as nx

from iwf.api.task import Task

COLUMN, ROW = 310, 124
Position = tuple[float, float]


def lay_out(tasks: Iterable[Task]) -> dict[str, Position]:
    """The top left corner of each card. A saved position wins."""
    ordered = sorted(tasks, key=lambda task: task.created_at)
    age = {task.id: number for number, task in enumerate(ordered)}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(age)
    graph.add_edges_from((key, task.id) for task in ordered for key in task.after if key in age)
    places: dict[str, Position] = {}
    lone: list[str] = []
    top = 0.0
    for group in nx.weakly_connected_components(graph):
        if len(group) == 1:
            lone += group
        else:
            top = _place_chain(graph, group, age, top, places) + 1.3
    columns = max(3, ceil(sqrt(len(lone) / 2)))
    places |= {key: (n % columns, top + n // columns) for n, key in enumerate(lone)}
    return {t.id: t.position or (places[t.id][0] * COLUMN, places[t.id][1] * ROW) for t in ordered}


def _place_chain(
    graph: "nx.DiGraph[str]",
    group: set[str],
    age: dict[str, int],
    top: float,
    places: dict[str, Position],
) -> float:
    """Each task goes as near as it can to the middle of its predecessors. Returns the last row."""
    bottom = top
    for column, layer in enumerate(nx.topological_generations(graph.subgraph(group))):
        wanted = {key: fmean([places[p][1] for p in graph.pred[key]] or [top]) for key in layer}
        free = top
        for key in sorted(
            layer,
            key=lambda key: (
                wanted[key],
                min(map(age.__getitem__, graph.succ[key]), default=0),
                age[key],
            ),
        ):
            row = max(free, wanted[key])
            places[key], free, bottom = (column, row), row + 1, max(bottom, row)
    return bottom
