import signal

from playwright.sync_api import expect

from tests.support.instance import eventually


def test_adding_placing_moving_and_revoking(own_hub, new_runner, repo, visit):
    iwf = own_hub
    iwf.client.workspace.add(repo.path, runtime="demo")
    page = visit(iwf, "?screen=runners")
    page.get_by_role("button", name="Add runner").click()
    page.get_by_label("Name").fill("far")
    page.get_by_role("button", name="Add", exact=True).click()
    dialog = page.get_by_role("dialog", name="Start far")
    token = dialog.get_by_role("textbox").input_value().split()[0].partition("=")[2]
    far = new_runner(iwf, "far", "--label=gpu", token=token).start()
    expect(dialog.get_by_role("status")).to_have_text("Online")
    dialog.get_by_role("button", name="Done").click()

    page.get_by_role("button", name="New task").first.click()
    form = page.get_by_role("dialog", name="New task")
    form.get_by_role("textbox").first.fill("Please ask")
    form.get_by_text("More options").click()
    form.get_by_label("Runs on").select_option("gpu")
    form.get_by_role("button", name="Start task").click()
    (task,) = eventually(iwf.task.list)
    assert iwf.wait(task, "waiting").runs_on == "far"

    far.process.send_signal(signal.SIGSTOP)
    page.get_by_role("button", name="Go on elsewhere").click()
    page.get_by_role("dialog").get_by_role("button", name="Move").click()
    expect(page.get_by_text("Moved from far to the server.")).to_be_visible()
    assert iwf.wait(task, "waiting").runs_on is None

    page = visit(iwf, "?screen=runners")
    expect(card := page.get_by_role("region", name="far")).to_contain_text("Unreachable")
    card.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("Every task runs on this computer")).to_be_visible()
