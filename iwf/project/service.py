"""Which workspaces have a team set up, and the configuration that the engine obeys there."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from pathlib import Path

from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..engine.service import Service
from ..markup.text import read_file
from ..roster.service import Roster
from .config import ProjectConfig, config_text, parse_config
from .tables import ProjectRow

_parsed = lru_cache(32)(parse_config)


class Projects(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.on_installed: list[Callable[[Workspace], Awaitable[None]]] = []
        """Called after every `team init` and `team update`."""

    def open(self) -> None:
        self.engine.service(Roster).variables.append(self._credentials)

    def config(self, workspace: Workspace) -> ProjectConfig:
        """From the user's checkout and never from a worktree, where an agent could weaken it.

        While the checkout is on a branch without the file, the one last agreed to holds.
        """
        text = config_text(Path(workspace.path))
        text = self.agreed(workspace.name) if text is None else text
        return ProjectConfig() if text is None else _parsed(text)

    def agreed(self, workspace: str) -> str | None:
        """The configuration as of the last `team init` or `team update`; None without a team."""
        with self.engine.database.transaction() as session:
            row = session.get(ProjectRow, workspace)
        return row.config if row else None

    def rules(self, workspace: Workspace) -> str:
        """The project's rules, for an agent CLI that does not read them by itself."""
        root = Path(workspace.path).resolve()
        found = sorted(root.glob(".claude/rules/**/*.md"))
        # A link in a cloned repository could put any of the user's files in a prompt.
        own = [path for path in found if path.is_file() and path.resolve().is_relative_to(root)]
        return "\n\n".join(read_file(path).strip() for path in own)

    def _credentials(self, task: Task) -> dict[str, str]:
        """Only those that the user was shown: a pulled commit must not name another secret."""
        text = None if task.serves else self.agreed(task.workspace)
        return _parsed(text).variables if text else {}
