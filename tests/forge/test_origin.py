import pytest

from iwf.api.connection import Connection
from iwf.errors import Refusal
from iwf.forge.origin import project_of

CONNECTIONS = [
    Connection("jira", "jira", "https://lab.example"),
    Connection("hub", "github", "https://github.com"),
    Connection("lab", "gitlab", "https://lab.example:8443/gitlab"),
]


@pytest.mark.parametrize(
    ("remote", "name", "path"),
    [
        ("https://github.com/a/b.git", "hub", "a/b"),
        ("https://user:p@ss@GitHub.com:443/a/b/", "hub", "a/b"),
        ("git@github.com:a/b.git", "hub", "a/b"),
        ("ssh://git@ssh.github.com:443/a/b.git", "hub", "a/b"),
        ("https://lab.example:8443/gitlab/a/b/c.git", "lab", "a/b/c"),
        ("ssh://git@lab.example:2222/a/b/c.git", "lab", "a/b/c"),
        ("lab.example:a/b/c", "lab", "a/b/c"),
    ],
)
def test_the_project_comes_from_the_remote(remote, name, path):
    project = project_of(remote, CONNECTIONS)
    assert (project.connection.name, project.path) == (name, path)


@pytest.mark.parametrize(
    ("remote", "message"),
    [
        ("https://github.com.evil.example/a/b", "connection for https://github.com.evil.example"),
        ("https://github.com@other.example:9/a/b", "connection for https://other.example:9"),
        ("/srv/git/a.git", "not on a forge"),
        ("file:///srv/git/a.git", "not on a forge"),
    ],
)
def test_another_host_says_what_to_configure(remote, message):
    with pytest.raises(Refusal, match=message):
        project_of(remote, CONNECTIONS)
