"""Specs from start to merge, with scripted roles."""

import json

from tests.support.instance import eventually
from tests.support.teams import HANDOFFS, handoff, once, route, run, team

BUILD = "echo built >> app.py"
REJECT = handoff(
    "builder", "failed", "Mend it", {"reviewFindings": {"blocking": ["app.py:1 leaks"]}}
)


def test_a_spec_goes_through_the_roles_and_merges(iwf, repo):
    repo.write({"specs/A-1-login.md": "# A-1: Log in by link\n\nSend a link.\n"})
    team(iwf, repo, reviewer=once(REJECT, handoff("tester", "approved")))
    spec = run(iwf, repo)
    assert (spec.state, spec.title, spec.unchecked) == ("review", "Log in by link", [])
    assert route(spec) == ["planner", "builder", "reviewer", "builder", "reviewer", "tester"]
    assert (spec.handoffs, spec.rejections) == (6, 1)
    assert [f.text for f in spec.turns[2].handoff.findings] == ["app.py:1 leaks"]
    assert spec.turns[1].handoff.files == ["A-1.txt"]
    again = iwf.task.show(spec.turns[3].task)
    assert (
        again.priority == 1 and "app.py:1 leaks" in again.prompt and "Send a link" in again.prompt
    )
    assert not (repo.path / "A-1.txt").exists()

    assert iwf.json("spec", "merge", spec.key)["state"] == "merged"
    assert repo.read("A-1.txt") == "2\n4\n"
    latest = json.loads(repo.read(f"{HANDOFFS}/A-1/LATEST.json"))["metadata"]
    assert (latest["agent"], latest["sequence"]) == ("tester", 6) and latest["received_at"]
    assert repo.git("status", "--porcelain") == ""
    eventually(
        lambda: repo.branches() == ["main"] or all("spare" in b for b in repo.branches()[1:])
    )
