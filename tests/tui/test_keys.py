import pytest
from ptyprocess import PtyProcess
from textual.events import Paste

from iwf.api.events import Answered
from tests.support.teams import handoff, rest, run, team
from tests.support.tui import terminal

pytestmark = pytest.mark.anyio
HOSTILE = "[@click=app.quit]x[/] [/bold] \x1b]0;owned\x07\x1b[2J$y"


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def test_a_task_from_its_prompt_to_its_merge(iwf, repo):
    name = iwf.client.workspace.add(repo.path, runtime="demo").name
    async with terminal(iwf, name) as tui:
        await tui.see("Nothing needs you.")
        await tui.press("c")
        await tui.see("New task in")
        tui.app.post_message(Paste("Menu\r\nPlease ask me"))
        await tui.see("Menu↵Please ask me")
        await tui.press("enter")
        await tui.see("● question", "brief or detailed?", "● Glob")
        await tui.do("enter", "Detailed", "down", "down", "enter")
        await tui.see("● reply", "── completed")
        await tui.do("v", "+- Style: Detailed", "escape")
        assert "menu.md" not in repo.git("ls-files")
        await tui.do("v", "y merges into main", "y")
        await tui.press("2")
        await tui.see("● merged")
    assert "Style: Detailed" in repo.read("menu.md")
    assert iwf.task.show(iwf.task.list(workspace=name)[0].id).prompt == "Menu\nPlease ask me"


async def test_a_merge_is_of_the_diff_that_was_read(iwf, repo):
    task = iwf.reviewed(repo, "(echo seen; seq 99) > new.txt")
    async with terminal(iwf, task.workspace) as tui:
        await tui.see("● review")
        await tui.press("v")
        await tui.see("+seen", "y merges")
        await tui.press(*["pagedown"] * 9)
        await tui.see("+99", "y merges")
        type(repo)(task.worktree).write({"new.txt": "unseen\n"})
        await tui.press("y")
        await tui.see("have changed since")
    assert "new.txt" not in repo.git("ls-files")


async def test_starting_aborting_and_following_a_log_through_a_restart(own_iwf, repo):
    go = repo.path.parent / "go"
    lines = f"seq 5000; until [ -e '{go}' ]; do sleep 0.1; done; echo afterwards; sleep 300"
    task = own_iwf.add(repo, "Count", command=lines, start=False)
    async with terminal(own_iwf) as tui:
        await tui.press("right")
        await tui.see("● to do", "s run")
        await tui.press("s")
        await tui.see("● running", "5000")
        await tui.press("l", "pageup")
        await tui.until(lambda: "5000" not in tui.screen and "● running" not in tui.screen)
        await tui.press("end", "l")
        own_iwf.kill()
        go.touch()
        await tui.see("connection to the iwf server was lost")
        own_iwf.start()
        await tui.see("5000", "afterwards")
        await tui.do("x", "stops its turn", "y")
    assert own_iwf.task.show(task.id).state not in ("running", "starting")


async def test_permissions_of_the_real_claude_code(claude_iwf, repo):
    task = claude_iwf.add(repo, "Touch\n@run python3 -c 'print(1)'\n@run python3 -c 'print(2)'")
    async with terminal(claude_iwf) as tui:
        await tui.see("● permission", "y approve", "n refuse")
        await tui.do("y", "print(1)", "y")
        await tui.see("● permission", "print(2)", "y approve")
        await tui.until(lambda: "print(2)" in tui.screen.splitlines()[1])
        await tui.do("n", "print(2)", *"not now", "enter")
        await tui.see("● reply")
        await tui.press("enter")
        await tui.see("Esc c")
        tui.app.post_message(Paste("x\n" * 30 + "@stream 12 0.01"))
        await tui.see("@stream 12")
        await tui.press("enter")
        await tui.see("chunk11")
    assert [event.text for event in claude_iwf.events(task, Answered)] == ["allow", "deny: not now"]


