from contextlib import ExitStack
from itertools import count

import pytest

from tests.support import browser as browsing
from tests.support.instance import Instance
from tests.support.programs import claude_environment, program, scripted_model_port
from tests.support.repo import Repo


def _finish(instance):
    instance.close()
    assert "Traceback" not in instance.log, instance.log


@pytest.fixture(scope="session")
def iwf(tmp_path_factory):
    """A server that many tests share, each with a repository of its own."""
    instance = Instance(tmp_path_factory.mktemp("iwf")).start()
    yield instance
    _finish(instance)


@pytest.fixture
def new_iwf(tmp_path):
    """Makes instances that a test may configure, start and kill as it likes."""
    numbers = count()
    with ExitStack() as made:

        def make(**env):
            instance = Instance(tmp_path / f"iwf{next(numbers)}", **env)
            made.callback(_finish, instance)
            return instance

        yield make


@pytest.fixture
def own_iwf(new_iwf):
    return new_iwf().start()


@pytest.fixture(scope="session")
def model_port():
    with scripted_model_port() as port:
        yield port


@pytest.fixture
def claude_iwf(new_iwf, model_port):
    """A server whose `claude` is the real CLI, talking to the scripted model."""
    instance = new_iwf()
    instance.env |= claude_environment(instance.folder, model_port)
    return instance.start()


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "my shop")


@pytest.fixture(scope="module")
def browser():
    with browsing.chromium(program(*browsing.NAMES)) as chromium:
        yield chromium


@pytest.fixture
def visit(browser):
    """`visit(instance, "?task=ID", device=PHONE)` gives a signed-in page."""
    with ExitStack() as pages:
        yield lambda instance, *args, **options: pages.enter_context(
            browsing.signed_in(browser, instance.server, *args, **options)
        )
