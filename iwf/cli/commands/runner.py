"""Being a runner, in a terminal or as a service."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ...api.runner import NewRunner, Runner
from ...settings import Settings
from ..display import describe, describe_all, plain, progress, show, table
from ..operations import command

if TYPE_CHECKING:
    from ...startup.managers import Manager

_name = click.option("--name", required=True, help="The name that its token was made for.")


def _runner_options(function: Callable[..., None]) -> Callable[..., None]:
    jobs = click.IntRange(1, 10_000)
    options = (
        click.option("--server", required=True, help="iwf's address, as this machine reaches it."),
        _name,
        click.option("--max-jobs", type=jobs, default=2, help="Agents at once; by default 2."),
        click.option("--label", "labels", multiple=True, help="A word for tasks to ask for."),
        click.option(
            "--root", help="Keep worktrees in this folder, and let no agent start outside."
        ),
        click.option("--no-custom", is_flag=True, help="Run no command or ACP line as an agent."),
    )
    for option in reversed(options):
        function = option(function)
    return function


def _manager(name: str, *arguments: str) -> "Manager":
    from ...startup.managers import manager_for

    line = (sys.executable, "-P", "-m", "iwf", "runner", "start", "--as-service", *arguments)
    return manager_for(Settings(), line, f"runner-{name}")


@command
@_runner_options
@click.option("--as-service", is_flag=True, hidden=True)
def start(as_json: bool, yes: bool, no_custom: bool, as_service: bool, **given: Any) -> None:
    """Run the server's tasks on this machine. The token is in IWF_RUNNER_TOKEN."""
    import logging

    from ...runners.machine.options import Options

    options = Options(custom=not no_custom, **given)
    if as_service:
        from ...startup.shell import adopt_login_environment

        adopt_login_environment()
    from ...runners.machine.runner import run

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("iwf").setLevel(logging.INFO)
    run(options)


@command
@_runner_options
def install(as_json: bool, yes: bool, no_custom: bool, **given: Any) -> None:
    """Start a runner now and at every login. The token in IWF_RUNNER_TOKEN is saved for it."""
    from ...runners.machine.options import Options
    from ...runners.machine.runner import try_out

    options = Options(custom=not no_custom, **given)
    manager = _manager(options.name, *options.arguments())
    with progress("Starting the service"):
        try_out(options)
        options.save_token()
        manager.install()
    said = f"The runner {options.name} runs, and starts when you log in.\nLogs: {manager.logs}"
    if sys.platform == "linux":
        said += "\nTo have it run from boot, and after you log out: loginctl enable-linger"
    show({"file": str(manager.file), "logs": manager.logs} if as_json else said, as_json)


@command
@_name
def uninstall(as_json: bool, yes: bool, name: str) -> None:
    """Stop a runner's service, and remove it with its saved token. Its agents go on."""
    from ...runners.machine.options import checked_word, home_of

    manager = _manager(name := checked_word(name))
    if installed := manager.file.exists():
        manager.uninstall()
    (home_of(name) / "token").unlink(missing_ok=True)
    said = "The service is removed." if installed else "The service was not installed."
    show({"removed": installed} if as_json else said, as_json)


@describe.register
def _new(runner: NewRunner) -> str:
    lines = [
        f"Install this version of iwf on {runner.name}, and run there:",
        f"  {runner.command}",
        "The token is not shown again. For a service, put install in place of start.",
        runner.note,
    ]
    return "\n\n".join(filter(None, lines))


@describe.register
def _one(runner: Runner) -> str:
    return _all(runner, [runner])


@describe_all.register
def _all(first: Runner, runners: list[Runner]) -> str:
    rows = [
        (
            r.name,
            r.state + ", trusted" * r.trusted,
            f"{r.busy}/{r.slots}" if r.slots else "",
            "" if r.load is None else f"{r.load:.1f} on {r.cpus}",
            ",".join(r.labels),
            ",".join(r.runtimes),
        )
        for r in runners
    ]
    problems = [plain(f"{r.name}: {problem}") for r in runners for problem in r.problems]
    header = ("NAME", "STATE", "SLOTS", "LOAD", "LABELS", "RUNTIMES")
    return "\n".join([table([header, *rows]), *problems])


COMMANDS = {"runner.start": start, "runner.install": install, "runner.uninstall": uninstall}
