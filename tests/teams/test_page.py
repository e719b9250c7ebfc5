"""The Teams screen, in a real browser."""

from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.instance import eventually
from tests.support.teams import handoff, once, run, team

FINDING = "<img src=x onerror=alert(1)> leaks"
REJECT = handoff("builder", "failed", "Mend it", {"reviewFindings": {"blocking": [FINDING]}})
DEPLOY = handoff("deployer", deploymentInstructions={"noNewSecrets": False})


def test_a_spec_is_started_read_and_deployed_from_the_page(iwf, repo, visit):
    name = team(iwf, repo, 5, reviewer=once(REJECT, handoff("tester")), tester=DEPLOY)
    page = visit(iwf, f"?screen=teams&team={name}")
    page.get_by_role("button", name="Start a spec").click()
    page.get_by_label("Spec id").fill("no good")
    page.get_by_label("What to build").fill("Gift cards")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be a spec's id")
    page.get_by_label("Spec id").fill("G-1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="G-1 Gift cards")).to_be_visible()
    expect(page.get_by_text("1 manual step still open")).to_be_visible(timeout=90_000)
    expect(page.get_by_role("list", name="Findings")).to_contain_text(FINDING)

    page.get_by_role("checkbox", name="New secrets").click()
    expect(page.get_by_text("still open")).to_be_hidden()
    assert iwf.client.ops.list(workspace=name) == []
    page.get_by_role("button", name="Diff").first.click()
    expect(page.get_by_text("G-1.txt").first).to_be_visible()
    page.get_by_role("button", name="Approve deploy").click()
    expect(page.get_by_role("button", name="Review and merge")).to_be_visible(timeout=90_000)


def test_a_team_is_steered_from_a_phone(iwf, repo, visit):
    repo.write({"specs/B-7.md": "# Returns"})
    name = team(iwf, repo, 5, planner=DEPLOY)
    spec = run(iwf, repo)
    page = visit(iwf, f"?screen=teams&team={name}", device=PHONE)
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("button", name="Start B-7").click()
    expect(page.get_by_role("article", name="B-7")).to_contain_text("which is paused")

    page.get_by_role("article", name="A-1").get_by_role("button", name="Reject").click()
    page.get_by_label("What the builder should change").fill("Smaller")
    page.get_by_role("dialog").get_by_role("button", name="Reject").click()
    eventually(lambda: iwf.client.spec.show(spec.key).role == "builder")

    page.get_by_role("button", name="Team settings").click()
    page.get_by_label("Health URLs").fill("ftp://127.0.0.1")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("is not a health URL")
    page.get_by_label("Health URLs").fill("")
    page.get_by_label("Deploys that").select_option("safe")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Safe deploys go unasked")).to_be_visible()
    assert page.locator(".page").last.evaluate("page => page.scrollWidth <= page.clientWidth")
    for each in iwf.client.spec.list(workspace=name):
        iwf.client.spec.cancel(each.key)
