"""The radar, risk, turns and best of N, as a user meets them in the page."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESK, PHONE
from tests.support.instance import eventually


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def test_the_review_names_conflicts_and_risk_and_updates(iwf, repo, visit):
    task = iwf.wait(
        iwf.add(repo, "Mine", title="Auth", runtime="demo", finish=True), "awaiting_review"
    )
    page = visit(iwf, f"?task={task.id}&view=diff")
    risk = page.get_by_role("region", name="Risk")
    expect(risk).to_contain_text("Critical risk")
    risk.get_by_role("button", name="Path matches").click()
    expect(button(risk, "auth.md")).to_be_visible()

    other = iwf.reviewed(repo, "echo other > auth.md", title="<b>Other</b>")
    conflicts = page.get_by_role("region", name="Conflicts")
    expect(conflicts).to_contain_text("with <b>Other</b> in auth.md")
    iwf.task.merge(other.id)
    expect(conflicts).to_contain_text("with main in auth.md")
    button(conflicts, "Resolve").click()
    expect(conflicts).to_be_hidden()
    eventually(lambda: iwf.task.show(task.id).turns == 2)
    iwf.wait(task, "awaiting_review")


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["desk", "phone"])
def test_a_turn_is_rewound_to_and_forked(iwf, repo, visit, device):
    task = iwf.reviewed(repo, "echo turn >> log")
    page = visit(iwf, f"?task={task.id}&view=turns", device=device)
    iwf.task.send(task.id, "Again")
    first, second = (page.get_by_role("listitem", name=f"Turn {n}") for n in (1, 2))
    expect(second).to_contain_text("Now")
    button(first, "Rewind").click()
    expect(first).to_contain_text("Now")
    assert Path(task.worktree, "log").read_text() == "turn\n"
    button(page.get_by_role("status").filter(has_text="Rewound"), "Undo").click()
    expect(second).to_contain_text("Now")

    button(first, "Fork").click()
    page.get_by_role("dialog").get_by_label("Prompt").fill("Another way")
    button(page, "Start the fork").click()
    expect(page.get_by_label("Task title").last).to_have_value("Another way")
    fork = iwf.wait(iwf.task.list(workspace=repo.path)[-1], "awaiting_review")
    assert Path(fork.worktree, "log").read_text() == "turn\nturn\n"


def test_attempts_are_made_compared_and_one_kept(iwf, repo, visit):
    workspace = iwf.client.workspace.add(repo.path, runtime="demo")
    page = visit(iwf, f"?workspace={workspace.name}&dialog=task")
    page.get_by_label("Prompt", exact=True).fill("Write notes")
    page.get_by_text("More options").click()
    page.get_by_label("rival agents").fill("command:echo terse > write-notes.md")
    button(page, "Start task").click()
    button(page, "Compare").click()
    dialog = page.get_by_role("dialog", name="Compare attempts")
    expect(dialog.get_by_text("In review")).to_have_count(2)
    expect(dialog.locator("code", has_text="# Write notes")).to_be_visible()
    best = dialog.get_by_role("region", name="Attempt 1")
    expect(best).to_contain_text("terse")
    button(best, "Keep this one").click()
    expect(dialog).to_be_hidden()
    states = {task.runtime: task.state for task in iwf.task.list(workspace=repo.path)}
    assert states == {"demo": "discarded", "command": "awaiting_review"}


def test_rules_are_set_on_the_workspace(iwf, repo, visit):
    name = iwf.client.workspace.add(repo.path).name
    page = visit(iwf, f"?screen=workspaces&workspace={name}")
    card = page.get_by_role("region", name=name, exact=True)
    card.get_by_text("Risk and rules").click()
    card.get_by_label("Critical paths").fill("billing/\n\n^keys/\n")
    card.get_by_label("Critical paths").blur()
    card.get_by_label("Merge by itself").select_option("LOW")
    expect(card).to_contain_text("merges by itself")
    assert iwf.client.rules.show(workspace=name).critical == ["billing/", "^keys/"]
    button(card, "Use the default risk rules").click()
    eventually(lambda: "auth" in iwf.client.rules.show(workspace=name).critical)
    assert iwf.client.rules.show(workspace=name).auto_merge == "LOW"
