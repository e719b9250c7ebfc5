import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from iwf.api.events import Subagents, Text
from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.programs import agent_environment


def test_a_task_runs_under_its_profile(new_iwf, gentle_files, model_port, repo):
    iwf = new_iwf()
    iwf.env |= agent_environment("gentle-shell", iwf.folder, model_port)
    gentle_files(iwf.start())
    script = '@tool subagent_run {"agent": "explore"}\n@result\n@find budget_token[s]\\W+\\d+'
    task = iwf.wait(iwf.add(repo, script, profile="deep", permissions="auto"), "idle")
    assert (
        "".join(e.text for e in iwf.events(task, Text))
        == "pinned deep\nFound ['budget_tokens\": 15360']\n"
    )
    feed = [(a.name, a.status) for event in iwf.events(task, Subagents) for a in event.agents]
    assert feed == [("explore: Map it", status) for status in ("queued", "running", "completed")]

    with pytest.raises(Refusal, match=task.id):
        iwf.client.profile.delete("deep")
    iwf.client.agent.add("thinker", runtime="gentle-shell", profile="deep")
    iwf.client.profile.rename("deep", "deeper")
    assert iwf.client.agent.list()[0].profile == "deeper"
    assert '"deeper"' in Path(task.worktree, ".pi/gentle-ai/profile.json").read_text()
    task = iwf.task.finish(task.id)
    assert (task.profile, task.files_changed) == ("deeper", 0)

    assert "Choose from: cheap" in iwf.wait(iwf.add(repo, profile="typo"), "failed").error
    pin = {"kind": "gentle-pi.agent_model_profile_pin", "version": 1, "profile": "cheap"}
    repo.write({".git/gentle-ai/profile-pin.json": json.dumps(pin)})
    assert "pins the profile cheap" in iwf.wait(iwf.add(repo, profile="deeper"), "failed").error
    with pytest.raises(Refusal, match="no profiles"):
        iwf.add(repo, runtime="codex", profile="cheap")


def test_profiles_and_models_in_the_browser(iwf, files, visit, repo):
    iwf.client.workspace.add(repo.path)
    page = visit(iwf, "?screen=gentle")
    page.get_by_role("button", name="Duplicate").click()
    page.get_by_label("Name").fill("fast")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="fast")).to_be_visible()
    model = page.get_by_label("Model of sdd-apply")
    model.fill("acme/quick")
    model.blur()
    page.get_by_label("Effort of sdd-apply").select_option("off")
    wanted = {"model": "acme/quick", "thinking": "off", "tier": 2}
    eventually(lambda: files.stored()["profiles"]["fast"]["sdd-apply"] == wanted)

    files.profiles.write_text(files.profiles.read_text().replace("acme/quick", "their/model"))
    page.get_by_label("Effort of sdd-apply").select_option("max")
    expect(page.get_by_role("alert")).to_contain_text("Another program has changed")
    expect(model).to_have_value("their/model")

    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Import").click()
    chooser.value.set_files(download.value.path())
    page.get_by_label("Name").fill("again")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="again")).to_be_visible()

    page.get_by_role("button", name="Models", exact=True).click()
    model.fill("acme/global")
    page.keyboard.press("Enter")
    assert "acme/global" in eventually(lambda: files.models.exists() and files.models.read_text())


def test_the_task_form_offers_the_profiles(iwf, files, visit, repo):
    workspace = iwf.client.workspace.add(repo.path, runtime="gentle-shell").name
    page = visit(iwf, f"?workspace={workspace}&dialog=task")
    page.get_by_placeholder("What should the agent do?").fill("Think")
    page.get_by_text("More options").click()
    page.get_by_role("combobox", name="Profile").select_option("deep")
    page.get_by_role("button", name="Add for later").click()
    (task,) = eventually(lambda: iwf.task.list(workspace=workspace))
    assert (task.runtime, task.profile) == ("gentle-shell", "deep")
