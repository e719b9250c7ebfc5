import re

from playwright.sync_api import expect

from tests.support.browser import PHONE, signed_in
from tests.support.gestures import button
from tests.support.relay import relayed

HTML = "<img src=x onerror=alert(1)>"


def asking(iwf, repo, title):
    return iwf.wait(iwf.add(repo, "Ask me", title=title, runtime="demo", finish=True), "waiting")


def test_the_review_loop_by_keyboard_alone(own_iwf, repo, visit):
    iwf = own_iwf
    tasks = [asking(iwf, repo, title) for title in (HTML, "Second")]
    page = visit(iwf)
    expect(page).to_have_title("(2) iwf")
    expect(page.locator("link[rel=icon]")).to_have_attribute("href", re.compile("%3E2%3C"))
    page.keyboard.press("i")
    expect(button(page, HTML)).to_be_focused()
    page.keyboard.press("2")
    expect(button(page, "Second")).to_be_focused()
    page.keyboard.press("1")
    for task, style in zip(tasks, ("Detailed", "Brief"), strict=True):
        iwf.wait(task, "awaiting_review")
        page.keyboard.press("]")
        expect(page.get_by_label("Task title")).to_have_value(task.title)
        expect(page.locator(".added-line").last).to_contain_text(f"Style: {style}")
        page.keyboard.press("r")
        expect(page.get_by_label("Message", exact=True)).to_be_focused()
        page.keyboard.press("Escape")
        page.keyboard.press("m")
        expect(button(page, "Merge into main")).to_be_focused()
        page.keyboard.press("Enter")
        iwf.wait(task, "merged")
    page.keyboard.press("]")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    expect(page).to_have_title("iwf")
    assert page.locator("img").count() == 0


def test_a_phone_answers_reviews_and_merges_under_one_thumb(own_iwf, repo, visit):
    iwf = own_iwf
    task = asking(iwf, repo, "Plan")
    iwf.wait(iwf.add(repo, "Bake", command="sleep 600"), "running")
    page = visit(iwf, device=PHONE)
    expect(page.get_by_role("region", name="Running")).to_contain_text("Bake")
    page.get_by_label("Your answer").fill("Short")
    button(page, "Send").tap()
    button(page, "Review changes").tap()
    expect(page.locator(".added-line").last).to_contain_text("Style: Short")
    for control in (button(page, "Merge into main"), page.get_by_role("tab", name="Console")):
        box = control.bounding_box()
        assert box["y"] > 844 * 0.75
        assert box["height"] >= 40
    button(page, "Merge into main").tap()
    iwf.wait(task, "merged")
    page.go_back()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    button(page, "Menu").tap()
    button(page, "Settings").tap()
    expect(page.get_by_role("navigation", name="Main")).to_have_count(0)
    assert "screen=settings" in page.url


def test_a_phone_that_slept_gets_every_missed_event_once_and_the_question(iwf, repo, browser):
    task = iwf.wait(iwf.add(repo, "Hello", runtime="demo"), "idle")
    with (
        relayed(iwf.server) as (network, server),
        signed_in(browser, server, f"?task={task.id}", device=PHONE) as page,
    ):
        page.get_by_label("Message", exact=True).fill("Half a thought")
        network.cut()
        page.context.set_offline(True)
        expect(page.get_by_text("The connection to iwf is lost")).to_be_visible()
        iwf.task.send(task.id, "Now ask me")
        iwf.wait(task, "waiting")
        network.up = True
        page.context.set_offline(False)

        expect(button(page, "Detailed")).to_be_visible()
        expect(page.get_by_text("The connection to iwf is lost")).to_have_count(0)
        transcript = page.get_by_role("log").inner_text()
        assert (transcript.count("Now ask me"), transcript.count("I will look at")) == (1, 2)
        expect(page.get_by_label("Answer", exact=True)).to_have_value("Half a thought")
