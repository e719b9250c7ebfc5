import random
import string

import pytest

from iwf.errors import Refusal
from iwf.risk.content import secrets_in
from tests.support.instance import eventually
from tests.support.repo import Repo

TESTS = "def test_one():\n    pass\n\ndef test_two():\n    pass\n"
FILES = {"README.md": "Hello\n", "tests/test_a.py": TESTS, "auth/login.py": "x = 1\n", "ok.sh": ""}


def noise(length, letters=string.ascii_letters + string.digits):
    """Made here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(length).choices(letters, k=length))


@pytest.fixture
def shop(tmp_path):
    return Repo.create(tmp_path / "shop", FILES)


@pytest.mark.parametrize(
    ("command", "level", "reason"),
    [
        ("true", None, None),
        ("echo more >> README.md", "LOW", None),
        ("echo x > app.config.js", "MEDIUM", "matches"),
        ("seq 501 > data", "MEDIUM", "501 lines"),
        ("seq 1001 > data", "HIGH", "1,001 lines"),
        ("echo x > Query.SQL", "HIGH", "matches"),
        ("echo y >> auth/login.py; git commit -qam one; echo z >> README.md", "CRITICAL", "auth"),
        ("git mv auth/login.py plain.py", "CRITICAL", "auth"),
        ("git rm -q tests/test_a.py", "HIGH", "Deletes tests"),
        ("git mv tests/test_a.py notes.txt", "HIGH", "Deletes tests"),
        ("head -n 2 tests/test_a.py > t; mv t tests/test_a.py", "HIGH", "Deletes tests"),
        ("git mv tests/test_a.py tests/test_b.py", "MEDIUM", "matches"),
        ("echo '@pytest.mark.skip' >> tests/test_a.py", "HIGH", "Skips tests"),
        ("mkdir -p .github/workflows; echo x > .github/workflows/a.yml", "HIGH", "CI"),
        ("echo 'exit 0' > ok.sh", "HIGH", "the check names"),
        ("echo '* -diff' > .gitattributes; echo AKIA@ > notes", "CRITICAL", "AWS key"),
        ("echo AKIA@ > k; git add k; git commit -qm k; echo x > k", "CRITICAL", "earlier commit"),
        ("printf '\\357\\273\\277AKIA@\\r\\n' > 'é \"n\"'", "CRITICAL", "AWS key"),
    ],
)
def test_the_whole_branch_is_classed_with_its_reason(iwf, shop, command, level, reason):
    key = noise(16, string.ascii_uppercase)
    task = iwf.reviewed(shop, command.replace("AKIA@", f"AKIA{key}"), check="sh ./ok.sh")
    risk = iwf.task.risk(task.id)
    assert task.risk == risk.level == level
    assert reason in risk.reasons[0].text if reason else not risk.reasons
    assert key not in repr(risk)


@pytest.mark.parametrize(
    ("line", "found"),
    [
        (f"token = 'ghp_{noise(36)}'", True),
        (f"KEY=sk-ant-{noise(60)}", True),
        ("-----BEGIN OPENSSH " + "PRIVATE KEY-----", True),
        (f'"apiKey": "{noise(32)}",', True),
        (f"DB_PASSWORD={noise(20)}", True),
        (f"postgres://app:{noise(14)}@db.example.invalid/app", True),
        ("postgres://app:${PASSWORD}@db/app", False),
        ("password = os.environ['DB_PASSWORD']", False),
        ('token = "your-token-goes-here"', False),
        ("token = read_oauth2_token(request)", False),
        ("task-Queue-for-the-background-worker-processes", False),
        (f'"integrity": "sha512-{noise(86)}=="', False),
    ],
)
def test_secrets_are_told_from_their_look_alikes(line, found):
    assert bool(secrets_in(line.encode())) == found


def test_risk_follows_edits_and_rules_and_puts_files_first(iwf, shop):
    task = iwf.wait(iwf.add(shop, command="sleep 600"), "running")
    Repo(task.worktree).write({"a.txt": "a\n", "auth/login.py": "x = 2\n", "z/money.py": ""})
    eventually(lambda: iwf.task.show(task.id).risk == "CRITICAL")
    assert "auth/login.py" in iwf.run("task", "risk", task.id).stdout

    iwf.run("rules", "set", "--critical", "", "--high", "^Z/", cwd=shop.path)
    eventually(lambda: iwf.task.show(task.id).risk == "HIGH")
    first = iwf.task.diff(task.id, stat=True).files[0]
    assert (first.path, first.risk) == ("z/money.py", "high")
    with pytest.raises(Refusal, match="not a regular expression"):
        iwf.client.rules.set(workspace=shop.path, critical=["*.sql"], high=[])
    with pytest.raises(Refusal, match="nobody"):
        iwf.client.rules.set(workspace=shop.path, reviewer="nobody")
    assert iwf.client.rules.show(workspace=shop.path).high == ["^Z/"]
    assert "auth" in iwf.client.rules.set(workspace=shop.path, reset=True).critical
    iwf.task.discard(task.id)


def test_an_agent_cannot_change_its_rules(iwf, shop):
    command = "iwf rules set --critical '' 2> auth/said; true"
    task = iwf.reviewed(shop, command)
    assert task.risk == "CRITICAL" and "may not" in Repo(task.worktree).read("auth/said")
