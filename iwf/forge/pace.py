"""How often to ask a forge about one pull request. Forges cannot call a laptop."""

SHORTEST_SECONDS = 20.0
_LONGEST_WHILE_CI_RUNS = 180.0
_LONGEST = 900.0


def next_pause(
    last: float, changed: bool, ci_runs: bool, shortest: float = SHORTEST_SECONDS
) -> float:
    """Soon after a change, and half as often each time that there is none."""
    longest = (_LONGEST_WHILE_CI_RUNS if ci_runs else _LONGEST) * shortest / SHORTEST_SECONDS
    return shortest if changed else min(max(2 * last, shortest), longest)
