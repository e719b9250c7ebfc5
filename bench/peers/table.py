"""The figures of all products as one Markdown table, each row with its ratio and its goal."""

from typing import NamedTuple

from iwf import __version__

from .install import VERSIONS

LEADERS = ("vibe-kanban", "Cline Kanban")


class Row(NamedTuple):
    figure: str
    label: str
    digits: int
    goal: float | None
    against: tuple[str, ...] = tuple(VERSIONS)


ROWS = [
    Row("diff", "Diff of 500 files and 20,000 lines: reload to first hunk, s", 2, 10),
    Row("log", "Log of 50,000 events: reload to last line, s", 2, 2),
    Row("log_floor", "Of that, until Bokeh's and Panel's scripts have run, s", 2, None),
    Row("start", "Start to the agent's first instruction, ms", 0, 2),
    Row("latency", "Line to pixels, p95, 20 agents at 50 lines/s, ms", 0, 2),
    Row("usual_latency", "The median of those, ms", 0, None),
    Row("talking_cpu", "Server CPU with those agents, % of a core", 1, 2),
    Row("silent_cpu", "Server CPU with 20 silent agents, % of a core", 1, 5),
    Row("board", "Board of 1,000 tasks: reload to first card, s", 2, 2, LEADERS),
    Row("slow_reload", "Reload at 10 Mbit/s and 60 ms, 20 tasks, s", 2, 3, LEADERS),
    Row("reload_size", "Sent for that reload, kB", 0, None),
    Row("memory", "Memory with 20 talking agents, agents excluded, MB", 0, 2, LEADERS),
]
COMMAND_GOAL = 1.5


def _verdict(row, figures):
    """How many times better iwf is than the best of those that the goal names."""
    theirs = {n: figures[n][row.figure] for n in row.against if row.figure in figures.get(n, {})}
    if not theirs or row.figure not in figures.get("iwf", {}):
        return ["", ""]
    best, ours, smallest = min(theirs, key=theirs.get), figures["iwf"][row.figure], 10**-row.digits
    ratio = theirs[best] / max(ours, smallest)
    said = f"{'over ' * (ours < smallest)}{ratio:.{1 + (ratio < 3)}f}x {best}"
    if not row.goal:
        return [said, ""]
    goal = f"{row.goal}x the better leader" if row.against == LEADERS else f"{row.goal}x the best"
    return [said, f"{goal}: {'met' if ratio >= row.goal else '**missed**'}"]


def _cell(row, name, measured):
    if row.figure in measured:
        return f"{measured[row.figure]:,.{row.digits}f}"
    if row.figure == "log_floor":
        return ""
    return "no diff view" if (row.figure, name) == ("diff", "kanbot") else "not measured"


def markdown(figures):
    """`figures` has each product's figures by their names."""
    versions = {"iwf": __version__} | VERSIONS
    lines = [["Measure", *(f"{name} {versions[name]}" for name in figures), "Ratio", "Goal"]]
    lines.append(["---"] * len(lines[0]))
    for row in ROWS:
        cells = [_cell(row, name, measured) for name, measured in figures.items()]
        lines.append([row.label, *cells, *_verdict(row, figures)])
    if "command" in (ours := figures.get("iwf", {})):
        ratio = ours["command"] / ours["command_floor"]
        cells = [f"{1000 * ours['command']:.0f}" * (name == "iwf") for name in figures]
        said = f"{ratio:.2f}x the time of `python -c 'import httpx; httpx.Client()'`"
        goal = f"at most {COMMAND_GOAL}x: {'met' if ratio <= COMMAND_GOAL else '**missed**'}"
        lines.append(["`iwf task list` of 1,000 tasks, ms", *cells, said, goal])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
