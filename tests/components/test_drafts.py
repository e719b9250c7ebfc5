import pytest
from playwright.sync_api import expect

from iwf.api.events import Message
from tests.support.gestures import button, drop_files
from tests.support.instance import eventually
from tests.support.repo import Repo


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / "notes.txt", tmp_path / "plan.md"]
    for path in paths:
        path.write_text(f"In {path.name}")
    return paths


def test_dropped_files_and_the_text_outlast_a_reload_and_are_sent_once(iwf, repo, visit, files):
    task = iwf.wait(iwf.add(repo, runtime="demo"), "idle")
    page = visit(iwf, f"?task={task.id}")
    page.get_by_label("Message", exact=True).fill("Read these")
    drop_files(page, page.get_by_label("Conversation"), *files)
    expect(button(page, "Remove notes.txt")).to_be_enabled()
    expect(button(page, "Remove plan.md")).to_be_enabled()
    page.reload()
    button(page, "Remove plan.md").click()
    button(page, "Send").click()
    sent = eventually(lambda: iwf.events(task, Message)[1:])
    assert [message.attachments for message in sent] == [["notes.txt"]]
    expect(page.locator(".file-chip")).to_have_count(0)
    page.reload()
    expect(page.get_by_label("Message", exact=True)).to_have_value("")
    expect(page.locator(".file-chip")).to_have_count(0)


def test_a_new_task_keeps_its_files_and_says_when_one_has_expired(iwf, repo, visit, files):
    workspace = iwf.client.workspace.add(repo.path, runtime="demo")
    page = visit(iwf, f"?workspace={workspace.name}&dialog=task")
    page.get_by_label("Prompt").fill("Follow the plan")
    drop_files(page, page.get_by_label("Prompt"), files[1])
    expect(button(page, "Remove plan.md")).to_be_enabled()
    page.reload()
    expect(page.locator(".file-chip")).to_have_text("plan.md")
    page.clock.set_fixed_time("2100-01-01")
    page.get_by_label("Prompt").fill("Follow this plan")
    expect(page.locator(".file-chip")).to_contain_text("expired")
    button(page, "Add for later").click()
    (task,) = eventually(lambda: iwf.task.list(workspace=workspace.name))
    assert task.attachments == ["plan.md"]


def test_the_inbox_and_the_console_share_a_draft(own_iwf, repo, visit):
    task = own_iwf.wait(own_iwf.add(repo, runtime="demo"), "idle")
    device = {"viewport": {"width": 1300, "height": 800}}
    page = visit(own_iwf, f"?screen=inbox&task={task.id}", device=device)
    message = page.get_by_label("Message", exact=True)
    message.fill("Add sesame")
    expect(page.get_by_label("Your reply")).to_have_value("Add sesame")
    page.get_by_label("Your reply").press("Enter")
    expect(message).to_have_value("")


def test_a_prompt_completes_files_and_follows_a_change_of_workspace(own_iwf, repo, visit, tmp_path):
    other = Repo.create(tmp_path / "other", {"src/oven.py": ""})
    first, _ = (own_iwf.client.workspace.add(r.path, runtime="demo") for r in (repo, other))
    page = visit(own_iwf, f"?workspace={first.name}&dialog=task")
    prompt = page.get_by_label("Prompt")
    prompt.fill("Heat ")
    page.get_by_role("dialog").get_by_label("Workspace").select_option("other")
    expect(page.get_by_role("dialog").locator("[data-workspace=other]")).to_be_visible()
    prompt.press("End")
    prompt.press_sequentially("@ove")
    page.get_by_role("option", name="oven.py").click()
    button(page, "Add for later").click()
    (task,) = eventually(own_iwf.task.list)
    assert (task.workspace, task.title) == ("other", "Heat @src/oven.py")
