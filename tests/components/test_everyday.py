"""Small comforts that a day of use depends on."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.gestures import button
from tests.support.instance import eventually
from tests.support.repo import Repo


def test_an_empty_board_leads_to_a_task_and_to_the_check(iwf, repo, visit):
    name = iwf.client.workspace.add(repo.path).name
    page = visit(iwf, f"?workspace={name}")
    button(page, "Write the first task").click()
    button(page.get_by_role("dialog"), "Cancel").click()
    button(page, "Set-up and checks").click()
    page.get_by_role("textbox", name="Check", exact=True).fill("make test")
    page.keyboard.press("Tab")
    eventually(lambda: any(w.check == "make test" for w in iwf.client.workspace.list()))


def test_a_failed_checks_output_keeps_its_shape_and_leaves_room(iwf, repo, visit):
    task = iwf.add(
        repo, command="echo a >> a", check="seq -f '  %g | ^^' 60; false", check_retries=1
    )
    page = visit(iwf, f"?task={iwf.wait(task, 'failed').id}")
    error = page.locator(".task-header .callout")
    expect(error.locator(".cause")).to_contain_text("The check exited with code 1")
    expect(error.locator("pre")).to_contain_text("60 | ^^")
    assert error.bounding_box()["height"] < 180
    sent = page.locator(".event.message").last
    expect(sent.locator("pre")).to_contain_text("2 | ^^")
    expect(sent).not_to_contain_text("60 | ^^")
    sent.get_by_role("button", name="Show all").click()
    expect(sent.locator("pre")).to_contain_text("60 | ^^")
    expect(sent).not_to_contain_text("```")


def test_a_decided_permission_is_one_line(claude_iwf, repo, visit):
    task = claude_iwf.add(repo, "@run python3 -V\n@run python3 -h\n@ask Which? | A | B")
    page = visit(claude_iwf, f"?task={task.id}")
    question = page.get_by_role("region", name="Question")
    expect(question.locator("code")).to_have_text("python3 -V")
    button(question, "Allow").click()
    expect(question.locator("code")).to_have_text("python3 -h")
    page.get_by_label("Answer", exact=True).fill("No need: read the docs")
    page.keyboard.press("Enter")
    button(question, "A").click()
    expect(page.locator(".decision")).to_have_text(["Allowed", "Denied No need: read the docs"])
    expect(page.locator(".event.answered")).to_have_text(["A"])
    expect(page.get_by_role("log")).not_to_contain_text("AskUserQuestion")


def test_screens_do_not_pile_up_and_the_next_task_opens_beside_the_inbox(own_iwf, repo, visit):
    own_iwf.reviewed(repo, "echo a > a")
    page = visit(own_iwf)
    for name in ("Merges", "Tickets", "Runs", "Agents", "Runners", "Settings"):
        button(page.get_by_role("navigation", name="Main"), name).click()
    tabs = page.get_by_role("tablist", name="Open screens").get_by_role("tab")
    expect(tabs).to_have_text(["Inbox", "Board", "Runs", "Agents", "Runners", "Settings"])
    page.keyboard.press("]")
    expect(tabs.and_(page.locator("[aria-selected=true]"))).to_have_text(["Inbox", "Task"])


def test_of_turns_with_the_same_files_one_is_now(iwf, repo, visit):
    task = iwf.reviewed(repo, "echo a > a")
    iwf.task.send(task.id, "Again")
    page = visit(iwf, f"?task={task.id}&view=turns")
    expect(page.get_by_role("listitem", name="Turn 2")).to_contain_text("Now")
    expect(page.get_by_role("listitem", name="Turn 1")).not_to_contain_text("Now")


def test_the_editor_opens_at_the_first_change(iwf, repo, visit):
    repo.commit({"long.txt": "".join(f"line {n}\n" for n in range(900))})
    task = iwf.reviewed(repo, "true")
    with Path(task.worktree, "long.txt").open("a") as file:
        file.write("The change\n")
    page = visit(iwf, f"?task={task.id}&view=diff")
    button(page, "Open in the editor").click()
    expect(page.locator(".cm-line", has_text="The change")).to_be_in_viewport()


@pytest.mark.parametrize("started", [False, True], ids=["edit", "limits"])
def test_an_emptied_limit_is_inherited_again(iwf, repo, visit, started):
    iwf.client.workspace.add(repo.path)
    iwf.client.workspace.limit(workspace=repo.path, max_cost=5, max_minutes=50)
    agent = iwf.client.agent.add(f"Frugal {started}", command="true", max_minutes=20).name
    task = iwf.add(repo, start=started, agent=agent, max_cost=9, max_minutes=90, max_silence=7)
    page = visit(iwf, f"?task={task.id}")
    button(page, "Limits" if started else "Edit").click()
    if not started:
        page.get_by_text("Advanced options").click()
    for label, inherited in (("Money", "5"), ("Time a turn", "20")):
        page.get_by_label(label).fill("")
        expect(page.get_by_label(label)).to_have_attribute("placeholder", inherited)
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    saved = iwf.task.show(task.id)
    # With none of its own, it follows the workspace's limit when that changes.
    assert (saved.max_cost, saved.max_minutes, saved.max_silence) == (None, 20, 7)


def test_a_task_stays_in_sight_behind_the_form_that_waits_for_it(iwf, repo, visit):
    first = iwf.reviewed(repo, "echo Baked | tee a", title="Bake")
    page = visit(iwf, f"?task={first.id}")
    expect(page.get_by_role("log")).to_contain_text("Baked")
    page.keyboard.press("c")
    form = page.get_by_role("dialog")
    form.get_by_text("Start after").click()
    form.get_by_role("checkbox", name="Bake").check()
    form.get_by_label("Prompt").fill("Ice it")
    expect(page.locator(".transcript")).to_contain_text("Baked")
    button(form, "Add task").click()
    expect(form).to_have_count(0)
    assert iwf.task.list(workspace=first.workspace)[-1].after == {first.id: "merged"}


def test_a_task_that_could_not_start_still_shows_its_prompt(iwf, repo, visit):
    task = iwf.wait(iwf.add(repo, "Bake\nwith rye", runtime="gemini"), "failed")
    expect(visit(iwf, f"?task={task.id}").get_by_role("log")).to_contain_text("with rye")


def test_the_page_comes_back_to_the_last_workspace_and_rests(own_iwf, repo, tmp_path, visit):
    for path in (repo.path, Repo.create(tmp_path / "second").path):
        own_iwf.client.workspace.add(path)
    page = visit(own_iwf, "?workspace=second")
    page.wait_for_function("localStorage['iwf.workspace'] === '\"second\"'")
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.goto(f"{own_iwf.server.url}/?screen=workspaces")
    expect(page.get_by_role("region", name="second").get_by_text("Risk and rules")).to_be_visible()
    assert sum('"arrange"' in frame for frame in sent) == 1


def test_an_ended_turn_shows_the_agents_last_words_in_the_inbox(claude_iwf, repo, visit):
    script = f"@say Looking.\n@write a.txt a\n@say {'Much was done. ' * 40}Shall I go on?"
    task = claude_iwf.wait(claude_iwf.add(repo, script), "idle")
    said = visit(claude_iwf, "?screen=inbox").locator(".said")
    expect(said).to_have_text(re.compile(r"^….{200,280}Shall I go on\?$"))
    claude_iwf.task.send(task.id, "@say All done.")
    expect(said).to_have_text("All done.")


def test_a_task_in_review_is_checked_again_from_the_page(iwf, repo, visit):
    task = iwf.reviewed(repo, "echo a > a")
    iwf.client.workspace.add(repo.path, check="test -s a")
    page = visit(iwf, f"?task={task.id}&view=diff")
    button(page, "Check again").click()
    expect(page.get_by_role("region", name="Checks")).to_contain_text("test -s a")


def test_a_round_of_reviews_goes_on_past_one_that_was_left(own_iwf, repo, visit):
    tasks = [own_iwf.reviewed(repo, f"echo > {name}", title=name) for name in "abc"]
    page = visit(own_iwf, "?screen=inbox")
    expect(page.locator(".item")).to_have_count(3)
    for name in "abca":
        page.keyboard.press("]")
        expect(page.get_by_label("Task title")).to_have_value(name)
        if name == "b":
            own_iwf.task.merge(tasks[1].id)
