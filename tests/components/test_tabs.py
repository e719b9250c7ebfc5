from playwright.sync_api import expect

from tests.support.gestures import button, card, drag, spot

NEVER_READY = """
const { send } = WebSocket.prototype;
WebSocket.prototype.send = function (data) {
  const ready = data.includes?.("document_ready");
  window.withheld ||= ready;
  send.call(this, ready ? '{"events":[]}' : data);
};"""


def tab(page, name):
    return page.get_by_role("tab", name=name)


def test_tabs_reorder_split_and_are_remembered(iwf, repo, visit):
    task = iwf.reviewed(repo, "touch a", prompt="Tabbed")
    page = visit(iwf, f"?workspace={task.workspace}")
    tabs = page.get_by_role("tablist", name="Open screens")
    button(page, "Settings").click()
    drag(page, spot(tab(page, "Settings")), spot(tab(page, "Inbox"), 0.1))
    expect(tabs.get_by_role("tab")).to_have_text(["Settings", "Inbox", "Board"])
    drag(page, spot(tab(page, "Board")), (800, 850))
    expect(tabs).to_have_count(2)
    drag(page, spot(page.get_by_role("separator", name="Resize")), (800, 300))

    page.reload()
    expect(card(page, "Tabbed")).to_be_visible()
    assert 290 < tab(page, "Board").bounding_box()["y"] < 320
    drag(page, spot(tab(page, "Board")), spot(tabs.first, 0.9))
    expect(tabs).to_have_count(1)
    tab(page, "Settings").press("Delete")
    expect(tabs.get_by_role("tab")).to_have_text(["Inbox", "Board"])

    page.evaluate("""localStorage.setItem("iwf.layout", '{"outer":{"parts":[1]}}')""")
    page.reload()
    expect(card(page, "Tabbed")).to_be_visible()
    assert "already known" not in iwf.log


def test_every_screen_has_an_address_that_back_returns_to(iwf, repo, visit):
    task = iwf.reviewed(repo, "echo crumb > a", prompt="Addressed")
    page = visit(iwf, f"?workspace={task.workspace}")
    card(page, "Addressed").click()
    tab(page, "Diff").click()
    button(page, "Overview").click()
    expect(page.get_by_role("heading", name="Time to merge")).to_be_visible()
    page.go_back()
    expect(page.locator(".added-line")).to_contain_text("crumb")
    page.go_back()
    expect(page.get_by_role("log")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Task title")).to_have_count(0)
    page.goto(f"{iwf.server.url}/?task=nope&screen=nope&view=nope&dialog=nope")
    expect(page.get_by_text("There is no task nope")).to_be_visible()


def test_the_diff_is_live_beside_the_console_and_a_kept_task_stays(iwf, repo, visit):
    first = iwf.wait(iwf.add(repo, "First", runtime="demo"), "idle")
    iwf.reviewed(repo, "echo other words", prompt="Second")
    page = visit(iwf, f"?task={first.id}")
    message = page.get_by_label("Message", exact=True)
    message.fill("Add sesame")
    message.press("Enter")
    changes = page.get_by_role("region", name="Changes")
    expect(changes.locator(".added-line", has_text="Add sesame")).to_be_in_viewport()
    expect(page.get_by_role("log")).to_be_in_viewport()
    button(page, "Diff beside the console").click()
    expect(changes).to_be_hidden()

    button(page, "Keep this tab open").click()
    card(page, "Second").click()
    expect(page.get_by_role("log")).to_contain_text("other words")
    page.reload()
    tab(page, "First").click()
    expect(page.get_by_role("log")).to_contain_text("Add sesame")
    assert first.id in page.url
    expect(changes).to_be_hidden()


def test_the_palette_finds_tasks_transcript_text_and_actions(own_iwf, repo, visit):
    iwf = own_iwf
    planned = iwf.add(repo, "Polish the <b>oven</b>", start=False, command="true")
    iwf.reviewed(repo, "echo sour$((1+1))dough", prompt="Talker")
    page = visit(iwf)
    expect(card(page, "Talker")).to_be_visible()

    def run(text):
        page.keyboard.press("Control+k")
        page.get_by_role("combobox", name="Find an action").fill(text)
        page.keyboard.press("Enter")

    run("sour2dough")
    expect(page.get_by_role("log")).to_contain_text("sour2dough")
    run("oven polish")
    expect(page.get_by_label("Task title")).to_have_value(planned.title)
    run("start")
    iwf.wait(planned, "awaiting_review")
    run("shortcuts")
    expect(page.get_by_role("dialog")).to_contain_text("Reply to the agent")


def test_a_screen_opens_even_before_the_page_has_said_that_it_is_ready(iwf, repo, visit):
    task = iwf.reviewed(repo, "echo crumb > a")
    page = visit(iwf, f"?task={task.id}")
    page.add_init_script(NEVER_READY)
    page.reload()
    expect(page.locator(".added-line")).to_have_text("crumb")
    page.wait_for_function("window.withheld")
