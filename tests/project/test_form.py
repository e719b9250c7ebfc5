from playwright.sync_api import expect

from iwf.project.config import load_config
from tests.support.projects import set_up


def test_a_team_is_set_up_and_removed_from_the_page(own_iwf, repo, visit):
    repo.commit({"package.json": '{"scripts": {"lint": "eslint ."}}'})
    own_iwf.client.workspace.add(repo.path)
    page = visit(own_iwf, "?screen=workspaces")
    page.get_by_role("button", name="Set up a team").click()
    form = page.get_by_role("dialog")
    expect(form.get_by_label("Lint")).to_have_value("npm run lint")
    form.get_by_label("Tests (not detected)").fill("make test")
    form.get_by_label("Framework").select_option("express")
    form.get_by_text("rules/express.md", exact=True).click()
    expect(form.get_by_text("+# Express")).to_be_visible()
    assert not (repo.path / ".claude").exists()

    form.get_by_role("button", name="Set up").click()
    expect(form).to_be_hidden()
    assert load_config(repo.path).quality.test_command == "make test"
    assert repo.git("status", "--porcelain") == ""

    page.get_by_role("button", name="Remove them").click()
    form.get_by_label("Commit these files").uncheck()
    form.get_by_role("button", name="Remove").click()
    expect(form.get_by_text("Commit the .claude folder")).to_be_visible()
    assert not list(repo.path.glob(".claude/*"))


def test_the_review_shows_the_warnings(iwf, repo, visit):
    set_up(iwf, repo)
    task = iwf.reviewed(repo, "mkdir src; echo 'get(localhost)' > src/a.py")
    page = visit(iwf, f"?task={task.id}&view=diff")
    page.get_by_text("Passed, with 1 warning").click()
    expect(page.get_by_text("src/a.py:1 names localhost.")).to_be_visible()
