"""Checking, importing and running workflow files."""

import os
import sys
from pathlib import Path

import click

from ...api.run import ENDED, FollowRun, Run, ShowRun, Step
from ...api.workflow import (
    Checked,
    ImportWorkflow,
    Preview,
    PreviewWorkflow,
    ShowWorkflow,
    WorkflowText,
)
from ...client import Client
from ...errors import Refusal, invalid
from ...markup.text import read_file, read_stream
from ...settings import Settings
from ..display import describe, plain, progress, show
from ..operations import command, confirm
from ..workflow_display import step_line

_STUCK = ("conflict", "interrupted", "idle")
_FOLLOW_SECONDS = 60


def _file_text(file: str) -> str:
    if file == "-":
        return read_stream(sys.stdin.buffer, "Standard input")
    return read_file(Path(file).expanduser())


def _is_file(reference: str) -> bool:
    like_one = "/" in reference or (reference.endswith((".yaml", ".yml", ".json")))
    exists = os.path.isfile(reference)  # noqa: PTH113 - also false for a name that is too long
    return reference == "-" or exists or (like_one and ":" not in reference)


def _agree(preview: Preview, question: str, yes: bool) -> str:
    if not preview.agreed:
        click.echo(describe(preview), err=True)
        confirm(question, yes)
    return preview.digest


@command
@click.argument("file")
def check(file: str, as_json: bool, yes: bool) -> None:
    """Report every fault of a workflow file. It needs no server, and runs nothing."""
    from ...workflows.reading import read

    reading = read(_file_text(file))
    if as_json:
        show(Checked(reading.valid, reading.faults), as_json)
    for fault in reading.faults:
        if not (as_json and reading.valid):
            click.echo(plain(f"{file}:{fault}"), err=True)
    if not reading.valid:
        errors = sum(fault.severity == "error" for fault in reading.faults)
        raise Refusal(f"{file} has {errors} error{'s' * (errors > 1)}.")
    if reading.workflow and not as_json:
        steps = len(reading.workflow.steps)
        click.echo(plain(f"{reading.workflow.name} is valid: {steps} step{'s' * (steps > 1)}."))


@command
def schema(as_json: bool, yes: bool) -> None:
    """Print the JSON Schema of workflow files, for editors."""
    from ...workflows.definition import json_schema

    show(json_schema(), as_json=True)


@command
@click.argument("file")
@click.option("--own-agents", is_flag=True, help="Use the file's agents even where you have some.")
def import_file(file: str, own_agents: bool, as_json: bool, yes: bool) -> None:
    """Save a file or a template as your own, after showing what it will run."""
    client = Client(Settings())
    text = _file_text(file) if _is_file(file) else client.call(ShowWorkflow(file)).text
    preview = client.call(PreviewWorkflow(text=text, importing=True, keep_agents=not own_agents))
    digest = _agree(preview, "Import it?", yes)
    show(client.call(ImportWorkflow(text, digest, not own_agents)), as_json)


@command
@click.argument("workflow")
@click.argument("file")
def update(workflow: str, file: str, as_json: bool, yes: bool) -> None:
    """Replace a saved workflow's text with a file's. Its webhook and schedule stay."""
    client, text = Client(Settings()), _file_text(file)
    _agree(client.call(PreviewWorkflow(text=text)), "Save it?", yes)
    saved: WorkflowText = client.workflow.save(text, workflow=workflow)
    show(saved if as_json else f"Saved {saved.id}.", as_json)


@command
@click.argument("file")
@click.option("--input", "pairs", multiple=True, metavar="KEY=VALUE", help="An input's value.")
@click.option("--workspace", help="By default the one that the file names, or this folder's.")
@click.option("--base", help="By default the repository's current branch.")
@click.option("--name", help="What to call the run.")
@click.option("--in-place", is_flag=True, help="Let agents edit your own checkout, unreviewed.")
@click.option("--wait", is_flag=True, help="Show progress, and exit with 0 only if it succeeds.")
def run(
    file: str, pairs: tuple[str, ...], wait: bool, as_json: bool, yes: bool, **options: object
) -> None:
    """Run a workflow: a file, or one from `iwf workflow list`. It never merges."""
    if bare := [pair for pair in pairs if "=" not in pair]:
        raise invalid(f"--input got {bare[0]!r}.", "Write it as KEY=VALUE.")
    source = {"text": _file_text(file)} if _is_file(file) else {"workflow": file}
    client = Client(Settings())
    digest = _agree(client.workflow.preview(**source), "Run it?", yes)
    inputs = dict(pair.split("=", 1) for pair in pairs)
    started = client.workflow.run(**source, **options, inputs=inputs, folder=".", agree=digest)
    if not wait:
        return show(started, as_json)
    click.echo(plain(f"Run {started.id} of {started.workflow}, in {started.workspace}"), err=True)
    _follow(client, started.id)
    return _conclude(client.call(ShowRun(started.id)), ("succeeded",), as_json)


def _follow(client: Client, run_id: str) -> None:
    """Until the run ends, or is stuck on something other than a question."""
    lines: dict[str, str] = {}
    after = 0
    while True:
        news = client.call(FollowRun(run_id, after, _FOLLOW_SECONDS))
        after = news.number
        for step in news.run.steps:
            line = step_line(run_id, step)
            if line and lines.get(step.id) != line:
                lines[step.id] = line
                click.echo(line, err=True)
        states = [news.run.task_state, *(step.state for step in news.run.steps)]
        if news.run.state in ENDED or any(state in _STUCK for state in states):
            return


def _conclude(run: Run, wanted: tuple[str, ...], as_json: bool) -> None:
    show(run, as_json)
    if run.state not in wanted:
        stuck: Step | None = next((step for step in run.steps if step.state in _STUCK), None)
        why = f"“{stuck.name}” is {stuck.state}. {stuck.error or ''}" if stuck else run.error
        remedy = f"To go on: iwf run retry {run.id}" if "retry" in run.verbs else ""
        raise Refusal(f"Run {run.id} is {run.state}. {why or ''}".strip(), remedy)


@command
@click.argument("run_id", metavar="RUN")
@click.option("--until", multiple=True, metavar="STATE,STATE", help="The states to wait for.")
@click.option("--timeout", type=float, help="Give up after this many seconds.")
def wait(
    run_id: str, until: tuple[str, ...], timeout: float | None, as_json: bool, yes: bool
) -> None:
    """Wait until a run succeeds or needs a person. Any other end is an error."""
    wanted = tuple(word.strip() for states in until for word in states.split(","))
    with progress("Waiting"):
        ended = Client(Settings()).run.wait(run_id, until=wanted, timeout=timeout)
    _conclude(ended, wanted or ("waiting", "succeeded"), as_json)


COMMANDS = {
    "workflow.check": check,
    "workflow.schema": schema,
    "workflow.import": import_file,
    "workflow.update": update,
    "workflow.run": run,
    "run.wait": wait,
}
