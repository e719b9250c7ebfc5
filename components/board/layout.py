"""Placing a graph's cards: chains from left to right with few crossings, packed into a page."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import count
from math import floor, sqrt
from statistics import fmean

import networkx as nx

COLUMN, ROW = 316, 124
_SWEEPS = 3
_CHAIN_GAP = 0.25
_ROWS_IN_VIEW = 7
_SHAPES_REMEMBERED = 128

Position = tuple[float, float]


def layered(
    after: Mapping[str, Iterable[str]], saved: Mapping[str, Position] | None = None
) -> dict[str, Position]:
    """The top left corner of each card, given its predecessors. Earlier keys go higher.

    A saved position wins, and the rest of its chain gathers around it.
    """
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(after)
    graph.add_edges_from((source, key) for key in after for source in after[key] if source in after)
    age = {key: number for number, key in enumerate(after)}
    places = {key: place for key, place in (saved or {}).items() if key in after}
    _gather(graph, places)
    chains = [
        _arrange(after, sorted(chain, key=age.__getitem__))
        for chain in nx.weakly_connected_components(graph)
        if chain.isdisjoint(places)
    ]
    left = min((x for x, _ in places.values()), default=0)
    top = max((y + ROW * (1 + _CHAIN_GAP) for _, y in places.values()), default=0)
    return places | {
        key: (left + column * COLUMN, round(top + row * ROW))
        for key, (column, row) in _pack(chains).items()
    }


def _gather(graph: "nx.DiGraph[str]", places: dict[str, Position]) -> None:
    """Put each card that has a placed neighbour in the first free spot beside it."""
    cells: defaultdict[tuple[int, int], list[Position]] = defaultdict(list)

    def cell(x: float, y: float) -> tuple[int, int]:
        return floor(x / COLUMN), floor(y / ROW)

    def free(x: float, y: float) -> bool:
        column, row = cell(x, y)
        near = (p for i in (-1, 0, 1) for j in (-1, 0, 1) for p in cells[column + i, row + j])
        return all(abs(x - px) > COLUMN - 60 or abs(y - py) > ROW - 16 for px, py in near)

    for place in places.values():
        cells[cell(*place)].append(place)
    reached = list(places)
    for placed in reached:
        for key in (*graph.succ[placed], *graph.pred[placed]):
            if key in places:
                continue
            earlier = [places[other] for other in graph.pred[key] if other in places]
            x = max(earlier)[0] + COLUMN if earlier else places[placed][0] - COLUMN
            y = round(fmean(y for _, y in earlier or [places[placed]]))
            places[key] = next((x, y + n * ROW) for n in count() if free(x, y + n * ROW))
            cells[cell(*places[key])].append(places[key])
            reached.append(key)


def _arrange(after: Mapping[str, Iterable[str]], chain: list[str]) -> dict[str, Position]:
    index = {key: number for number, key in enumerate(chain)}
    shape = tuple(tuple(index[key] for key in after[later] if key in index) for later in chain)
    return dict(zip(chain, _arrange_shape(shape), strict=True))


def _layers(graph: "nx.DiGraph[int]") -> list[list[int]]:
    """Each card is as late as its successors allow, which keeps arrows short."""
    generations = list(nx.topological_generations(graph))
    column: dict[int, int] = {}
    for number, generation in reversed(list(enumerate(generations))):
        for key in generation:
            column[key] = min((column[later] - 1 for later in graph.succ[key]), default=number)
    layers: list[list[int]] = [[] for _ in generations]
    for key in graph:
        layers[column[key]].append(key)
    return layers


@lru_cache(_SHAPES_REMEMBERED)
def _arrange_shape(shape: tuple[tuple[int, ...], ...]) -> list[Position]:
    """Sweeps back and forth, moving each card towards the middle of its neighbours.

    `shape` has each card's predecessors by number. An edit leaves all other chains' as they are.
    """
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(shape)))
    graph.add_edges_from((source, key) for key, sources in enumerate(shape) for source in sources)
    layers = _layers(graph)
    rows = {key: float(row) for layer in layers for row, key in enumerate(layer)}
    forth = [(layer, graph.pred) for layer in layers[1:]]
    back = [(layer, graph.succ) for layer in layers[-2::-1]]
    sweeps = _SWEEPS if len(shape) > len(layers) else 0
    for layer, neighbours in (forth + back) * sweeps + forth:
        wanted = {key: fmean([rows[n] for n in neighbours[key]] or [rows[key]]) for key in layer}
        layer.sort(key=wanted.__getitem__)
        rows |= zip(layer, _spread([wanted[key] for key in layer]), strict=True)
    top = min(rows.values())
    columns = {key: number for number, layer in enumerate(layers) for key in layer}
    return [(columns[key], rows[key] - top) for key in graph]


def _spread(wanted: list[float]) -> list[float]:
    """The rows nearest to these ascending ones that are a whole row apart."""
    runs: list[tuple[float, int]] = []  # the first row and the length of each
    for row in wanted:
        first, length = row, 1
        while runs and sum(runs[-1]) > first:
            above, size = runs.pop()
            first = (above * size + (first - size) * length) / (size + length)
            length += size
        runs.append((first, length))
    return [first + n for first, length in runs for n in range(length)]


def _pack(chains: list[dict[str, Position]]) -> dict[str, Position]:
    """Stacks chains, and starts another stack when that keeps the whole about as wide as a page."""
    sizes = [[max(axis) + 1 for axis in zip(*chain.values(), strict=True)] for chain in chains]
    widest = max((width for width, _ in sizes), default=0)
    area = sum(width * height for width, height in sizes)
    tallest = max(_ROWS_IN_VIEW, sqrt(2 * area), 2 * widest)
    places: dict[str, Position] = {}
    left = right = top = 0.0
    for chain, (width, height) in zip(chains, sizes, strict=True):
        if top and top + height > tallest:
            left, top = right + _CHAIN_GAP, 0
        places |= {key: (left + column, top + row) for key, (column, row) in chain.items()}
        right, top = max(right, left + width), top + height + _CHAIN_GAP
    return places
