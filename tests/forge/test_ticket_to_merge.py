from playwright.sync_api import expect

from tests.support.instance import eventually
from tests.support.repo import Repo
from tests.support.services.jira import JiraStandIn
from tests.support.services.server import CA, TOKEN

HTML = "<img src=x onerror=alert(1)>"


def test_from_a_ticket_to_a_merged_pull_request(watching, forge, repo, visit):
    iwf = watching
    iwf.client.workspace.add(repo.path, runtime="demo")
    page = visit(iwf, "?screen=settings&section=connections")

    def press(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    with JiraStandIn() as jira:
        jira.add("SHOP-1", "Fix the total", HTML, "High")
        press("Jira")
        dialog = page.get_by_role("dialog")
        for label, text in {
            "URL": jira.url,
            "Token": TOKEN,
            "Internal CA certificate": CA,
            "Status when its task is merged": "Done",
        }.items():
            dialog.get_by_label(label, exact=True).fill(text)
        press("Save", dialog)
        press("Test connection", page.get_by_role("region", name="Jira", exact=True))
        expect(page.get_by_text("Signed in as me.")).to_be_visible()

        page.goto(f"{iwf.server.url}/?screen=tickets")
        press("Sync")
        page.get_by_role("button", name="Fix the total").click()
        expect(page.get_by_text(HTML, exact=True)).to_be_visible()
        press("Convert to a task")
        expect(page.get_by_label("Base branch")).to_have_value("main")
        press("Start task")
        expect(page.get_by_role("link", name="From ticket SHOP-1")).to_be_visible()
        (task,) = iwf.task.list()
        dependant = iwf.add(repo, command="cat shop-1*.md > seen", after=[task.id])
        press("Finish")
        page.get_by_role("tab", name="PR", exact=True).click()
        press("Push")
        page.get_by_role("button", name="Create").filter(has_text="request").click()
        ci = page.get_by_role("region", name="CI")
        expect(ci).to_contain_text("Nothing has run")

        forge.ci[forge.head(forge.proposals[0])] = forge.failed
        press("Send the logs to the agent")
        press("Push")
        expect(ci).to_contain_text("Nothing has run")
        head = forge.head(forge.proposals[0])
        forge.ci[head] = forge.passed
        expect(ci).to_contain_text("Passed")
        press("Merge")
        expect(dialog).to_contain_text(head[:8])
        press("Merge", dialog)

        assert "CI failed" in Repo(iwf.wait(dependant, "awaiting_review").worktree).read("seen")
        assert "/browse/SHOP-1" in forge.proposals[0].body
        eventually(lambda: jira.status("SHOP-1") == "Done")
