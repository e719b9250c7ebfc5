from datetime import datetime

from iwf.api.task import State, Task
from iwf.overview.figures import summarise

NOW = datetime(2026, 3, 10, 12).timestamp()
DAY = 86_400


def task(state, started, took=0, runtime="claude", **fields):
    times = {"started_at": NOW - started, "changed_at": NOW - started + took}
    names = {"id": "x", "title": "X", "workspace": "w", "base": "main", "branch": "b"}
    return Task(state=State(state), runtime=runtime, **times, **names, **fields)


def test_sums_medians_and_what_is_left_out():
    overview = summarise(
        [
            task("merged", 1000, 100, cost_usd=1.5, model="big", waited_seconds=40),
            task("merged", DAY, 300, cost_usd=0.5, model="big"),
            task("merged", DAY, 9000, runtime="command"),
            task("failed", 60, 10, cost_usd=0.25),
            task("discarded", 60, model="big"),
            task("running", 60, model="big"),
            task("merged", 3 * DAY, cost_usd=99),
            task("waiting", 60, runtime=None),
        ],
        days=3,
        now=NOW,
    )
    total = overview.total
    assert (total.tasks, total.merged, total.stalled, total.discarded, total.open) == (
        6,
        3,
        1,
        1,
        1,
    )
    assert (total.cost_usd, total.unpriced, total.merge_seconds) == (2.25, 3, 300)
    assert total.waited_seconds == 40 + 50
    days = [(day.name, day.cost_usd) for day in overview.days]
    assert days == [("2026-03-08", None), ("2026-03-09", 0.5), ("2026-03-10", 1.75)]
    agents = [(agent.name, agent.tasks, agent.cost_usd) for agent in overview.agents]
    assert agents == [("claude big", 4, 2), ("claude", 1, 0.25), ("command", 1, None)]
