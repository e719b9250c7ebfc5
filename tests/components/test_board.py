import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.gestures import button, card, drag, spot, swipe
from tests.support.instance import eventually


def planned(iwf, repo, *titles, **options):
    return [
        iwf.add(repo, title, start=False, command="touch $IWF_TASK", **options) for title in titles
    ]


def board_of(visit, iwf, task, **options):
    return visit(iwf, f"?workspace={task.workspace}", **options)


def tick(page, title):
    card(page, title).get_by_role("checkbox").click()


def test_drag_in_link_move_unlink_and_undo(iwf, repo, visit):
    a, b = planned(iwf, repo, "A", "B")
    page = board_of(visit, iwf, a)
    loose, nodes, arrow = (
        page.get_by_label("Loose tasks"),
        page.locator(".node"),
        button(page, "Arrow"),
    )
    expect(loose).to_contain_text("Loose tasks 2")
    card(page, "A").get_by_label("Add to graph").click()
    expect(nodes).to_have_count(1)
    drag(page, spot(card(page, "B")), spot(page.locator(".surface"), 0.8, 0.25))
    expect(loose).to_contain_text("Loose tasks 0")
    assert "task=" not in page.url

    drag(page, spot(card(page, "A").locator(".port")), spot(card(page, "B")))
    expect(arrow).to_have_class("arrow pending")
    assert iwf.task.show(b.id).after == {a.id: "merged"}
    drag(page, spot(card(page, "B").locator(".port")), spot(card(page, "A")))
    expect(page.get_by_role("alert")).to_contain_text("cycle")

    x, y = spot(card(page, "A"))
    drag(page, (x, y), (x - 80, y + 120))
    eventually(lambda: iwf.task.show(a.id).position == (-80, 120))
    page.reload()
    page.mouse.click(*spot(arrow))
    page.get_by_label("Start the next task").select_option("ready")
    expect(arrow).to_have_text("ready")
    button(page, "Delete arrow").click()
    expect(arrow).to_have_count(0)
    expect(nodes).to_have_count(2)
    button(page, "Undo").click()
    expect(arrow).to_have_text("ready")

    tick(page, "B")
    button(page, "Remove from graph").click()
    expect(loose).to_contain_text("Loose tasks 1")
    assert (iwf.task.show(b.id).after, iwf.task.show(b.id).position) == ({}, None)
    page.keyboard.press("Control+z")
    expect(arrow).to_have_count(1)
    arrow.focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Delete")
    expect(arrow).to_have_count(0)


def test_an_arrow_follows_its_predecessor_and_old_work_hides(iwf, repo, visit, tmp_path):
    go = tmp_path / "go"
    a = iwf.add(
        repo, "A", start=False, command=f"until [ -e '{go}' ]; do sleep .1; done; echo 1 >a"
    )
    [b] = planned(iwf, repo, "B", after=[a.id])
    page = board_of(visit, iwf, a)
    arrow = button(page, "Arrow")
    expect(arrow).to_have_class("arrow pending")
    iwf.task.start(a.id)
    expect(arrow).to_have_class("arrow flowing")
    go.touch()
    iwf.wait(a, "awaiting_review")
    expect(card(page, "A")).to_contain_text(re.compile(r"In review.*command.*\+1"))
    iwf.task.merge(a.id)
    expect(arrow).to_have_class("arrow met")

    page.get_by_label("Show merged work of").select_option("0")
    iwf.task.merge(iwf.wait(b, "awaiting_review").id)
    expect(page.get_by_text("2 hidden")).to_be_visible()
    page.get_by_label("Show merged work of").select_option(label="All work")
    expect(page.locator(".node")).to_have_count(2)


