"""Printing results: tables and summaries for people, JSON for scripts."""

import re
import sys
import textwrap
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
from .words import money, next_step

_CONTROLS = re.compile(rf"{ESCAPE_SEQUENCE.pattern}|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COLOURS = {
    **dict.fromkeys(["starting", "running", "finishing", "merging"], "blue"),
    **dict.fromkeys(["waiting", "rate_limited", "interrupted", "warning"], "yellow"),
    **dict.fromkeys(["failed", "conflict", "problem", "unreachable"], "red"),
    **dict.fromkeys(["merged", "done", "succeeded", "ok", "online"], "green"),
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


def _text(value: Any, name: str = "") -> str:
    """`name` is the field's, which tells what a number stands for."""
    if isinstance(value, msgspec.Struct):
        value = {k: _text(v, k) for k, v in msgspec.structs.asdict(value).items() if v is not None}
    if isinstance(value, dict):
        return ", ".join(f"{key}={_text(part)}" for key, part in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        is_moment = name == "at" or name.endswith("_at")
        return when(value) if is_moment else f"{value:.4f}".rstrip("0").rstrip(".")
    return "" if value is None else str(value)


def _has_parts(value: Any) -> bool:
    return isinstance(value[0] if value and isinstance(value, list) else value, msgspec.Struct)


@singledispatch
def describe(result: Any) -> str:
    if not isinstance(result, msgspec.Struct):
        return plain(_text(result))
    fields = {k.replace("_", " "): (v, k) for k, v in msgspec.structs.asdict(result).items()}
    rows = [(label, _text(*field)) for label, field in fields.items() if not _has_parts(field[0])]
    parts = [
        f"{label}:\n{textwrap.indent(describe(value), '  ')}"
        for label, (value, _) in fields.items()
        if _has_parts(value)
    ]
    return "\n\n".join([table(rows, header=False), *parts] if rows else parts)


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
    names = items[0].__struct_fields__
    header = [name.replace("_", " ").upper() for name in names]
    return table([header, *([*map(_text, msgspec.structs.astuple(item), names)] for item in items)])


@describe.register
def _task(task: Task) -> str:
    question = task.question
    notes = [task.waits_for, task.error]
    if question:
        notes += [question.text, question.detail, f"Options: {', '.join(question.options)}"]
        notes.append(f"Answer with: iwf task answer {task.id} TEXT")
    if task.files_changed == 0 and "merge" in task.verbs:
        notes.append("It has no changes.")
    if sys.stdout.isatty():
        notes.append(next_step(task))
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
        "runner": task.runs_on and task.runs_on + " (unreachable)" * task.unreachable,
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
    return "~" * task.cost_estimated + money(cost)
