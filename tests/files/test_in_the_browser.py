from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESK, PHONE

CODE = "import os\r\n\r\ndef one():\r\n    return 1\r\n\r\nx = 1\r\ny = 2\r\nz = 3\r\n"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_find_edit_and_save_by_keyboard(iwf, repo, visit):
    repo.commit({"src/shop/cart.py": CODE})
    task = iwf.reviewed(repo, "true")
    file = Path(task.worktree, "src/shop/cart.py")
    file.write_text(CODE.replace("return 1", "return 2").replace("y = 2\r\n", ""))
    before = file.read_bytes()
    page = visit(iwf, f"?task={task.id}&view=files")
    expect(page.get_by_role("treeitem", name="src/shop")).to_have_attribute(
        "data-status", "modified"
    )
    page.keyboard.press("t")
    page.keyboard.type("scart\n")
    expect(page.get_by_role("textbox", name="src/shop/cart.py")).to_be_focused()
    expect(page.locator(".cm-line span", has_text="def")).to_be_visible()
    page.keyboard.type("# Top\n")
    for kind in ("added", "changed", "deleted"):
        expect(page.locator(f".line-{kind}")).to_have_count(1)
    page.reload()
    page.get_by_role("textbox", name="src/shop/cart.py").press("Control+s")
    expect(page.get_by_text("UTF-8 · CRLF")).to_be_visible()
    assert file.read_bytes() == b"# Top\r\n" + before


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["desk", "phone"])
def test_a_change_on_disk_is_followed_and_never_overwritten_unasked(iwf, repo, visit, device):
    task = iwf.reviewed(repo, "true")
    file = Path(task.worktree, "README.md")
    page = visit(iwf, f"?task={task.id}&view=files", device=device)
    page.get_by_role("treeitem", name="README.md").click()
    editor = page.get_by_role("textbox", name="README.md")
    expect(editor).to_contain_text("three")
    file.write_text("Second\n")
    expect(editor).to_have_text("Second")
    editor.press("Control+Home")
    page.keyboard.type("Mine ")
    file.write_text("Third\n")
    expect(page.get_by_role("alert")).to_contain_text("changed on disk")
    expect(button(page, "Save")).to_be_disabled()
    button(page, "Compare").click()
    expect(page.locator(".cm-deletedChunk")).to_contain_text("Third")
    assert file.read_text() == "Third\n"
    button(page, "Save mine").click()
    button(page.get_by_role("dialog"), "Save mine").click()
    expect(page.get_by_text("UTF-8 · LF")).to_be_visible()
    assert file.read_text() == "Mine Second\n"


def test_a_workspaces_tree_follows_edits_and_commits(iwf, repo, visit):
    workspace = iwf.client.workspace.add(repo.path).name
    page = visit(iwf, f"?workspace={workspace}&screen=files")
    expect(page.get_by_role("treeitem", name="README.md")).to_be_visible()
    repo.write({"<b>new": "Text\n"})
    new = page.get_by_role("treeitem", name="<b>new")
    expect(new).to_have_attribute("data-status", "added")
    repo.commit({})
    expect(new).not_to_have_attribute("data-status", "added")
