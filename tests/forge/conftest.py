import pytest

from tests.support.services.github import GitHubStandIn
from tests.support.services.gitlab import GitLabStandIn


@pytest.fixture(params=[GitHubStandIn, GitLabStandIn], ids=["github", "gitlab"])
def forge(request, repo):
    with request.param(repo) as stand_in:
        yield stand_in


@pytest.fixture
def watching(new_iwf, forge):
    """A server that is connected to the forge, and asks it often."""
    iwf = new_iwf(IWF_FORGE_SECONDS="0.1").start()
    forge.connect(iwf)
    return iwf
