import json
import re
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from iwf.api.events import Message
from tests.support.browser import DESK, PHONE
from tests.support.gestures import button
from tests.support.instance import Instance, eventually

HTML = "<img src=x onerror=alert(1)>"
PROSE = f"""## Plan
Some **bold** text, {HTML} and <script>alert(1)</script>.

![chart](http://elsewhere.invalid/leak.png) ![own](favicon.ico)
[bad](javascript:alert(1)) [good](https://elsewhere.invalid/docs)

| a | b |
|---|---|
| 1 | 2 |

```python
def total(): return "<b>"
```
"""


def says(*blocks, parent=None):
    return {"type": "assistant", "message": {"content": blocks}, "parent_tool_use_id": parent}


def tool(name, given, result=None, parent=None):
    call = {"type": "tool_use", "id": name, "name": name, "input": given}
    done = {"type": "tool_result", "tool_use_id": name, "content": result}
    reply = {"type": "user", "message": {"content": [done]}, "parent_tool_use_id": parent}
    return [says(call, parent=parent), *([reply] if result else [])]


@pytest.fixture(scope="module")
def replaying(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    script = Path(__file__).with_name("replay_agent.py")
    (folder / "claude").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}"\n')
    (folder / "claude").chmod(0o755)
    instance = Instance(folder, IWF_CLAUDE_BIN=str(folder / "claude")).start()
    yield instance
    instance.close()
    assert "Traceback" not in instance.log, instance.log


@pytest.fixture
def replay(replaying, repo, visit, tmp_path):
    def open_console(*lines, device=DESK):
        (tmp_path / "lines").write_text("\n".join(map(json.dumps, [*lines, {"type": "result"}])))
        task = replaying.wait(replaying.add(repo, f"Replay {tmp_path}/lines"), "idle")
        return visit(replaying, f"?task={task.id}", device=device)

    return open_console


def test_markdown_is_drawn_but_html_stays_text_and_images_load_nothing(replay):
    page = replay(says({"type": "text", "text": PROSE}))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.reload()
    log = page.get_by_role("log")
    expect(log.get_by_role("heading", name="Plan")).to_be_visible()
    expect(log.get_by_role("cell", name="2")).to_be_visible()
    expect(log.locator("pre .k").first).to_have_text("def")
    expect(log.locator("pre")).to_have_text('def total(): return "<b>"')
    expect(log).to_contain_text(f"{HTML} and <script>alert(1)</script>.")
    expect(log.get_by_role("link")).to_have_text(["Image: chart", "good"])
    assert log.locator("img, script, b").count() == 0
    assert not [url for url in asked if "leak.png" in url or "favicon.ico" in url]


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["desk", "phone"])
def test_tools_thinking_sub_agents_and_the_to_do_list(replay, device):
    todos = [{"content": "Read", "status": "completed"}, {"content": HTML, "status": "in_progress"}]
    page = replay(
        says({"type": "thinking", "thinking": "Hmm. " * 50 + "A late thought"}),
        *tool("Bash", {"command": "make"}, "\x1b[31mred\x1b[0m plain " + "x" * 30_000 + " The end"),
        *tool("Edit", {"file_path": "a.py", "old_string": "n = 1", "new_string": "n = 2"}, "Done"),
        *tool("Agent", {"description": "Look around"}),
        *tool("Grep", {"pattern": "needle"}, "Deep inside", parent="Agent"),
        *tool("TodoWrite", {"todos": todos}, "Noted"),
        device=device,
    )
    log = page.get_by_role("log")
    expect(log.locator(".edit .changed")).to_have_text(["1", "2"])
    expect(log).not_to_contain_text(re.compile("late thought|plain|needle"))
    log.get_by_role("button", name="Thinking").click()
    expect(log).to_contain_text("A late thought")
    log.get_by_role("button", name="Bash make").click()
    expect(log.get_by_text("red", exact=True)).to_have_attribute("style", re.compile("--red"))
    log.get_by_role("button", name="more characters").click()
    expect(log).to_contain_text("The end")
    page.locator("summary", has_text="1 of 2").click()
    expect(page.get_by_role("listitem").last).to_have_text(HTML)

    button(page, "Search the transcript (/)").click()
    page.keyboard.type("deep INSIDE")
    expect(log.locator(".sub-agent").get_by_text("Deep inside")).to_be_in_viewport()
    button(page, "Close the search").click()
    button(page, "Raw log").click()
    expect(page.locator(".raw")).to_contain_text('"parent_tool_use_id": "Agent"')


def test_a_hundred_thousand_events_on_a_phone(iwf, repo, visit):
    task = iwf.reviewed(repo, "seq 100000")
    page = visit(iwf, f"?task={task.id}", device=PHONE)
    rows = page.locator(".event")
    expect(page.get_by_role("log").get_by_text("100000", exact=True)).to_be_in_viewport()
    for _ in range(6):
        first = int(rows.first.text_content())
        button(page, "Show earlier events").tap()
        expect(page.get_by_text(str(first - 400), exact=True)).to_be_attached()
        expect(page.get_by_text(str(first), exact=True)).to_be_in_viewport()
    numbers = [int(text) for text in rows.all_text_contents()]
    assert len(numbers) <= 1500 and numbers == list(range(numbers[0], numbers[-1] + 1))
    button(page, "Show later events").tap()
    expect(page.get_by_text(str(numbers[-1] + 1), exact=True)).to_be_attached()
    button(page, "Jump to the end").tap()
    expect(page.get_by_role("log").get_by_text("100000", exact=True)).to_be_in_viewport()
    page.goto(f"{page.url}&event=42")
    expect(page.locator(".found")).to_have_text("42")
    expect(page.locator(".found")).to_be_in_viewport()


