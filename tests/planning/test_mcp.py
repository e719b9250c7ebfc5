"""`iwf mcp`, through the official client and inside a real agent."""

import asyncio
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from mcp import Client, StdioServerParameters
from playwright.sync_api import expect

from iwf.access.keys import AGENT_TOKEN, Keys
from iwf.api import events
from tests.support.instance import eventually

PLAN = [
    {"key": "ui", "title": "Draw the cart", "prompt": "Draw it", "after": ["api", "db"]},
    {"key": "api", "title": "Serve the cart", "prompt": "Serve it", "after": ["db"]},
    {"key": "db", "title": "Store the cart", "prompt": "Store it"},
]


def converse(iwf, *calls, **env):
    """The names of the tools on offer, and the result of each call."""
    command = ["-P", "-m", "iwf", "mcp"]
    server = StdioServerParameters(
        command=iwf.python, args=command, env=iwf.env | env, cwd=iwf.folder
    )

    async def talk():
        async with Client(server) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            return names, *[await client.call_tool(*call) for call in calls]

    # On a thread of its own, since the browser's driver has a loop on this one.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, talk()).result()


def test_the_official_client_plans_a_graph_that_the_page_accepts(own_iwf, repo, visit):
    iwf, place = own_iwf, {"workspace": str(repo.path)}
    iwf.client.workspace.add(repo.path, runtime="demo")
    cycle = [PLAN[0], PLAN[1], PLAN[2] | {"after": ["ui"]}]
    names, refused, planned = converse(
        iwf, ("plan_propose", {"tasks": cycle} | place), ("plan_propose", {"tasks": PLAN} | place)
    )
    assert {"task_add", "task_merge", "workflow_run", "run_approve"} <= names
    assert refused.is_error and "wait for each other" in refused.content[0].text
    ui, api, db = json.loads(planned.content[0].text)
    assert list(ui["after"]) == [api["id"], db["id"]]
    assert [task.state for task in iwf.task.list()] == ["draft"] * 3

    page = visit(iwf)
    expect(page.locator(".node", has_text="Draw the cart")).to_contain_text("Draft")
    page.get_by_role("button", name="Review 3 drafts").click()
    page.get_by_role("button", name="Accept and start").click()
    expect(page.locator(".node", has_text="Draw the cart")).to_contain_text("To do")
    assert iwf.task.wait(db["id"], until=["idle"], timeout=60).turns == 1
    assert iwf.task.show(api["id"]).state == "todo"


def test_an_agent_gets_only_its_own_task_and_drafts(iwf, repo):
    own, other = (iwf.add(repo, prompt, start=False, command="true") for prompt in ("Own", "Other"))
    credential = {AGENT_TOKEN: Keys(iwf.home).agent_token(own.id)}
    names, shown, nosy, merged = converse(
        iwf,
        ("task_show", {}),
        ("task_show", {"id": other.id}),
        ("task_merge", {"id": own.id}),
        IWF_TASK=own.id,
        **credential,
    )
    assert {"task_show", "task_ask", "plan_propose"} <= names
    assert not names & {"task_merge", "run_approve", "plan_accept", "workflow_run", "task_answer"}
    assert json.loads(shown.content[0].text)["prompt"] == "Own"
    assert nosy.is_error and merged.is_error
    for words in (
        ["plan", "accept"],
        ["run", "approve", "r1"],
        ["config", "set", "--max-agents=1"],
    ):
        assert "An agent may not" in iwf.run(*words, env=credential, check=False).stderr


def test_a_real_planner_asks_the_user_and_proposes_drafts(claude_iwf, repo, visit):
    iwf = claude_iwf
    question = {"text": "Guests too?", "option": ["Yes", "No"], "wait": 120}
    goal = (
        f"Add a cart\n@tool mcp__iwf__task_ask {json.dumps(question)}\n"
        f"@tool mcp__iwf__plan_propose {json.dumps({'tasks': PLAN})}"
    )
    planner = iwf.wait(iwf.client.plan.start(goal, workspace=repo.path), "waiting", "idle")
    assert (planner.question.text, planner.question.options) == ("Guests too?", ["Yes", "No"])
    iwf.task.answer(planner.id, "No")
    iwf.wait(planner, "idle")
    assert '"answer":"No"' in iwf.events(planner, events.ToolResult)[0].text
    drafts = iwf.task.list(state=["draft"])
    assert [draft.proposed_by for draft in drafts] == [planner.id] * 3
    header = visit(iwf, f"?task={planner.id}").locator(".task-header")
    expect(header.get_by_role("button", name="Review 3 drafts")).to_be_visible()
    assert {task.state for task in iwf.client.plan.accept(workspace=repo.path)} == {"todo"}
    assert iwf.task.show(planner.id).state == "discarded"


@pytest.fixture
def relay(own_iwf):
    command = [own_iwf.python, "-P", "-m", "iwf", "mcp"]
    piped = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, env=own_iwf.env, cwd=own_iwf.folder, **piped) as process:
        yield process


def send(relay, number, tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
    print(json.dumps(message, ensure_ascii=False), file=relay.stdin, flush=True)


def receive(relay):
    reply = json.loads(relay.stdout.readline())
    return reply["id"], json.loads(reply["result"]["content"][0]["text"])


def test_a_resting_relay_is_a_shell_that_wakes_with_any_text(own_iwf, repo, relay):
    own_iwf.client.workspace.add(repo.path, runtime="demo")
    process = psutil.Process(relay.pid)
    eventually(lambda: process.cmdline()[0] == "sh")
    own_iwf.restart()
    prompt = "END\n$(touch ran) `touch ran` $HOME \\n \\\\ ‘é’ 🎉 " * 4000 + "."
    send(relay, 1, "task_add", prompt=prompt, workspace=os.path.relpath(repo.path, own_iwf.folder))
    assert own_iwf.task.show(receive(relay)[1]["id"]).prompt == prompt
    assert not (own_iwf.folder / "ran").exists()


def test_a_wait_holds_up_no_other_call(own_iwf, repo, relay):
    task = own_iwf.add(repo, "Wait", start=False, command="true")
    print("not JSON\n", file=relay.stdin)
    send(relay, 1, "task_wait", id=task.id, until=["awaiting_review"])
    send(relay, 2, "task_show", id=task.id)
    assert receive(relay)[0] == 2
    own_iwf.task.start(task.id)
    assert receive(relay)[1]["state"] == "awaiting_review"


def test_at_the_end_of_its_input_it_answers_and_leaves(own_iwf, repo, relay):
    task = own_iwf.add(repo, "Wait", start=False, command="true")
    send(relay, 1, "task_wait", id=task.id, until=["merged"])
    send(relay, 2, "task_show", id=task.id)
    relay.stdin.close()
    assert receive(relay)[0] == 2
    assert relay.wait() == 0
