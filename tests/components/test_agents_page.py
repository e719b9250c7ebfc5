from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.guarded import printed, with_fake_claude
from tests.support.instance import eventually

PASTE = """box => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File(["pasted"], "shot.txt"));
  box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def test_an_agent_is_saved_and_given_a_quick_task_with_a_pasted_file(own_iwf, repo, visit):
    own_iwf.client.workspace.add(repo.path)
    page = visit(own_iwf, "?screen=agents")
    page.get_by_role("button", name="New agent").click()
    page.get_by_label("Name", exact=True).fill("Reader")
    page.get_by_label("Runtime").select_option("command")
    page.get_by_role("textbox", name="Command").fill("sed -n 's/^- //p' | xargs cat")
    page.get_by_role("button", name="Add a variable").click()
    page.get_by_label("Variable 1").fill("NPM_TOKEN")
    page.get_by_label("Value 1").fill("npm-5ecret")
    expect(page.get_by_test_id("exact-command")).to_contain_text("NPM_TOKEN=••••••")
    expect(page.get_by_test_id("exact-command")).to_contain_text("xargs cat")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("group", name="Reader").get_by_role("button", name="Edit").click()
    expect(page.get_by_label("Value 1")).to_have_value("••••••")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)

    page.keyboard.press("q")
    form = page.get_by_role("dialog", name="Quick task")
    form.get_by_role("combobox", name="Agent", exact=True).select_option(label="Reader")
    form.get_by_label("Prompt").fill("Read this")
    form.get_by_label("Prompt").evaluate(PASTE)
    expect(form.get_by_role("button", name="Remove shot.txt")).to_be_visible()
    expect(form.get_by_role("button", name="Start task")).to_be_enabled()
    form.get_by_label("Prompt").press("Enter")
    (task,) = eventually(own_iwf.task.list)
    assert printed(own_iwf, own_iwf.wait(task, "awaiting_review")) == ["pasted"]
    expect(form).to_have_count(0)
    page.keyboard.press("q")
    expect(form.get_by_role("combobox", name="Agent", exact=True)).to_have_value("saved:Reader")


def test_the_form_offers_what_the_runtime_can_do_and_follows_the_route(new_iwf, repo, visit):
    iwf = new_iwf(IWF_GENTLE_SHELL_BIN="/bin/false").start()
    first = iwf.add(repo, "First", start=False, runtime="demo")
    page = visit(iwf, f"?workspace={first.workspace}&dialog=task&after={first.id}&at=40,80")
    form = page.get_by_role("dialog")
    expect(form.get_by_role("checkbox", name="First")).to_be_checked()
    form.get_by_role("combobox", name="Agent", exact=True).select_option("gentle-shell")
    expect(form.get_by_role("note")).to_contain_text("does not ask")
    expect(form.get_by_label("Model")).to_be_visible()
    form.get_by_role("combobox", name="Agent", exact=True).select_option("demo")
    expect(form.get_by_label("Model")).to_have_count(0)
    expect(form.get_by_role("note")).to_have_count(0)
    form.get_by_text("Advanced options").click()
    form.get_by_label("Memory, MB").fill("512")
    form.get_by_label("Prompt").fill("Second")
    form.get_by_role("button", name="Add task").click()
    expect(form).to_have_count(0)
    second = iwf.task.list()[1]
    assert (second.after, second.max_memory) == ({first.id: "merged"}, 512)
    assert second.position == (40, 80)


def test_a_limit_is_raised_and_a_task_handed_over_on_a_phone(new_iwf, repo, tmp_path, visit):
    iwf = with_fake_claude(new_iwf, tmp_path)
    task = iwf.wait(iwf.add(repo, "! time.sleep(600)", max_minutes=0.02), "failed")
    page = visit(iwf, f"?task={task.id}", device=PHONE)
    page.get_by_role("button", name="More actions").click()
    page.get_by_role("button", name="Limits").click()
    page.get_by_label("Time a turn").fill("30")
    page.get_by_role("button", name="Save and resume").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert iwf.task.show(task.id).max_minutes == 30
    page.get_by_role("button", name="Hand over").click()
    form = page.get_by_role("dialog")
    form.get_by_role("combobox", name="Agent", exact=True).select_option("demo")
    form.get_by_role("button", name="Hand over").click()
    expect(page.get_by_role("log")).to_contain_text("Handed over from Claude Code to Demo agent")
