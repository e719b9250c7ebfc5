"""The editor and the run's page."""

import re

from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.gestures import button, drag, spot
from tests.support.instance import eventually
from tests.support.workflows import approval, rest, start, step

TEXT = """\
name: Edit me  # the name
agents: [{name: Dev, provider: demo}]
steps:
  # First things first.
  - id: one
    name: One
    agent: Dev
    prompt: Begin  # short on purpose
  - id: two
    name: Two
    agent: Dev
    prompt: "After {{steps.one.output}}"
    dependsOn: [one]
"""


def test_the_graph_the_form_and_the_yaml_stay_in_step(iwf, visit):
    key = iwf.client.workflow.save(TEXT).id
    page = visit(iwf, f"?screen=workflows&workflow={key}")
    page.locator(".node", has_text="Begin").get_by_role("button").click()
    page.get_by_label("Id", exact=True).fill("first")
    prompt = page.get_by_role("textbox", name="Prompt")
    prompt.click()
    page.keyboard.press("End")
    page.keyboard.type(" {{workflow.")
    page.get_by_role("option", name="workflow.name").click()
    expect(page.locator(".node", has_text="Begin")).to_contain_text("Begin {{workflow.name}}")
    button(page, "Add step").click()
    expect(page.locator(".node")).to_have_count(3)

    button(page, "YAML").click()
    source = page.get_by_role("textbox", name="YAML")
    expect(source).to_contain_text("After {{steps.first.output}}")
    source.click()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text("    retries: many\n")
    expect(page.get_by_role("list", name="Faults")).to_contain_text(
        "retries must be a whole number"
    )
    expect(button(page, "Save")).to_be_disabled()

    button(page, "Form").click()
    page.get_by_text("Conditions and checks").last.click()
    page.get_by_label("Retries").fill("2")
    expect(page.get_by_role("list", name="Faults")).to_have_count(0)
    page.reload()
    button(page, "Save").click()
    saved = eventually(lambda: (text := iwf.client.workflow.show(key).text) != TEXT and text)
    assert re.findall("#.*", saved) == re.findall("#.*", TEXT)
    assert "retries: 2" in saved and saved.count("first") == 5


def test_arrows_are_dragged_and_deleted_and_a_cycle_is_a_fault(iwf, visit):
    text = TEXT.replace("Edit me", "Arrows")
    text += "  - id: three\n    name: Three\n    agent: Dev\n    prompt: Alone\n"
    key = iwf.client.workflow.save(text).id
    page = visit(iwf, f"?screen=workflows&workflow={key}")
    arrows = page.get_by_role("button", name="Arrow", exact=True)

    def link(source, target):
        start, end = (page.locator(f".node[data-id={name}]") for name in (source, target))
        start.hover()
        drag(page, spot(start.locator(".port")), spot(end))

    link("two", "three")
    expect(arrows).to_have_count(2)
    nodes = page.locator(".node")
    eventually(lambda: len({node.bounding_box()["y"] for node in nodes.all()}) == 1)
    link("three", "one")
    expect(page.get_by_role("list", name="Faults")).to_contain_text(re.compile("cycle|circle|loop"))
    expect(button(page, "Save")).to_be_disabled()
    page.locator("[aria-description$='to One']").press("Enter")
    button(page, "Delete arrow").click()
    expect(arrows).to_have_count(2)
    button(page, "Save").click()
    saved = eventually(lambda: (now := iwf.client.workflow.show(key).text) != text and now)
    assert saved == text + "    dependsOn: [two]\n"


def test_the_demo_is_agreed_to_run_approved_and_opened_for_review(own_iwf, repo, visit):
    own_iwf.client.workspace.add(repo.path)
    page = visit(own_iwf, "?screen=workflows")
    page.get_by_role("button", name="It needs no account").click()
    button(page, "Run").click()
    expect(page.get_by_role("dialog")).to_contain_text("iwf's demo agent")
    button(page, "Agree and start").click()
    page.get_by_role("button", name="Open “Approve”").click(timeout=90_000)
    expect(page.get_by_role("region", name="From Summarise")).to_contain_text("summarise.md")
    page.get_by_role("complementary", name="Step").get_by_role("button", name="Approve").click()
    button(page, "Timeline").click()
    expect(page.locator(".timeline .critical")).to_have_count(4)
    button(page, "Review the changes").click()
    expect(page.get_by_text("list-the-risks.md").first).to_be_visible()


def test_on_a_phone_a_step_shows_its_output_as_text_and_can_be_rerun(iwf, repo, visit):
    run = rest(iwf, start(iwf, repo, step("say", "echo '<b>bold</b>'"), approval("ok", "say")))
    page = visit(iwf, f"?screen=runs&run={run.id}", device=PHONE)
    page.locator(".roadmap").get_by_role("button", name="say").click()
    panel = page.get_by_role("complementary", name="Step")
    expect(panel.locator("pre").first).to_have_text("<b>bold</b>")
    button(panel, "Rerun from here").click()
    button(page.get_by_role("dialog"), "Rerun from here").click()
    expect(panel).to_contain_text("Round 2")
    button(page, "All runs").click()
    page.get_by_label("Search runs").fill(run.id)
    expect(page.locator(".rows > button")).to_have_count(1)
    iwf.client.run.cancel(run.id)


def test_an_approval_is_answered_in_the_inbox_and_has_a_page(own_iwf, repo, visit):
    run = start(own_iwf, repo, approval("ok"))
    page = visit(own_iwf, f"?screen=inbox&task={run.steps[0].task_id}")
    expect(button(page, "Open its run")).to_be_visible()
    page.get_by_role("button", name="Approve").first.click()
    assert rest(own_iwf, run, "succeeded").state == "succeeded"
