"""Printing results: tables and summaries for people, JSON for scripts."""

import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import singledispatch
from typing import Any

import click
import msgspec

from ..api.review import Diff
from ..api.task import Task, TaskWithPrompt
from ..text import ESCAPE_SEQUENCE

_CONTROLS = re.compile(rf"{ESCAPE_SEQUENCE.pattern}|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COLOURS = {
    **dict.fromkeys(["starting", "running", "finishing", "merging"], "blue"),
    **dict.fromkeys(["waiting", "rate_limited", "interrupted", "warning"], "yellow"),
    **dict.fromkeys(["failed", "conflict", "problem"], "red"),
    **dict.fromkeys(["merged", "done", "succeeded", "ok"], "green"),
    "idle": "cyan",
    "awaiting_review": "magenta",
}


def plain(text: str) -> str:
    """Text from an agent or a repository must not drive the terminal."""
    return _CONTROLS.sub("", text)


def show(result: Any, as_json: bool) -> None:
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(result)))
    elif text := describe(result):
        click.echo(text)


@contextmanager
def progress(label: str | None) -> Iterator[None]:
    shown = label and sys.stderr.isatty()
    if shown:
        click.echo(f"{label}…", nl=False, err=True)
    try:
        yield
    finally:
        if shown:
            click.echo("\r\x1b[K", nl=False, err=True)


def table(rows: Sequence[Sequence[str]], header: bool = True) -> str:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    widths[-1] = 0
    lines = ["  ".join(map(_cell, row, widths)).rstrip() for row in cells]
    return "\n".join([click.style(lines[0], dim=True) if header else lines[0], *lines[1:]])


def _cell(text: str, width: int) -> str:
    colour = _COLOURS.get(text)
    return click.style(text.ljust(width), colour) if colour else text.ljust(width)


def _text(value: Any) -> str:
    if isinstance(value, msgspec.Struct):
        value = [f"{k}={v}" for k, v in msgspec.structs.asdict(value).items() if v is not None]
    if isinstance(value, list | tuple | dict):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


@singledispatch
def describe(result: Any) -> str:
    if not isinstance(result, msgspec.Struct):
        return plain(_text(result))
    fields = msgspec.structs.asdict(result).items()
    return table([(name.replace("_", " "), _text(value)) for name, value in fields], header=False)


@describe.register(list)
def _list(items: list[Any]) -> str:
    return describe_all(items[0], items) if items else "None yet."


@singledispatch
def describe_all(first: Any, items: list[Any]) -> str:
    """A list, by the type of its first item."""
    if isinstance(first, Task):
        rows = [
            (t.id, t.state, t.workspace, t.runtime or "", _changes(t), cost_of(t), t.title)
            for t in items
        ]
        return table([("ID", "STATE", "WORKSPACE", "AGENT", "CHANGES", "COST", "TITLE"), *rows])
    if not isinstance(items[0], msgspec.Struct):
        return plain("\n".join(map(str, items)))
    header = [name.replace("_", " ").upper() for name in items[0].__struct_fields__]
    return table([header, *([*map(_text, msgspec.structs.astuple(item))] for item in items)])


@describe.register
def _task(task: Task) -> str:
    question = task.question
    notes = [task.waits_for, task.error]
    if question:
        notes += [question.text, question.detail, f"Options: {', '.join(question.options)}"]
        notes.append(f"Answer with: iwf task answer {task.id} TEXT")
    if task.files_changed == 0 and "merge" in task.verbs:
        notes.append("It has no changes.")
    head = table([(task.id, task.state, task.title)], header=False)
    return "\n".join([head, *(plain(note) for note in notes if note)])


@describe.register
def _task_with_prompt(task: TaskWithPrompt) -> str:
    facts = {
        "workspace": f"{task.workspace}, on {task.base}",
        "agent": " ".join(filter(None, (task.runtime, task.model, task.command))),
        "after": ", ".join(f"{key} ({condition})" for key, condition in task.after.items()),
        "rivals": ", ".join(task.rivals),
        "risk": task.risk,
        "conflicts with": ", ".join([task.base] * bool(task.base_conflicts) + task.conflicts_with),
        "branch": task.branch,
        "from commit": (task.start_commit or "")[:10],
        "worktree": task.worktree,
        "checks": ", ".join(
            f"{c.command} {'passed' if c.passed else 'failed'}" for c in task.checks
        ),
        "doing": task.activity,
        "changes": _changes(task),
        "cost": cost_of(task),
        "you can": ", ".join(task.verbs),
    }
    rows = table([(f"  {name}", fact) for name, fact in facts.items() if fact], header=False)
    return f"{_task(task)}\n{rows}\n\n{plain(task.prompt).strip()}"


@describe.register
def _diff(diff: Diff) -> str:
    if not diff.files:
        return "No changes."
    if diff.patch is None:
        rows = [
            (f.status, "binary" if f.binary else f"+{f.added} -{f.removed}", f.path)
            for f in diff.files
        ]
        return table(rows, header=False)
    patch = diff.patch.removesuffix("\n")
    if not sys.stdout.isatty():
        click.get_current_context().color = True  # so that Click passes on every byte
        return patch
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return "\n".join(click.style(line, colours.get(line[:1])) for line in plain(patch).split("\n"))


def _changes(task: Task) -> str:
    if task.files_changed is None:
        return ""
    return f"+{task.lines_added} -{task.lines_removed}" if task.files_changed else "none"


def when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def cost_of(task: Task) -> str:
    cost = task.cost_usd
    if cost is None:
        return ""
    return f"{'~' * task.cost_estimated}${cost:.{4 if 0 < cost < 0.01 else 2}f}"
