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


def test_letting_unreviewed_work_onto_the_server(hub, far, repo, visit):
    hub.client.agent.add("keeper", command=":", env={"MY_TOKEN": "hunter2"})
    below = hub.reviewed(repo, "echo 1 > work", runner="far")
    first, second = (hub.add(repo, agent="keeper", after=[below.id], on="ready") for _ in range(2))
    page = visit(hub, f"?task={first.id}")
    page.get_by_role("button", name="Move", exact=True).click()
    expect(dialog := page.get_by_role("dialog")).to_contain_text("work that was done on far")
    dialog.get_by_label("Go on at").select_option("local")
    dialog.get_by_role("button", name="Move").click()
    assert hub.wait(first, "awaiting_review").runs_on is None
    visit(hub, "?screen=runners").get_by_label("Trusted").click()
    assert hub.wait(second, "awaiting_review").runs_on is None
