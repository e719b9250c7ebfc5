"""The ways into workflows, planning and the merge queue that features add to the page."""

import re

from playwright.sync_api import expect

from tests.support.instance import eventually

FILE = b"""\xef\xbb\xbfname: Imported\r
agents: [{name: Echo, provider: custom, command: echo hello}]\r
steps: [{id: one, name: One, agent: Echo, prompt: Go}]\r
"""


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def test_a_file_is_previewed_imported_and_given_triggers(own_iwf, repo, visit):
    own_iwf.client.workspace.add(repo.path)
    page = visit(own_iwf, "?screen=workflows")
    dialog = page.get_by_role("dialog")
    press(page, "Import")
    file = {"name": "flow.yaml", "mimeType": "text/yaml", "buffer": FILE}
    page.get_by_label("A YAML or JSON file").set_input_files(file)
    expect(dialog).to_contain_text("echo hello")
    assert not own_iwf.client.agent.list()
    dialog.locator(".button.primary").click()
    press(page, "Triggers")
    page.get_by_label("Cron line").fill("0 9 1 1 *")
    press(dialog, "Save the schedule")
    expect(dialog).to_contain_text("Next run")
    press(dialog, "Create a webhook")
    path = re.search(r"/api/hooks/\S+", dialog.locator("pre").inner_text())[0]
    assert own_iwf.http("POST", path, signed_in=False, json={}).is_success
    (run,) = own_iwf.client.run.list()
    assert own_iwf.client.run.wait(run.id).steps[0].output.strip() == "hello"


def test_chosen_tasks_are_merged_together_and_saved_as_a_workflow(own_iwf, repo, visit):
    first = own_iwf.reviewed(repo, "echo a > a", title="First")
    second = own_iwf.reviewed(repo, "echo b > b", title="Second", after=[first.id], on="ready")
    page = visit(own_iwf, f"?workspace={first.workspace}&screen=board")
    dialog, selection = page.get_by_role("dialog"), page.get_by_role("region", name="Selection")

    def choose_both():
        for title in ("First", "Second"):
            page.locator(".node", has=page.get_by_text(title, exact=True)).click(
                modifiers=["Shift"]
            )

    choose_both()
    press(selection, "Merge 2")
    press(dialog, "Merge 2")
    own_iwf.wait(second, "merged")
    assert (repo.read("a"), repo.read("b")) == ("a\n", "b\n")
    page.reload()
    choose_both()
    press(selection, "Save as workflow")
    dialog.get_by_label("Name").fill("Both")
    press(dialog, "Save")
    eventually(lambda: "Both" in [entry.name for entry in own_iwf.client.workflow.list()])


def test_the_form_takes_a_check_and_a_branch(iwf, repo, visit):
    repo.git("switch", "-qc", "mine")
    repo.commit({"mine.txt": "mine\n"})
    repo.git("switch", "-q", "main")
    workspace = iwf.client.workspace.add(repo.path, runtime="demo").name
    page = visit(iwf, f"?workspace={workspace}&dialog=task")
    page.get_by_label("Prompt").fill("Go on")
    page.get_by_text("More options").click()
    page.get_by_label("Check", exact=True).fill("test -e mine.txt")
    page.get_by_label("Go on from a branch").select_option("mine")
    press(page, "Start task")
    (task,) = eventually(lambda: iwf.task.list(workspace=workspace))
    assert [check.passed for check in iwf.task.finish(iwf.wait(task, "idle").id).checks] == [True]


def test_a_goal_goes_to_a_planner(claude_iwf, repo, visit):
    workspace = claude_iwf.client.workspace.add(repo.path).name
    page = visit(claude_iwf, f"?workspace={workspace}&screen=board")
    press(page, "Plan this")
    page.get_by_label("Goal").fill("Ship it\n@say Nothing to split")
    press(page.get_by_role("dialog"), "Plan")
    (task,) = eventually(claude_iwf.task.list)
    assert task.plans and "Ship it" in claude_iwf.task.show(task.id).prompt
