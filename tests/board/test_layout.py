from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st
from iwf.components.board.layout import layered

WIDTH, HEIGHT = 244, 100


@st.composite
def graphs(draw):
    count = draw(st.integers(1, 24))
    earlier = [st.sets(st.integers(0, n - 1), max_size=3) for n in range(1, count)]
    after = {"0": []} | {str(n): [*map(str, draw(s))] for n, s in enumerate(earlier, 1)}
    return {key: after[key] for key in draw(st.permutations(list(after)))}


def overlap(a, b):
    return abs(a[0] - b[0]) < WIDTH and abs(a[1] - b[1]) < HEIGHT


@settings(derandomize=True, deadline=None)
@given(graphs())
def test_arrows_point_right_and_no_cards_overlap(after):
    places = layered(after)
    assert places.keys() == after.keys()
    assert all(places[s][0] + WIDTH < places[key][0] for key in after for s in after[key])
    assert not any(overlap(a, b) for a, b in combinations(places.values(), 2))


@settings(derandomize=True, deadline=None)
@given(graphs(), st.tuples(st.integers(-900, 900), st.integers(-900, 900)))
def test_a_saved_place_wins_and_nothing_covers_it(after, place):
    places = layered(after, {"0": place})
    assert places["0"] == place
    assert not any(overlap(a, b) for a, b in combinations(places.values(), 2))


def test_arrows_that_need_not_cross_do_not():
    after = {"a": [], "b": [], "c": [], "x": ["c"], "y": ["b"], "z": ["a"], "end": ["x", "y", "z"]}
    places = layered(after)
    edges = [(places[after[key][0]][1], places[key][1]) for key in "xyz"]
    assert all((a[0] < b[0]) == (a[1] < b[1]) for a, b in combinations(edges, 2))
