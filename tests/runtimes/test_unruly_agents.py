"""Agents that print rubbish, lie about success, die, or cannot be found."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from iwf.api.events import Output, Text, TurnEnded
from iwf.errors import Refusal
from tests.support.instance import Instance
from tests.support.programs import stand_in


@pytest.fixture(scope="module")
def iwf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unruly")
    instance = Instance(folder, IWF_CLAUDE_BIN=stand_in(folder, "unruly")).start()
    yield instance
    instance.close()
    assert "Traceback" not in instance.log, instance.log


def said(iwf, task):
    return "".join(event.text for event in iwf.events(task, Text))


def starts(iwf, task):
    lines = Path(iwf.env["HOME"], "starts").read_text().splitlines()
    return [line for line in lines if line.startswith(task.id)]


def at_once(*calls):
    def attempt(call):
        try:
            return call()
        except Refusal as refusal:
            return refusal

    with ThreadPoolExecutor() as pool:
        return list(pool.map(attempt, calls))


def test_huge_and_broken_lines_stay_visible_and_the_turn_ends(iwf, repo):
    task = iwf.wait(iwf.add(repo, "noisy"), "idle")
    assert said(iwf, task) == "x" * 10**7
    odd = [event.text for event in iwf.events(task, Output) if event.stream == "stdout"]
    assert odd == ["not JSON", '{"type":"from_the_future"}', "\ufffd\ufffd odd", "[1]"]
    assert sum(event.stream == "stderr" for event in iwf.events(task, Output)) == 22_000


@pytest.mark.parametrize(
    ("prompt", "state", "words"),
    [
        ("limited", "rate_limited", "hit your limit"),
        ("logged_out", "failed", "Run claude in a terminal and log in"),
        ("silent", "failed", "exited with code 0 before its turn ended"),
    ],
)
def test_a_failure_that_exits_0_is_no_success(iwf, repo, prompt, state, words):
    task = iwf.add(repo, prompt, start=False, finish=True)
    dependant = iwf.add(repo, "next", start=False, after=[task.id], on="ready")
    task = iwf.wait(iwf.task.start(task.id), state)
    assert words in task.error and "resume" in task.verbs
    assert iwf.task.show(dependant.id).state == "todo"
    ended = iwf.events(task, TurnEnded)[0]
    tomorrow = pytest.approx(ended.at + 86_400, abs=3600)
    assert ended.resets_at == (tomorrow if prompt == "limited" else None)


@pytest.mark.parametrize("runtime", ["claude", "acp"])
def test_an_error_at_the_start_is_shown_with_its_command(iwf, repo, runtime):
    repo.commit({"cannot-start": ""})
    command = {"command": iwf.env["IWF_CLAUDE_BIN"]} if runtime == "acp" else {}
    error = iwf.wait(iwf.add(repo, runtime=runtime, **command), "failed").error
    assert "code 1" in error and "unruly" in error and "error: the config is broken" in error


def test_a_question_expires_with_its_agent(iwf, repo):
    task = iwf.wait(iwf.add(repo, "asks_and_dies"), "waiting")
    assert task.question.text == "Allow Bash: make ?"  # half an emoji does not hide the request
    Path(task.worktree, "die").touch()
    assert iwf.wait(task, "failed").question is None
    with pytest.raises(Refusal, match="has expired"):
        iwf.task.answer(task.id, "allow")
    assert said(iwf, iwf.wait(iwf.task.send(task.id, "hello"), "idle")) == "got hello\n"


def test_the_first_of_two_answers_wins(iwf, repo):
    task = iwf.wait(iwf.add(repo, "asks"), "waiting")
    words = ("allow", "deny")
    replies = at_once(*(lambda w=w: iwf.task.answer(task.id, w, question="q") for w in words))
    (late,) = [reply for reply in replies if isinstance(reply, Refusal)]
    assert "answered elsewhere" in str(late)
    assert said(iwf, iwf.wait(task, "idle")) == words[1 - replies.index(late)]


def test_the_last_good_conversation_outlives_a_failed_start(iwf, repo):
    task = iwf.wait(iwf.add(repo, "one", finish=True), "awaiting_review")
    (broken := Path(task.worktree, "cannot-start")).touch()
    iwf.wait(iwf.task.send(task.id, "two"), "failed")
    broken.unlink()
    iwf.wait(iwf.task.resume(task.id), "awaiting_review")
    assert "--resume=good" in starts(iwf, task)[-1]
    assert said(iwf, task) == "got one\ngot two\n"


def test_two_starts_give_one_agent_which_gets_each_message_once(iwf, repo):
    task = iwf.add(repo, "slow", start=False)
    at_once(*[lambda: iwf.task.start(task.id)] * 2)
    task = iwf.wait(task, "running")
    for text in ("first", "second"):
        iwf.task.send(task.id, text)
    Path(task.worktree, "go").touch()
    assert said(iwf, iwf.wait(task, "idle")) == "got first\ngot second\n"
    assert len(starts(iwf, task)) == 1


def test_an_agent_off_the_path_is_found_with_its_node(new_iwf, repo):
    iwf = new_iwf(IWF_CLAUDE_BIN="")
    iwf.env["PATH"] = str(bare := iwf.folder / "bare")
    bare.mkdir()
    for program in (*Path("/bin").iterdir(), *Path("/usr/bin").iterdir()):
        if program.name not in ("claude", "node"):
            with suppress(FileExistsError):
                (bare / program.name).symlink_to(program)
    for version, node in (
        ("v9.0.0", "exit 9"),
        ("v22.1.0", f"exec {stand_in(iwf.folder, 'unruly')}"),
    ):
        folder = Path(iwf.env["HOME"], ".nvm", "versions", "node", version, "bin")
        folder.mkdir(parents=True)
        for name, script in (("claude", "#!/usr/bin/env node\n"), ("node", f"#!/bin/sh\n{node}\n")):
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)
    iwf.start()
    assert said(iwf, iwf.wait(iwf.add(repo, "hello"), "idle")) == "got hello\n"


def test_a_missing_agent_says_where_iwf_looked(tmp_path, monkeypatch):
    from iwf.agents.runtimes import RUNTIMES, find_program, programs
    from iwf.settings import Settings

    monkeypatch.setattr(programs, "_SHARED", ())
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path), "PATH": str(tmp_path)})
    (tmp_path / "agent").touch(0o755)  # some other program of that name
    with pytest.raises(Refusal, match=rf"not in {tmp_path}, nor .*\.local/bin.*IWF_CURSOR_BIN"):
        find_program(RUNTIMES["cursor"], Settings(tmp_path))
