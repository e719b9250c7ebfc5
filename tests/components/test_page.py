import pytest
from playwright.sync_api import expect

from tests.support.browser import DESK, PHONE
from tests.support.gestures import button

HTML = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["desk", "phone"])
def test_answer_discard_restore_and_merge(iwf, repo, visit, device):
    task = iwf.add(repo, f"Ask {HTML}", runtime="demo", finish=True)
    page = visit(iwf, f"?workspace={task.workspace}", device=device)
    page.get_by_role("button", name=HTML).click()
    page.get_by_label("Answer").fill(HTML)
    page.reload()
    expect(page.get_by_label("Answer")).to_have_value(HTML)
    button(page, "Send").click()
    if device is PHONE:  # at a desk the diff is there already
        button(page, "Review").click()
    expect(page.locator(".added-line").last).to_have_text(f"- Style: {HTML}")
    expect(button(page, "Merge into main")).to_be_visible()
    button(page, "Discard").click()
    button(page.get_by_role("dialog"), "Discard").click()
    button(page, "Restore").click()
    expect(button(page, "Merge into main")).to_be_in_viewport(ratio=1)
    button(page, "Merge into main").click()
    iwf.wait(task, "merged")
    assert page.locator("img").count() == 0


def test_after_a_merge_the_next_task_is_one_tap_away(own_iwf, repo, visit):
    task = own_iwf.reviewed(repo, "touch a")
    own_iwf.wait(own_iwf.add(repo, "Please ask", runtime="demo"), "waiting")
    page = visit(own_iwf, f"?task={task.id}&view=diff", device=PHONE)
    button(page, "Merge into main").tap()
    button(page, "Next task").tap()
    expect(button(page.get_by_label("Question"), "Brief")).to_be_in_viewport()
    button(page, "More actions").tap()
    button(page, "Limits").tap()
    expect(button(page.get_by_role("dialog"), "Save")).to_be_in_viewport(ratio=1)


def test_a_refusal_is_shown_and_the_form_keeps_its_text(iwf, repo, visit):
    task = iwf.add(repo, "Before", start=False, command="true")
    page = visit(iwf, f"?task={task.id}")
    button(page, "Edit").click()
    page.get_by_label("Prompt").fill("After")
    page.get_by_role("textbox", name="Command").fill("")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("has no command")
    page.get_by_role("textbox", name="Command").fill("cat")
    button(page, "Save").click()
    button(page, "Start").click()
    iwf.wait(task, "awaiting_review")
    expect(page.get_by_role("log").locator(".output")).to_have_text("After")


def test_a_long_log_opens_at_its_end_and_pages_back(iwf, repo, visit):
    page = visit(iwf, f"?task={iwf.reviewed(repo, 'seq 100000').id}")
    expect(page.get_by_text("100000", exact=True)).to_be_in_viewport()
    assert page.locator(".event").count() <= 300
    button(page, "Show earlier events").click()
    expect(page.get_by_text("99500", exact=True)).to_be_attached()
