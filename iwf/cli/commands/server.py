"""Starting, finding, examining and stopping the server."""

import shlex
import sys

import click

from ...access.keys import agent_token_for
from ...api.system import StopServer
from ...client import Client
from ...client.server import await_end, running_server
from ...errors import Refusal, forbidden
from ...settings import Settings
from ..display import progress, show, table
from ..operations import command

_host = click.option("--host", help="The address to listen on; by default 127.0.0.1.")
_port = click.option("--port", type=click.IntRange(0, 65535), help="By default 9000; 0 for any.")
_no_open = click.option("--no-open", is_flag=True, help="Do not open the browser.")


def _overrides(host: str | None, port: int | None) -> dict[str, str]:
    given = {"IWF_HOST": host, "IWF_PORT": port}
    return {name: str(value) for name, value in given.items() if value is not None}


def _refuse_agents(settings: Settings) -> None:
    """These commands print the user's token."""
    if agent_token_for(settings.home):
        raise forbidden("An agent may not see the server's token.", "Ask the user.")


@command
@_host
@_port
@_no_open
def serve(host: str | None, port: int | None, no_open: bool, as_json: bool, yes: bool) -> None:
    """Run iwf and open its page, or open the one that runs."""
    from ...web.launcher import serve_or_open

    settings = Settings(None, **_overrides(host, port))
    _refuse_agents(settings)
    serve_or_open(settings, not no_open, as_json)


@command
@_host
@_port
@_no_open
def demo(host: str | None, port: int | None, no_open: bool, as_json: bool, yes: bool) -> None:
    """Run iwf on a sample repository with demo agents, in a data folder of its own."""
    from ...system.demo import seed
    from ...web.launcher import serve_or_open

    settings = Settings(Settings().home / "demo", **_overrides(host, port))
    click.echo(f"Commands reach the demo with IWF_HOME={shlex.quote(str(settings.home))}", err=True)
    serve_or_open(settings, not no_open, as_json, seed)


@command
def status(as_json: bool, yes: bool) -> None:
    """Show the running server's address and sign-in link. Exits 1 if none runs."""
    settings = Settings()
    _refuse_agents(settings)
    if not (server := running_server(settings)):
        demo = settings.home / "demo"
        beside = f"The demo runs, with IWF_HOME={demo}. " if running_server(Settings(demo)) else ""
        raise Refusal(f"No server runs for {settings.home}.", f"{beside}Start one with: iwf")
    show(server, as_json)


@command
@click.option("--agents", is_flag=True, help="Stop the agents too. Their work is kept.")
def stop(agents: bool, as_json: bool, yes: bool) -> None:
    """Stop the server. Agents go on, unless --agents."""
    settings = Settings()
    server = running_server(settings)
    if server:
        with progress("Stopping"):
            Client(settings).call(StopServer(agents))
            await_end(settings, server)
    elif agents and settings.database.exists():
        from ...system.offline import stop_agents

        stop_agents(settings)
    said = "Stopped." if server else "No server was running."
    show({"stopped": server is not None} if as_json else said, as_json)


@command
def doctor(as_json: bool, yes: bool) -> None:
    """Check git, the agent CLIs, their logins and the port."""
    from ...system.doctor import examine

    findings = list(examine(Settings()))
    rows = [(f.status, f.name, f"{f.detail} {f.remedy}") for f in findings]
    if as_json:
        show(findings, as_json)
    else:
        click.echo(table(rows, header=False))
    sys.exit(any(finding.status == "problem" for finding in findings))


COMMANDS = {"serve": serve, "demo": demo, "status": status, "stop": stop, "doctor": doctor}
