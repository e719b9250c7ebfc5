import pytest
from playwright.sync_api import expect

from tests.support.browser import DESK, PHONE
from tests.support.instance import eventually


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["desk", "phone"])
def test_merge_several_read_the_history_and_revert(iwf, repo, visit, device):
    iwf.client.workspace.add(repo.path, check="echo '<b>fine</b>'; ! cat a b")
    a, b, _ = (iwf.reviewed(repo, f"touch {name}", title=f"Add {name}") for name in "abc")
    page = visit(iwf, f"?workspace={a.workspace}&screen=merges", device=device)
    page.get_by_label("All", exact=True).check()
    button(page, "Merge 3 tasks").click()
    expect(page.get_by_role("region", name="In review")).to_contain_text("Merged with main")
    landed = page.get_by_role("article", name="Add c")
    expect(landed).to_contain_text("by Test. Written by command")
    landed.locator("summary").click()
    expect(landed.locator("pre")).to_contain_text("\n<b>fine</b>")
    button(landed, "Revert").click()
    button(page.get_by_role("dialog"), "Revert").click()
    expect(page.get_by_text("Reverted on main")).to_be_visible()
    assert repo.git("ls-files").split() == ["README.md", "a"]
    assert iwf.task.show(b.id).state == "awaiting_review"


def test_adopt_a_suggestion_see_the_result_and_squash(own_iwf, repo, visit):
    iwf = own_iwf
    repo.write({"scripts/test": "#!/bin/sh\necho 12 passed\n"})
    (repo.path / "scripts/test").chmod(0o755)
    repo.commit({})
    iwf.client.workspace.add(repo.path)
    page = visit(iwf, "?screen=workspaces")
    button(page, "Use scripts/test").click()
    expect(page.get_by_label("Check", exact=True)).to_have_value("scripts/test")
    task = iwf.reviewed(repo, "touch a")
    page.get_by_text("Disk use").click()
    expect(page.locator(".disk")).to_contain_text(task.title)

    page = visit(iwf, f"?task={task.id}&view=diff")
    expect(page.get_by_role("region", name="Checks")).to_contain_text(f"passed on {task.head[:7]}")
    button(page, "Merge options").click()
    page.get_by_label("Squash into one commit").check()
    page.get_by_label("Commit message").fill("Add an empty file")
    button(page, "Done").click()
    button(page, "Merge into main").click()
    eventually(lambda: repo.git("log", "-1", "--format=%s") == "Add an empty file")
    assert repo.git("rev-list", "--merges", "main") == ""