async def test_the_keys_of_a_team(iwf, repo):
    steps = {"unresolvedIssues": ["You must create the DNS record for shop"]}
    name = team(iwf, repo, count=5, tester=handoff("deployer", status=steps))
    iwf.client.workspace.add(repo.path, runtime="demo")
    spec = run(iwf, repo)

    def shown():
        return iwf.client.team.show(workspace=name)

    async with terminal(iwf, name) as tui:
        await tui.press("3")
        await tui.see("A-1", "planner › builder › reviewer", "d deploy", "p running")
        await tui.press("p")
        await tui.see("p paused")
        await tui.press("a")
        await tui.see("a auto-continue: on")
        await tui.do("D", "deploy unasked?", "down", "enter")
        await tui.see("D deploy: safe")
        assert (shown().paused, shown().auto_continue, shown().auto_deploy) == (True, True, "safe")
        await tui.press("a", "D", "r")
        await tui.see("auto-continue: off", "deploy: ask")
        await tui.do("d", "Deploy A-1", "escape")
        assert iwf.client.spec.show(spec.key).needs == "deploy"
        await tui.do("d", "Deploy A-1", "y")
        await tui.press("4")
        await tui.see("deployer", "next: A-1")
        await tui.press("p")
        await tui.see("p running")
        assert rest(iwf, spec).turns[-1].role == "deployer"

        await tui.press("5")
        await tui.see("● critical", "DNS record")
        iwf.client.ops.resolve(workspace=name)
        await tui.see("awaits approval", "o approve ops")
        await tui.press("o")
        await tui.see("y approves")
        iwf.client.ops.add("You must set the secret KEY", workspace=name)
        iwf.client.ops.resolve(workspace=name)
        await tui.press("y")
        await tui.see("Other steps await approval")
        await tui.press("escape")
        await tui.until(lambda: tui.screen.count("awaits approval") == 2)
        await tui.do("o", "• You must create the DNS record", "y")
        assert shown().ops_awaiting == []
        await tui.do("f", "marks it done", "y")
        await tui.see("Ops (1)")


def test_in_a_real_terminal_an_agents_text_drives_nothing(iwf, repo):
    repo.commit({"hostile": f"{HOSTILE}\nthe end\n"})
    task = iwf.wait(iwf.add(repo, "[/b] [red]title", command="cat hostile; exit 1"), "failed")
    command = [iwf.python, "-P", "-m", "iwf", "tui", "--workspace", task.workspace]
    process = PtyProcess.spawn(command, env=iwf.env | {"TERM": "xterm"}, dimensions=(24, 80))
    try:
        drawn = b""
        while b"the end" not in drawn or b"[red]title" not in drawn:
            drawn += process.read()
        process.write(b"q")
        with pytest.raises(EOFError):
            while True:
                drawn += process.read()
        assert process.wait() == 0
    finally:
        process.close()
    assert b"[@click=app.quit]x[/] [/bold]" in drawn
    assert b"\x1b]0;owned" not in drawn


def test_without_a_terminal_it_says_how_to_get_one(iwf):
    assert "ssh -t" in iwf.run("tui", check=False).stderr


async def test_a_deploy_that_broke_off_is_not_resumed_by_one_key(iwf, repo, tmp_path):
    log = tmp_path / "deploys"
    name = team(iwf, repo, 5, planner=handoff("deployer"), deployer=f"echo >> {log}; exit 1")
    spec = rest(iwf, iwf.client.spec.approve(run(iwf, repo).key))
    async with terminal(iwf, name) as tui:
        await tui.press("3")
        await tui.see("s run")
        await tui.do("s", "half done", "escape")
        assert iwf.client.spec.show(spec.key).needs == "resume" and log.read_text() == "\n"
        await tui.do("s", "half done", "y")
    assert rest(iwf, spec).needs == "resume" and log.read_text() == "\n\n"