def test_search_by_keyboard_reaches_the_whole_history(iwf, repo, visit):
    task = iwf.reviewed(repo, "echo 'needle (one)'; seq 5000; echo 'needle (two)'; seq 5000")
    page = visit(iwf, f"?task={task.id}")
    expect(page.get_by_label("Message")).to_be_visible()
    page.keyboard.press("/")
    expect(page.get_by_label("Search the transcript", exact=True)).to_be_focused()
    page.keyboard.type("needle (")
    expect(page.get_by_text("needle (two)")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.get_by_text("needle (one)")).to_be_in_viewport()
    expect(page.get_by_text("2 of 2")).to_be_visible()


def test_it_follows_the_end_until_the_reader_scrolls(iwf, repo, visit, tmp_path):
    gate = f"until test -e {tmp_path}/$n; do sleep 0.05; done"
    task = iwf.add(repo, command=f"for n in a b c; do {gate}; seq -f $n%g 100; done")
    page = visit(iwf, f"?task={task.id}")
    log = page.get_by_role("log")
    expect(page.get_by_text("Working…")).to_be_visible()
    (tmp_path / "a").touch()
    expect(log.get_by_text("a100", exact=True)).to_be_in_viewport()
    log.get_by_text("a100", exact=True).hover()
    page.mouse.wheel(0, -300)
    expect(button(page, "Jump to the end")).to_be_visible()
    (tmp_path / "b").touch()
    expect(log.get_by_text("b100", exact=True)).to_be_attached()
    expect(log.get_by_text("a70", exact=True)).to_be_in_viewport()
    button(page, "Jump to the end").click()
    (tmp_path / "c").touch()
    expect(log.get_by_text("c100", exact=True)).to_be_in_viewport()


def test_twenty_lines_on_a_phone_with_its_keyboard_up(iwf, repo, visit):
    task = iwf.reviewed(repo, "seq 300; date > made")
    page = visit(iwf, f"?task={task.id}", device=PHONE)
    page.get_by_label("Message").tap()
    page.set_viewport_size({"width": 390, "height": 480})
    text = "\n".join(f"line {n}" for n in range(20))
    page.keyboard.type(text)
    page.get_by_role("tab", name="Diff").tap()
    expect(page.locator(".added-line")).to_be_visible()
    page.get_by_role("tab", name="Console").tap()
    expect(page.get_by_label("Message")).to_have_value(text)
    expect(button(page, "Send")).to_be_in_viewport(ratio=1)
    conversation = page.get_by_label("Conversation")
    assert conversation.bounding_box()["height"] >= 100
    conversation.hover()
    page.mouse.wheel(0, -300)
    expect(page.get_by_role("log").get_by_text("300", exact=True)).not_to_be_in_viewport()
    button(page, "Send").tap()
    eventually(lambda: text in iwf.events(task, Message)[-1].text)


def test_completion_queueing_withdrawing_and_attaching(claude_iwf, repo, visit, tmp_path):
    iwf = claude_iwf
    repo.commit({"src/cart.py": ""})
    wait = f"@run until test -e {tmp_path}/go; do sleep 0.1; done"
    task = iwf.add(repo, wait, permissions="auto")
    page = visit(iwf, f"?task={task.id}")
    expect(page.get_by_role("log").get_by_role("button", name="Bash")).to_be_visible()
    box = page.get_by_label("Message", exact=True)
    box.press_sequentially("/compa")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("/compact")
    box.fill("")
    box.press_sequentially("See @cart")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["cart.py src"])
    box.press("Enter")
    expect(box).to_have_value("See @src/cart.py ")
    box.press("Alt+Enter")
    expect(page.get_by_label("Queued messages")).to_contain_text("After this turn")
    button(page, "Withdraw").click()
    expect(box).to_have_value("See @src/cart.py ")
    assert iwf.task.queue(task.id) == []

    box.fill("Steer with this")
    notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Notes"}
    page.locator(".composer input[type=file]").first.set_input_files(notes)
    button(page, "Send").click()
    expect(box).to_have_value("")
    (tmp_path / "go").touch()
    expect(page.locator(".event.message").last).to_contain_text("notes.txt")
    iwf.wait(task, "idle")
    assert [message.follow_up for message in iwf.events(task, Message)] == [False, False]


def test_a_terminal_colour_lasts_until_it_is_reset(iwf, repo, visit):
    printed = r"\033[31mone\n\033[1mtwo\n\nthree\033[0m\nfour\n\033[32m10%%\r99%%\nfive\n"
    task = iwf.reviewed(repo, f"printf '{printed}'")
    log = visit(iwf, f"?task={task.id}").get_by_role("log")
    expect(log.locator(".output [style*='--red']")).to_have_text(["one", "two", "three"])
    expect(log.locator(".output [style*='700']")).to_have_text(["two", "three"])
    expect(log.locator(".output [style*='--green']")).to_have_text(["99%", "five"])
    assert log.locator(".output").nth(2).bounding_box()["height"] > 10