def test_several_tasks_are_linked_discarded_and_started_at_once(iwf, repo, visit):
    tasks = planned(iwf, repo, "A", "B", "C")
    page = board_of(visit, iwf, tasks[0])
    selection = page.get_by_role("region", name="Selection")

    def states():
        return [iwf.task.show(task.id).state for task in tasks]

    tick(page, "B")
    card(page, "A").click(modifiers=["Shift"])
    button(selection, "Link in order").click()
    expect(page.locator(".node")).to_have_count(2)
    assert list(iwf.task.show(tasks[0].id).after) == [tasks[1].id]

    surface = page.locator(".surface")
    page.keyboard.down("Shift")
    drag(page, spot(surface, 0.02, 0.02), spot(surface, 0.98, 0.8))
    page.keyboard.up("Shift")
    button(selection, "Discard 2").click()
    button(page.get_by_role("dialog"), "Discard 2").click()
    eventually(lambda: states() == ["discarded", "discarded", "todo"])
    button(page, "Undo").click()
    expect(page.locator(".task[data-state=todo]")).to_have_count(3)
    card(page, "C").locator(".task").press("Control+a")
    button(selection, "Start 2").click()
    eventually(lambda: states() == ["todo", "awaiting_review", "awaiting_review"])


def test_add_next_and_parallel_tasks(iwf, repo, visit):
    [a] = planned(iwf, repo, "A")
    iwf.client.workspace.add(repo.path, runtime="demo")
    page = board_of(visit, iwf, a)
    for origin, verb, title in [("A", "Add next task", "B"), ("B", "Add parallel task", "C")]:
        tick(page, origin)
        button(page, verb).click()
        page.get_by_label("Prompt", exact=True).fill(title)
        button(page, "Add task").click()
        button(page, "Close the task").click()
    added = iwf.task.list(workspace=a.workspace)[1:]
    assert [(task.title, list(task.after)) for task in added] == [("B", [a.id]), ("C", [a.id])]


def test_pan_zoom_and_fit_and_cards_stay_legible_beside_a_task(iwf, repo, visit):
    tasks = planned(iwf, repo, "0")
    for number in range(1, 70):
        tasks += planned(iwf, repo, str(number), after=[tasks[max(0, number - 10)].id])
    page = board_of(visit, iwf, tasks[0])
    x, y = spot(card(page, "0"))
    drag(page, (x, y - 120), (x + 100, y - 100))
    eventually(lambda: spot(card(page, "0")) == pytest.approx((x + 100, y - 100 + 120), abs=1))
    card(page, "0").click()
    expect(page.get_by_label("Task title")).to_have_value("0")
    expect(card(page, "0")).to_be_in_viewport(ratio=1)
    assert card(page, "0").bounding_box()["width"] > 190

    button(page, "Fit view").click()
    expect(page.locator(".node")).to_have_count(0)
    drawn = """canvas => canvas.getContext("2d")
        .getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"""
    eventually(lambda: page.locator(".plot canvas").first.evaluate(drawn))
    page.mouse.move(*spot(page.locator(".surface")))
    page.keyboard.down("Control")
    for _ in range(5):
        page.mouse.wheel(0, -100)
    expect(page.locator(".node").first).to_be_attached()


def test_touch_switches_pinches_moves_and_links(iwf, repo, visit):
    a, b, _ = planned(iwf, repo, "A", "B", "C")
    iwf.task.place({a.id: (0, 0), b.id: (0, 200)})
    page = board_of(visit, iwf, a, device=PHONE)
    expect(button(page, "Loose (1)")).to_have_attribute("aria-pressed", "true")
    button(page, "Graph").tap()
    swipe(page, (spot(card(page, "A").locator(".port")), spot(card(page, "B"))))
    eventually(lambda: iwf.task.show(b.id).after)
    card(page, "A").get_by_role("checkbox").tap()
    x, y = spot(card(page, "A"))
    swipe(page, ((x, y), (x, y - 100)))
    eventually(lambda: iwf.task.show(a.id).position == (0, -100))
    swipe(page, ((100, 100), (150, 100)), ((300, 100), (250, 100)))
    eventually(lambda: card(page, "A").bounding_box()["width"] == pytest.approx(122, abs=8))
