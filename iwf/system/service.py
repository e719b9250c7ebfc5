"""The stream of changes, settings, and stopping."""

from msgspec.structs import asdict, replace

from ..agents.service import Agents
from ..api.system import (
    Changes,
    Config,
    ReadChanges,
    SetConfig,
    ShowConfig,
    StopServer,
)
from ..engine.service import Service, handles
from ..store.database import to_document
from ..store.tables import SettingRow


class System(Service):
    @handles(ReadChanges)
    async def read_changes(self, request: ReadChanges) -> Changes:
        stream, plan = self.engine.changes, self.ledger.plan

        def wanted(topic: str, key: str) -> bool:
            if topic != "task":
                return True
            task = plan.tasks.get(key)
            in_workspace = not task or request.workspace in (None, task.workspace)
            return in_workspace and request.task in (None, key)

        if not stream.knows(request.after):
            keys = plan.tasks if request.task is None else plan.tasks.keys() & {request.task}
            tasks = [plan.show(key) for key in keys if wanted("task", key)]
            return Changes(stream.number, True, tasks, [], [])

        def news() -> list[tuple[str, str]]:
            return [what for what in stream.since(request.after) if wanted(*what)]

        await stream.until(news, request.wait)
        changed = news()[::-1]
        ids = [key for topic, key in changed if topic == "task"]
        return Changes(
            number=stream.number,
            reset=False,
            tasks=[plan.show(key) for key in ids if key in plan.tasks],
            removed=[key for key in ids if key not in plan.tasks],
            topics=sorted({topic for topic, _ in changed} - {"task"}),
        )

    @handles(ShowConfig)
    async def show_config(self, _: ShowConfig) -> Config:
        return self.engine.database.setting(Config)

    @handles(SetConfig)
    async def set_config(self, request: SetConfig) -> Config:
        given = {name: value for name, value in asdict(request).items() if value is not None}
        config = replace(self.engine.database.setting(Config), **given)
        with self.ledger.change() as change:
            change.session.merge(SettingRow(name=Config.__name__, document=to_document(config)))
            change.max_agents = config.max_agents
        self.engine.changes.publish("config")
        return config

    @handles(StopServer)
    async def stop(self, request: StopServer) -> None:
        if request.agents:
            await self.engine.service(Agents).stop_all()
        self.engine.stop_requested.set()
