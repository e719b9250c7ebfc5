from contextlib import ExitStack
from itertools import count

import pytest

from tests.support.instance import Instance
from tests.support.runners import RunnerMachine, nats_server

QUICK = {"IWF_RUNNER_SILENCE_SECONDS": "4"}


def _finish(instance):
    instance.close()
    assert "Traceback" not in instance.log, instance.log


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """A server that a module's tests share."""
    server = Instance(tmp_path_factory.mktemp("hub"), IWF_NATS_BIN=nats_server(), SERVERS="own")
    yield server.start()
    _finish(server)


@pytest.fixture(scope="module")
def far(hub, tmp_path_factory):
    machine = RunnerMachine(hub, tmp_path_factory.mktemp("far"), "far", "--max-jobs=8", WHERE="far")
    yield machine.start()
    _finish(machine)


@pytest.fixture
def new_hub(new_iwf):
    return lambda **env: new_iwf(**{"IWF_NATS_BIN": nats_server()} | QUICK | env)


@pytest.fixture
def own_hub(new_hub):
    return new_hub().start()


@pytest.fixture
def new_runner(tmp_path):
    numbers = count()
    with ExitStack() as made:

        def make(iwf, name, *options, **more):
            folder = tmp_path / f"machine{next(numbers)}"
            machine = RunnerMachine(iwf, folder, name, *options, **{"WHERE": name} | more)
            made.callback(_finish, machine)
            return machine

        yield make
