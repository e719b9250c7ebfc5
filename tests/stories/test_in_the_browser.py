from playwright.sync_api import expect


def test_the_main_job(claude_iwf, visit, story):
    iwf = claude_iwf
    page = visit(iwf)
    panel = page.get_by_role("complementary", name="Task")

    def button(name, within=page):
        return within.get_by_role("button", name=name, exact=True)

    def open_task(title):
        page.locator(".task", has=page.get_by_text(title, exact=True)).click()
        expect(page.get_by_label("Task title")).to_have_value(title)

    def add(prompt, *after):
        button("New task").click()
        page.get_by_label("Prompt").fill(prompt)
        if after:
            page.get_by_text("Start after").click()
        for title in after:
            page.get_by_role("checkbox", name=title).check()
        button("Add task" if after else "Start task").click()
        expect(page.get_by_label("Task title")).to_have_value(prompt.splitlines()[0])

    page.get_by_label("Repository path").fill(str(story.clone.path))
    button("Add repository").click()
    add(story.asks)
    add(story.runs)
    add(story.joins, "Write the first file", "Run a command")

    open_task("Write the first file")
    button("Blue").click()
    expect(panel).to_contain_text("Idle")
    open_task("Run a command")
    button("Allow").click()
    expect(page.get_by_role("log")).to_contain_text("chunk3 ")
    iwf.kill()
    expect(page.get_by_text("The connection to iwf is lost")).to_be_visible()
    iwf.start()
    expect(page.get_by_role("log")).to_contain_text(" ".join(f"chunk{n}" for n in range(60)))

    for title, name, line in [
        ("Run a command", "second.txt", "two"),
        ("Write the first file", "first.txt", "one"),
    ]:
        assert iwf.task.list()[2].state == "todo"
        open_task(title)
        button("Finish").click()
        expect(panel.locator(".state").first).to_have_text("In review")
        expect(page.locator(".file", has_text=name).locator(".added-line")).to_have_text(line)
        button("Merge into main").click()
        expect(panel.locator(".state").first).to_have_text("Merged")
        button("Close the task").click()

    open_task("Join them")
    expect(panel).to_contain_text("Idle")
    story.check(iwf, *(task.id for task in iwf.task.list()))
