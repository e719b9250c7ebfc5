"""A draft sets nothing going until a person accepts it."""

from iwf.access.keys import AGENT_TOKEN, Keys


def test_a_draft_that_builds_on_a_task_finishes_it_only_once_accepted(iwf, repo):
    proposer, other = (iwf.wait(iwf.add(repo, runtime="demo"), "idle") for _ in range(2))
    as_agent = {AGENT_TOKEN: Keys(iwf.home).agent_token(proposer.id)}
    adding = ("task", "add", "More", "--command", "true", "--after", other.id, "--on", "ready")
    draft = iwf.json(*adding, env=as_agent, cwd=repo.path)
    assert (draft["state"], iwf.task.show(other.id).state) == ("draft", "idle")

    iwf.task.send(other.id, "Go on")
    assert iwf.wait(other).state == "idle"

    iwf.task.accept(draft["id"])
    iwf.wait(other, "awaiting_review")
    assert other.id in iwf.task.wait(draft["id"], until=["awaiting_review"], timeout=90).stacked_on
