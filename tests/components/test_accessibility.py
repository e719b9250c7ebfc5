"""axe-core over every screen that the page offers, whichever feature added it."""

import os

import pytest
from iwf.components.shell import screens
from playwright.sync_api import expect

from tests.support.browser import DESK, PHONE
from tests.support.gestures import card
from tests.support.instance import ROOT

AUDIT = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)}`));
}"""
GO = """route => dispatchEvent(new CustomEvent("iwf-navigate", { detail: route }))"""


@pytest.fixture
def axe():
    path = ROOT / "node_modules" / "axe-core" / "axe.min.js"
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("axe-core is missing. Run: npm ci")
    return path.read_text()


@pytest.mark.parametrize(
    ("device", "scheme"), [(DESK, "light"), (PHONE, "dark")], ids=["desk", "phone"]
)
def test_no_screen_has_a_serious_fault(own_iwf, repo, visit, axe, device, scheme):
    iwf = own_iwf
    review = iwf.reviewed(repo, "echo 'x = 1  # one' > a.py; echo done", prompt="Review")
    question = iwf.wait(iwf.add(repo, "Ask me", runtime="demo"), "waiting")
    iwf.wait(iwf.add(repo, "Fail", command="false"), "failed")
    iwf.add(repo, "Later", command="true", after=[review.id, question.id])
    page = visit(iwf, device=device, color_scheme=scheme, reduced_motion="reduce")
    page.get_by_role("button", name="New task").wait_for()
    page.evaluate(axe)
    faults = {}

    def audit(name):
        expect(page.get_by_role("status", name="Loading")).to_have_count(0)
        page.wait_for_timeout(200)  # a screen's second helping of data
        if found := page.evaluate(AUDIT):
            faults[name] = found

    def go(**route):
        page.evaluate(GO, dict.fromkeys(("screen", "task", "view", "dialog")) | route)

    for key, (screen, _) in screens().items():
        routes = {
            "main": {"screen": key},
            "task": {"task": question.id if key == "console" else review.id, "view": key},
            "dialog": {"dialog": key, "task": review.id},
        }
        go(**routes[screen.place])
        page.locator(f"[data-screen={key}] .root > style").first.wait_for(state="attached")
        audit(key)
    for section in ("agents", "access", "notifications", "connections"):
        go(screen="settings", section=section)
        expect(page.get_by_role("button", name=section, pressed=True)).to_be_visible()
        audit(section)
    go(screen="board")
    card(page, "Fail").get_by_role("checkbox").click()
    audit("selection")
    page.keyboard.press("Control+k")
    expect(page.get_by_role("option", name="Later")).to_be_attached()
    audit("palette")
    assert not faults, "\n".join(f"{key}: {fault}" for key in faults for fault in faults[key])
