import re

import click
import msgspec
import pytest
from click.testing import CliRunner

from iwf.api.task import State, Task
from iwf.cli.display import describe
from iwf.cli.root import iwf as root
from iwf.cli.words import next_step


def said(*args):
    return " ".join(CliRunner().invoke(root, args, prog_name="iwf").output.split())


def test_the_first_page_starts_with_what_to_try_and_explains_each_group():
    page = said("--help")
    assert (
        page.index("iwf demo try it") < page.index("Tasks: task Add, follow") < page.index("Upkeep")
    )
    assert "..." not in page.removeprefix("Usage: iwf [OPTIONS] COMMAND [ARGS]...")


def test_a_command_explains_its_arguments_defaults_and_repeats():
    page = said("help", "task", "add")
    assert page == said("task", "add", "--help")
    assert "PROMPT What the agent is to do. - reads stdin." in page
    assert re.search(r"--after TEXT [^-]*--on says. Repeat it for more.", page)
    assert "must reach. By default merged." in page
    assert "IWF_PARK_SECONDS When an idle agent is parked. Default: 300." in said(
        "help", "settings"
    )


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("tsak list", "Did you mean: iwf task"),
        ("merge abc", "Did you mean: iwf task merge"),
        ("task marge abc", "Did you mean: iwf task merge"),
        ("task add Fix the login", "from 'the' on. Put quotes around"),
    ],
)
def test_a_slip_gets_advice(typed, advice):
    assert advice in said(*typed.split())


def test_the_next_step_names_the_task():
    task = Task(id="abc", title="T", workspace="w", base="main", state=State.AWAITING_REVIEW)
    assert next_step(task) == "Next: iwf task diff abc, then iwf task merge abc"


def test_results_are_printed_for_people(own_iwf, repo):
    task = own_iwf.wait(own_iwf.add(repo, "Please ask me", runtime="demo"), "waiting")
    assert re.search(rf"{task.id} +question .* Please ask me: Should", own_iwf.run("inbox").stdout)
    assert re.search(r"demo +1 +0 +1 ", own_iwf.run("overview").stdout)
    assert re.search(rf"{task.id} +0 +Please ask", own_iwf.run("log", "search", "Please").stdout)


def test_a_result_without_a_printer_of_its_own_shows_its_parts():
    class Part(msgspec.Struct):
        share: float
        seen_at: float
        ok: bool

    class Whole(msgspec.Struct):
        name: str
        parts: list[Part]

    text = " ".join(click.unstyle(describe(Whole("w", [Part(1 / 3, 1.8e9, True)]))).split())
    assert re.fullmatch(r"name w parts: SHARE SEEN AT OK 0.3333 2027-01-1\d \d\d:\d\d yes", text)
