"""What only an approved deploy gets, so that no other role gets past the gate by itself."""

import os

from ..agents.codec import Start
from ..agents.runtimes import runtime_named
from ..agents.service import Agents
from ..api.task import Task
from ..engine.service import Service
from ..project.service import Projects
from ..roster.service import Roster
from .records import BUILDER, DEPLOYER
from .specs import Specs


class Reserving(Service):
    def open(self) -> None:
        self._specs, self._projects = self.engine.service(Specs), self.engine.service(Projects)
        self.engine.service(Roster).variables.append(self._credentials)
        self.engine.service(Agents).contributors.append(self._reserve_command)

    def _credentials(self, task: Task) -> dict[str, str]:
        if not task.spec:
            return {}
        agreed = self._projects.agreed_config(task.workspace)
        if task.step == DEPLOYER or not (agreed.deploys or self._specs.charter(task.spec).deploys):
            return agreed.variables
        login = runtime_named(task.runtime).provider_keys
        given = {name: value for name, value in agreed.variables.items() if name in login}
        # The same key may be in the shell that iwf was started from.
        blanked = dict.fromkeys(agreed.variables.keys() & os.environ.keys(), "")
        return blanked | given | agreed.variables_for(task.step or BUILDER)

    def _reserve_command(self, start: Start) -> None:
        task = start.task
        if task.spec and task.step != DEPLOYER:
            config = self._specs.charter(task.spec).config
        elif task.ops:
            config = self._projects.agreed_config(task.workspace)
        else:
            return
        if line := " ".join(config.stack.deploy_command.split()):
            start.reserved = [line]
