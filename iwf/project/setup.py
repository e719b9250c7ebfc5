"""`iwf team init`, `update` and `remove`: what each would change, and how that is shown."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..api import project as api
from ..api.workspace import Workspace
from ..errors import Refusal, invalid
from ..git import command as git
from ..git.placed import listed
from ..git.worktree import FROM_INPUT
from . import detect, install
from .config import ProjectConfig, parse_config
from .file import CONFIG_FILE, config_text

Request = api.InitTeam | api.UpdateTeam | api.RemoveTeam
_SUBJECTS = {
    api.InitTeam: "Set the project up for a team of agents",
    api.UpdateTeam: "Update the team's rules, hooks, sub-agents and commands",
    api.RemoveTeam: "Remove the team's rules, hooks, sub-agents and commands",
}


class Plan(NamedTuple):
    steps: list[install.Step]
    config: str | None
    """The text that the user agrees to. None to have no team."""
    setup: str = ""
    answers: api.Answers | None = None
    undetected: list[str] = []


def plan_init(workspace: Workspace, request: api.InitTeam, first_time: bool) -> Plan:
    root = Path(workspace.path)
    if not (root / ".git").exists():
        raise invalid(f"{root} is a bare repository.", "Do this in a clone of it.")
    found, setup = detect.detect(root)
    offered = setup if first_time else ""
    setup = "" if workspace.setup else offered if request.setup is None else request.setup
    if (text := config_text(root)) is not None:
        _refuse_other_answers(config := parse_config(text), request)
        return Plan(install.installing(root, config, None, restore=True), text, setup)
    text = detect.as_yaml(detect.with_answers(found, request))
    steps = install.installing(root, config := parse_config(text), text, restore=True)
    return Plan(steps, text, setup, detect.answers_in(config), detect.undetected(found, request))


def plan_update(root: Path) -> Plan:
    if (text := config_text(root)) is None:
        raise Refusal(f"{root} has no {CONFIG_FILE}.", "Set it up with: iwf team init")
    return Plan(install.installing(root, parse_config(text), None, restore=False), text)


def plan_removal(root: Path) -> Plan:
    return Plan(install.removing(root), None)


def shown(workspace: str, plan: Plan, agreed: str | None) -> api.TeamSetup:
    config = ProjectConfig() if plan.config is None else parse_config(plan.config)
    changes = [step.shown() for step in plan.steps]
    edits = any(change.action != "keep" for change in changes)
    setup = api.TeamSetup(
        workspace,
        installed=agreed is not None,
        applied=False,
        changes=changes,
        answers=plan.answers,
        undetected=plan.undetected,
        commands=_commands(config, plan.setup),
        credentials=config.variables,
        notes=[] if plan.config is None else _warnings(config) + _reserved(config),
        pending=edits or bool(plan.setup) or agreed != plan.config,
        digest="",
    )
    digest = hashlib.sha256(msgspec.json.encode([setup, plan.config])).hexdigest()[:16]
    return replace(setup, digest=digest)


def _refuse_other_answers(config: ProjectConfig, given: api.Answers) -> None:
    """The same answers again are no fault, so that a script can run twice."""
    known, wanted = detect.answers_in(config), detect.answers_in(detect.with_answers(config, given))
    for name in api.Answers.__struct_fields__:
        if getattr(wanted, name) != getattr(known, name):
            cause = f"{CONFIG_FILE} exists and is used as it is, so {name} cannot be set from here."
            raise invalid(cause, "Edit that file instead.")


def _commands(config: ProjectConfig, setup: str) -> dict[str, str]:
    quality = config.quality
    usual = {
        "set-up": setup,
        "schema": config.schema.generate_command if config.schema.enabled else "",
        "typecheck": quality.typecheck_command,
        "lint": quality.lint_command,
        "test": quality.test_command,
        "coverage": quality.coverage_command,
        "deploy": config.stack.deploy_command,
    }
    own = {f"extra: {name}": line for name, line in config.gates.extra.items()}
    return {name: line for name, line in (usual | own).items() if line}


def _warnings(config: ProjectConfig) -> list[str]:
    quality = config.quality
    if not quality.test_command:
        return ["There is no test command, so the stop gate runs no tests."]
    if quality.coverage_threshold and "cov" not in quality.test_command + quality.coverage_command:
        return [
            f"The stop gate fails unless the tests print a coverage total of at least "
            f"{quality.coverage_threshold:g}%. If they print none, set quality.coverage_command."
        ]
    return []


def _reserved(config: ProjectConfig) -> list[str]:
    """Who of a team gets each credential, where that is not everybody."""
    return [
        f"Of a team, only the {' and the '.join(['deployer', *each.roles])} will get "
        f"{', '.join(each.variables)}. To add roles, list them under that credential's roles."
        for each in config.credentials
        if config.deploys and each.variables
    ]


async def share(root: Path, paths: list[str], request: Request) -> str | None:
    """Commit the files if asked to. Returns what it takes for tasks to get them."""
    if (await git.attempt(root, "check-ignore", "-q", install.MANIFEST_FILE)).ok:
        if isinstance(request, api.RemoveTeam):
            return None
        return "Git ignores these files. To give them to tasks, add .claude to the files to copy."
    if not request.commit:
        return "Commit the .claude folder: a task's worktree has only what is committed."
    tracked = (await git.run(root, "ls-files", "-z", "--", ".claude")).names
    if not (paths := [path for path in paths if path in tracked or (root / path).exists()]):
        return None
    for args in (("add",), ("commit", "--only", "-m", _SUBJECTS[type(request)])):
        if not (done := await git.attempt(root, *args, *FROM_INPUT, stdin=listed(paths))).ok:
            return f"The files are written, but git did not commit them:\n{done.complaint}"
    return None
