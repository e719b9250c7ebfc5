"""The list of workflows, and the editor with its graph, form and YAML."""

import networkx as nx
import param

from ..base import Screen, View, action
from ..board.layout import Position, layered

_FLOW = "M3 9.500h5v5H3zM16 4h5v5h-5zM16 15h5v5h-5zM8 12h4M16 6.500h-4v11h4"


class Workflows(View):
    """`Workflows()` lists them, and `Workflows(route={"workflow": ID})` edits one."""

    route = param.Dict(default={}, allow_None=True, doc="Its `workflow` is shown.")
    workspace = param.String(default=None, allow_None=True, doc="Where runs start by default.")

    screen = Screen("workflows", "Workflows", "main", _FLOW, order=14)

    @action
    async def lay_out(self, after: dict[str, list[str]]) -> dict[str, Position]:
        """A text that is being edited may have cycles, whose arrows then place nothing."""
        graph = nx.DiGraph({key: [s for s in after[key] if s in after] for key in after})
        group = nx.condensation(graph).graph["mapping"]
        return layered({key: [s for s in graph[key] if group[s] != group[key]] for key in after})
