import pytest

from iwf.agents.runtimes import RUNTIMES
from iwf.api.events import Text
from tests.support.conversation import Conversation
from tests.support.instance import PATH, Instance
from tests.support.programs import agent_environment


class Bench:
    """A server with one runtime's CLI on the scripted model."""

    def __init__(self, name, folder, port):
        self.name, self.can = name, RUNTIMES[name].can
        self.iwf = Instance(folder)
        self.iwf.env |= agent_environment(name, folder, port)
        self.task, self.events = self.iwf.task, self.iwf.events

    def add(self, repo, script, **options):
        return self.iwf.add(repo, script, runtime=self.name, **options)

    def wait(self, task, state):
        task = self.task.wait(task.id, timeout=90)
        assert task.state == state, (task.error, task.question, self.events(task)[-8:])
        return task

    def turn(self, task, script, state="idle"):
        return self.wait(self.task.send(task.id, script), state)

    def said(self, task):
        return "".join(event.text for event in self.events(task, Text))


@pytest.fixture(scope="module")
def agent(request, tmp_path_factory, model_port):
    """Parametrise it indirectly with runtimes' names."""
    bench = Bench(request.param, tmp_path_factory.mktemp(request.param), model_port)
    bench.iwf.start()
    yield bench
    bench.iwf.close()
    assert "Traceback" not in bench.iwf.log, bench.iwf.log


@pytest.fixture
def converse(name, tmp_path, model_port, repo):
    """Starts the CLI that the test's `name` stands for, given a task's fields and a `Start`'s."""
    env, made = {"PATH": PATH} | agent_environment(name, tmp_path, model_port), []

    def make(task, **given):
        made.append(Conversation(name, {"HOME": str(tmp_path)} | env, repo, task, **given))
        return made[-1]

    yield make
    for conversation in made:
        conversation.close()
